//! What each of Pi's tools does, in toolgate's terms. `check`, `test` and `serve` take calls in the same form.

use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;
use toolgate_domain::{FileRequest, FileTool, PathSyntax, Places, Request, ToolCall};

use super::HOST;
use crate::hosts::search;
use crate::hosts::settings::peek;
use crate::hosts::tool_input::{Malformed, ToolInput, mcp_listing, mcp_resource};
use crate::mcp;

/// The call of `tool` with `input`. `servers` gives the configured MCP servers, and is called only for an MCP tool.
///
/// ```
/// use serde_json::value::RawValue;
/// use toolgate_adapters::hosts::standard_call;
/// use toolgate_domain::ToolCall;
///
/// let input: &RawValue = serde_json::from_str(r#"{"command": "ls"}"#).unwrap();
/// assert_eq!(standard_call("bash", input, &Vec::new).request, ToolCall::shell("ls").request);
/// ```
pub fn tool_call(tool: &str, input: &RawValue, servers: &dyn Fn() -> Vec<String>) -> ToolCall {
    let is_object = input.get().starts_with('{') || input.get() == "null";
    let input = ToolInput::new(input);
    let request =
        if is_object { request(tool, &input, servers) } else { Err("the input must be an object".to_owned()) };
    input.call(tool, request, PathSyntax::Lenient)
}

/// The servers in Pi's `mcp.json` files. A file that cannot be read names none, as it does for Pi.
pub fn mcp_servers(places: &Places, project_root: &Path) -> Vec<String> {
    let names_in = |file: Value| -> Vec<String> {
        let servers = ["mcpServers", "mcp-servers"].into_iter().filter_map(|key| file[key].as_object());
        servers.flat_map(|servers| servers.keys().cloned()).collect()
    };
    let folders = [places.folder_of(HOST), project_root.join(HOST.profile().project_folder)];
    folders.iter().flat_map(|folder| names_in(peek(&folder.join("mcp.json")))).collect()
}

fn request(tool: &str, input: &ToolInput<'_>, servers: &dyn Fn() -> Vec<String>) -> Result<Request, Malformed> {
    let name = tool.to_lowercase();
    if let Some(file_tool) = FileTool::named(&name) {
        return file_request(file_tool, input).map(|file| Request::Files(vec![file]));
    }
    Ok(match name.as_str() {
        _ if name.trim().is_empty() => return Err("the tool has no name".to_owned()),
        "bash" => Request::Shell { line: input.text("command")?, folder: None },
        "powershell" => Request::ForeignShell { line: input.text("command")? },
        "skill" => Request::Skill(input.text("name")?),
        "task" => {
            Request::Task(input.text("subagent_type").or_else(|_| input.text("agent")).or_else(|_| input.text("name"))?)
        }
        "webfetch" => Request::WebFetch(vec![input.text("url")?]),
        "mcp" => Request::Mcp { targets: proxy_targets(input, servers)?, paths: proxy_paths(input)? },
        "read_mcp_resource" => mcp_resource(&input.text("server")?, &input.optional("uri")?.unwrap_or_default()),
        "list_mcp_resources" | "list_mcp_resource_templates" => mcp_listing(input.optional("server")?),
        _ if tool.starts_with("mcp__") => input.mcp_or_other(tool, &servers())?,
        _ => input.other()?,
    })
}

fn file_request(tool: FileTool, input: &ToolInput<'_>) -> Result<FileRequest, Malformed> {
    Ok(match tool {
        FileTool::Read | FileTool::Write | FileTool::Edit => FileRequest::new(tool, input.text("path")?),
        FileTool::Find | FileTool::Ls => FileRequest::new(tool, input.folder("path")?),
        // Pi runs `rg --hidden`.
        FileTool::Grep => {
            let globs = Vec::from_iter(input.optional("glob")?);
            search::grep(input.folder("path")?, input.text("pattern").unwrap_or_default(), globs, true)
        }
    })
}

/// The `mcp` tool of Pi's MCP adapter, whose fields say what it does.
fn proxy_targets(input: &ToolInput<'_>, servers: &dyn Fn() -> Vec<String>) -> Result<Vec<String>, Malformed> {
    let trimmed = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let given = |name: &str| input.optional(name).map(|value| value.and_then(trimmed));
    let server = given("server")?;
    let server = server.as_deref();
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
        of_tool(&tool, "mcp_call")
    } else if let Some(server) = given("connect")? {
        mcp::server_targets(Some(&server), "mcp_connect")
    } else if let Some(tool) = given("describe")? {
        // Approving a look at a tool must not approve calling it, so that comes first.
        mcp::finish([format!("mcp_describe_{tool}")].into_iter().chain(of_tool(&tool, "mcp_describe")), "mcp_describe")
    } else if given("search")?.is_some() {
        mcp::server_targets(server, "mcp_search")
    } else {
        mcp::server_targets(server, if server.is_some() { "mcp_list" } else { "mcp_status" })
    })
}

/// The proxy wraps the tool's own arguments, in some versions as JSON text.
fn proxy_paths(input: &ToolInput<'_>) -> Result<Vec<String>, Malformed> {
    let mut paths = Vec::new();
    for (name, wrapped) in input.fields().filter(|(name, _)| ["arguments", "args"].contains(name)) {
        let text = input.text(name).ok();
        match text.as_deref().map_or(wrapped.get(), str::trim) {
            "" | "null" => {}
            json => {
                let inner = serde_json::from_str::<&RawValue>(json).ok().filter(|_| json.starts_with('{'));
                paths.extend(ToolInput::new(inner.ok_or_else(|| format!("`{name}` must be an object"))?).paths()?);
            }
        }
    }
    Ok(paths)
}
