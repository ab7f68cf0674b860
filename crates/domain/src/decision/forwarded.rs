//! What a subagent tells its parent session about a call that it cannot put to a user itself.

use super::{Finding, OverridableBy, Prompt};
use crate::AskKey;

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

/// An ask that comes from more than the [user's default](crate::Check::is_default_ask).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NonDefaultAsk {
    /// The command, file or name in question.
    pub value: String,
    /// The rules that ask. Empty if no approval can answer them.
    pub asks: Vec<AskKey>,
    /// What it takes to answer them.
    pub overridable_by: OverridableBy,
}

impl From<&Prompt> for ForwardedAsk {
    fn from(prompt: &Prompt) -> Self {
        let non_default = |Finding { about, check }: &Finding| {
            (!check.is_default_ask()).then(|| NonDefaultAsk {
                value: about.value.clone(),
                asks: check.asks.clone(),
                overridable_by: check.overridable_by(),
            })
        };
        Self {
            non_default_asks: prompt.asks.iter().filter_map(non_default).collect(),
            is_delegable: prompt.asks.iter().all(Finding::is_delegable),
            shown_grants: prompt.approvals.iter().map(|approval| approval.grant.to_string()).collect(),
        }
    }
}
