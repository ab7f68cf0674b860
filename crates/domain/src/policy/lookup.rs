//! How rules combine: the last match wins within a file, and files join as layers.

use std::sync::Arc;

use crate::{PolicyFile, Rule};

/// Whether a rule matches. Ordered, so that `max` is "or" and `min` is "and".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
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

/// Names a rule by its file's place in the policy and its own place in that file.
#[derive(Debug, Clone, Copy)]
pub(super) struct RuleId {
    pub(super) file: usize,
    pub(super) rule: usize,
}

/// The files that one reading of the policy consults.
#[derive(Clone, Copy)]
pub(super) struct Layers<'p> {
    pub(super) files: &'p [Arc<PolicyFile>],
    pub(super) with_project: bool,
    pub(super) with_broken: bool,
}

/// The rules that speak about one value on one surface.
#[derive(Default)]
pub(super) struct Lookup<'p> {
    /// The last rule that matches.
    last: Option<&'p Rule>,
    /// The specific ask or deny that matches, if no later rule lifts it.
    pub(super) restriction: Option<&'p Rule>,
    /// Rules that would win for some value of an unknown.
    pub(super) possible: Vec<&'p Rule>,
}

impl<'p> Lookup<'p> {
    /// The rule that decides. A later file's catch-all never loosens an earlier file's restriction.
    pub(super) fn winner(&self) -> Option<&'p Rule> {
        match (self.last, self.restriction) {
            (Some(last), Some(restriction)) if restriction.action >= last.action => Some(restriction),
            (last, _) => last,
        }
    }
}

impl<'p> Layers<'p> {
    fn iter(self) -> impl DoubleEndedIterator<Item = (usize, &'p PolicyFile)> {
        let files = self.files.iter().map(Arc::as_ref).enumerate();
        files.filter(move |(_, file)| {
            (self.with_project || !file.layer().needs_trust()) && (self.with_broken || !file.broken)
        })
    }

    pub(super) fn fallback(self) -> Option<&'p Rule> {
        self.iter().rev().find_map(|(_, file)| file.fallback())
    }

    pub(super) fn rules_on(self, surface: &str) -> impl DoubleEndedIterator<Item = &'p Rule> {
        self.iter().flat_map(move |(_, file)| file.rules_on(surface).map(|(_, rule)| rule))
    }

    /// Finds the rules that speak on `surface`. `test` is asked about specific rules only.
    pub(super) fn look_up(self, surface: &str, mut test: impl FnMut(RuleId, &Rule) -> Match) -> Lookup<'p> {
        let mut found = Lookup::default();
        // From the last rule backwards, so that the first specific match ends the search.
        for (file_index, file) in self.iter().rev() {
            // This file's last catch-all, once passed. It hides the file's earlier rules, except restrictions that
            // are no stricter than itself: those still reach other tools.
            let mut catch_all: Option<&Rule> = None;
            for (index, rule) in file.rules_on(surface).rev() {
                if rule.is_catch_all() {
                    catch_all = catch_all.or(Some(rule));
                    found.last = found.last.or(Some(rule));
                    continue;
                }
                if catch_all.is_some_and(|later| !rule.action.restricts() || rule.action > later.action) {
                    continue;
                }
                match test(RuleId { file: file_index, rule: index }, rule) {
                    Match::No => {}
                    Match::Maybe => {
                        let overridden = found.last.is_some() && !rule.action.restricts();
                        if !overridden && !self.is_repeated_after(file_index, surface, rule) {
                            found.possible.push(rule);
                        }
                    }
                    Match::Yes => {
                        found.restriction = rule.action.restricts().then_some(rule);
                        found.last = found.last.or(Some(rule));
                        return found;
                    }
                }
            }
        }
        found
    }

    /// Whether a later file has the same pattern, and so wins wherever `rule` would match.
    fn is_repeated_after(self, file_index: usize, surface: &str, rule: &Rule) -> bool {
        let base = &self.files[file_index].base;
        self.iter()
            .filter(|(index, file)| *index > file_index && file.base == *base)
            .any(|(_, file)| file.rules_on(surface).any(|(_, later)| later.pattern == rule.pattern))
    }
}
