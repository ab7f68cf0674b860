//! The four answers, which are also the actions that a rule can have.

use std::fmt;

/// An answer to a call, or a rule's action. Ordered by strictness, so combining answers is `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Decision {
    /// Run it.
    Allow,
    /// Leave it to the host's own permission system, and ask where there is none.
    Defer,
    /// A person decides.
    Ask,
    /// Block it.
    Deny,
}

impl Decision {
    /// Every decision, loosest first.
    pub const ALL: [Self; 4] = [Self::Allow, Self::Defer, Self::Ask, Self::Deny];

    /// The decision with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|decision| decision.name().eq_ignore_ascii_case(name))
    }

    /// The word that a policy file uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Defer => "defer",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }

    /// Whether this is an ask or a deny.
    pub fn restricts(self) -> bool {
        self >= Self::Ask
    }

    /// The same decision for a host that has no permission system of its own: a defer becomes an ask.
    pub fn without_host(self) -> Self {
        if self == Self::Defer { Self::Ask } else { self }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
