//! Keeps an import from switching off a preset's restriction. A rule that spells one out, as `git push --force *` does,
//! overrides it wherever the rule stands in the file.

use toolgate_domain::tuning::{Edit, NewRule, PastCall, Translation, TuningError};
use toolgate_domain::{Decision, Rule};

use crate::tuning::patterns::call_matching;
use crate::tuning::replay::Replay;
use crate::tuning::{Draft, Tuning};

/// What a star is tried as. Some commands are restricted only for certain operands, such as `rm -rf ~/x`.
const OPERANDS: [&str; 5] = ["x", "", ".", "~/x", "origin x"];

/// Takes out each allow that would override a preset's restriction, and turns each such defer back into an ask.
pub(super) fn keep_restrictions(
    tuning: Tuning<'_>,
    draft: &Draft<'_>,
    source: &mut [(String, Vec<NewRule>)],
    translation: &mut Translation,
) -> Result<(), TuningError> {
    let mut base = Replay::new(tuning, draft.edited(&[])?)?;
    for (_, rules) in source {
        let mut kept = Vec::new();
        for rule in std::mem::take(rules) {
            match (overridden(&rule, tuning, draft, &mut base)?, rule.action) {
                (None, _) => kept.push(rule),
                (Some(_), Decision::Defer) => kept.push(NewRule { action: Decision::Ask, ..rule }),
                (Some(restriction), _) => {
                    translation.omit(rule.to_string(), format!("it would lift {restriction} ({})", restriction.origin));
                }
            }
        }
        *rules = kept;
    }
    Ok(())
}

/// A preset's restriction that holds now, and would not with `rule` in the file.
fn overridden(
    rule: &NewRule,
    tuning: Tuning<'_>,
    draft: &Draft<'_>,
    base: &mut Replay<'_>,
) -> Result<Option<Rule>, TuningError> {
    if rule.action.restricts() || rule.is_catch_all() {
        return Ok(None);
    }
    for operand in OPERANDS {
        let call = PastCall::new(call_matching(rule, operand), tuning.project);
        let restrictions = |replay: &mut Replay<'_>| -> Vec<Rule> {
            let judgement = replay.judge(&call);
            judgement.objections().filter_map(|it| it.check.rule.clone()).filter(Rule::is_preset_restriction).collect()
        };
        let before = restrictions(base);
        if before.iter().all(|restriction| *restriction.surface != *rule.surface) {
            continue;
        }
        let after = restrictions(&mut Replay::new(tuning, draft.edited(&[Edit::AddLast(rule.clone())])?)?);
        if let Some(lost) = before.into_iter().find(|restriction| !after.contains(restriction)) {
            return Ok(Some(lost));
        }
    }
    Ok(None)
}
