//! What the user is shown before trusting a project.

use std::fmt;
use std::path::{Path, PathBuf};

use super::snapshot::{ProjectSnapshot, TrustStatus};
use crate::Rule;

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
