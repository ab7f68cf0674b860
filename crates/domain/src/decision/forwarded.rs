//! What a subagent tells its parent session about a call that it cannot put to a user itself.

use std::collections::HashMap;

use super::{Finding, OverridableBy, Prompt};
use crate::{Approval, AskKey};

/// The subagent's side of a forwarded call. The subagent may be under rules that its parent is not, so the parent
/// cannot work this out for itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForwardedAsk {
    /// The asks that an allow rule of the parent's does not answer.
    pub non_default_asks: Vec<NonDefaultAsk>,
    /// Whether an authorizer's yes is enough.
    pub is_delegable: bool,
    /// What the subagent's prompt says that a lasting yes covers. The parent records nothing else.
    pub shown_grants: Vec<String>,
}

/// Asks that come from more than the [user's default](crate::Check::is_default_ask), all from the same rules.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NonDefaultAsk {
    /// The commands, files or names in question.
    pub values: Vec<String>,
    /// The rules that ask. Empty if no approval can answer them.
    pub asks: Vec<AskKey>,
    /// What it takes to answer them.
    pub overridable_by: OverridableBy,
}

impl From<&Prompt> for ForwardedAsk {
    fn from(prompt: &Prompt) -> Self {
        let (mut non_default_asks, mut indices) = (Vec::new(), HashMap::new());
        for Finding { about, check } in prompt.asks.iter().filter(|ask| !ask.check.is_default_ask()) {
            let overridable_by = check.overridable_by();
            let index = *indices.entry((check.asks.as_ptr(), overridable_by)).or_insert_with(|| {
                non_default_asks.push(NonDefaultAsk { values: Vec::new(), asks: check.asks.to_vec(), overridable_by });
                non_default_asks.len() - 1
            });
            non_default_asks[index].values.push(about.value.clone());
        }
        Self {
            non_default_asks,
            is_delegable: prompt.asks.iter().all(Finding::is_delegable),
            shown_grants: prompt.approvals.iter().map(Approval::to_string).collect(),
        }
    }
}
