//! What the user is shown before trusting a project.

use std::fmt;
use std::path::{Path, PathBuf};

use super::snapshot::{ProjectSnapshot, TrustStatus};
use crate::Rule;

/// A setting of a project's file, which takes effect only with trust.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingChange {
    /// The file that has it, or the name of the preset.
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
    /// Whether trust in the files lets them loosen anything.
    pub fn loosens(&self) -> bool {
        !self.rules.is_empty() || !self.project.outer.is_empty() || self.settings.iter().any(|setting| setting.loosens)
    }

    /// Whether the files could be trusted, are not, and would loosen something.
    pub fn is_worth_asking(&self) -> bool {
        matches!(self.project.status, TrustStatus::Untrusted | TrustStatus::Changed)
            && self.project.faults.is_empty()
            && self.loosens()
    }

    /// Everything to show, one item a line. Like each part of it below, it holds the project's own text.
    pub fn lines(&self) -> Vec<String> {
        [self.change_lines(), self.rule_lines(), self.setting_lines(), self.outer_lines()].concat()
    }

    /// What has changed since the user last trusted the files.
    pub fn change_lines(&self) -> Vec<String> {
        self.project.changes.iter().map(|change| change.describe(|file| self.shorten(file))).collect()
    }

    /// The rules that could loosen an answer. Those of a preset share one line.
    pub fn rule_lines(&self) -> Vec<String> {
        let groups =
            self.rules.chunk_by(|one, next| one.origin.preset.is_some() && one.origin.preset == next.origin.preset);
        let line = |rules: &[Rule]| match (&rules[0], rules[0].origin.preset) {
            (_, Some(name)) => format!("those of the {name} preset (`toolgate init --print {name}` shows them)"),
            (rule, None) => {
                let file = rule.origin.file.as_deref().map(|file| self.shorten(file)).unwrap_or_default();
                format!("{rule} ({file}:{})", rule.origin.line)
            }
        };
        groups.map(line).collect()
    }

    /// The settings that take effect only with trust.
    pub fn setting_lines(&self) -> Vec<String> {
        self.settings.iter().map(|setting| format!("{setting} ({})", self.shorten(&setting.file))).collect()
    }

    /// The files further up that trust takes out of force.
    pub fn outer_lines(&self) -> Vec<String> {
        self.project.outer.iter().map(|file| format!("{} no longer applies here", file.display())).collect()
    }

    fn shorten(&self, file: &Path) -> String {
        file.strip_prefix(&self.project.folder).unwrap_or(file).display().to_string()
    }
}
