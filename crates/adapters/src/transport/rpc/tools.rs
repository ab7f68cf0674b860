//! The tools that the host has named.

use std::sync::Mutex;

use toolgate_domain::sync::lock;
use toolgate_domain::{RegisteredTool, ToolRegistry};

use super::wire::Tool;
use crate::mcp;

/// Until the host names its tools, it is taken to have any that it asks about.
#[derive(Default)]
pub(super) struct HostTools(Mutex<Option<Vec<Tool>>>);

impl HostTools {
    pub(super) fn replace(&self, tools: Vec<Tool>) {
        *lock(&self.0) = Some(tools);
    }

    /// The configured names of their MCP servers.
    pub(super) fn servers(&self) -> Vec<String> {
        let mut servers: Vec<_> = lock(&self.0).iter().flatten().filter_map(|tool| tool.server.clone()).collect();
        servers.dedup();
        servers
    }
}

impl ToolRegistry for HostTools {
    fn is_registered(&self, name: &str) -> bool {
        lock(&self.0).as_ref().is_none_or(|tools| tools.iter().any(|tool| tool.name == name))
    }

    fn tools(&self) -> Vec<RegisteredTool> {
        let registered = |tool: &Tool| RegisteredTool {
            name: tool.name.clone(),
            active: tool.active.unwrap_or(true),
            mcp_targets: mcp::targets_of_name(&tool.name, tool.server.as_slice()).unwrap_or_default(),
        };
        lock(&self.0).iter().flatten().map(registered).collect()
    }
}
