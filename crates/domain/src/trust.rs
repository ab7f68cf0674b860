//! Trust in a project's policy files. Until the user gives it, they can only tighten.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Diagnostic, PolicyFile, Rule, StoreError};

/// One file, and a hash of the bytes that were read from it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    /// The file.
    pub path: PathBuf,
    /// The hash.
    pub digest: String,
}

/// How a project's files stand with the user.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum TrustStatus {
    /// The project has no policy files.
    #[default]
    NoFiles,
    /// They have not been trusted.
    Untrusted,
    /// They were trusted, and have changed since.
    Changed,
    /// They are trusted as they are.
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
    /// Whether they are trusted.
    pub standing: TrustStatus,
}

/// Reads a project's files, and keeps the user's trust in them.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait TrustStore: Send + Sync {
    /// The project's files as they are now.
    fn snapshot(&self, project_root: &Path) -> ProjectSnapshot;

    /// Trusts the bytes that `project` was read from, whatever the files hold by now.
    fn pin(&self, project: &ProjectSnapshot) -> Result<(), StoreError>;

    /// Forgets the trust in a project, and says whether there was any.
    fn unpin(&self, project_root: &Path) -> Result<bool, StoreError>;
}

/// A setting of a project's file, which takes effect only with trust.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingChange {
    /// The file.
    pub file: PathBuf,
    /// The setting's key.
    pub key: &'static str,
    /// What it would do.
    pub effect: String,
    /// Whether it can let a call through, or weaken the dialog or the log. Otherwise it is a matter of taste.
    pub loosens: bool,
}

impl fmt::Display for SettingChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.key, self.effect)
    }
}

/// What trusting a project would change.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TrustReview {
    /// The files that were reviewed.
    pub project: ProjectSnapshot,
    /// Their rules that could loosen an answer.
    pub rules: Vec<Rule>,
    /// Their settings.
    pub settings: Vec<SettingChange>,
}

impl TrustReview {
    /// Whether the files could be trusted, are not, and would loosen something.
    pub fn is_worth_asking(&self) -> bool {
        matches!(self.project.standing, TrustStatus::Untrusted | TrustStatus::Changed)
            && self.project.faults.is_empty()
            && (!self.rules.is_empty()
                || !self.project.outer.is_empty()
                || self.settings.iter().any(|setting| setting.loosens))
    }

    /// One line for each rule that loosens, each setting, and each file that is replaced. They hold the project's own text.
    pub fn lines(&self) -> Vec<String> {
        let short = |file: &Path| file.strip_prefix(&self.project.folder).unwrap_or(file).display().to_string();
        let rules = self.rules.iter().map(|rule| {
            format!("{rule} ({}:{})", rule.origin.file.as_deref().map(short).unwrap_or_default(), rule.origin.line)
        });
        let settings = self.settings.iter().map(|setting| format!("{setting} ({})", short(&setting.file)));
        let outer = self.project.outer.iter().map(|file| format!("{} no longer applies here", file.display()));
        rules.chain(settings).chain(outer).collect()
    }
}

/// The handler of trust, as commands and hosts see it.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait TrustProject: Send + Sync {
    /// What trusting the project's files would change.
    fn review(&self, project_root: &Path) -> TrustReview;

    /// Trusts exactly the bytes that were reviewed. Broken files cannot be trusted.
    fn trust(&self, review: &TrustReview) -> Result<(), StoreError>;

    /// Withdraws trust, and says whether there was any.
    fn revoke(&self, project_root: &Path) -> Result<bool, StoreError>;
}
