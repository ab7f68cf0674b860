//! One use of one file, in the same form for file tools and shell commands.

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::{
    AccessIntent, Direction, FileTool, Gate, GateDescriptor, Grant, PathIntent, PathRules, PathTarget, Tree,
};

use crate::context::GateContext;

/// One use of one file, whichever tool or command makes it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FileAccess {
    pub(crate) target: PathTarget,
    /// The path to show in a prompt, such as `src/a.rs` or `~/notes`.
    pub(crate) shown: String,
    /// More for the prompt to say, such as where a link leads.
    pub(crate) note: Option<String>,
    /// How the agent can avoid the ask, such as by leaving a file out of a search.
    pub(crate) advice: Option<String>,
    /// What an "always" answer would approve.
    pub(crate) grant: Option<Grant>,
    pub(crate) mode: AccessMode,
}

/// How a file is used, which decides the rules that apply.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct AccessMode {
    pub(crate) direction: Direction,
    /// Whether the `path` rules apply. They do not when only metadata is read, as by `stat`.
    pub(crate) checks_path: bool,
    /// Whether a program only loads the file and does not print it, which a rule may treat more mildly.
    pub(crate) is_loaded: bool,
    /// Whether the call only mentions the path, so that the answer is at most an ask.
    pub(crate) is_mentioned: bool,
    /// Whether the `external_directory` rules apply if the file lies outside the project.
    pub(crate) checks_boundary: bool,
    /// The rules that the tool gate applies, such as those of `write` for a redirect.
    pub(crate) tool_rules: Option<PathRules>,
    /// Whether one of the host's own tools only reads it.
    pub(crate) by_read_tool: bool,
    /// False where the use is a guess, as for a word of an unknown program that looks like a path.
    pub(crate) is_certain: bool,
    /// Whether it is removed or moved away, with all that it holds.
    pub(crate) removes: bool,
    /// For a folder, the files below it that are used in the same way.
    pub(crate) tree: Option<Arc<Tree>>,
}

impl AccessMode {
    /// A use to which the `path` and `external_directory` rules apply, and no tool's.
    pub(crate) fn plain(direction: Direction) -> Self {
        Self {
            direction,
            checks_path: true,
            is_loaded: false,
            is_mentioned: false,
            checks_boundary: true,
            tool_rules: None,
            by_read_tool: false,
            is_certain: false,
            removes: false,
            tree: None,
        }
    }

    /// The same use of another file, to which only `rules` apply.
    pub(crate) fn only(&self, rules: PathRules) -> Self {
        Self {
            checks_path: rules == PathRules::EveryAccess,
            checks_boundary: rules == PathRules::Boundary,
            tool_rules: self.tool_rules.filter(|tool| *tool == rules),
            by_read_tool: self.by_read_tool,
            ..Self::plain(self.direction)
        }
    }

    pub(crate) fn of_tool(tool: FileTool) -> Self {
        Self {
            tool_rules: Some(PathRules::Tool(tool)),
            by_read_tool: tool.direction() == Direction::Read,
            is_certain: true,
            ..Self::plain(tool.direction())
        }
    }
}

impl FileAccess {
    pub(crate) fn unknown(typed: String, help: &str, mode: AccessMode) -> Self {
        Self { target: PathTarget::Unknown, shown: typed, note: None, advice: Some(help.to_owned()), grant: None, mode }
    }

    pub(crate) fn resolved(&self) -> Option<&Path> {
        self.target.spellings().map(|path| path.resolved.as_path())
    }

    /// Whether the file is, or may be, outside the project.
    pub(crate) fn crosses_boundary(&self, context: &GateContext<'_>) -> bool {
        self.mode.checks_boundary && self.resolved().is_none_or(|path| context.is_outside(path))
    }

    pub(crate) fn intent(&self, rules: PathRules) -> AccessIntent {
        let rules = if self.mode.is_loaded && rules == PathRules::EveryAccess { PathRules::Use } else { rules };
        let target = match self.target.clone() {
            PathTarget::Named(path) if self.mode.is_mentioned => PathTarget::InTree(path),
            target => target,
        };
        AccessIntent::Path(PathIntent { rules, target, direction: self.mode.direction })
    }

    pub(crate) fn descriptor(&self, gate: Gate, rules: PathRules) -> GateDescriptor {
        let (value, note, grant) = (self.shown.clone(), self.note.clone(), self.grant.clone());
        GateDescriptor { gate, intent: self.intent(rules), value, note, advice: self.advice.clone(), grant }
    }
}
