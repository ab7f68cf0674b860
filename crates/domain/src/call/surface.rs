//! The names of the surfaces that toolgate itself gives a meaning. Any other surface is a tool's name.

use crate::Direction;

/// The key whose action applies where no rule matches.
pub const FALLBACK: &str = "*";
/// Each command that runs.
pub const BASH: &str = "bash";
/// An MCP call's targets.
pub const MCP: &str = "mcp";
/// A skill's name.
pub const SKILL: &str = "skill";
/// A subagent's name.
pub const TASK: &str = "task";
/// A URL or its host.
pub const WEBFETCH: &str = "webfetch";
/// The name of a variable whose value a call takes from the environment.
pub const ENV: &str = "env";
/// A host that a sandboxed command connects to, as `HOST` or `HOST:PORT`.
pub const NETWORK: &str = "network";
/// Every file access, in both directions.
pub const PATH: &str = "path";
/// Every file read.
pub const PATH_READ: &str = "path_read";
/// Every file write.
pub const PATH_WRITE: &str = "path_write";
/// Every access outside the project, in both directions.
pub const EXTERNAL: &str = "external_directory";
/// Every read outside the project.
pub const EXTERNAL_READ: &str = "external_directory_read";
/// Every write outside the project.
pub const EXTERNAL_WRITE: &str = "external_directory_write";

/// How the name of an MCP server's tool starts.
pub const MCP_PREFIX: &str = "mcp__";

/// The MCP targets that only look around. They are allowed once any `mcp` rule allows.
pub const MCP_DISCOVERY: [&str; 5] = ["mcp_status", "mcp_list", "mcp_search", "mcp_describe", "mcp_connect"];

/// Every surface with a meaning of its own.
pub const ALL: [&str; 19] = [
    BASH,
    MCP,
    SKILL,
    TASK,
    WEBFETCH,
    ENV,
    NETWORK,
    PATH,
    PATH_READ,
    PATH_WRITE,
    EXTERNAL,
    EXTERNAL_READ,
    EXTERNAL_WRITE,
    "read",
    "write",
    "edit",
    "grep",
    "find",
    "ls",
];

/// The surface that stands for both directions of `surface`, if `surface` is directional.
pub fn both_directions(surface: &str) -> Option<&'static str> {
    match surface {
        PATH_READ | PATH_WRITE => Some(PATH),
        EXTERNAL_READ | EXTERNAL_WRITE => Some(EXTERNAL),
        _ => None,
    }
}

/// Whether the patterns of `surface` are paths.
pub fn takes_paths(surface: &str) -> bool {
    matches!(both_directions(surface).unwrap_or(surface), PATH | EXTERNAL) || FileTool::named(surface).is_some()
}

/// A tool whose surface is matched against its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileTool {
    /// Reads a file.
    Read,
    /// Creates, replaces or removes a file.
    Write,
    /// Changes part of a file.
    Edit,
    /// Searches the content of a file or a tree.
    Grep,
    /// Lists the names in a tree.
    Find,
    /// Lists the names in a folder.
    Ls,
}

impl FileTool {
    /// Every file tool.
    pub const ALL: [Self; 6] = [Self::Read, Self::Write, Self::Edit, Self::Grep, Self::Find, Self::Ls];

    /// The tool with this surface.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.surface() == name)
    }

    /// The tool's surface.
    pub fn surface(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Edit => "edit",
            Self::Grep => "grep",
            Self::Find => "find",
            Self::Ls => "ls",
        }
    }

    /// What the tool does to its path.
    pub fn direction(self) -> Direction {
        match self {
            Self::Read | Self::Grep | Self::Find | Self::Ls => Direction::Read,
            Self::Write => Direction::Write,
            Self::Edit => Direction::Both,
        }
    }
}
