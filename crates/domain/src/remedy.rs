use std::path::Path;
use std::sync::Arc;

use crate::Finding;

/// What it would take for a call to be allowed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remedy {
    /// The allows to add.
    pub additions: Vec<Addition>,
    /// What still objects once they are added.
    pub obstacles: Vec<Finding>,
}

/// An allow to put last on a surface.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Addition {
    /// The surface.
    pub surface: String,
    /// The pattern.
    pub pattern: String,
    /// The file whose rule it must come after. `None` for the user's own file.
    pub file: Option<Arc<Path>>,
}
