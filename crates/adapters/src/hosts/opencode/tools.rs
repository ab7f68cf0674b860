//! What each of OpenCode's tools does, in toolgate's terms.

use std::path::{Path, PathBuf};

use toolgate_domain::{FileRequest, FileSystem, FileTool, PathSyntax, Request, ToolCall, normalise};

use crate::disk::Disk;
use crate::hosts::adapter::SentCall;
use crate::hosts::setup::repository_top;
use crate::hosts::tool_input::{
    Malformed, ToolInput, attachments, is_javascript_space, mcp_listing, mcp_resource, named_paths, with_side_requests,
};
use crate::hosts::{patch, search};
use crate::mcp;

const BOOKKEEPING: [&str; 6] = ["invalid", "plan_enter", "plan_exit", "question", "todoread", "todowrite"];

pub(super) fn call(sent: &SentCall<'_>) -> ToolCall {
    let input = ToolInput::new(sent.input);
    let request = request(sent, &input);
    // `..` is removed from a relative path as text, but an absolute one can reach the kernel as it is.
    let is_ambiguous = named_paths(&request).iter().any(|path| path.starts_with('/') && path.contains(".."));
    let call = input.call(sent.tool, request, if is_ambiguous { PathSyntax::Any } else { PathSyntax::Lexical });
    if sent.tool == "task" { with_side_requests(call, attached_files(sent, &input)) } else { call }
}

/// OpenCode attaches each existing file or folder that a subagent's prompt names as `@path`. A relative path starts at
/// the top of the repository, or at `/` outside one.
fn attached_files(sent: &SentCall<'_>, input: &ToolInput<'_>) -> Result<Vec<Request>, Malformed> {
    let prompt = input.optional("prompt")?.unwrap_or_default();
    let top = sent.folder.and_then(repository_top).unwrap_or(Path::new("/"));
    let place = |name: &str| match name.strip_prefix("~/") {
        Some(rest) => std::env::home_dir().map(|home| normalise(&home.join(rest.trim_start_matches('/')))),
        None => Some(normalise(&top.join(name))),
    };
    let files = references(&prompt).into_iter().filter_map(place).filter(|file: &PathBuf| file.exists());
    attachments(files).map(Vec::from_iter)
}

/// The names that OpenCode's pattern finds: ``(?<![\w`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)``.
///
/// So a name may hold single dots, and ends before two in a row. Only at its start can there be two: `@../a` is `../a`.
fn references(prompt: &str) -> Vec<&str> {
    let ends_name = |character: char| is_javascript_space(character) || matches!(character, '`' | ',' | '.');
    let part = |text: &str| text.find(ends_name).unwrap_or(text.len());
    let (mut names, mut end) = (Vec::new(), 0);
    for (at, _) in prompt.match_indices('@') {
        if at < end || prompt[..at].ends_with(|it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '`')) {
            continue;
        }
        end = at + 1 + usize::from(prompt[at + 1..].starts_with('.'));
        end += part(&prompt[end..]);
        while let Some(length @ 1..) = prompt[end..].strip_prefix('.').map(part) {
            end += 1 + length;
        }
        names.extend(Some(&prompt[at + 1..end]).filter(|name| !name.is_empty()));
    }
    names
}

fn request(
    &SentCall { tool, folder, mcp_servers, .. }: &SentCall<'_>,
    input: &ToolInput<'_>,
) -> Result<Request, Malformed> {
    let one = |file| Request::Files(vec![file]);
    Ok(match tool {
        "bash" => Request::Shell { line: input.text("command")?, folder: input.optional("workdir")? },
        "read" | "lsp" => input.file(FileTool::Read, "filePath")?,
        "write" => input.file(FileTool::Write, "filePath")?,
        "edit" | "multiedit" => input.file(FileTool::Edit, "filePath")?,
        "apply_patch" | "patch" => patch::request(&input.text("patchText")?)?,
        "list" => one(FileRequest::new(FileTool::Ls, input.folder("path")?)),
        "glob" => one(search::find(input.folder("path")?, &input.text("pattern")?)),
        "grep" => {
            let (pattern, globs) = (input.text("pattern")?, Vec::from_iter(input.optional("include")?));
            let folder = folder.ok_or("the call has no `cwd`")?;
            let searched = searched(input.folder("path")?, folder).into_iter();
            Request::Files(searched.map(|path| search::grep(path, pattern.clone(), globs.clone(), true)).collect())
        }
        "webfetch" => Request::WebFetch(vec![input.text("url")?]),
        "skill" => Request::Skill(input.text("name")?),
        "task" => Request::Task(input.text("subagent_type")?),
        "list_mcp_resources" | "list_mcp_resource_templates" => mcp_listing(input.optional("server")?),
        "read_mcp_resource" => mcp_resource(&input.text("server")?, &input.text("uri")?),
        _ if BOOKKEEPING.contains(&tool) => Request::Bookkeeping,
        _ => match mcp_targets(tool, &mcp_servers()) {
            Some(targets) => Request::Mcp { targets, paths: input.paths()? },
            None => input.other()?,
        },
    })
}

/// Given anything but a folder, even a missing name, `grep` searches the whole folder that it lies in.
fn searched(path: String, folder: &Path) -> Vec<String> {
    let named = normalise(&folder.join(&path));
    let found = Disk.resolve(&named).ok().filter(|resolved| Disk.exists(resolved)).unwrap_or(named);
    let around = found.parent().filter(|_| !Disk.is_folder(&found));
    [path].into_iter().chain(around.map(|folder| folder.to_string_lossy().into_owned())).collect()
}

/// An MCP tool is `<server>_<tool>`, so its name can fit several servers. Rules see each reading.
fn mcp_targets(name: &str, servers: &[String]) -> Option<Vec<String>> {
    let split = |server: &String| Some(mcp::tool_targets(server, mcp::after_server(name, server)?.strip_prefix('_')?));
    let readings: Vec<String> = servers.iter().filter_map(split).flatten().collect();
    (!readings.is_empty()).then(|| mcp::finish(readings.into_iter().chain([name.to_owned()]), "mcp_call"))
}

#[cfg(test)]
mod tests {
    use super::references;

    #[test]
    fn a_reference_ends_where_the_hosts_pattern_ends_it() {
        let prompt = "See @.env, (@../a/b.txt) and @src/x.rs. Not me@example.com, `@quoted` or @ alone; @a/../b @~/c";
        assert_eq!(references(prompt), [".env", "../a/b.txt)", "src/x.rs", "a/", "~/c"]);
    }
}
