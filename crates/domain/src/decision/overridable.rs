//! Who or what may turn an ask into an allow.

use crate::{Approval, AskKey, Basis, Check, Decision, Finding, Gate, Grant, Rule};

/// The least that it takes to override an answer. Each variant also accepts everything that the ones above it accept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OverridableBy {
    /// Nothing overrides a deny.
    Nobody,
    /// Only a person, and for one call at a time: self-protection, or a broken policy.
    User,
    /// A stored approval of this exact call: an unknown that could meet a deny, the use of a secret, or input past
    /// a limit.
    ExactApproval,
    /// An approval of this very command or file, or `yoloMode`: a preset's ask.
    SpecificApproval,
    /// Any approval that covers it, or `yoloMode`.
    Approval,
}

impl OverridableBy {
    /// Every level, the hardest to override first.
    pub const ALL: [Self; 5] = [Self::Nobody, Self::User, Self::ExactApproval, Self::SpecificApproval, Self::Approval];

    pub(crate) fn of(decision: Decision, basis: &Basis, rule: Option<&Rule>) -> Self {
        match basis {
            _ if decision == Decision::Deny => Self::Nobody,
            Basis::SelfProtection | Basis::Broken(_) => Self::User,
            _ if rule.is_some_and(|rule| !rule.origin.layer.asks_are_overridable()) => Self::User,
            Basis::OverLimit | Basis::Use => Self::ExactApproval,
            _ if rule.is_some_and(|rule| rule.action == Decision::Deny) => Self::ExactApproval,
            _ if rule.is_some_and(Rule::is_preset_restriction) => Self::SpecificApproval,
            _ => Self::Approval,
        }
    }

    /// Whether an approval with this grant is enough.
    pub fn accepts(self, grant: &Grant) -> bool {
        match self {
            Self::Nobody | Self::User => false,
            Self::ExactApproval => matches!(grant, Grant::Call(_)),
            Self::SpecificApproval => {
                !matches!(grant, Grant::CommandPrefix(_) | Grant::MaskedPrefix(_) | Grant::Folder(..))
            }
            Self::Approval => true,
        }
    }

    /// Whether `approval` overrides `ask`, given that its grant [covers](Grant::covers) the access. It must have been
    /// given in answer to that same ask, so a rule that is added later asks again.
    pub fn is_overridden(self, ask: &AskKey, approval: &Approval) -> bool {
        self.accepts(&approval.grant) && approval.lifts.contains(ask)
    }

    /// Whether `yoloMode` is enough.
    pub fn accepts_yolo_mode(self) -> bool {
        self >= Self::SpecificApproval
    }
}

impl Check {
    /// Who or what may turn this answer into an allow.
    pub fn overridable_by(&self) -> OverridableBy {
        OverridableBy::of(self.decision, &self.basis, self.rule.as_ref())
    }

    /// Whether this asks only because no rule covers the access, or only the user's global catch-all does. A parent
    /// agent's rules may answer such an ask of its subagent.
    pub fn is_default_ask(&self) -> bool {
        matches!(self.basis, Basis::Rule | Basis::Fallback)
            && self.rule.as_ref().is_none_or(|rule| rule.is_catch_all() && rule.origin.layer.holds_user_defaults())
            // Several rules may ask, and `rule` is only one of them.
            && self.asks.iter().all(|ask| ask.pattern == "*")
    }
}

impl Finding {
    /// Whether a program that answers for the user (an authorizer) may allow this. Path rules, the project's boundary,
    /// the sandbox's limits and whatever `yoloMode` could not override are for a person to allow.
    pub fn is_delegable(&self) -> bool {
        !matches!(self.about.gate, Gate::Path | Gate::ExternalDirectory | Gate::Sandbox)
            && self.check.overridable_by().accepts_yolo_mode()
    }
}
