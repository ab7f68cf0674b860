//! What the host is told, and what it knows about its tools.

use std::sync::Arc;

use crate::{DecisionEvent, RegisteredTool, ReviewEntry, ToolCallContext};

/// Reports decisions to the log and to listeners. A failure to report changes no decision.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait DecisionReporter: Send + Sync {
    /// Writes to the review log.
    fn log(&self, call: &ToolCallContext, entry: &ReviewEntry);

    /// Emits a decision event.
    fn emit(&self, call: &ToolCallContext, event: &DecisionEvent);

    /// Shows the user a warning that does not stop the call, if the host has a place for one.
    fn warn(&self, _text: &str) {}
}

/// Reports to each in turn, so an empty list reports nothing.
impl DecisionReporter for Vec<Arc<dyn DecisionReporter>> {
    fn log(&self, call: &ToolCallContext, entry: &ReviewEntry) {
        self.iter().for_each(|reporter| reporter.log(call, entry));
    }

    fn emit(&self, call: &ToolCallContext, event: &DecisionEvent) {
        self.iter().for_each(|reporter| reporter.emit(call, event));
    }

    fn warn(&self, text: &str) {
        self.iter().for_each(|reporter| reporter.warn(text));
    }
}

/// The host's tools.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait ToolRegistry: Send + Sync {
    /// Whether the host has a tool of this name.
    fn is_registered(&self, tool: &str) -> bool;

    /// Every tool that the host has named, and whether it is active.
    fn tools(&self) -> Vec<RegisteredTool>;
}
