//! What each of Gemini CLI's tools does, in toolgate's terms.

use std::path::Path;

use serde::Deserialize;
use toolgate_domain::{FileRequest, FileTool, PathSyntax, Request};

use super::{paths, shell};
use crate::disk::Disk;
use crate::hosts::hook::{Failure, HostCall, Payload};
use crate::hosts::search;
use crate::hosts::tool_input::{
    MAX_TARGETS, Malformed, ToolInput, is_javascript_space, mcp_listing, mcp_resource, trim_as_javascript, within_limit,
};

const BOOKKEEPING: [&str; 15] = [
    "ask_user",
    "complete_task",
    "enter_plan_mode",
    "exit_plan_mode",
    "get_internal_docs",
    "list_background_processes",
    "read_background_output",
    "tracker_add_dependency",
    "tracker_create_task",
    "tracker_get_task",
    "tracker_list_tasks",
    "tracker_update_task",
    "tracker_visualize",
    "update_topic",
    "write_todos",
];

/// The names of an MCP tool, which cannot be told from the joined name that the model uses.
#[derive(Deserialize)]
struct McpContext {
    server_name: String,
    tool_name: String,
}

pub(super) fn call<'a>(payload: &Payload<'a>) -> Result<HostCall<'a>, Failure> {
    let (tool, raw) = payload.tool()?;
    let input = ToolInput::new(raw);
    let request = match payload.field("mcp_context")? {
        Some(McpContext { server_name, tool_name }) => input.mcp(tool, &server_name, &tool_name),
        None => request(tool, &input, payload.cwd.as_deref().unwrap_or(Path::new("."))),
    };
    Ok(HostCall::new(input.call(tool, request, PathSyntax::Lexical), raw))
}

fn request(tool: &str, input: &ToolInput<'_>, folder: &Path) -> Result<Request, Malformed> {
    let files = |requests: Vec<FileRequest>| {
        Request::Files(requests.iter().flat_map(|file| paths::readings(file, folder)).collect())
    };
    let file = |tool| input.text("file_path").map(|path| FileRequest::new(tool, path));
    Ok(match tool {
        "run_shell_command" => match trim_as_javascript(&input.text("command")?).to_owned() {
            line if shell::is_rewritten(&line) => Request::ForeignShell { line },
            line => Request::Shell { line, folder: input.optional("dir_path")? },
        },
        "read_file" => files(vec![file(FileTool::Read)?]),
        "write_file" => files(vec![file(FileTool::Write)?]),
        "replace" => {
            let mut edits = vec![file(FileTool::Edit)?];
            edits.extend(paths::corrections(&edits[0], folder, &Disk)?);
            files(edits)
        }
        "list_directory" => files(vec![FileRequest::new(FileTool::Ls, input.folder("dir_path")?)]),
        "glob" => files(vec![search::find(input.folder("dir_path")?, &input.text("pattern")?)]),
        "grep_search" | "search_file_content" => {
            let globs = input.optional("include_pattern")?.into_iter().collect();
            files(vec![search::grep(input.folder("dir_path")?, input.text("pattern")?, globs, !input.has("no_ignore"))])
        }
        "read_many_files" if input.texts("include")?.is_empty() => return Err("`include` is empty".to_owned()),
        "read_many_files" => {
            let (mut trees, mut names) = (Vec::new(), paths::AnyCase::new(folder, &Disk));
            for glob in input.texts("include")? {
                // Its globs ignore letter case, so they are taken to filter nothing.
                let roots = names.spellings(&search::glob_root(".", &glob.replace('\\', "/")))?;
                trees.extend(roots.into_iter().map(|root| search::grep(root, glob.clone(), Vec::new(), false)));
                within_limit(trees.len(), "paths")?;
            }
            files(trees)
        }
        "web_fetch" => Request::WebFetch(urls(input)?),
        "activate_skill" => Request::Skill(input.text("name")?),
        "invoke_agent" => Request::Task(input.text("agent_name")?),
        "list_mcp_resources" => mcp_listing(input.optional("serverName")?),
        "read_mcp_resource" => {
            let uri = input.text("uri")?;
            // Given a bare URI, Gemini CLI picks a server that the hook cannot know.
            let named = uri.split_once(':').filter(|(_, resource)| !resource.starts_with("//"));
            let (server, resource) = named.ok_or("`uri` names no server; write it as SERVER:URI")?;
            mcp_resource(server, resource)
        }
        _ if BOOKKEEPING.contains(&tool) => Request::Bookkeeping,
        _ => input.other()?,
    })
}

/// Gemini CLI fetches every word of the prompt that holds `://`, or `url` if direct fetching is on.
fn urls(input: &ToolInput<'_>) -> Result<Vec<String>, Malformed> {
    let prompt = input.optional("prompt")?.unwrap_or_default();
    let in_prompt = prompt.split(is_javascript_space).filter(|word| word.contains("://")).map(str::to_owned);
    let urls: Vec<String> = input.optional("url")?.into_iter().chain(in_prompt).take(MAX_TARGETS + 1).collect();
    within_limit(urls.len(), "URLs")?;
    if urls.is_empty() { Err("`prompt` holds no URL".to_owned()) } else { Ok(urls) }
}
