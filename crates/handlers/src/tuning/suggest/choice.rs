//! Picks the fewest rules that lift the most calls. A call may need several, so rules are weighed in bundles.
//!
//! This is greedy set cover. Say that 10 calls need `cargo test *`, 8 need both `git add *` and `git commit *`, and 3 need
//! `make *`. Each step takes the bundle that lifts the most calls for each rule: first `cargo test *` (10), then the two
//! git rules (4 each, though neither lifts anything alone), then `make *` (3).

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use toolgate_domain::tuning::NewRule;

use super::SuggestLimits;
use super::demand::Demand;

/// Only this many rules are weighed, which bounds the work however long the history is.
const MAX_CANDIDATES: usize = 1000;
/// The most rules that are taken in one step.
const MAX_BUNDLE_SIZE: usize = 4;
/// How many bundles are weighed exactly in one step.
const SHORTLIST: usize = 12;
/// Every size of bundle divides this, so the calls for each rule come to a whole number.
const WHOLE: u64 = 12;

type RuleId = usize;

struct Group {
    needs: Vec<Vec<RuleId>>,
    calls: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Unvetted,
    Safe,
    Unsafe,
    Chosen,
}

struct Choice<'d> {
    rules: Vec<&'d NewRule>,
    /// For each rule, its best position in any list of alternatives. 0 means that it is some call's first choice.
    ranks: Vec<usize>,
    statuses: Vec<Status>,
    groups: Vec<Group>,
}

/// Chooses greedily. `is_safe` is asked once about each rule that comes into question, the most useful first.
pub(super) fn choose(
    demand: &Demand,
    limits: SuggestLimits,
    mut is_safe: impl FnMut(&NewRule) -> bool,
) -> Vec<NewRule> {
    let mut choice = Choice::new(demand);
    let mut chosen: Vec<RuleId> = Vec::new();
    while let Some(bundle) = choice.best_bundle(limits.rules - chosen.len(), limits.min_count, &mut is_safe) {
        bundle.iter().for_each(|&id| choice.statuses[id] = Status::Chosen);
        chosen.extend(bundle);
        chosen.retain(|&id| choice.keep_if_needed(id));
    }
    chosen.into_iter().map(|id| choice.rules[id].clone()).collect()
}

/// The rules that most calls could use.
fn candidates(demand: &Demand) -> Vec<&NewRule> {
    let mut totals: HashMap<&NewRule, u64> = HashMap::new();
    for (needs, calls) in demand.groups() {
        needs.iter().flatten().for_each(|rule| *totals.entry(rule).or_default() += calls);
    }
    let mut rules: Vec<(Reverse<u64>, &NewRule)> =
        totals.into_iter().map(|(rule, total)| (Reverse(total), rule)).collect();
    rules.sort_unstable();
    rules.into_iter().take(MAX_CANDIDATES).map(|(_, rule)| rule).collect()
}

impl<'d> Choice<'d> {
    fn new(demand: &'d Demand) -> Self {
        let rules = candidates(demand);
        let ids: HashMap<&NewRule, RuleId> = rules.iter().copied().zip(0..).collect();
        let mut ranks = vec![usize::MAX; rules.len()];
        let mut groups: BTreeMap<Vec<Vec<RuleId>>, u64> = BTreeMap::new();
        for (needs, calls) in demand.groups() {
            let mut id_of = |(rank, rule): (usize, &NewRule)| {
                let id = *ids.get(rule)?;
                ranks[id] = rank.min(ranks[id]);
                Some(id)
            };
            let needs: Vec<Vec<RuleId>> =
                needs.iter().map(|need| need.iter().enumerate().filter_map(&mut id_of).collect()).collect();
            if !needs.iter().any(Vec::is_empty) {
                *groups.entry(needs).or_default() += calls;
            }
        }
        let groups = groups.into_iter().map(|(needs, calls)| Group { needs, calls }).collect();
        Self { statuses: vec![Status::Unvetted; rules.len()], rules, ranks, groups }
    }

    /// How many calls the chosen rules lift together with `more`.
    fn lifted(&self, more: &[RuleId]) -> u64 {
        let is_met =
            |need: &Vec<RuleId>| need.iter().any(|id| self.statuses[*id] == Status::Chosen || more.contains(id));
        self.groups.iter().filter(|group| group.needs.iter().all(is_met)).map(|group| group.calls).sum()
    }

    /// Drops a chosen rule that a later, wider one has made needless.
    fn keep_if_needed(&mut self, id: RuleId) -> bool {
        self.statuses[id] = Status::Safe;
        let is_needed = self.lifted(&[id]) > self.lifted(&[]);
        if is_needed {
            self.statuses[id] = Status::Chosen;
        }
        is_needed
    }

    fn best_bundle(
        &mut self,
        room: usize,
        least: u64,
        is_safe: &mut impl FnMut(&NewRule) -> bool,
    ) -> Option<Vec<RuleId>> {
        let shortlist = loop {
            let mut shortlist = Vec::new();
            let mut has_found_unsafe = false;
            for bundle in self.bundles(room.min(MAX_BUNDLE_SIZE), least) {
                for &id in &bundle {
                    if self.statuses[id] == Status::Unvetted {
                        self.statuses[id] = if is_safe(self.rules[id]) { Status::Safe } else { Status::Unsafe };
                    }
                }
                match bundle.iter().all(|&id| self.statuses[id] == Status::Safe) {
                    true => shortlist.push(bundle),
                    false => has_found_unsafe = true,
                }
                if shortlist.len() == SHORTLIST {
                    break;
                }
            }
            // Without the unsafe rules, calls fall into other bundles.
            if !has_found_unsafe {
                break shortlist;
            }
        };
        let so_far = self.lifted(&[]);
        let weighed = shortlist.into_iter().map(|bundle| (self.lifted(&bundle) - so_far, bundle));
        let best = weighed.filter(|(gain, _)| *gain >= least).min_by_key(|(gain, bundle)| self.order(*gain, bundle));
        best.map(|(_, bundle)| bundle)
    }

    /// Most calls for each rule first, but a rule that is nobody's first choice must lift a quarter more. Among equals,
    /// the rules that are preferred and narrow.
    fn order(&self, gain: u64, bundle: &[RuleId]) -> impl Ord + use<> {
        let rank: usize = bundle.iter().map(|&id| self.ranks[id]).sum();
        let length: usize = bundle.iter().map(|&id| self.rules[id].pattern.len()).sum();
        let weight = if rank == 0 { 5 } else { 4 };
        (Reverse(gain * weight * WHOLE / bundle.len() as u64), rank, Reverse(length), bundle.to_vec())
    }

    /// The bundles that would lift some call, the most promising first.
    fn bundles(&self, largest: usize, least: u64) -> Vec<Vec<RuleId>> {
        let mut tally: HashMap<Vec<RuleId>, u64> = HashMap::new();
        for group in &self.groups {
            let is_open = |need: &&Vec<RuleId>| need.iter().all(|&id| self.statuses[id] != Status::Chosen);
            let usable =
                |need: &Vec<RuleId>| need.iter().copied().filter(|&id| self.statuses[id] != Status::Unsafe).collect();
            let open: Vec<Vec<RuleId>> = group.needs.iter().filter(is_open).map(usable).collect();
            if open.iter().any(Vec::is_empty) {
                continue;
            }
            for step in 0..open.iter().map(Vec::len).max().unwrap_or_default() {
                let mut bundle: Vec<RuleId> = open.iter().map(|need| need[step.min(need.len() - 1)]).collect();
                bundle.sort_unstable();
                bundle.dedup();
                if bundle.len() <= largest {
                    *tally.entry(bundle).or_default() += group.calls;
                }
            }
        }
        // A bundle also lifts what any part of it does.
        let promise = |bundle: &[RuleId]| -> u64 {
            let part = |mask: usize| {
                (0..bundle.len()).filter(|at| mask >> at & 1 == 1).map(|at| bundle[at]).collect::<Vec<_>>()
            };
            (1..1 << bundle.len()).filter_map(|mask| tally.get(&part(mask))).sum()
        };
        let mut bundles: Vec<_> =
            tally.keys().map(|bundle| (promise(bundle), bundle)).filter(|it| it.0 >= least).collect();
        bundles.sort_by_cached_key(|(promise, bundle)| self.order(*promise, bundle));
        bundles.into_iter().map(|(_, bundle)| bundle.clone()).collect()
    }
}
