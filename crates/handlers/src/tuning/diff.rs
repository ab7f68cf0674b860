//! `diff`: what a new policy would have decided otherwise.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use toolgate_domain::tuning::{Change, Coverage, Differences, History, Past, TuningError};
use toolgate_domain::{Decision, Finding, PolicySource};

use super::Tuning;
use super::replay::{Judgement, Memo, Replay, example};

impl Tuning<'_> {
    /// Judges each call under both policies, and keeps up to `max_examples` calls of each kind of change.
    pub fn diff(
        self,
        history: &mut dyn History,
        old: Arc<dyn PolicySource>,
        new: Arc<dyn PolicySource>,
        max_examples: usize,
    ) -> Result<Differences, TuningError> {
        let (mut old, mut new) = (Replay::new(self, old)?, Replay::new(self, new)?);
        let mut coverage = Coverage::default();
        let mut changes: Vec<Change> = Vec::new();
        let mut places = HashMap::new();
        let mut memo = Memo::<Option<usize>>::default();
        history.for_each(&mut |past| {
            let Past::Call(past, _) = past else { return };
            if !coverage.count(past) {
                return;
            }
            let place = memo.get_or_insert_with(past, || {
                let (before, after) = (old.judge(past), new.judge(past));
                let (old, new) = (before.decision(), after.decision());
                let reason = (old != new).then(|| reason(&before, &after))?;
                let place = *places.entry((old, new, reason.clone())).or_insert_with(|| {
                    changes.push(Change { old, new, reason, count: 0, examples: Vec::new() });
                    changes.len() - 1
                });
                let examples = &mut changes[place].examples;
                if examples.len() < max_examples {
                    examples.extend(Some(example(past)).filter(|text| !examples.contains(text)));
                }
                Some(place)
            });
            if let Some(place) = place {
                changes[place].count += 1;
            }
        })?;
        changes.sort_by_key(|it| (it.new > it.old, it.new, Reverse(it.old), Reverse(it.count)));
        Ok(Differences { coverage, changes })
    }
}

/// Why the new policy decides otherwise. For a looser answer, that is its view of the part that used to decide.
fn reason(before: &Judgement, after: &Judgement) -> String {
    let explain = |finding: &Finding| finding.check.explain();
    let old = before.decision();
    if after.decision() > old {
        return after.reason(explain);
    }
    let Some(decided) = before.findings().iter().find(|finding| finding.check.decision == old) else {
        return after.reason(explain);
    };
    match after.findings().iter().find(|finding| finding.about.intent == decided.about.intent) {
        Some(now) if !now.check.is_silent() && now.check.decision == after.decision() => explain(now),
        _ if after.decision() == Decision::Allow => format!("no longer: {}", explain(decided)),
        _ => after.reason(explain),
    }
}
