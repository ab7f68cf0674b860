//! An ask of a subagent that its parent's rules cannot settle, and the approvals that can.

use serde::{Deserialize, Serialize};
use toolgate_domain::{Approval, Basis, Finding, Grant, ToolCall, Verdict};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NonDefaultAsk {
    value: String,
    /// The surface and the pattern of each rule that asks. Empty if no approval can lift it.
    asks: Vec<(String, String)>,
    /// Whether it stands in for a deny, so that only an approval of the very call lifts it.
    needs_exact: bool,
}

impl From<&Finding> for NonDefaultAsk {
    fn from(Finding { about, check }: &Finding) -> Self {
        Self {
            value: about.value.clone(),
            asks: check.asks.iter().map(|ask| (ask.surface.clone(), ask.pattern.clone())).collect(),
            needs_exact: check.is_possible_deny() || check.basis == Basis::OverLimit,
        }
    }
}

impl NonDefaultAsk {
    /// Whether the parent's `approvals` answered each of these very asks. `verdict` is the parent's own on `call`.
    pub(super) fn is_lifted_by(&self, approvals: &[Approval], call: &ToolCall, verdict: &Verdict) -> bool {
        let covers = |grant: &Grant| {
            let mut parts = verdict.findings.iter().filter(|finding| finding.about.value == self.value);
            (!self.needs_exact || matches!(grant, Grant::Call(_)))
                && parts.any(|part| grant.covers(call, &part.about.intent))
        };
        let is_answered = |(surface, pattern): &(String, String)| {
            approvals.iter().any(|Approval { grant, lifts }| {
                lifts.iter().any(|ask| ask.surface == *surface && ask.pattern == *pattern) && covers(grant)
            })
        };
        !self.asks.is_empty() && self.asks.iter().all(is_answered)
    }
}
