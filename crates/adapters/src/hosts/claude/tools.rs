//! What each of Claude Code's tools does, in toolgate's terms.

use std::path::Path;

use serde::Deserialize;
use toolgate_domain::{FileRequest, FileTool, PathSyntax, Places, Request, ToolCall, surface};

use super::{skills, subagents, wrapper};
use crate::hosts::hook::{Failure, HostCall, Payload};
use crate::hosts::search;
use crate::hosts::tool_input::{
    Malformed, ToolInput, is_javascript_space, mcp_listing, mcp_resource, named_paths, trim_as_javascript,
    with_side_requests,
};

const BOOKKEEPING: [&str; 18] = [
    "AskUserQuestion",
    "BashOutput",
    "CronList",
    "EnterPlanMode",
    "ExitPlanMode",
    "KillShell",
    "ListAgents",
    "ReadNotifications",
    "ReportFindings",
    "StructuredOutput",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
];

#[derive(Deserialize)]
struct McpServer {
    name: String,
}

pub(super) fn call<'a>(payload: &Payload<'a>, places: &Places) -> Result<HostCall<'a>, Failure> {
    let (tool, raw) = payload.tool()?;
    let input = ToolInput::new(raw);
    let server = payload.field::<McpServer>("mcp_server")?.map(|server| server.name);
    let mut request = request(tool, &input, server);
    if let Ok(Request::Files(files)) = &mut request {
        for file in files {
            file.path = trim_as_javascript(&file.path).to_owned();
        }
    }
    // Most paths arrive absolute. Those of searches come as the model wrote them, and `~` is expanded later.
    let from_home = named_paths(&request).iter().any(|path| path.starts_with('~'));
    let call = input.call(tool, request, if from_home { PathSyntax::Any } else { PathSyntax::Lexical });
    let side_requests = side_requests(&call, &input, payload.cwd.as_deref().unwrap_or(Path::new(".")), places);
    let call = with_side_requests(call, side_requests);
    // For a question or a plan, the host's prompt is the tool itself.
    let keeps_host_prompt = input.has("dangerouslyDisableSandbox") || call.request == Request::Bookkeeping;
    Ok(HostCall { keeps_host_prompt, ..HostCall::new(call, raw) })
}

/// The skill or custom command that the user typed as `/name`.
pub(super) fn typed_skill(payload: &Payload<'_>, places: &Places) -> Result<Option<ToolCall>, Failure> {
    let Some(name) = payload.field::<String>("command_name")? else { return Ok(None) };
    let arguments = payload.field::<String>("command_args")?.unwrap_or_default();
    let folder = payload.cwd.as_deref().unwrap_or(Path::new("."));
    let side_requests = skills::side_requests(&name, &arguments, folder, places).map_err(Failure)?;
    Ok(Some(ToolCall { side_requests, ..ToolCall::new(surface::SKILL, Request::Skill(name)) }))
}

fn request(tool: &str, input: &ToolInput<'_>, server: Option<String>) -> Result<Request, Malformed> {
    let one = |file| Request::Files(vec![file]);
    Ok(match tool {
        "Monitor" if !input.has("command") => input.other()?,
        "Bash" | "Monitor" => match input.text("command")? {
            line if line.starts_with(wrapper::TAG) => {
                return Err("only toolgate may write a ticket; send the command without its first line".to_owned());
            }
            line => Request::Shell { line, folder: None },
        },
        "PowerShell" => Request::ForeignShell { line: input.text("command")? },
        "Read" => input.file(FileTool::Read, "file_path")?,
        "Write" => input.file(FileTool::Write, "file_path")?,
        "Edit" | "MultiEdit" => input.file(FileTool::Edit, "file_path")?,
        "NotebookEdit" => input.file(FileTool::Edit, "notebook_path")?,
        "LS" => one(FileRequest::new(FileTool::Ls, input.folder("path")?)),
        "Glob" => one(search::find(input.folder("path")?, &input.text("pattern")?)),
        "Grep" => one(search::grep(input.folder("path")?, input.text("pattern")?, grep_globs(input)?, true)),
        "WebFetch" => Request::WebFetch(vec![input.text("url")?]),
        "Skill" => Request::Skill(trim_as_javascript(&input.text("skill")?).trim_start_matches('/').to_owned()),
        "Agent" | "Task" => {
            subagents::subagent(input.optional("subagent_type")?.as_deref().unwrap_or("general-purpose"))
        }
        "ListMcpResourcesTool" => mcp_listing(input.optional("server")?),
        "ReadMcpResourceTool" | "ReadMcpResourceDirTool" => mcp_resource(&input.text("server")?, &input.text("uri")?),
        _ if BOOKKEEPING.contains(&tool) => Request::Bookkeeping,
        _ => input.mcp_or_other(tool, server.as_slice())?,
    })
}

/// What a tool does that never comes to the hook as a call of its own.
fn side_requests(
    call: &ToolCall,
    input: &ToolInput<'_>,
    folder: &Path,
    places: &Places,
) -> Result<Vec<Request>, Malformed> {
    match (call.tool.as_str(), &call.request) {
        (_, Request::Skill(name)) => {
            skills::side_requests(name, &input.optional("args")?.unwrap_or_default(), folder, places)
        }
        ("Workflow", _) => subagents::of_workflow(input, folder),
        ("Monitor", _) => {
            let url = input.value("ws")?.and_then(|socket| socket["url"].as_str().map(str::to_owned));
            Ok(Vec::from_iter(url.map(|url| Request::WebFetch(vec![url]))))
        }
        _ => Ok(Vec::new()),
    }
}

/// `glob` is a list, split at spaces and, where it has no braces, at commas. As in ripgrep, it overrides `type`.
fn grep_globs(input: &ToolInput<'_>) -> Result<Vec<String>, Malformed> {
    let list = input.optional("glob")?.unwrap_or_default();
    let mut globs: Vec<String> = list
        .split(is_javascript_space)
        .flat_map(|word| {
            let has_braces = word.contains('{') && word.contains('}');
            word.split(move |character| character == ',' && !has_braces)
        })
        .filter(|glob| !glob.is_empty())
        .map(str::to_owned)
        .collect();
    if let Some(file_type) = input.optional("type")?.filter(|_| globs.iter().all(|glob| glob.starts_with('!'))) {
        globs.splice(..0, search::globs_of_type(&file_type));
    }
    Ok(globs)
}
