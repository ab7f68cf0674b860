//! The smallest change of policy that would allow a call.

use std::path::Path;
use std::sync::Arc;

use crate::{Finding, Rule};

/// What it would take for a call to be allowed: steps that together do allow it, or else the obstacles.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remedy {
    /// The rules to take out.
    pub removals: Vec<Rule>,
    /// The allows to add.
    pub additions: Vec<Addition>,
    /// Whether the project's files must then be trusted.
    pub needs_trust: bool,
    /// The findings that no narrow rule can allow.
    pub obstacles: Vec<Finding>,
}

/// An allow to put last on a surface.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Addition {
    /// The surface that it goes on, such as `bash`.
    pub surface: String,
    /// The pattern to allow, such as `make *`.
    pub pattern: String,
    /// The file that it goes into. `None` if the user has no policy yet, so that `toolgate init` comes first.
    pub file: Option<Arc<Path>>,
}
