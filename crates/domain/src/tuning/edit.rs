use std::fmt;
use std::sync::Arc;

use super::TuningError;
use crate::{Decision, PolicyFile, Rule};

/// A rule that is not in any file yet.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NewRule {
    /// The surface's key, in lower case.
    pub surface: String,
    /// The pattern.
    pub pattern: String,
    /// What to do.
    pub action: Decision,
    /// What to tell the agent.
    pub reason: Option<String>,
}

impl NewRule {
    /// A rule with no reason.
    pub fn new(surface: impl Into<String>, pattern: impl Into<String>, action: Decision) -> Self {
        Self { surface: surface.into(), pattern: pattern.into(), action, reason: None }
    }

    /// Whether the pattern is `*`.
    pub fn is_catch_all(&self) -> bool {
        self.pattern == "*"
    }
}

impl From<&Rule> for NewRule {
    fn from(rule: &Rule) -> Self {
        Self {
            reason: rule.reason.as_deref().map(str::to_owned),
            ..Self::new(&*rule.surface, &*rule.pattern, rule.action)
        }
    }
}

impl fmt::Display for NewRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} \"{}\": {}", self.surface, self.pattern, self.action)
    }
}

/// One change to a policy file. A rule takes the place of any with its pattern on its surface.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    /// Changes the action of the rule with this pattern where it stands, or else puts the rule first.
    Set(NewRule),
    /// Puts the rule after the surface's catch-all and defers, but before the asks and denies that follow those.
    AddYielding(NewRule),
    /// Puts the rule last, where it has the last word.
    AddLast(NewRule),
    /// Takes the rule out.
    Remove(NewRule),
}

impl Edit {
    /// The rule that it is about.
    pub fn rule(&self) -> &NewRule {
        match self {
            Self::Set(rule) | Self::AddYielding(rule) | Self::AddLast(rule) | Self::Remove(rule) => rule,
        }
    }
}

/// The text of a policy file that is about to be changed.
pub trait PolicyDocument {
    /// What the file would say after `edits`. Nothing is written.
    fn edited(&self, edits: &[Edit]) -> Result<Arc<PolicyFile>, TuningError>;
}
