//! The files that a call of an unknown tool, such as an MCP server's, may touch.
//!
//! All that is known of such a tool is its name and its input. Take this call:
//!
//! ```text
//! move_file {"source": ".env", "destination": "docs/notes.txt", "comment": "tidy up"}
//! ```
//!
//! Its name says that it writes files, so `source` and `destination` are writes, and meet the `write` and `edit` rules.
//! `comment` is not named like a path and names no file, so it is ignored. Had it been `.env`, it would be a read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use toolgate_domain::{
    AccessIntent, Basis, Direction, FileTool, PathIntent, PathRules, PathSpellings, PathTarget, Request,
};

use crate::analysis::file_access::AccessMode;
use crate::context::GateContext;

const WRITING_VERBS: [&str; 26] = [
    "append",
    "copy",
    "cp",
    "create",
    "delete",
    "download",
    "edit",
    "erase",
    "export",
    "insert",
    "mkdir",
    "modify",
    "move",
    "mv",
    "overwrite",
    "patch",
    "put",
    "remove",
    "rename",
    "replace",
    "rm",
    "save",
    "touch",
    "truncate",
    "update",
    "write",
];
const READING_VERBS: [&str; 13] =
    ["cat", "describe", "find", "get", "grep", "inspect", "list", "ls", "query", "read", "search", "show", "view"];
/// A field whose name ends in one of these holds a path.
const FILE_NOUNS: [&str; 14] = [
    "dir",
    "directories",
    "directory",
    "dirs",
    "file",
    "filename",
    "filenames",
    "filepath",
    "files",
    "folder",
    "folders",
    "path",
    "pathname",
    "paths",
];
/// A field with one of these names holds a path only if the tool's name has one of the [`FILE_NOUNS`].
const ENDPOINTS: [&str; 9] = ["dest", "destination", "dst", "from", "out", "output", "source", "src", "target"];

/// What a tool's name says that it does.
struct Purpose {
    writes: bool,
    reads: bool,
    is_about_files: bool,
}

/// Each file that the call may touch, and how. `named` are its path arguments, and `candidates` gives the absolute
/// paths that a text may mean.
pub(super) fn accesses(
    request: &Request,
    named: &[String],
    context: &GateContext<'_>,
    mut candidates: impl FnMut(&str) -> Vec<PathBuf>,
) -> Vec<(PathBuf, AccessMode)> {
    let call = &context.call.call;
    let purpose = Purpose::of(match request {
        // The first target is `server:tool`. The server's name says nothing about this call.
        Request::Mcp { targets, .. } => targets.first().and_then(|it| it.rsplit(':').next()).unwrap_or(&call.tool),
        _ => &call.tool,
    });
    let mut found = Vec::new();
    for path in named.iter().flat_map(|text| candidates(text)) {
        add_path_argument(&mut found, path, AccessMode::plain(Direction::Both), &purpose, context);
    }
    let named: HashSet<&String> = named.iter().collect();
    for (field, text) in call.mentions.texts.iter().filter(|(_, text)| !named.contains(text)) {
        let url = file_url(text);
        let is_path_argument = purpose.takes_path_in(field) || url.is_some();
        for path in candidates(url.as_deref().unwrap_or(text)) {
            let exists = context.disk.exists(&path) && path != Path::new("/");
            let may_write = is_path_argument && (purpose.writes || !purpose.reads);
            let direction = if may_write { Direction::Both } else { Direction::Read };
            // A route such as `/users/7` looks like a path outside the project, so only a real file meets the boundary.
            let checks_boundary = is_path_argument && (exists || purpose.writes);
            let mode = AccessMode { checks_boundary, ..AccessMode::plain(direction) };
            if is_path_argument && purpose.writes {
                add_path_argument(&mut found, path, mode, &purpose, context);
            } else if exists
                || ((is_path_argument || is_spelled_as_path(text)) && is_restricted(&path, direction, context))
            {
                found.push((path, mode));
            }
        }
    }
    found
}

/// A tool that writes also meets the rules of `write` and `edit`. It does not meet the fallback a second time: its own
/// surface has answered for that.
fn add_path_argument(
    found: &mut Vec<(PathBuf, AccessMode)>,
    path: PathBuf,
    mode: AccessMode,
    purpose: &Purpose,
    context: &GateContext<'_>,
) {
    let tools = [FileTool::Write, FileTool::Edit].into_iter().filter(|_| purpose.writes);
    for rules in tools.map(PathRules::Tool) {
        if context.check(&intent(&path, rules, Direction::Write, context)).basis != Basis::Fallback {
            let only_tool =
                AccessMode { checks_path: false, checks_boundary: false, ..AccessMode::plain(Direction::Write) };
            found.push((path.clone(), AccessMode { tool_rules: Some(rules), ..only_tool }));
        }
    }
    found.push((path, AccessMode { is_certain: purpose.writes, ..mode }));
}

/// Whether a specific rule objects to a file that does not exist. A catch-all would object to any text at all.
fn is_restricted(path: &Path, direction: Direction, context: &GateContext<'_>) -> bool {
    let check = context.check(&intent(path, PathRules::EveryAccess, direction, context));
    check.rule.is_some_and(|rule| rule.is_restriction())
}

fn intent(path: &Path, rules: PathRules, direction: Direction, context: &GateContext<'_>) -> AccessIntent {
    let target = PathTarget::Named(PathSpellings::new(path, context.resolve_place(path)));
    AccessIntent::Path(PathIntent { rules, target, direction })
}

/// The `file://` URL that a browser takes `text` for. It also accepts `FILE:/path`, and `view-source:` in front.
fn file_url(text: &str) -> Option<String> {
    let starts = |text: &str, start: &str| text.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
    let url = if starts(text, "view-source:") { text.split_once(':')?.1 } else { text };
    starts(url, "file:/").then(|| url::Url::parse(url).ok().map(String::from))?
}

fn is_spelled_as_path(text: &str) -> bool {
    ["/", "~/", "./", "../"].iter().any(|start| text.starts_with(start))
}

impl Purpose {
    fn of(tool: &str) -> Self {
        let words = words(tool);
        let first = |among: &[&str]| words.iter().position(|word| among.contains(&word.as_str()));
        // The first verb decides: `get_last_edit` reads. `find_and_replace` has two.
        let (writing, reading) = (first(&WRITING_VERBS), first(&READING_VERBS));
        let has_two = first(&["and", "or"]).is_some() || (reading.is_some() && first(&["replace"]).is_some());
        let writes = writing.is_some_and(|at| has_two || reading.is_none_or(|reading| at < reading));
        Self { writes, reads: reading.is_some(), is_about_files: first(&FILE_NOUNS).is_some() }
    }

    fn takes_path_in(&self, field: &str) -> bool {
        let words = words(field);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match words[..] {
            [.., last] if FILE_NOUNS.contains(&last) => true,
            [.., "file", "name" | "names"] => true,
            [only] => self.is_about_files && (only == "to" || ENDPOINTS.contains(&only)),
            _ => false,
        }
    }
}

/// The words of a name in snake, kebab or camel case, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    for (before, character) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced.extend(character.to_lowercase());
    }
    spaced.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
