//! New rules, and changes to the rules of a policy file.

use std::fmt;
use std::sync::Arc;

use super::TuningError;
use crate::{Decision, PolicyFile, Rule};

/// A rule that is not in any file yet.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NewRule {
    /// The surface's key, in lower case.
    pub surface: String,
    /// The pattern, as the file will have it.
    pub pattern: String,
    /// What happens to a call that matches.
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

/// One change to a policy file. A new rule replaces any rule that has the same surface and pattern.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    /// Changes the action of the rule with this pattern where it stands, or else puts the rule first.
    Set(NewRule),
    /// Puts the rule after the surface's catch-all and defers but before its asks and denies, which still override it.
    AddYielding(NewRule),
    /// Puts the rule last, where it overrides all the others.
    AddLast(NewRule),
    /// Puts the rule just before the one with this pattern, or last if there is none.
    AddBefore(NewRule, String),
    /// Takes the rule out.
    Remove(NewRule),
}

impl Edit {
    /// The rule that it is about.
    pub fn rule(&self) -> &NewRule {
        match self {
            Self::Set(rule)
            | Self::AddYielding(rule)
            | Self::AddLast(rule)
            | Self::AddBefore(rule, _)
            | Self::Remove(rule) => rule,
        }
    }
}

/// How one rule is to be added to a policy file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RuleAddition {
    /// The change to make.
    pub edit: Edit,
    /// What the user should know, such as that the rule is wide, or that another rule still wins.
    pub warnings: Vec<String>,
}

/// The text of a policy file that is about to be changed.
pub trait PolicyDocument {
    /// What the file would say after `edits`. Nothing is written.
    fn edited(&self, edits: &[Edit]) -> Result<Arc<PolicyFile>, TuningError>;
}
