//! The states of a call between its verdict and its outcome: waiting for an answer, or finished.

use std::sync::Arc;

use super::{Answer, Outcome, Verdict};
use crate::ToolCallContext;

/// The result of judging a call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Evaluation<T> {
    /// The policy decided, and the call has been logged.
    Settled(T),
    /// Somebody must be asked.
    NeedsAnswer(PendingCall),
}

/// A call that has been judged, and needs somebody's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PendingCall {
    /// The call and its facts.
    pub call: Arc<ToolCallContext>,
    /// What the gates found.
    pub verdict: Verdict,
}

/// How a call ended, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Settlement {
    /// What the host is to do.
    pub outcome: Outcome,
    /// The verdict that the outcome rests on.
    pub verdict: Verdict,
    /// The answer that decided, or `None` if the policy did.
    pub answer: Option<Answer>,
}
