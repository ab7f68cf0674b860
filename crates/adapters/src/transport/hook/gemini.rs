//! Gemini CLI.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolgate_domain::{FileRequest, FileTool, Host, Outcome, PathSyntax, Places, Request};

use super::event::{Dialect, Event, Failure, HostCall, McpContext, Payload, folder_in};
use super::input::{
    MAX_TARGETS, Malformed, ToolInput, is_javascript_space, mcp_listing, mcp_resource, trim_as_javascript, within_limit,
};
use super::{gemini_paths, gemini_shell, search};
use crate::disk::Disk;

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

pub(super) struct Gemini {
    /// Whether the user says that a person is present. With nobody there, an ask hangs Gemini CLI.
    pub attended: bool,
}

impl Dialect for Gemini {
    fn host(&self) -> Host {
        Host::Gemini
    }

    fn project_root(&self, payload: &Payload<'_>) -> Option<PathBuf> {
        folder_in("GEMINI_PROJECT_DIR").or_else(|| payload.cwd.clone())
    }

    fn event<'a>(&self, payload: &Payload<'a>, _: &Places) -> Result<Event<'a>, Failure> {
        if payload.hook_event_name != "BeforeTool" {
            return payload.unhandled();
        }
        let (tool, raw) = payload.tool()?;
        let input = ToolInput::new(raw);
        let request = match &payload.mcp_context {
            Some(McpContext { server_name, tool_name }) => input.mcp(tool, server_name, tool_name),
            None => request(tool, &input, payload.cwd.as_deref().unwrap_or(Path::new("."))),
        };
        Ok(Event::Call(HostCall::new(input.call(tool, request, PathSyntax::Lexical), raw)))
    }

    fn has_dialog(&self) -> bool {
        self.attended
    }

    /// An allow would change nothing. The dialog shows `systemMessage`, and the model is told `reason`.
    fn answer(&self, outcome: &Outcome) -> Option<Value> {
        match outcome {
            Outcome::Allow { .. } | Outcome::Defer => None,
            Outcome::Ask(reason) if self.attended => Some(json!({"decision": "ask", "systemMessage": reason})),
            Outcome::Ask(reason) | Outcome::Block { reason, .. } => Some(json!({"decision": "deny", "reason": reason})),
        }
    }
}

fn request(tool: &str, input: &ToolInput<'_>, folder: &Path) -> Result<Request, Malformed> {
    let files = |requests: Vec<FileRequest>| {
        Request::Files(requests.iter().flat_map(|file| gemini_paths::readings(file, folder)).collect())
    };
    let file = |tool| input.text("file_path").map(|path| FileRequest::new(tool, path));
    Ok(match tool {
        "run_shell_command" => match trim_as_javascript(&input.text("command")?).to_owned() {
            line if gemini_shell::is_rewritten(&line) => Request::ForeignShell { line },
            line => Request::Shell { line, folder: input.optional("dir_path")? },
        },
        "read_file" => files(vec![file(FileTool::Read)?]),
        "write_file" => files(vec![file(FileTool::Write)?]),
        "replace" => {
            let mut edits = vec![file(FileTool::Edit)?];
            edits.extend(gemini_paths::corrections(&edits[0], folder, &Disk)?);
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
            let (mut trees, mut names) = (Vec::new(), gemini_paths::AnyCase::new(folder, &Disk));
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
