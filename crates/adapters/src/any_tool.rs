//! The tools of a host that does not list them.

use toolgate_domain::{RegisteredTool, ToolRegistry};

/// The registry of a host that lists no tools, and only ever asks about those that it has.
#[derive(Debug, Clone, Copy, Default)]
pub struct AnyTool;

impl ToolRegistry for AnyTool {
    fn is_registered(&self, _tool: &str) -> bool {
        true
    }

    fn tools(&self) -> Vec<RegisteredTool> {
        Vec::new()
    }
}
