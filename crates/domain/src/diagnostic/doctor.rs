//! The findings of `toolgate doctor`.

use super::Diagnostic;

/// The result of one of its checks. The texts can hold a project's own words, so escape them for a terminal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Note {
    /// It is as it should be.
    Fine(String),
    /// It works, but probably not as the user wants.
    Warning(Diagnostic),
    /// It does not work.
    Problem(Diagnostic),
}

impl Note {
    /// A [`Note::Warning`].
    pub fn warning(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Warning(Diagnostic::new(problem, help))
    }

    /// A [`Note::Problem`].
    pub fn problem(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Problem(Diagnostic::new(problem, help))
    }
}
