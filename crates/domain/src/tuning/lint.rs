//! What `lint` reads and what it reports.

use std::path::PathBuf;

use super::Edit;
use crate::{Diagnostic, PolicyFile};

/// A policy file, with what its reader saw besides rules and settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrittenPolicy {
    /// Its rules and settings.
    pub file: PolicyFile,
    /// What is broken in it.
    pub faults: Vec<Diagnostic>,
    /// The keys that it has more than once in one object.
    pub repeats: Vec<Repeat>,
    /// The line of each setting.
    pub setting_lines: Vec<(String, u32)>,
}

/// A key that one object has twice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repeat {
    /// The repeated key.
    pub key: String,
    /// The line of its first use.
    pub first_line: u32,
    /// The line of the repeat.
    pub line: u32,
}

/// How bad a [`Lint`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The policy does what it says, but that is needless or unwise.
    Warning,
    /// The policy does not do what it says.
    Error,
}

impl Severity {
    /// Its name in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One thing that is wrong with a policy file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lint {
    /// The file. A preset has none.
    pub file: Option<PathBuf>,
    /// The line, from 1.
    pub line: u32,
    /// Whether it fails the run.
    pub severity: Severity,
    /// Its kind, such as `hidden`.
    pub kind: &'static str,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub help: String,
    /// The edits that put it right, if there is no doubt about what was meant. Otherwise it is empty.
    pub fix: Vec<Edit>,
}
