//! What `import` makes of a host's own rules, and what it would do to a policy file.

use super::{Edit, NewRule};
use crate::Decision;

/// A host's own permission settings, in our terms.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Translation {
    /// What the settings say of a surface that has no catch-all among `rules`.
    pub fallback: Option<Decision>,
    /// In our order: on each surface the last match wins.
    pub rules: Vec<NewRule>,
    /// Whether toolgate has no dialog on this host. Its asks then become defers, which leave the asking to the host.
    pub asks_become_defers: bool,
    /// The rules that do not come over as they are.
    pub notes: Vec<ImportNote>,
}

impl Translation {
    /// Notes a rule that cannot be carried over.
    pub fn omit(&mut self, rule: impl Into<String>, why: impl Into<String>) {
        self.notes.push(ImportNote { rule: rule.into(), fate: Fate::Omitted, why: why.into() });
    }

    /// Notes a rule that restricts more here than it did.
    pub fn widen(&mut self, rule: impl Into<String>, why: impl Into<String>) {
        self.notes.push(ImportNote { rule: rule.into(), fate: Fate::Widened, why: why.into() });
    }
}

/// What became of a rule that did not come through an import as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// A rule of the host's was not carried over.
    Omitted,
    /// A rule of the host's restricts more than it did.
    Widened,
    /// A rule that the policy had was looser than the host's settings, and was changed or taken out.
    Tightened,
}

/// A rule that did not come through an import as it was.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImportNote {
    /// The rule, as its file has it.
    pub rule: String,
    /// Whether it was left out, widened or tightened.
    pub fate: Fate,
    /// The reason, for the user.
    pub why: String,
}

/// What `import` would do to a policy file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Import {
    /// The changes, in order.
    pub edits: Vec<Edit>,
    /// The host's rules that are in the result, in our terms.
    pub carried: Vec<NewRule>,
    /// What did not come through as it was.
    pub notes: Vec<ImportNote>,
}
