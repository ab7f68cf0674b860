//! Putting toolgate into each host, taking it out again, and seeing whether it works there.
//!
//! A change is first a [`Plan`], which reads and checks but writes nothing. Claude Code, Codex and Gemini CLI get
//! entries in their settings; Pi and OpenCode get a shim.

mod claude;
mod codex;
mod command;
mod dialogue;
mod doctor;
mod gemini;
mod hook_entries;
mod hook_plans;
mod json_text;
mod pi;
mod plan;
mod probe;
mod settings_file;
mod shims;
mod switches;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::{Host, Places};

pub use self::dialogue::{Dialogue, Task};
pub use self::doctor::Checkup;
pub use self::plan::Plan;

/// Why a host's files were left as they are.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {problem}; {help}", file.display())]
pub struct InstallError {
    /// The file at fault.
    pub file: PathBuf,
    /// What is wrong with it.
    pub problem: String,
    /// What to do about it.
    pub help: String,
}

impl InstallError {
    fn file(file: &Path, problem: impl ToString, help: &str) -> Self {
        Self { file: file.to_owned(), problem: problem.to_string(), help: help.to_owned() }
    }

    fn io(verb: &str, file: &Path, cause: io::Error) -> Self {
        Self::file(file, format!("cannot {verb} it ({cause})"), "check the file, its folder and the disk")
    }
}

/// The hosts of one user, as seen from one project.
#[derive(Debug, Clone)]
pub struct Installer {
    places: Arc<Places>,
    project: PathBuf,
    /// The program that the hosts are to run.
    binary: String,
}

impl Installer {
    /// An installer of the binary that `places` names.
    pub fn new(places: Arc<Places>, project: PathBuf) -> Result<Self, InstallError> {
        let binary = places.binary.as_deref().unwrap_or(Path::new("toolgate"));
        let unusable =
            || InstallError::file(binary, "no settings file can name this program", "move it to a UTF-8 path");
        let real = binary.canonicalize().unwrap_or_else(|_| binary.to_owned());
        // A package manager's link on `PATH` outlives the versioned file that it leads to.
        let mut on_path = search_path().into_iter().map(|folder| folder.join("toolgate"));
        let link = on_path.find(|name| name.is_symlink() && name.canonicalize().is_ok_and(|target| target == real));
        let binary =
            link.as_ref().unwrap_or(&real).to_str().filter(|_| binary.is_absolute()).ok_or_else(unusable)?.to_owned();
        Ok(Self { places, project, binary })
    }

    /// Whether the user has `host`: its settings folder, or its program on `PATH`.
    pub fn finds(&self, host: Host) -> bool {
        let folder = match host {
            Host::Pi => &self.places.pi,
            Host::Claude => &self.places.claude,
            Host::Codex => &self.places.codex,
            Host::Gemini => &self.places.gemini,
            Host::OpenCode => &self.places.opencode,
            Host::Other => return false,
        };
        folder.is_dir() || search_path().iter().any(|folder| folder.join(host.name()).is_file())
    }

    /// What it takes to guard `host`. `attended` is the user's word that a person is always there for Gemini CLI to ask.
    pub fn install(&self, host: Host, attended: bool) -> Result<Plan, InstallError> {
        match settings_file::path(host, &self.places) {
            Some(file) => self.add_hooks(host, file, attended && host == Host::Gemini),
            None => self.shim(host).map_or_else(|| Ok(Plan::default()), |shim| shim.put()),
        }
    }

    /// What it takes to undo [`Self::install`].
    pub fn uninstall(&self, host: Host) -> Result<Plan, InstallError> {
        match settings_file::path(host, &self.places) {
            Some(file) => self.remove_hooks(host, file),
            None => self.shim(host).map_or_else(|| Ok(Plan::default()), |shim| shim.take()),
        }
    }

    fn short(&self, path: &Path) -> String {
        self.places.abbreviate(path)
    }
}

/// The folders of `PATH`, without those that depend on the working folder.
fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
}

/// The host's name in a sentence.
fn title(host: Host) -> &'static str {
    match host {
        Host::Pi => "Pi",
        Host::Claude => "Claude Code",
        Host::Codex => "Codex",
        Host::Gemini => "Gemini CLI",
        Host::OpenCode => "OpenCode",
        Host::Other => "another agent",
    }
}
