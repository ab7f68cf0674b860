//! What each of OpenCode's tools does, in toolgate's terms.

use std::path::Path;

use toolgate_domain::{FileRequest, FileSystem, FileTool, PathSyntax, Request, ToolCall, normalise};

use crate::disk::Disk;
use crate::hosts::adapter::SentCall;
use crate::hosts::tool_input::{Malformed, ToolInput, mcp_listing, mcp_resource, named_paths};
use crate::hosts::{patch, search};
use crate::mcp;

const BOOKKEEPING: [&str; 6] = ["invalid", "plan_enter", "plan_exit", "question", "todoread", "todowrite"];

pub(super) fn call(sent: &SentCall<'_>) -> ToolCall {
    let input = ToolInput::new(sent.input);
    let request = request(sent, &input);
    // `..` is removed from a relative path as text, but an absolute one can reach the kernel as it is.
    let is_ambiguous = named_paths(&request).iter().any(|path| path.starts_with('/') && path.contains(".."));
    input.call(sent.tool, request, if is_ambiguous { PathSyntax::Any } else { PathSyntax::Lexical })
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
