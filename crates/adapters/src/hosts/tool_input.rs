//! The one reader of a tool's input, for every host. It parses only the fields that are judged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;
use toolgate_domain::{FileRequest, FileTool, PathSyntax, Request, ToolCall};

use super::mentions;
use crate::mcp;

/// The arguments in which tools that toolgate does not know take files.
const PATH_ARGUMENTS: [&str; 13] = [
    "path",
    "paths",
    "file_path",
    "file_paths",
    "filePath",
    "notebook_path",
    "dir_path",
    "local_path",
    "out_dir",
    "scriptPath",
    "source_path",
    "target_path",
    "referenced_image_paths",
];

/// The most files or URLs in one call.
pub(super) const MAX_TARGETS: usize = 10_000;

const UNREADABLE_NAME: &str = "a field's name is not valid text";

/// Why a call cannot be judged.
pub(super) type Malformed = String;

/// The top-level fields of an input. They stay slices of the payload, so a file's content is never copied.
pub(crate) struct ToolInput<'a> {
    whole: &'a RawValue,
    fields: BTreeMap<String, &'a RawValue>,
    /// Whether a field's name is not valid text, which hides every field from us and none from the host.
    is_unreadable: bool,
}

impl<'a> ToolInput<'a> {
    /// An input that is not an object has no fields.
    pub(crate) fn new(input: &'a RawValue) -> Self {
        let fields = serde_json::from_str(input.get());
        Self {
            whole: input,
            is_unreadable: fields.is_err() && input.get().starts_with('{'),
            fields: fields.unwrap_or_default(),
        }
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.fields.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// Whether a field is there with any value but `null` and `false`.
    pub(super) fn has(&self, name: &str) -> bool {
        self.fields.get(name).is_some_and(|value| !matches!(value.get(), "null" | "false"))
    }

    fn field<T: DeserializeOwned>(&self, name: &str, kind: &str) -> Result<Option<T>, Malformed> {
        let Some(value) = self.fields.get(name) else { return Ok(None) };
        serde_json::from_str(value.get()).map_err(|_| format!("`{name}` is not {kind}"))
    }

    /// A field of any shape, or `None` if it is missing or null.
    pub(super) fn value(&self, name: &str) -> Result<Option<Value>, Malformed> {
        self.field(name, "valid")
    }

    pub(super) fn text(&self, name: &str) -> Result<String, Malformed> {
        self.field(name, "valid text")?.ok_or_else(|| format!("`{name}` is missing"))
    }

    /// The hosts take an empty text for a missing one.
    pub(super) fn optional(&self, name: &str) -> Result<Option<String>, Malformed> {
        Ok(self.field(name, "valid text")?.filter(|text: &String| !text.is_empty()))
    }

    pub(super) fn texts(&self, name: &str) -> Result<Vec<String>, Malformed> {
        within_limit(self.length(name), "paths")?;
        self.field(name, "a list of texts")?.ok_or_else(|| format!("`{name}` is missing"))
    }

    /// How many items a field has, if it is a list. Counting them takes no memory.
    fn length(&self, name: &str) -> usize {
        let items = self.fields.get(name).and_then(|value| serde_json::from_str::<Vec<IgnoredAny>>(value.get()).ok());
        items.map_or(0, |items| items.len())
    }

    /// The folder in field `name`, or else the call's own.
    pub(super) fn folder(&self, name: &str) -> Result<String, Malformed> {
        Ok(self.optional(name)?.unwrap_or_else(|| ".".to_owned()))
    }

    /// A request of `tool` for the file in field `name`.
    pub(super) fn file(&self, tool: FileTool, name: &str) -> Result<Request, Malformed> {
        Ok(Request::Files(vec![FileRequest::new(tool, self.text(name)?)]))
    }

    /// A call of a tool that is judged by its name and its path arguments.
    pub(super) fn other(&self) -> Result<Request, Malformed> {
        Ok(Request::Other { paths: self.paths()? })
    }

    /// A call of `tool` on `server`, which its host calls `name`.
    pub(super) fn mcp(&self, name: &str, server: &str, tool: &str) -> Result<Request, Malformed> {
        Ok(Request::Mcp { targets: mcp::call_targets(server, tool, name), paths: self.paths()? })
    }

    /// A call of `mcp__SERVER__TOOL`, where `servers` are names as configured, or else of an unknown tool.
    pub(super) fn mcp_or_other(&self, name: &str, servers: &[String]) -> Result<Request, Malformed> {
        match mcp::targets_of_name(name, servers) {
            Some(targets) => Ok(Request::Mcp { targets, paths: self.paths()? }),
            None => self.other(),
        }
    }

    /// Every text in the path arguments. A tool that toolgate does not know may use their names for other things too.
    pub(super) fn paths(&self) -> Result<Vec<String>, Malformed> {
        if self.is_unreadable {
            return Err(UNREADABLE_NAME.to_owned());
        }
        within_limit(PATH_ARGUMENTS.iter().map(|name| self.length(name)).sum(), "paths")?;
        let mut paths = Vec::new();
        for (name, &value) in PATH_ARGUMENTS.iter().filter_map(|name| self.fields.get_key_value(*name)) {
            let items: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
            for text in items.iter().map(|item| item.get()).filter(|item| item.starts_with('"') && *item != r#""""#) {
                paths.push(serde_json::from_str(text).map_err(|_| format!("`{name}` is not valid text"))?);
            }
        }
        Ok(paths)
    }

    /// The call of `tool` that makes `request`. `syntax` is how the host's own tools read paths.
    pub(super) fn call(&self, tool: &str, request: Result<Request, Malformed>, syntax: PathSyntax) -> ToolCall {
        let request = if self.is_unreadable { Err(UNREADABLE_NAME.to_owned()) } else { request };
        let call = ToolCall::new(tool, request.unwrap_or_else(Request::Malformed));
        if !matches!(call.request, Request::Mcp { .. } | Request::Other { .. }) {
            return ToolCall { path_syntax: syntax, ..call };
        }
        let given = self.fields().filter(|(_, value)| value.get() != "null");
        let arguments = given.map(|(name, value)| (name.to_owned(), serde_json::from_str(value.get()).ok()));
        ToolCall {
            path_syntax: PathSyntax::Any,
            arguments: arguments.collect(),
            mentions: mentions::collect(self.whole),
            ..call
        }
    }
}

/// Adds to `call` the requests that the host makes on the side. If those are malformed, so is the call.
pub(super) fn with_side_requests(call: ToolCall, side_requests: Result<Vec<Request>, Malformed>) -> ToolCall {
    match side_requests {
        Ok(side_requests) => ToolCall { side_requests, ..call },
        Err(problem) => ToolCall::new(call.tool, Request::Malformed(problem)),
    }
}

/// A read of each of `files`, and a listing of each that is a folder. Nothing, if there are none.
pub(super) fn attachments(files: impl IntoIterator<Item = PathBuf>) -> Result<Option<Request>, Malformed> {
    let request = |file: PathBuf| {
        FileRequest::new(if file.is_dir() { FileTool::Ls } else { FileTool::Read }, file.to_string_lossy())
    };
    let files: BTreeSet<PathBuf> = files.into_iter().collect();
    within_limit(files.len(), "paths")?;
    Ok((!files.is_empty()).then(|| Request::Files(files.into_iter().map(request).collect())))
}

pub(super) fn within_limit(count: usize, of_what: &str) -> Result<(), Malformed> {
    if count > MAX_TARGETS { Err(format!("the call is over the limit of {MAX_TARGETS} {of_what}")) } else { Ok(()) }
}

/// A listing of the resources of one MCP server, or of all.
pub(super) fn mcp_listing(server: Option<String>) -> Request {
    Request::Mcp { targets: mcp::server_targets(server.as_deref(), "mcp_list"), paths: Vec::new() }
}

/// A read of one resource of an MCP server.
pub(super) fn mcp_resource(server: &str, uri: &str) -> Request {
    let paths = Vec::from_iter(uri.starts_with("file://").then(|| uri.to_owned()));
    Request::Mcp { targets: mcp::call_targets(server, "read_mcp_resource", "read_mcp_resource"), paths }
}

/// The paths that a call of one of the host's own tools names.
pub(super) fn named_paths(request: &Result<Request, Malformed>) -> Vec<&str> {
    match request {
        Ok(Request::Files(files)) => files.iter().map(|file| file.path.as_str()).collect(),
        Ok(Request::Shell { folder, .. }) => folder.as_deref().into_iter().collect(),
        _ => Vec::new(),
    }
}

/// `text` as JavaScript's `trim` leaves it.
pub(super) fn trim_as_javascript(text: &str) -> &str {
    text.trim_matches(is_javascript_space)
}

pub(super) fn is_javascript_space(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && character != '\u{85}')
}
