//! The use case behind `toolgate approve`.

use std::collections::HashSet;
use std::sync::Arc;

use toolgate_domain::{
    Approval, ApprovalStore, Approver, Choice, GateError, Lifetime, PendingAsk, PendingAsks, Pick, StoreError,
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

/// Lets a person answer the asks that wait under codes.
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
        self.answer(&ask, &choices(&ask))?.ok_or(ApproveError::Unanswered)
    }

    /// Lets the person go through the asks that wait, until none is left or they leave. If `keeps_watching`, it waits
    /// for more, and ends only when they leave.
    pub fn approve_waiting(&self, keeps_watching: bool) -> Result<(), ApproveError> {
        let (mut listed, mut put_off) = (None, HashSet::new());
        loop {
            let waiting = self.pending.waiting();
            let codes: Vec<_> = waiting.iter().map(PendingAsk::code).collect();
            let index = match &codes[..] {
                [only] if !put_off.contains(only) => 0,
                _ => {
                    if listed.as_ref() != Some(&codes) {
                        self.approver.list(&waiting)?;
                        listed = Some(codes.clone());
                    }
                    if !keeps_watching && codes.is_empty() {
                        return Ok(());
                    }
                    match self.approver.pick(waiting.len())? {
                        Pick::Ask(index) => index,
                        Pick::NotYet => continue,
                        Pick::Quit => return Ok(()),
                    }
                }
            };
            let Some(ask) = waiting.get(index) else { continue };
            match self.answer(ask, &[choices(ask), vec![Choice::Later]].concat())? {
                None => return Ok(()),
                Some(Choice::Later) => _ = put_off.insert(ask.code()),
                Some(_) => {}
            }
            listed = None;
        }
    }

    /// `None` if the person leaves without choosing.
    fn answer(&self, ask: &PendingAsk, choices: &[Choice]) -> Result<Option<Choice>, ApproveError> {
        let Some(choice) = self.approver.choose(ask, choices)? else { return Ok(None) };
        match choice {
            Choice::Later => return Ok(Some(choice)),
            Choice::Once => self.pending.approve_once(ask)?,
            Choice::Remember(lifetime) => {
                self.approvals.add(&ask.session, &ask.call, &Approval::to_keep(&ask.approvals, lifetime), lifetime)?;
                self.pending.log_remembered(ask, lifetime);
            }
            Choice::Refuse => self.pending.refuse(ask)?,
        }
        self.pending.close(&ask.code());
        self.approver.confirm(choice)?;
        Ok(Some(choice))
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
