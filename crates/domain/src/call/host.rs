use std::path::PathBuf;

/// An agent that toolgate guards, or none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Host {
    /// Pi.
    Pi,
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    OpenCode,
    /// Any other agent, or the command line.
    Other,
}

impl Host {
    /// The agents that toolgate can be installed in.
    pub const SUPPORTED: [Self; 5] = [Self::Pi, Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    /// The host with this name on the command line and in logs.
    pub fn named(name: &str) -> Self {
        Self::SUPPORTED.into_iter().find(|host| host.name() == name).unwrap_or(Self::Other)
    }

    /// The host's name on the command line and in logs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Other => "other",
        }
    }

    /// Whether a call can be deferred to it.
    pub fn has_own_permissions(self) -> bool {
        !matches!(self, Self::Pi | Self::Other)
    }
}

/// What a host says about a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostContext {
    /// Which host.
    pub host: Host,
    /// The host's name for the session, if it has one.
    pub session_id: Option<String>,
    /// The folder in which the agent was started: absolute, with links unresolved.
    pub project_root: PathBuf,
    /// The agent that is active, unless a call names another.
    pub agent: Option<String>,
    /// Where Pi and its packages are installed. The read tools may read these without the boundary's leave.
    pub install_folders: Vec<PathBuf>,
}

impl HostContext {
    /// A session of `host` in `project_root`, with nothing else known.
    pub fn new(host: Host, project_root: impl Into<PathBuf>) -> Self {
        Self { host, session_id: None, project_root: project_root.into(), agent: None, install_folders: Vec::new() }
    }
}

/// A skill that the host has loaded.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skill {
    /// Its name.
    pub name: String,
    /// Its folder, or its one file if it has no folder of its own: absolute, with links unresolved.
    pub path: PathBuf,
}

/// A tool that the host has.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RegisteredTool {
    /// Its name.
    pub name: String,
    /// Whether the model is offered it.
    pub active: bool,
    /// What `mcp` rules see, if it is one tool of an MCP server.
    pub mcp_targets: Vec<String>,
}

/// What an agent is not shown, because it is wholly denied.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hidden {
    /// Names of tools.
    pub tools: Vec<String>,
    /// Names of skills.
    pub skills: Vec<String>,
}
