//! A call as the log holds it, in toolgate's own terms, so that a call from any host can be judged again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolgate_domain::{FileRequest, FileTool, Mentions, PathSyntax, Request, Search, ToolCall};

use super::redaction::Redaction;

/// All of a call but its tool's name and its command line, which have fields of their own.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredCall {
    kind: Kind,
    #[serde(with = "StoredSyntax", default = "usual_syntax", skip_serializing_if = "is_usual_syntax")]
    path_syntax: PathSyntax,
    #[serde(skip_serializing_if = "Option::is_none")]
    workdir: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    files: Vec<StoredFile>,
    /// MCP targets, URLs, the name of a skill or subagent, or what is malformed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    arguments: BTreeMap<String, Option<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Shell,
    ForeignShell,
    Files,
    Mcp,
    Skill,
    Task,
    Webfetch,
    Bookkeeping,
    Other,
    Malformed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PathSyntax", rename_all = "snake_case")]
enum StoredSyntax {
    Lenient,
    Lexical,
    Kernel,
    Any,
}

fn usual_syntax() -> PathSyntax {
    PathSyntax::Lenient
}

fn is_usual_syntax(syntax: &PathSyntax) -> bool {
    *syntax == usual_syntax()
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredFile {
    tool: String,
    path: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pattern: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    globs: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    git_ignore: bool,
}

impl StoredCall {
    /// The redacted call, and its redacted command line if it has one.
    pub(super) fn new(call: &ToolCall, redaction: &mut Redaction) -> (Self, Option<String>) {
        let (mut command, mut workdir, mut files) = (None, None, Vec::new());
        let (kind, values, paths): (_, &[String], &[String]) = match &call.request {
            Request::Shell { line, folder } => {
                command = Some(redaction.text(line));
                workdir = folder.as_deref().map(|folder| redaction.name(folder));
                (Kind::Shell, &[], &[])
            }
            Request::ForeignShell { line } => {
                command = Some(redaction.text(line));
                (Kind::ForeignShell, &[], &[])
            }
            Request::Files(requests) => {
                files = redaction.list(requests.iter(), |redaction, FileRequest { tool, path, search }| StoredFile {
                    tool: tool.surface().to_owned(),
                    path: redaction.name(path),
                    pattern: redaction.text(&search.pattern),
                    globs: redaction.list(search.globs.iter(), |redaction, glob| redaction.name(glob)),
                    git_ignore: search.git_ignore,
                });
                (Kind::Files, &[], &[])
            }
            Request::Mcp { targets, paths } => (Kind::Mcp, targets, paths),
            Request::Skill(name) => (Kind::Skill, std::slice::from_ref(name), &[]),
            Request::Task(name) => (Kind::Task, std::slice::from_ref(name), &[]),
            Request::WebFetch(urls) => (Kind::Webfetch, urls, &[]),
            Request::Bookkeeping => (Kind::Bookkeeping, &[], &[]),
            Request::Other { paths } => (Kind::Other, &[], paths),
            Request::Malformed(problem) => (Kind::Malformed, std::slice::from_ref(problem), &[]),
        };
        let arguments = redaction.list(call.arguments.iter(), |redaction, (name, value)| {
            (redaction.name(name), value.as_deref().map(|text| redaction.argument(name, text)))
        });
        let redact = if matches!(kind, Kind::Webfetch | Kind::Malformed) { Redaction::text } else { Redaction::name };
        let values = redaction.list(values.iter(), |redaction, value| redact(redaction, value));
        let paths = redaction.list(paths.iter(), |redaction, path| redaction.argument("", path));
        (Self { kind, path_syntax: call.path_syntax, workdir, files, values, paths, arguments }, command)
    }

    /// The first file that it names.
    pub(super) fn path(&self) -> Option<String> {
        self.files.first().map(|file| &file.path).or(self.paths.first()).cloned()
    }

    /// The skill that it loads.
    pub(super) fn skill(&self) -> Option<String> {
        self.values.first().filter(|_| self.kind == Kind::Skill).cloned()
    }

    /// The MCP tool, subagent or URL that it is aimed at.
    pub(super) fn target(&self) -> Option<String> {
        self.values.first().filter(|_| matches!(self.kind, Kind::Mcp | Kind::Task | Kind::Webfetch)).cloned()
    }

    /// Rebuilds the call. `None` if a field that its kind needs is missing.
    pub(super) fn restore(self, tool: String, command: Option<String>) -> Option<ToolCall> {
        let Self { kind, path_syntax, workdir, files, mut values, paths, arguments } = self;
        let restore_file = |StoredFile { tool, path, pattern, globs, git_ignore }| {
            Some(FileRequest { tool: FileTool::named(&tool)?, path, search: Search { pattern, globs, git_ignore } })
        };
        let request = match kind {
            Kind::Shell => Request::Shell { line: command?, folder: workdir },
            Kind::ForeignShell => Request::ForeignShell { line: command? },
            Kind::Files => Request::Files(files.into_iter().map(restore_file).collect::<Option<_>>()?),
            Kind::Mcp => Request::Mcp { targets: values, paths },
            Kind::Skill => Request::Skill(values.pop()?),
            Kind::Task => Request::Task(values.pop()?),
            Kind::Webfetch => Request::WebFetch(values),
            Kind::Bookkeeping => Request::Bookkeeping,
            Kind::Other => Request::Other { paths },
            Kind::Malformed => Request::Malformed(values.pop()?),
        };
        let texts = arguments.iter().filter_map(|(name, text)| Some((name.clone(), text.clone()?)));
        let mentions =
            Mentions { texts: texts.filter(|(_, text)| Mentions::could_be_path(text)).collect(), incomplete: None };
        Some(ToolCall { path_syntax, arguments, mentions, ..ToolCall::new(tool, request) })
    }
}
