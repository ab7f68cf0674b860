//! What becomes of a host's asks. The host goes on asking by itself, and toolgate never skips such a prompt. So an ask
//! need not be carried over where it would do harm.

use toolgate_domain::Decision;
use toolgate_domain::tuning::{NewRule, Translation};

const ASKS_ITSELF: &str = "it is this host's default, and would take allows from the others; the host goes on asking";

/// Takes out a fallback that asks.
pub(super) fn drop_asking_fallback(translation: &mut Translation) {
    if let Some(action) = translation.fallback.take_if(|action| *action == Decision::Ask) {
        translation.omit(format!("\"*\": {action}"), ASKS_ITSELF);
    }
}

/// Takes out each catch-all that asks, unless it is an exception to a fallback that denies.
pub(super) fn drop_asking_catch_alls(source: &mut [(String, Vec<NewRule>)], translation: &mut Translation) {
    if translation.fallback == Some(Decision::Deny) {
        return;
    }
    let is_default_ask = |rule: &mut NewRule| rule.is_catch_all() && rule.action == Decision::Ask;
    let dropped = source.iter_mut().flat_map(|(_, rules)| rules.extract_if(.., is_default_ask).collect::<Vec<_>>());
    let surfaces: Vec<String> = dropped.map(|rule| rule.surface).collect();
    if surfaces.is_empty() {
        return;
    }
    translation.omit(format!("{} \"*\": ask", surfaces.join(", ")), ASKS_ITSELF);
    if let Some(action) = translation.fallback.take() {
        translation.omit(format!("\"*\": {action}"), "without the asks beside it, it would allow more than it did");
    }
}

/// Turns each ask into a defer.
pub(super) fn defer(source: &mut [(String, Vec<NewRule>)]) {
    let rules = source.iter_mut().flat_map(|(_, rules)| rules);
    rules.filter(|rule| rule.action == Decision::Ask).for_each(|rule| rule.action = Decision::Defer);
}
