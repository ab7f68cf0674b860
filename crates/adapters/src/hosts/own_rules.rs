//! A host's own permission rules, translated into toolgate's.
//!
//! An allow is translated only if our pattern matches no more than the host's did. An ask or a deny that our patterns
//! cannot express exactly is widened.

use std::path::{Path, PathBuf};

use toolgate_domain::tuning::{NewRule, Translation};
use toolgate_domain::{Decision, Places, surface};

use super::settings::{SettingsError, SettingsFile};

/// The reader of one host's permission rules.
pub(crate) trait OwnRules: Sync {
    /// The top-level key that holds the rules.
    fn key(&self) -> &'static str;

    /// The user's files, in the order in which they apply.
    fn user_files(&self, places: &Places) -> Vec<PathBuf>;

    /// The files of a project that its team shares, in the order in which they apply.
    fn project_files(&self, project: &Path) -> Vec<PathBuf>;

    /// The files of a project that are one person's.
    fn personal_project_files(&self, project: &Path) -> Vec<PathBuf>;

    /// Every file that the host reads in `project`, an administrator's too. The files of one group are merged, and
    /// each group restricts by itself.
    fn files_in_force(&self, places: &Places, project: &Path) -> Vec<Vec<PathBuf>>;

    /// What `files` say together.
    fn translate(&self, files: &[SettingsFile], context: &RuleContext<'_>) -> Result<Translation, SettingsError>;
}

/// Where translated rules are going.
#[derive(Clone, Copy)]
pub(crate) struct RuleContext<'a> {
    pub places: &'a Places,
    /// The project that the rules are for, if they are for one alone.
    pub project: Option<&'a Path>,
    /// Whether the rules are for a policy file, where they apply on every host. If not, they only say where this host
    /// could object.
    pub is_import: bool,
    /// Whether a policy file accepts this name as a key of `permission`.
    pub is_valid_key: fn(&str) -> bool,
}

impl RuleContext<'_> {
    /// Whether `name` can be a key of `permission` that is about just the tool of that name.
    pub(super) fn is_plain_tool(&self, name: &str) -> bool {
        let is_name = name.chars().all(|character| character.is_ascii_alphanumeric() || "_-.:*?".contains(character));
        is_name && !surface::ALL.contains(&name) && !name.starts_with("mcp__") && (self.is_valid_key)(name)
    }
}

/// Adds each pattern on each surface.
pub(super) fn add(translation: &mut Translation, surfaces: &[&str], patterns: &[String], action: Decision) {
    for surface in surfaces {
        translation.rules.extend(patterns.iter().map(|pattern| NewRule::new(*surface, pattern, action)));
    }
}
