//! The use case behind `toolgate approve`.

use std::sync::Arc;

use toolgate_domain::{
    Approval, ApprovalStore, Approver, Choice, GateError, Lifetime, PendingAsk, PendingAsks, StoreError,
};

/// Why an ask was not settled.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ApproveError {
    /// Nothing waits under the code.
    #[error(
        "no call waits under that code: it is mistyped, answered or expired; have the agent try again for a new one"
    )]
    UnknownCode,
    /// The person left without choosing.
    #[error("nothing was chosen, so the call still waits")]
    Unanswered,
    /// The person could not be asked.
    #[error(transparent)]
    Prompt(#[from] GateError),
    /// The ask could not be read, or the answer not kept.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Lets a person answer an ask that waits under a code.
pub struct ApproveHandler {
    pending: Arc<dyn PendingAsks>,
    approvals: Arc<dyn ApprovalStore>,
    approver: Arc<dyn Approver>,
}

impl ApproveHandler {
    /// A handler that puts the asks in `pending` to `approver`, and keeps lasting answers in `approvals`.
    pub fn new(pending: Arc<dyn PendingAsks>, approvals: Arc<dyn ApprovalStore>, approver: Arc<dyn Approver>) -> Self {
        Self { pending, approvals, approver }
    }

    /// Asks about the call with this code, and records the answer. The code stays good until an answer is stored.
    pub fn approve(&self, code: &str) -> Result<Choice, ApproveError> {
        let ask = self.pending.find(code)?.ok_or(ApproveError::UnknownCode)?;
        let choice = self.approver.choose(&ask, &choices(&ask))?.ok_or(ApproveError::Unanswered)?;
        match choice {
            Choice::Once => self.pending.approve_once(&ask)?,
            Choice::Remember(lifetime) => {
                self.approvals.add(&ask.session, &ask.call, &Approval::to_keep(&ask.approvals, lifetime), lifetime)?
            }
            Choice::Refuse => self.pending.refuse(&ask)?,
        }
        self.pending.close(code);
        Ok(choice)
    }
}

fn choices(ask: &PendingAsk) -> Vec<Choice> {
    let can_remember = !ask.approvals.is_empty();
    let offers = [
        (Choice::Once, true),
        (Choice::Remember(Lifetime::Session), can_remember && ask.session.session_id.is_some()),
        (Choice::Remember(Lifetime::Project), can_remember),
        (Choice::Remember(Lifetime::Everywhere), !Approval::to_keep(&ask.approvals, Lifetime::Everywhere).is_empty()),
        (Choice::Refuse, true),
    ];
    offers.into_iter().filter_map(|(choice, is_offered)| is_offered.then_some(choice)).collect()
}
