//! One problem, where it is, and how to fix it.

use std::fmt;
use std::path::PathBuf;

/// A problem in a policy file or an installation. It displays as `FILE:LINE: PROBLEM; HELP`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Diagnostic {
    /// The file that has the problem, if it is in one.
    pub file: Option<PathBuf>,
    /// The line in that file, counted from 1.
    pub line: Option<u32>,
    /// What is wrong.
    pub problem: String,
    /// How to fix it.
    pub help: String,
}

impl Diagnostic {
    /// A problem that has no location yet.
    pub fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { file: None, line: None, problem: problem.into(), help: help.into() }
    }

    /// Sets the line, unless one is already set.
    #[must_use]
    pub fn at(self, line: u32) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// Sets the file.
    #[must_use]
    pub fn in_file(self, file: impl Into<PathBuf>) -> Self {
        Self { file: Some(file.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        write!(f, "{}; {}", self.problem, self.help)
    }
}
