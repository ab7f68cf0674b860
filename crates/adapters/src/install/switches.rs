//! What keeps a host from running toolgate although it is installed.

use std::path::Path;

use toolgate_domain::Host;
use toolgate_domain::doctor::Note;

use super::hook_entries::{self, Entry};
use super::settings_file::{self, peek};
use super::{Installer, claude, codex, gemini, pi};

impl Installer {
    /// What is left for the user to do before toolgate guards `host` in this project.
    pub(super) fn obstacles(&self, host: Host) -> Vec<Note> {
        match host {
            Host::Pi => pi::obstacles(self),
            Host::Claude => claude::obstacles(self),
            Host::Codex => codex::obstacles(self, &self.registered(host)),
            Host::Gemini => gemini::obstacles(self, &self.registered(host)),
            Host::OpenCode | Host::Other => Vec::new(),
        }
    }

    /// toolgate's entries in the user's own settings. A project's are never among them.
    pub(super) fn registered(&self, host: Host) -> Vec<Entry> {
        let settings = settings_file::path(host, &self.places).map(|file| peek(&file)).unwrap_or_default();
        hook_entries::find(&settings, host, &self.binary)
    }

    /// The project's folder and those above it, as far as the root of its repository.
    pub(super) fn repository_folders(&self) -> Vec<&Path> {
        let height = self.project.ancestors().position(|folder| folder.join(".git").exists());
        self.project.ancestors().take(height.unwrap_or_default() + 1).collect()
    }

    /// The note for a project's file that sets one of the variables that toolgate obeys.
    pub(super) fn diverted(&self, file: &Path, variable: &str) -> Note {
        let what =
            format!("`{variable}` in {} chooses where toolgate looks for your own policy or state", self.short(file));
        Note::problem(what, "remove that setting")
    }

    /// The note for a file that says `setting`, with which the host runs no hook. It stands even if a nearer
    /// file says otherwise, since the host may not trust or load that one.
    pub(super) fn switched_off(&self, file: &Path, setting: &str) -> Note {
        Note::problem(format!("switched off by {setting} in {}", self.short(file)), "remove that setting")
    }
}
