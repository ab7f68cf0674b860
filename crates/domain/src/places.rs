//! The folders that the environment names: the user's, toolgate's and each host's.

use std::path::{Path, PathBuf};

use crate::Host;

/// The folders that the environment names, all absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Places {
    /// `$HOME`.
    pub home: PathBuf,
    /// `$TMPDIR`, if it is set.
    pub temp: Option<PathBuf>,
    /// toolgate's own folder of policy files.
    pub config: PathBuf,
    /// The administrator's policy file, which need not exist. No variable moves it.
    pub admin_file: Option<PathBuf>,
    /// Where toolgate keeps trust, approvals and the log.
    pub state: PathBuf,
    /// The running program, if it can be found.
    pub binary: Option<PathBuf>,
    /// The hosts whose settings are protected, each with its folder of user settings.
    pub hosts: Vec<(Host, PathBuf)>,
    /// The agent's own `$HOME` and `$TMPDIR`, if they may differ from [`home`](Self::home) and [`temp`](Self::temp). A
    /// project can set them for the agent. That changes what a command means, but never what a rule means.
    pub agent_variables: Option<AgentVariables>,
}

/// The folders that an agent's commands find in their environment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AgentVariables {
    /// `$HOME`.
    pub home: PathBuf,
    /// `$TMPDIR`, if it is set.
    pub temp: Option<PathBuf>,
}

impl Places {
    /// Where everything is when only `$HOME` is set. It has no hosts: add them with [`Self::with_hosts`].
    pub fn under(home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        Self {
            temp: None,
            admin_file: None,
            config: home.join(".config/toolgate"),
            state: home.join(".local/state/toolgate"),
            binary: None,
            hosts: Vec::new(),
            agent_variables: None,
            home,
        }
    }

    /// Protects the settings of `hosts`, in their usual folders.
    pub fn with_hosts(self, hosts: impl IntoIterator<Item = Host>) -> Self {
        Self { hosts: hosts.into_iter().map(|host| (host, self.folder_of(host))).collect(), ..self }
    }

    /// The folder of `host`'s user settings.
    pub fn folder_of(&self, host: Host) -> PathBuf {
        let known = self.hosts.iter().find(|(known, _)| *known == host);
        known.map_or_else(|| self.home.join(host.profile().user_folder), |(_, folder)| folder.clone())
    }

    /// What `~` and `$HOME` mean in the agent's commands and path arguments.
    pub fn home_variable(&self) -> &Path {
        self.agent_variables.as_ref().map_or(&self.home, |variables| &variables.home)
    }

    /// What `$TMPDIR` means in the agent's commands.
    pub fn temp_variable(&self) -> Option<&Path> {
        self.agent_variables.as_ref().map_or(&self.temp, |variables| &variables.temp).as_deref()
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
