//! What keeps a host from running toolgate although it is installed.

use std::path::{Path, PathBuf};

use toolgate_domain::Host;
use toolgate_domain::doctor::Note;

use super::hook_entries::{self, Entry};
use super::settings_file::{self, peek};
use super::{Installer, codex, gemini, pi};

impl Installer {
    /// What is left for the user to do before toolgate guards `host` in this project.
    pub(super) fn obstacles(&self, host: Host) -> Vec<Note> {
        match host {
            Host::Pi => pi::obstacles(self),
            Host::Claude => self.claude_switch().into_iter().collect(),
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

    /// The note for a file that says `setting`, with which `host` runs no hook.
    pub(super) fn switched_off(&self, file: &Path, setting: &str) -> Note {
        Note::problem(format!("switched off by {setting} in {}", self.short(file)), "remove that setting")
    }

    fn claude_switch(&self) -> Option<Note> {
        let local = |folder: &Path| folder.join(".claude/settings.local.json");
        let mut files: Vec<PathBuf> = vec![local(&self.project)];
        files.extend(self.repository_folders().pop().map(local));
        files.extend([self.project.join(".claude/settings.json"), self.places.claude.join("settings.json")]);
        let (file, is_off) = files.iter().find_map(|file| Some((file, peek(file)["disableAllHooks"].as_bool()?)))?;
        is_off.then(|| self.switched_off(file, "`disableAllHooks`"))
    }
}
