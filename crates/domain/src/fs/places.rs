use std::path::{Path, PathBuf};

/// The folders that the environment names, all absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Places {
    /// `$HOME`.
    pub home: PathBuf,
    /// `$TMPDIR`, if it is set.
    pub temp: Option<PathBuf>,
    /// toolgate's own folder of policy files.
    pub config: PathBuf,
    /// Where toolgate keeps trust, approvals and the log.
    pub state: PathBuf,
    /// The running program, if it can be found.
    pub binary: Option<PathBuf>,
    /// Pi's agent folder.
    pub pi: PathBuf,
    /// Claude Code's folder of user settings.
    pub claude: PathBuf,
    /// Codex's folder of user settings.
    pub codex: PathBuf,
    /// Gemini CLI's folder of user settings.
    pub gemini: PathBuf,
    /// OpenCode's folder of user settings.
    pub opencode: PathBuf,
}

impl Places {
    /// Where everything is when only `$HOME` is set.
    pub fn under(home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        Self {
            temp: None,
            config: home.join(".config/toolgate"),
            state: home.join(".local/state/toolgate"),
            binary: None,
            pi: home.join(".pi/agent"),
            claude: home.join(".claude"),
            codex: home.join(".codex"),
            gemini: home.join(".gemini"),
            opencode: home.join(".config/opencode"),
            home,
        }
    }

    /// `path` as people write it, with `~` for the home folder.
    pub fn abbreviate(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
            Ok(rest) => format!("~/{}", rest.display()),
            Err(_) => path.display().to_string(),
        }
    }
}
