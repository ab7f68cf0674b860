//! How many calls need which rules, in bounded memory.

use std::collections::BTreeMap;

use super::needs::Need;
use crate::tuning::replay::fingerprint;

/// About 40 MB.
const MAX_RULES: usize = 200_000;

/// Calls, grouped by what they need.
///
/// Past its limit it keeps a sample of the small groups, each standing for several, so that a rule that many small
/// groups share still shows its worth. The counts that are reported come from a replay, and are exact.
#[derive(Default)]
pub(super) struct Demand {
    groups: BTreeMap<u64, (Vec<Need>, u64)>,
    rules: usize,
    /// A new group is kept once in two to the power of this.
    thinning: u32,
    draws: u64,
}

impl Demand {
    /// Counts a call of the group with this fingerprint. `needs` is called only if the group is new, and is kept.
    pub(super) fn count(&mut self, group: u64, needs: impl FnOnce() -> Option<Vec<Need>>) {
        if let Some((_, calls)) = self.groups.get_mut(&group) {
            *calls += 1;
            return;
        }
        if !survives(1, 1 << self.thinning, &mut self.draws) {
            return;
        }
        let Some(needs) = needs() else { return };
        self.rules += size(&needs);
        self.groups.insert(group, (needs, 1 << self.thinning));
        while self.rules > MAX_RULES {
            self.thinning += 1;
            let least = 1 << self.thinning;
            self.groups
                .retain(|_, (_, calls)| survives(std::mem::replace(calls, least.max(*calls)), least, &mut self.draws));
            self.rules = self.groups.values().map(|(needs, _)| size(needs)).sum();
        }
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = &(Vec<Need>, u64)> {
        self.groups.values()
    }
}

fn size(needs: &[Need]) -> usize {
    needs.iter().map(|need| need.len() + 1).sum()
}

/// True `calls` times in `least`, by a pseudo-random draw that is the same on every run.
fn survives(calls: u64, least: u64, draws: &mut u64) -> bool {
    *draws += 1;
    fingerprint(*draws) % least < calls
}

#[cfg(test)]
mod tests {
    use toolgate_domain::Decision;
    use toolgate_domain::tuning::NewRule;

    use super::*;

    #[test]
    fn past_its_limit_a_sample_stands_for_all_calls() {
        let mut demand = Demand::default();
        let calls = MAX_RULES as u64;
        for group in 0..calls {
            demand.count(group, || Some(vec![vec![NewRule::new("bash", "", Decision::Allow); 3]]));
        }
        assert!(demand.rules <= MAX_RULES);
        assert!(demand.groups().map(|(_, calls)| calls).sum::<u64>().abs_diff(calls) < calls / 50);
    }
}
