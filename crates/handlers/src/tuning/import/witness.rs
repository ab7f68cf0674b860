//! Checks an import on the engine, with one call for each restriction.

use std::sync::Arc;

use toolgate_domain::tuning::{NewRule, PastCall, TuningError};
use toolgate_domain::{Basis, Decision, Layer, PolicyFile, PolicyFiles};

use crate::tuning::Tuning;
use crate::tuning::draft::Edited;
use crate::tuning::patterns::call_matching;
use crate::tuning::replay::{Judgement, Replay};

/// Fails if `result` is looser than the host's rules alone, or lifts a restriction of `base`.
pub(super) fn verify(
    tuning: Tuning<'_>,
    source: &[(String, Vec<NewRule>)],
    base: Arc<Edited>,
    result: Arc<Edited>,
) -> Result<(), TuningError> {
    let mut alone = PolicyFile::new(Layer::Global, None);
    for (surface, rules) in source {
        alone = alone.with(surface, rules.iter().map(|rule| (&*rule.pattern, rule.action)));
    }
    // Only a rule that spells it out lifts a preset's restriction, and such rules have been left out already.
    let own: Vec<NewRule> = base.stack(tuning.project).written_rules().map(NewRule::from).collect();
    let mut alone = Replay::new(tuning, Arc::new(PolicyFiles::from_iter([alone])))?;
    let (mut base, mut result) = (Replay::new(tuning, base)?, Replay::new(tuning, result)?);
    for rule in source.iter().flat_map(|(_, rules)| rules).chain(&own) {
        let past = PastCall::new(call_matching(rule, "x"), tuning.project);
        let decision = result.judge(&past).decision();
        if decision == Decision::Deny {
            continue;
        }
        let needed = restriction(&alone.judge(&past), true).max(restriction(&base.judge(&past), false));
        if decision < needed {
            return Err(TuningError::Unmergeable { call: past.call.text().into_owned(), decision, needed });
        }
    }
    Ok(())
}

/// The strictest answer that a rule gave for certain. A catch-all's ask counts only if that is to be kept.
fn restriction(judgement: &Judgement, keeps_catch_all: bool) -> Decision {
    let checks = judgement.objections().map(|finding| &finding.check);
    let kept = checks.filter(|check| {
        let is_specific = check.rule.as_ref().is_some_and(|rule| rule.is_restriction());
        check.decision == Decision::Deny
            || (check.basis == Basis::Rule && check.decision.restricts() && (is_specific || keeps_catch_all))
    });
    kept.map(|check| check.decision).max().unwrap_or(Decision::Allow)
}
