//! The entry point for the fuzz targets, which cannot start a process for each input.

use std::path::Path;

use serde_json::value::RawValue;
use toolgate_domain::{Host, Places, ToolCall};

use super::{Event, HookProtocol, Payload, SentCall, hooks, shim, with_hooks};

/// The call that each host's module finds in `bytes`, with `folder` as both the working and the home folder.
pub fn calls(bytes: &[u8], folder: &Path) -> Vec<ToolCall> {
    let Ok(mut payload) = Payload::parse(bytes) else { return Vec::new() };
    payload.cwd = Some(folder.to_path_buf());
    let places = Places::under(folder);
    let call = |protocol: &dyn HookProtocol| match protocol.event(&payload, &places) {
        Ok(Event::Call(found)) => Some(found.call),
        Ok(Event::HostPrompt(call)) => Some(call),
        _ => None,
    };
    with_hooks().filter_map(hooks).filter_map(call).collect()
}

/// A call as the shim of `host` sends it.
pub fn shim_call(host: Host, tool: &str, input: &RawValue) -> ToolCall {
    shim(host).read_call(&SentCall { tool, input, folder: None, mcp_servers: &Vec::new })
}
