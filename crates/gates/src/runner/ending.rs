//! How a call ends: the outcome for the host, the words for the model, and the resolution for the log.

use std::collections::{HashMap, HashSet};

use toolgate_domain::{AccessIntent, Answer, Basis, Decision, Finding, Outcome, Prompt, Resolution, Verdict, describe};

const NO_WORKAROUND: &str = "Do not look for another way to do the same thing. If it is needed, tell the user.";
const CHANGED: &str = "The policy or the files changed while the call waited for approval";

pub(super) struct Ending {
    pub outcome: Outcome,
    /// `None` if the call is left to the host's dialog, whose answer toolgate does not see.
    pub resolution: Option<Resolution>,
    /// The user's or the rule's reason for a no.
    pub detail: Option<String>,
}

impl Ending {
    fn new(resolution: Resolution, outcome: Outcome) -> Self {
        Self { outcome, resolution: Some(resolution), detail: None }
    }

    /// The ending of a call that asks nobody.
    pub(super) fn by_policy(verdict: &Verdict) -> Self {
        match verdict.decision() {
            Decision::Allow => {
                let mut resolutions = verdict.non_silent().map(|finding| allowed_by(&finding.check.basis));
                let overridden = resolutions.find(|&resolution| resolution != Resolution::PolicyAllow);
                let outcome = Outcome::Allow { explicitly_allowed: verdict.is_explicitly_allowed() };
                Self::new(overridden.unwrap_or(Resolution::PolicyAllow), outcome)
            }
            Decision::Defer => Self::new(Resolution::Deferred, Outcome::Defer),
            Decision::Ask | Decision::Deny => {
                let denies = verdict.at_least(Decision::Deny);
                let detail = denies.iter().find_map(|deny| deny.check.rule.as_ref()?.reason.as_deref());
                let detail = detail.map(str::to_owned);
                let reason = format!("toolgate denied this call:\n{}\n{NO_WORKAROUND}", describe(denies));
                Self { detail, ..Self::new(Resolution::PolicyDeny, Outcome::block(reason)) }
            }
        }
    }

    pub(super) fn by_answer(prompt: &Prompt, answer: &Answer) -> Self {
        let allow = |resolution| Self::new(resolution, Outcome::Allow { explicitly_allowed: true });
        let block = |resolution, lead: &str, detail: &Option<String>, advice: &str| {
            let given = detail.as_ref().map(|reason| format!("Reason: {reason}\n")).unwrap_or_default();
            let reason = format!("{lead}\n{}\n{given}{advice}", describe(&prompt.asks));
            let stop = matches!(answer, Answer::Refused { stop: true, .. });
            Self { detail: detail.clone(), ..Self::new(resolution, Outcome::Block { reason, stop }) }
        };
        match answer {
            Answer::Once => allow(Resolution::UserApproved),
            Answer::Remember(lifetime) => allow(Resolution::remembered_for(*lifetime)),
            Answer::RememberAllEdits | Answer::RememberForEveryAgent => allow(Resolution::UserApprovedForSession),
            Answer::AuthorizerAllowed => allow(Resolution::AuthorizerAllowed),
            Answer::Refused { reason, .. } => {
                block(Resolution::UserDenied, "The user refused this call:", reason, NO_WORKAROUND)
            }
            Answer::AuthorizerDenied(reason) => {
                block(Resolution::AuthorizerDenied, "The user's authorizer refused this call:", reason, NO_WORKAROUND)
            }
            Answer::Unanswered => {
                let lead = "toolgate asked about this call and got no answer:";
                block(Resolution::PromptUnanswered, lead, &None, NO_WORKAROUND)
            }
            Answer::Unavailable(advice) => {
                let lead = "toolgate needs the user's approval for this call:";
                block(Resolution::ConfirmationUnavailable, lead, &None, advice)
            }
            Answer::LeftToHost(text) => Self { outcome: Outcome::Ask(text.clone()), resolution: None, detail: None },
        }
    }

    /// The block for an approved call that is `now` denied, or asks for something that its prompt did not show.
    pub(super) fn if_changed(shown: &Prompt, now: &Verdict, least_that_asks: Decision) -> Option<Self> {
        if now.decision() == Decision::Deny {
            return Some(Self::by_policy(now));
        }
        let mut answered = HashMap::<_, Vec<_>>::new();
        for ask in &shown.asks {
            answered.entry(&ask.about.value).or_default().push(ask);
        }
        let mut unseen = now.at_least(least_that_asks);
        // Many findings share one long list of rules, so each pair of lists is compared once.
        let mut compared = HashMap::new();
        unseen.retain(|new| {
            let mut same_value = answered.get(&new.about.value).into_iter().flatten();
            !same_value.any(|old| {
                let lists = (old.check.asks.as_ptr(), new.check.asks.as_ptr());
                is_same_access(old, new) && *compared.entry(lists).or_insert_with(|| has_no_new_rule(old, new))
            })
        });
        if unseen.is_empty() {
            return None;
        }
        let reason = format!("{CHANGED}, and this was not asked:\n{}\nRepeat the call to ask again.", describe(unseen));
        Some(Self {
            detail: Some(CHANGED.to_owned()),
            ..Self::new(Resolution::PromptUnanswered, Outcome::block(reason))
        })
    }
}

/// Whether two findings with the same value are about the same file and, where no rule asks, ask for the same reason.
fn is_same_access(old: &Finding, new: &Finding) -> bool {
    (!matches!(new.about.intent, AccessIntent::Path(_)) || old.about.intent == new.about.intent)
        && (!new.check.asks.is_empty() || old.check.basis == new.check.basis)
}

fn has_no_new_rule(old: &Finding, new: &Finding) -> bool {
    let shown: HashSet<_> = old.check.asks.iter().collect();
    new.check.asks.iter().all(|ask| shown.contains(ask))
}

/// The resolution of a finding that is allowed on this basis.
pub(super) fn allowed_by(basis: &Basis) -> Resolution {
    match basis {
        Basis::Approval => Resolution::SessionApproved,
        Basis::Yolo => Resolution::AutoApproved,
        _ => Resolution::PolicyAllow,
    }
}
