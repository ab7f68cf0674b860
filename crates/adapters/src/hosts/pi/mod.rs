//! Pi, whose extension sends each call to `toolgate serve`.

mod extension;
mod setup;
pub(super) mod tools;
mod wrapper;

use std::path::{Path, PathBuf};

use toolgate_domain::doctor::Note;
use toolgate_domain::shell::Shells;
use toolgate_domain::{Host, HostProfile, Places, ProtectedCommand, ProtectedFiles};

use super::adapter::{CHANGING_VERBS, HostAdapter, Integration, changing, configured_shell, folder_variable};
use super::own_rules::OwnRules;
use super::settings::peek;
use super::setup::{InstalledHook, Setup};
use super::wrapper::Wrapper;

pub(super) static PROFILE: HostProfile = HostProfile {
    name: "pi",
    title: "Pi",
    can_defer: false,
    shells: Shells::SYSTEM_BASH,
    replaced_programs: &[],
    programs: &["pi", "pi-coding-agent"],
    user_folder: ".pi/agent",
    project_folder: ".pi",
    protected_files: ProtectedFiles {
        // A value in `models.json` or `auth.json` that starts with `!` is a command that Pi runs.
        in_settings_folders: &[
            "settings.json",
            "trust.json",
            "mcp.json",
            "models.json",
            "auth.json",
            "extensions",
            "agents",
            "npm",
            "git",
            "bin",
        ],
        in_any_folder: &[],
        loaded_at_start: &[],
        system: &[],
    },
    protected_commands: &[
        ProtectedCommand { groups: CHANGING_VERBS, verbs: &[] },
        ProtectedCommand { groups: &["config"], verbs: &[] },
        changing(&["mcp"]),
    ],
    // Never `auth.json`, and never a log.
    readable_files: &[
        "agents",
        "extensions",
        "git",
        "npm",
        "prompts",
        "skills",
        "themes",
        "settings.json",
        "SYSTEM.md",
        "APPEND_SYSTEM.md",
        "AGENTS.md",
    ],
};

const HOST: Host = Host::Known(&PROFILE);

pub(super) struct Pi;

impl HostAdapter for Pi {
    fn host(&self) -> Host {
        HOST
    }

    fn moved_folder(&self, home: &Path) -> Option<PathBuf> {
        folder_variable("PI_CODING_AGENT_DIR", home)
    }

    fn shell_marker(&self) -> &'static str {
        "PI_SESSION_ID"
    }

    /// `/bin/bash`, unless `shellPath` names another. A project's setting applies only if Pi trusts it, so both count.
    fn shells(&self, places: &Places, project: &Path) -> Shells {
        let set_in = |folder: PathBuf| peek(&folder.join("settings.json"))["shellPath"].as_str().map(configured_shell);
        let users = set_in(places.folder_of(HOST)).unwrap_or(PROFILE.shells);
        set_in(project.join(PROFILE.project_folder)).map_or(users, |projects| users.union(projects))
    }

    fn integration(&self) -> Integration {
        Integration::Shim(&Self)
    }

    fn wrapper(&self) -> &'static dyn Wrapper {
        &Self
    }

    fn obstacles(&self, setup: &Setup, _: &[InstalledHook]) -> Vec<Note> {
        setup::obstacles(setup)
    }

    fn own_rules(&self) -> Option<&'static dyn OwnRules> {
        None
    }
}
