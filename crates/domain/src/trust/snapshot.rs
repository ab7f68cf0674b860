//! A project's policy files at one moment.

use std::path::PathBuf;
use std::sync::Arc;

use super::change::Change;
use crate::{Diagnostic, PolicyFile};

/// One file, and a hash of the bytes that were read from it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    /// Where the file is.
    pub path: PathBuf,
    /// Its SHA-256, in hex.
    pub digest: String,
    /// The text itself, by which a later change can be shown. A very large file is recorded without it.
    pub text: Option<String>,
}

/// Whether the user trusts a project's files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum TrustStatus {
    /// The project has no policy files.
    #[default]
    NoFiles,
    /// They have not been trusted.
    Untrusted,
    /// They were trusted, and have changed since in a way that could loosen the policy.
    Changed,
    /// They are as they were trusted, or have only been tightened or commented since.
    Trusted,
    /// The record of trust cannot be read, so it trusts nothing. The text says why, and what to do.
    Damaged(String),
}

/// All of a project's policy files, its agents' included, as they were at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProjectSnapshot {
    /// The folder that trust is recorded for.
    pub folder: PathBuf,
    /// What trusting would record.
    pub pins: Vec<Pin>,
    /// The project's files, and the user's own files that they come after. Earliest layer first.
    pub files: Vec<Arc<PolicyFile>>,
    /// What is wrong with the project's files.
    pub faults: Vec<Arc<Diagnostic>>,
    /// The files further up, which trusting these takes out of force here.
    pub outer: Vec<PathBuf>,
    /// How they differ from what the user trusted last.
    pub changes: Vec<Change>,
    /// Whether they are trusted.
    pub status: TrustStatus,
}
