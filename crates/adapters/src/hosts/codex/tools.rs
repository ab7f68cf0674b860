//! What each of Codex's tools does, in toolgate's terms.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolgate_domain::{FileTool, PathSyntax, Places, Request, ToolCall, surface};

use super::{HOST, setup};
use crate::hosts::hook::{Failure, HostCall, Payload};
use crate::hosts::patch;
use crate::hosts::tool_input::{Malformed, ToolInput, attachments, mcp_listing, mcp_resource, with_side_requests};
use crate::mcp;

const BOOKKEEPING: [&str; 15] = [
    "close_agent",
    "create_goal",
    "followup_task",
    "get_goal",
    "interrupt_agent",
    "list_agent_models",
    "list_agents",
    "request_user_input",
    "resume_agent",
    "send_input",
    "send_message",
    "update_goal",
    "update_plan",
    "wait",
    "wait_agent",
];

/// Codex joins these to the names of its subagent tools, with no separator.
const NAMESPACES: [&str; 2] = ["collaboration", "multi_agent_v1"];

/// Paths come as the model wrote them, and Codex's tools do not all read `~` and `..` alike.
const PATHS: PathSyntax = PathSyntax::Any;

pub(super) fn call<'a>(payload: &Payload<'a>, places: &Places) -> Result<HostCall<'a>, Failure> {
    let (tool, raw) = payload.tool()?;
    let input = ToolInput::new(raw);
    let request = match tool.starts_with("mcp__") {
        true => input.mcp_or_other(tool, &mcp_servers(payload, places)),
        false => request(tool, &input),
    };
    if let Ok(Request::Shell { line, .. }) = &request
        && let (subfolder, line) = patch::after_cd(line).map_or((None, &**line), |(to, rest)| (Some(to.into()), rest))
        && let Some(text) = patch::in_shell_line(line)
        && let Ok(inner) = serde_json::value::to_raw_value(&json!({"command": text}))
    {
        let call = input.call("apply_patch", patch::request(text), PATHS);
        return Ok(HostCall { call, input: Cow::Owned(inner), keeps_host_prompt: false, comes_again: true, subfolder });
    }
    Ok(HostCall::new(with_side_requests(input.call(tool, request, PATHS), attached_images(tool, &input)), raw))
}

fn without_namespace(tool: &str) -> &str {
    NAMESPACES.iter().find_map(|namespace| tool.strip_prefix(namespace)).unwrap_or(tool)
}

/// Codex reads each `local_image` among the `items` of a message to a subagent.
fn attached_images(tool: &str, input: &ToolInput<'_>) -> Result<Vec<Request>, Malformed> {
    if !matches!(without_namespace(tool), "spawn_agent" | "send_input" | "send_message" | "followup_task") {
        return Ok(Vec::new());
    }
    let items = input.value("items")?.unwrap_or_default();
    let local = items.as_array().into_iter().flatten();
    let local = local.filter(|item| item["type"].as_str().is_some_and(|kind| kind.starts_with("local_")));
    attachments(local.filter_map(|item| item["path"].as_str().map(PathBuf::from))).map(Vec::from_iter)
}

fn request(tool: &str, input: &ToolInput<'_>) -> Result<Request, Malformed> {
    Ok(match without_namespace(tool) {
        "Bash" => Request::Shell { line: input.text("command")?, folder: None },
        "apply_patch" => patch::request(&input.text("command")?)?,
        "view_image" => input.file(FileTool::Read, "path")?,
        "spawn_agent" => {
            let role = input.optional("agent_type")?.unwrap_or_default();
            Request::Task(Some(role.trim()).filter(|role| !role.is_empty()).unwrap_or("default").to_owned())
        }
        "list_mcp_resources" | "list_mcp_resource_templates" => mcp_listing(input.optional("server")?),
        "read_mcp_resource" => mcp_resource(&input.text("server")?, &input.text("uri")?),
        name if BOOKKEEPING.contains(&name) => Request::Bookkeeping,
        _ => input.other()?,
    })
}

/// The MCP servers as the user named them. A tool's name has `_` for their punctuation.
fn mcp_servers(payload: &Payload<'_>, places: &Places) -> Vec<String> {
    let settings = settings_files(payload, places).filter_map(|file| setup::read(&file).ok());
    settings
        .flat_map(|file| Vec::from_iter(file["mcp_servers"].as_object().into_iter().flat_map(|it| it.keys().cloned())))
        .collect()
}

fn settings_files(payload: &Payload<'_>, places: &Places) -> impl Iterator<Item = PathBuf> {
    let of_project = payload.cwd.iter().flat_map(|folder| folder.ancestors()).map(|folder| folder.join(".codex"));
    let system = HOST.profile().protected_files.system.iter().map(PathBuf::from);
    of_project.chain([places.folder_of(HOST)]).chain(system).map(|folder| folder.join("config.toml"))
}

/// Whether Codex's settings could be what asks about the MCP tool `name`. That prompt is the user's, and must stay.
pub(super) fn has_own_ask(name: &str, payload: &Payload<'_>, places: &Places) -> bool {
    let name = name.trim_start_matches("mcp__");
    let asks = |mode: &Value| !mode.is_null() && mode != "auto" && mode != "approve";
    let server_asks = |(server, settings): (&String, &Value)| {
        let Some(tool) = mcp::after_server(name, server).and_then(|rest| rest.strip_prefix("__")) else { return false };
        let mut tools = settings["tools"].as_object().into_iter().flatten();
        let own = tools
            .find(|(known, _)| mcp::after_server(tool, known) == Some(""))
            .and_then(|(_, it)| it.get("approval_mode"));
        asks(own.unwrap_or(&settings["default_tools_approval_mode"]))
    };
    let file_asks = |file: Value| file["mcp_servers"].as_object().into_iter().flatten().any(server_asks);
    settings_files(payload, places).any(|file| setup::read(&file).map_or(true, file_asks))
}

/// The skills that a prompt names as `$name`. Most such words are shell variables, so the skill must exist.
pub(super) fn mentioned_skills(payload: &Payload<'_>, places: &Places) -> Vec<ToolCall> {
    let prompt: String = payload.field("prompt").ok().flatten().unwrap_or_default();
    let ends_name = |character: char| !(character.is_ascii_alphanumeric() || matches!(character, '-' | '_'));
    let mentions: BTreeSet<&str> = prompt.split('$').skip(1).filter_map(|rest| rest.split(ends_name).next()).collect();
    if mentions.is_empty() {
        return Vec::new();
    }
    let of_project = payload.cwd.iter().flat_map(|folder| folder.ancestors());
    let of_user = [
        places.home.join(".agents/skills"),
        places.folder_of(HOST).join("skills"),
        places.folder_of(HOST).join("skills/.system"),
    ];
    let parents = of_project.flat_map(|folder| [folder.join(".agents/skills"), folder.join(".codex/skills")]);
    let installed: BTreeSet<String> = parents.chain(of_user).flat_map(|parent| folder_names(&parent)).collect();
    installed
        .into_iter()
        .filter(|name| mentions.contains(name.as_str()))
        .map(|name| ToolCall::new(surface::SKILL, Request::Skill(name)))
        .collect()
}

fn folder_names(parent: &Path) -> Vec<String> {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
