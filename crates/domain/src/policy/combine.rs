//! Turns the rules that matched into one answer: approvals and `yoloMode` override asks, and the strictest match wins.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use super::evaluator::RuleMatch;
use super::matching::{PathResolver, grant_falls_under};
use crate::{AccessIntent, Approval, AskKey, Basis, Check, Decision, Diagnostic, Grant, OverridableBy, surface};

/// Turns into an allow each ask or defer that an approval or `yoloMode` overrides. Each is overridden separately, so an
/// approval of one ask does not affect the others.
pub(super) fn override_asks(
    matches: &mut [RuleMatch<'_>],
    intent: &AccessIntent,
    covering: &dyn Fn() -> Vec<Arc<Approval>>,
    is_yolo: bool,
    paths: &PathResolver,
) {
    let covering = LazyCell::new(covering);
    // An unknown can meet thousands of rules, so the asks that were answered are looked up by hash.
    let answered = LazyCell::new(|| {
        let asks = covering.iter().flat_map(|approval| approval.lifts.iter().map(|ask| (&approval.grant, ask)));
        let mut by_level = HashSet::new();
        for (grant, AskKey { surface, pattern }) in asks {
            let levels = OverridableBy::ALL.into_iter().filter(|level| level.accepts(grant));
            by_level.extend(levels.map(|level| (level, surface.as_str(), pattern.as_str())));
        }
        by_level
    });
    for found in matches.iter_mut().filter(|found| found.can_be_approved()) {
        let level = found.overridable_by();
        if answered.contains(&(level, &*found.surface, found.pattern()))
            || covering.iter().any(|approval| answers_preset(approval, found, intent, paths))
        {
            (found.decision, found.basis) = (Decision::Allow, Basis::Approval);
        } else if is_yolo && level.accepts_yolo_mode() {
            (found.decision, found.basis) = (Decision::Allow, Basis::Yolo);
        }
    }
}

/// Whether an approval answers a preset's restriction, although it was not given for that rule. Presets change from
/// one version to the next, and a user who approved exactly `git reset --hard` should not be asked again for that.
fn answers_preset(approval: &Approval, found: &RuleMatch<'_>, intent: &AccessIntent, paths: &PathResolver) -> bool {
    let Some(rule) = found.rule.filter(|rule| rule.is_preset_restriction()) else { return false };
    match (&approval.grant, &found.basis) {
        (Grant::Call(_), Basis::Rule | Basis::Unknown) => true,
        (grant, Basis::Rule) => {
            approval.lifts.iter().any(|ask| ask.surface == found.surface)
                && grant_falls_under(grant, rule, intent, paths)
        }
        _ => false,
    }
}

/// The answer that the strictest match gives.
///
/// Among matches with the same decision, the first of those that tell the user most is reported. Take
/// `cat "$F"` with `"*.key": "ask"` and `"*.env": "deny"`: both ask, but the second is harder to override, and the
/// prompt must offer an approval that is good enough for both.
pub(super) fn strictest(matches: Vec<RuleMatch<'_>>) -> Check {
    let rank = |found: &RuleMatch<'_>| {
        let is_allow = found.decision == Decision::Allow;
        let hardest_to_override = (!is_allow).then(|| Reverse(found.overridable_by()));
        // An allow that no rule gave on purpose must not skip the host's prompt, so it is the one to report.
        let is_yolo = found.basis == Basis::Yolo;
        let is_approved = found.basis == Basis::Approval;
        let is_fallback_allow = is_allow && found.basis == Basis::Fallback;
        let action = found.rule.map_or(found.decision, |rule| rule.action);
        (found.decision, hardest_to_override, is_yolo, is_approved, action, is_fallback_allow)
    };
    let Some(deciding) = matches.iter().rev().max_by_key(|found| rank(found)) else {
        return Check::new(Decision::Allow, Basis::Silent, surface::FALLBACK);
    };
    let mut asks = Arc::default();
    if deciding.can_be_approved() {
        let mut seen = HashSet::new();
        let open = matches.iter().filter(|it| it.can_be_approved() && seen.insert((&*it.surface, it.pattern())));
        asks = open.map(|it| AskKey { surface: it.surface.to_string(), pattern: it.pattern().to_owned() }).collect();
    }
    let RuleMatch { decision, basis, surface, rule } = deciding;
    Check { decision: *decision, basis: basis.clone(), surface: surface.clone(), rule: rule.cloned(), asks }
}

/// What `check` becomes while a file is broken: denies hold, and everything else asks.
pub(super) fn while_broken(mut check: Check, intent: &AccessIntent, fault: &Arc<Diagnostic>) -> Check {
    // Every call also has an intent of another kind, so these need not repeat the fault.
    let is_secondary = matches!(intent, AccessIntent::Path(_) | AccessIntent::Pipeline(_) | AccessIntent::Variable(_));
    if check.is_silent() && is_secondary {
        return check;
    }
    if check.decision != Decision::Deny {
        return Check::new(Decision::Ask, Basis::Broken(Arc::clone(fault)), check.surface);
    }
    // The broken file may hold the exception to this deny, and under a strict policy no ask would ever say so.
    if let Some(rule) = &mut check.rule {
        let reason = rule.reason.as_ref().map(|reason| format!("{reason}; ")).unwrap_or_default();
        rule.reason = Some(format!("{reason}note that a policy file is broken: {fault}").into());
    }
    check
}
