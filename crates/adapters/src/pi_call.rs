//! From a call in Pi's tool names and fields to a [`ToolCall`]. `check` and `serve` take the same form.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use toolgate_domain::{FileRequest, FileTool, Places, Request, Search, ToolCall};

use crate::mcp;
use crate::stored_file;

/// The call of `tool` with `input`. `servers` gives the configured MCP servers, and is called only for an MCP tool.
///
/// ```
/// use serde_json::json;
/// use toolgate_adapters::pi_call::tool_call;
/// use toolgate_domain::ToolCall;
///
/// assert_eq!(tool_call("bash", &json!({"command": "ls"}), &Vec::new), ToolCall::shell("ls"));
/// ```
pub fn tool_call(tool: &str, input: &Value, servers: &dyn Fn() -> Vec<String>) -> ToolCall {
    let empty = Map::new();
    let fields = match input {
        Value::Object(fields) => Fields(fields),
        Value::Null => Fields(&empty),
        _ => return ToolCall::new(tool, Request::Malformed("the input must be an object".to_owned())),
    };
    let request = request(tool, fields, servers).unwrap_or_else(Request::Malformed);
    let is_unknown = matches!(request, Request::Other { .. } | Request::Mcp { .. });
    let arguments = if is_unknown { arguments(fields.0) } else { BTreeMap::new() };
    ToolCall { arguments, ..ToolCall::new(tool, request) }
}

/// The top-level arguments of a tool that toolgate does not know. A null is no argument.
pub fn arguments(input: &Map<String, Value>) -> BTreeMap<String, Option<String>> {
    let given = input.iter().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| (name.clone(), value.as_str().map(str::to_owned))).collect()
}

/// The servers in Pi's `mcp.json` files. A file that cannot be read names none, as it does for Pi.
pub fn mcp_servers(places: &Places, project_root: &Path) -> Vec<String> {
    const MAX_BYTES: u64 = 4 << 20;
    #[derive(Deserialize)]
    struct McpFile {
        #[serde(rename = "mcpServers", alias = "mcp-servers")]
        servers: BTreeMap<String, IgnoredAny>,
    }
    let read = |path: &Path| -> Option<McpFile> {
        let text = String::from_utf8(stored_file::read(path, MAX_BYTES).ok()??).ok()?;
        jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()).ok()
    };
    let files = [places.pi.join("mcp.json"), project_root.join(".pi/mcp.json")];
    files.iter().filter_map(|path| read(path)).flat_map(|file| file.servers.into_keys()).collect()
}

#[derive(Clone, Copy)]
struct Fields<'a>(&'a Map<String, Value>);

impl<'a> Fields<'a> {
    fn optional(self, name: &str) -> Result<Option<&'a str>, String> {
        match self.0.get(name) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(_) => Err(format!("`{name}` must be text")),
        }
    }

    fn required(self, name: &str) -> Result<String, String> {
        self.optional(name)?.map(str::to_owned).ok_or_else(|| format!("`{name}` is missing"))
    }

    fn list(self, name: &str) -> Result<Vec<String>, String> {
        Ok(self.optional(name)?.map(str::to_owned).into_iter().collect())
    }
}

fn request(tool: &str, fields: Fields<'_>, servers: &dyn Fn() -> Vec<String>) -> Result<Request, String> {
    let name = tool.to_lowercase();
    if let Some(file_tool) = FileTool::named(&name) {
        return file_request(file_tool, fields).map(|file| Request::Files(vec![file]));
    }
    Ok(match name.as_str() {
        _ if name.trim().is_empty() => return Err("the tool has no name".to_owned()),
        "bash" => Request::Shell { line: fields.required("command")?, folder: None },
        "powershell" => Request::ForeignShell { line: fields.required("command")? },
        "skill" => Request::Skill(fields.required("name")?),
        "task" => Request::Task(
            fields
                .required("subagent_type")
                .or_else(|_| fields.required("agent"))
                .or_else(|_| fields.required("name"))?,
        ),
        "webfetch" => Request::WebFetch(vec![fields.required("url")?]),
        "mcp" => Request::Mcp { targets: proxy_targets(fields, servers)?, paths: proxy_paths(fields)? },
        "read_mcp_resource" => Request::Mcp {
            targets: mcp::call_targets(&fields.required("server")?, &name, tool),
            paths: fields.list("uri")?.into_iter().filter(|uri| uri.starts_with("file://")).collect(),
        },
        "list_mcp_resources" | "list_mcp_resource_templates" => {
            Request::Mcp { targets: server_targets(fields.optional("server")?, "mcp_list"), paths: Vec::new() }
        }
        _ => match tool.starts_with("mcp__").then(|| mcp::targets_of_name(tool, &servers())).flatten() {
            Some(targets) => Request::Mcp { targets, paths: fields.list("path")? },
            None => Request::Other { paths: fields.list("path")? },
        },
    })
}

fn file_request(tool: FileTool, fields: Fields<'_>) -> Result<FileRequest, String> {
    let path = match tool {
        FileTool::Read | FileTool::Write | FileTool::Edit => fields.required("path")?,
        FileTool::Grep | FileTool::Find | FileTool::Ls => fields.optional("path")?.unwrap_or(".").to_owned(),
    };
    let search = match tool {
        // Pi runs `rg --hidden`.
        FileTool::Grep => Search {
            pattern: fields.0.get("pattern").and_then(Value::as_str).unwrap_or_default().to_owned(),
            globs: fields.list("glob")?.into_iter().filter(|glob| !glob.is_empty()).collect(),
            git_ignore: true,
        },
        _ => Search::default(),
    };
    Ok(FileRequest { tool, path, search })
}

/// The `mcp` tool of Pi's MCP adapter, whose fields say what it does.
fn proxy_targets(fields: Fields<'_>, servers: &dyn Fn() -> Vec<String>) -> Result<Vec<String>, String> {
    let given = |name: &str| fields.optional(name).map(|value| value.map(str::trim).filter(|value| !value.is_empty()));
    let server = given("server")?;
    let of_tool = |tool: &str, kind: &str| {
        let mut targets = Vec::new();
        if let Some((server, bare)) = tool.split_once(':') {
            targets.extend(mcp::tool_targets(server, bare));
        }
        for known in server.map_or_else(servers, |server| vec![server.to_owned()]) {
            match mcp::after_server(tool, &known).and_then(|rest| rest.strip_prefix('_')) {
                Some(bare) => targets.extend(mcp::tool_targets(&known, bare)),
                None if server.is_some() => targets.extend(mcp::tool_targets(&known, tool)),
                None => {}
            }
        }
        mcp::finish(targets.into_iter().chain([tool.to_owned()]), kind)
    };
    Ok(if let Some(tool) = given("tool")? {
        of_tool(tool, "mcp_call")
    } else if let Some(server) = given("connect")? {
        server_targets(Some(server), "mcp_connect")
    } else if let Some(tool) = given("describe")? {
        // Approving a look at a tool must not approve calling it, so that comes first.
        mcp::finish([format!("mcp_describe_{tool}")].into_iter().chain(of_tool(tool, "mcp_describe")), "mcp_describe")
    } else if given("search")?.is_some() {
        server_targets(server, "mcp_search")
    } else {
        server_targets(server, if server.is_some() { "mcp_list" } else { "mcp_status" })
    })
}

fn server_targets(server: Option<&str>, kind: &str) -> Vec<String> {
    mcp::finish(server.into_iter().flat_map(|server| [format!("{kind}_{server}"), server.to_owned()]), kind)
}

/// The proxy wraps the tool's own arguments, in some versions as JSON text.
fn proxy_paths(fields: Fields<'_>) -> Result<Vec<String>, String> {
    let mut paths = Vec::new();
    for (name, wrapped) in ["arguments", "args"].into_iter().filter_map(|name| Some((name, fields.0.get(name)?))) {
        let unreadable = || format!("`{name}` must be an object");
        match wrapped {
            Value::Null => {}
            Value::Object(inner) => paths.extend(Fields(inner).list("path")?),
            Value::String(text) if text.trim().is_empty() => {}
            Value::String(text) => {
                paths.extend(Fields(&serde_json::from_str(text).map_err(|_| unreadable())?).list("path")?)
            }
            _ => return Err(unreadable()),
        }
    }
    Ok(paths)
}
