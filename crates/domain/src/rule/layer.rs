//! The kinds of policy file, and what each kind may do.

use super::Decision;

/// Whose file a rule is in. What that means is in the methods below, and never in the order of the variants.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layer {
    /// The presets that apply without being named: the starter, or the default of the global file's `extends`.
    Builtin,
    /// The user's own files.
    Global,
    /// The project's files.
    Project,
    /// The front matter of one of the user's agents.
    Agent,
    /// The front matter of one of the project's agents.
    ProjectAgent,
    /// The administrator's file.
    Admin,
    /// The asks and denies in a host's own settings.
    Host,
}

impl Layer {
    /// The layer's name in events and logs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Global => "global",
            Self::Project => "project",
            Self::Agent => "agent",
            Self::ProjectAgent => "project-agent",
            Self::Admin => "admin",
            Self::Host => "host",
        }
    }

    /// The key by which files are sorted. Where two rules match, the one in the later file wins.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Builtin => 0,
            Self::Global => 1,
            Self::Project => 2,
            Self::Agent => 3,
            Self::ProjectAgent => 4,
            Self::Admin => 5,
            Self::Host => 6,
        }
    }

    /// Whether the file comes with the project, and so needs the user's trust to loosen anything.
    pub fn needs_trust(self) -> bool {
        matches!(self, Self::Project | Self::ProjectAgent)
    }

    /// Whether the file applies to one agent only.
    pub fn is_agent_scoped(self) -> bool {
        matches!(self, Self::Agent | Self::ProjectAgent)
    }

    /// Whether the file holds the user's defaults for every project and agent. Only such a file can turn `yoloMode` on.
    pub fn holds_user_defaults(self) -> bool {
        matches!(self, Self::Builtin | Self::Global)
    }

    /// Whether the file is evaluated apart from the user's policy, so that it can only tighten it and nothing in that
    /// policy loosens the file.
    pub fn is_constraint(self) -> bool {
        matches!(self, Self::Admin | Self::Host)
    }

    /// Whether a stored approval or `yoloMode` can answer the file's asks.
    pub fn asks_are_overridable(self) -> bool {
        !self.is_constraint()
    }

    /// The strictest answer that the file's rules can give. A host enforces its own rules, so where one of them could
    /// object it is enough to leave the call to the host.
    pub fn strictest_decision(self) -> Decision {
        if self == Self::Host { Decision::Defer } else { Decision::Deny }
    }
}
