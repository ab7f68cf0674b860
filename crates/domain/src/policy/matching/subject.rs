//! What a lookup needs to know about the thing that it looks up.

use crate::policy::file::{PolicyFile, Section};
use crate::policy::index::Query;
use crate::{Decision, Rule, wildcard};

/// Whether a rule matches. Ordered, so that `max` is "or" and `min` is "and".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// It would for some value of an unknown.
    Maybe,
    Yes,
}

impl From<bool> for Match {
    fn from(matches: bool) -> Self {
        if matches { Self::Yes } else { Self::No }
    }
}

/// Names a rule by the index of its file in the policy, and its own index in that file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RuleId {
    pub(crate) file: usize,
    /// `None` for a rule that was made up from one of the file's `except` patterns.
    pub(crate) rule: Option<usize>,
}

/// A command, a path or any other value that rules are matched against.
pub(in crate::policy) trait Subject {
    /// Whether the pattern of `rule` matches, leaving its exceptions aside. It is never asked about a catch-all.
    fn matches_pattern(&self, id: RuleId, rule: &Rule) -> Match;

    /// Appends to `found` the index of each rule in `section` that could match. `place` is the index of the file in
    /// the policy and of the section in the file.
    fn find_candidates(&self, file: &PolicyFile, _place: (usize, usize), section: &Section, found: &mut Vec<usize>) {
        file.find_candidates(section, Query::Unindexed, found);
    }

    /// Whether `rule` matches, and is narrow enough to override `restriction`, which is a preset's.
    fn falls_under(&self, (id, rule): (RuleId, &Rule), (_, restriction): (RuleId, &Rule)) -> bool {
        self.matches(id, rule) == Match::Yes && wildcard::includes(&restriction.pattern, &rule.pattern)
    }

    /// Whether `rule` matches. An exception to an allow is matched as a restriction would be, and the other way round.
    fn matches(&self, id: RuleId, rule: &Rule) -> Match {
        let matched = self.matches_pattern(id, rule);
        let Some(exceptions) = rule.except.as_deref().filter(|_| matched > Match::No) else { return matched };
        let (action, least) = match rule.action {
            Decision::Allow => (Decision::Deny, Match::Maybe),
            _ => (Decision::Allow, Match::Yes),
        };
        let mut exception = Rule { action, except: None, ..rule.clone() };
        let is_excepted = exceptions.iter().any(|pattern| {
            exception.pattern = pattern.as_str().into();
            self.matches_pattern(RuleId { rule: None, ..id }, &exception) >= least
        });
        if is_excepted { Match::No } else { matched }
    }
}
