//! What a host's module works with when it looks for settings that keep the host from calling toolgate.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use toolgate_domain::Places;
use toolgate_domain::doctor::Note;

/// One user's folders, as seen from one project.
#[derive(Debug, Clone)]
pub(crate) struct Setup {
    pub places: Arc<Places>,
    pub project: PathBuf,
}

/// One of toolgate's entries under `hooks`, where each event has a list of groups and each group a list of handlers.
#[derive(Debug, Clone)]
pub(crate) struct InstalledHook {
    pub event: String,
    pub group_index: usize,
    pub handler_index: usize,
    pub matcher: Value,
    pub handler: Value,
    /// Whether its command line has `--attended`.
    pub attended: bool,
}

impl Setup {
    /// `path` with `~` for the home folder.
    pub(crate) fn short(&self, path: &Path) -> String {
        self.places.abbreviate(path)
    }

    /// The note for a `setting` in `file` with which the host runs no hook. It stands even if a nearer file says
    /// otherwise, since the host may not trust or load that one.
    pub(super) fn switched_off(&self, file: &Path, setting: &str) -> Note {
        Note::problem(format!("switched off by {setting} in {}", self.short(file)), "remove that setting")
    }
}

/// The top of the repository that holds `folder`.
pub(super) fn repository_top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// `project` and the folders above it, as far as the top of its repository.
pub(super) fn repository_folders(project: &Path) -> Vec<&Path> {
    let top = repository_top(project).unwrap_or(project);
    project.ancestors().take_while(|folder| folder.starts_with(top)).collect()
}

/// Quotes `word` for any shell. A backslash goes outside the quotes, for fish. So does a dollar sign, since the hosts
/// substitute `$NAME` before the shell sees the quotes.
pub(crate) fn shell_quote(word: &str) -> String {
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-=".contains(&byte)) {
        return word.to_owned();
    }
    let escape = |character| match character {
        '\'' | '\\' | '$' => format!("'\\{character}'"),
        _ => character.to_string(),
    };
    format!("'{}'", word.chars().map(escape).collect::<String>())
}
