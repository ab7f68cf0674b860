//! The roles of a host that says little.

use toolgate_domain::{DecisionEvent, DecisionReporter, RegisteredTool, ReviewEntry, ToolCallContext, ToolRegistry};

/// A reporter for judging without a trace.
#[derive(Debug, Clone, Copy, Default)]
pub struct NoReports;

impl DecisionReporter for NoReports {
    fn log(&self, _call: &ToolCallContext, _entry: &ReviewEntry) {}

    fn emit(&self, _call: &ToolCallContext, _event: &DecisionEvent) {}
}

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
