//! How rules combine: the last match wins within a file, and files join as layers.

use std::collections::HashSet;
use std::ptr;
use std::sync::Arc;

use crate::{Decision, PolicyFile, Rule, surface};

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

/// A rule that can still speak.
struct LiveRule<'p> {
    id: RuleId,
    rule: &'p Rule,
    /// A later catch-all of its own file that asks or denies. The rule is then a restriction that lifts nothing and is
    /// no stricter than that one, but still reaches other tools.
    outranked_by: Option<&'p Rule>,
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

    /// The rules of `surface` that can still speak, last first.
    fn live_rules(self, surface: &str) -> impl Iterator<Item = LiveRule<'p>> {
        self.iter().rev().flat_map(move |(file, rules)| {
            let mut catch_all: Option<&Rule> = None;
            rules.rules_on(surface).rev().filter_map(move |(index, rule)| {
                let outranked_by = catch_all;
                if catch_all.is_none() && rule.is_catch_all() {
                    catch_all = Some(rule);
                }
                let is_live = outranked_by.is_none_or(|later| later.action.restricts() && rule.is_restriction());
                is_live.then_some(LiveRule { id: RuleId { file, rule: index }, rule, outranked_by })
            })
        })
    }

    /// Finds the rules that speak on `surface`. `test` is asked about specific rules only.
    pub(super) fn look_up(self, surface: &str, mut test: impl FnMut(RuleId, &Rule) -> Match) -> Lookup<'p> {
        let mut found = Lookup::default();
        // The first specific match that nothing outranks ends the search.
        self.live_rules(surface).any(|LiveRule { id, rule, outranked_by }| {
            if rule.is_catch_all() {
                found.last.get_or_insert(rule);
                return false;
            }
            let matched = test(id, rule);
            let rule = || outranked_by.filter(|later| later.action < rule.action).unwrap_or(rule);
            match matched {
                Match::Maybe if found.last.is_none() || rule().action.restricts() => found.possible.push(rule()),
                Match::Maybe | Match::No => {}
                Match::Yes => {
                    if rule().action > found.restriction.map_or(Decision::Defer, |known| known.action) {
                        found.restriction = Some(rule());
                    }
                    found.last.get_or_insert(rule());
                }
            }
            matched == Match::Yes && outranked_by.is_none()
        });
        self.drop_overridden(surface, &mut found.possible);
        found
    }

    /// Drops each rule whose pattern a later rule repeats, as that one wins wherever it would match.
    fn drop_overridden(self, surface: &str, possible: &mut Vec<&'p Rule>) {
        // One key of one file has each pattern once.
        if possible.is_empty() || self.iter().map(|(_, file)| file.keys_on(surface)).sum::<usize>() < 2 {
            return;
        }
        let (mut later, mut overridden) = (HashSet::new(), HashSet::new());
        for LiveRule { id, rule, outranked_by } in self.live_rules(surface) {
            let is_relative = surface::takes_paths(surface) && !rule.pattern.starts_with(['*', '/', '~', '$']);
            let meaning = (&*rule.pattern, self.files[id.file].base.as_ref().filter(|_| is_relative));
            if later.contains(&meaning) {
                overridden.insert(ptr::from_ref(rule));
            } else if outranked_by.is_none() && (surface != surface::BASH || rule.action.restricts()) {
                // A command's restriction reaches spellings that an allow with the same pattern does not.
                later.insert(meaning);
            }
        }
        possible.retain(|&rule| !overridden.contains(&ptr::from_ref(rule)));
    }
}
