//! What each of Claude Code's tools does, in toolgate's terms.

use serde::Deserialize;
use toolgate_domain::{FileRequest, FileTool, PathSyntax, Request};
use unicode_normalization::UnicodeNormalization;

use crate::hosts::hook::{Failure, HostCall, Payload};
use crate::hosts::search;
use crate::hosts::tool_input::{
    Malformed, ToolInput, is_javascript_space, mcp_listing, mcp_resource, named_paths, trim_as_javascript,
};

const BOOKKEEPING: [&str; 17] = [
    "AskUserQuestion",
    "BashOutput",
    "CronList",
    "EnterPlanMode",
    "ExitPlanMode",
    "KillShell",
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

pub(super) fn call<'a>(payload: &Payload<'a>) -> Result<HostCall<'a>, Failure> {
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
    // For a question or a plan, the host's prompt is the tool itself.
    let keeps_host_prompt = input.has("dangerouslyDisableSandbox") || call.request == Request::Bookkeeping;
    Ok(HostCall { keeps_host_prompt, ..HostCall::new(call, raw) })
}

fn request(tool: &str, input: &ToolInput<'_>, server: Option<String>) -> Result<Request, Malformed> {
    let one = |file| Request::Files(vec![file]);
    Ok(match tool {
        "Monitor" if !input.has("command") => input.other()?,
        "Bash" | "Monitor" => Request::Shell { line: input.text("command")?, folder: None },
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
        // Claude Code finds a subagent by the compatibility form of its name.
        "Agent" | "Task" => {
            Request::Task(input.optional("subagent_type")?.as_deref().unwrap_or("general-purpose").nfkc().collect())
        }
        "ListMcpResourcesTool" => mcp_listing(input.optional("server")?),
        "ReadMcpResourceTool" | "ReadMcpResourceDirTool" => mcp_resource(&input.text("server")?, &input.text("uri")?),
        _ if BOOKKEEPING.contains(&tool) => Request::Bookkeeping,
        _ => input.mcp_or_other(tool, server.as_slice())?,
    })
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
