use std::path::Path;
use std::sync::Arc;

use toolgate_domain::{
    AccessIntent, Direction, FileTool, Gate, GateDescriptor, Grant, PathIntent, PathRules, PathTarget, Tree,
};

use crate::gates::context::GateContext;

/// One use of one file, whichever tool or command makes it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FileAccess {
    pub(crate) target: PathTarget,
    /// The file as people know it.
    pub(crate) shown: String,
    pub(crate) note: Option<String>,
    /// What to offer if it asks.
    pub(crate) grant: Option<Grant>,
    pub(crate) manner: AccessMode,
}

/// How a file is used, which settles the rules that it meets.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct AccessMode {
    pub(crate) direction: Direction,
    /// Whether it meets what every access meets. A look at metadata does not.
    pub(crate) meets_path: bool,
    pub(crate) meets_boundary: bool,
    /// What it meets in the tool gate.
    pub(crate) meets_tool: Option<PathRules>,
    /// Whether one of the host's own tools only reads it.
    pub(crate) by_read_tool: bool,
    /// Whether a known program or tool does this to the file, rather than only may.
    pub(crate) is_certain: bool,
    /// Whether it is removed or moved away, with all that it holds.
    pub(crate) removes: bool,
    /// The files below it that are used in the same manner.
    pub(crate) tree: Option<Arc<Tree>>,
}

impl AccessMode {
    /// A use that meets the path gate and the boundary, and of which nothing more is known.
    pub(crate) fn plain(direction: Direction) -> Self {
        Self {
            direction,
            meets_path: true,
            meets_boundary: true,
            meets_tool: None,
            by_read_tool: false,
            is_certain: false,
            removes: false,
            tree: None,
        }
    }

    pub(crate) fn of_tool(tool: FileTool) -> Self {
        Self {
            meets_tool: Some(PathRules::Tool(tool)),
            by_read_tool: tool.direction() == Direction::Read,
            is_certain: true,
            ..Self::plain(tool.direction())
        }
    }
}

impl FileAccess {
    pub(crate) fn unknown(typed: String, manner: AccessMode) -> Self {
        let note = Some("which file this is cannot be told".to_owned());
        Self { target: PathTarget::Unknown, shown: typed, note, grant: None, manner }
    }

    pub(crate) fn resolved(&self) -> Option<&Path> {
        self.target.spellings().map(|path| path.resolved.as_path())
    }

    /// Whether it can land outside the project.
    pub(crate) fn crosses_boundary(&self, scene: &GateContext<'_>) -> bool {
        self.manner.meets_boundary && self.resolved().is_none_or(|path| scene.is_outside(path))
    }

    pub(crate) fn intent(&self, rules: PathRules) -> AccessIntent {
        AccessIntent::Path(PathIntent { rules, target: self.target.clone(), direction: self.manner.direction })
    }

    pub(crate) fn descriptor(&self, gate: Gate, rules: PathRules) -> GateDescriptor {
        let (value, note, grant) = (self.shown.clone(), self.note.clone(), self.grant.clone());
        GateDescriptor { gate, intent: self.intent(rules), value, note, grant }
    }
}
