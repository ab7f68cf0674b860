//! A rule, and where it was written.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::{Decision, Layer};

/// Where a rule was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    /// The layer of its file.
    pub layer: Layer,
    /// Its file. The starter policy has none.
    pub file: Option<Arc<Path>>,
    /// Its line, from 1.
    pub line: u32,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{}:{}", file.display(), self.line),
            None => write!(f, "starter policy:{}", self.line),
        }
    }
}

/// One pattern on one surface, and what to do when it matches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rule {
    /// The surface's key, in lower case. It may hold wildcards.
    pub surface: Arc<str>,
    /// The pattern as written.
    pub pattern: Arc<str>,
    /// What to do.
    pub action: Decision,
    /// What to tell the agent about a deny.
    pub reason: Option<Arc<str>>,
    /// Where it was written.
    pub origin: Origin,
}

impl Rule {
    /// Whether the pattern is `*`. Any other pattern is specific.
    pub fn is_catch_all(&self) -> bool {
        &*self.pattern == "*"
    }

    /// Whether this is a specific ask or deny.
    pub fn is_restriction(&self) -> bool {
        self.action.restricts() && !self.is_catch_all()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if &*self.surface != crate::surface::FALLBACK {
            write!(f, "{} ", self.surface)?;
        }
        write!(f, "\"{}\": {}", self.pattern, self.action)
    }
}
