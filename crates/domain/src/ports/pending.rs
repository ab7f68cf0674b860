//! Asks that wait under a code, for hosts that have no dialog or one that remembers nothing.

use std::path::PathBuf;

use crate::{Approval, GateError, HostContext, Lifetime, StoreError};

/// An ask that waits for `toolgate approve`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PendingAsk {
    /// Names this very call, so that its retry is recognised.
    pub fingerprint: String,
    /// The request that last asked, as the review log names it.
    pub request_id: String,
    /// The session that asked.
    pub session: HostContext,
    /// The agent that makes the call.
    pub agent: Option<String>,
    /// The folder in which it is made.
    pub folder: PathBuf,
    /// The call's [text](crate::ToolCall::text).
    pub call: String,
    /// The rest of its input, as text.
    pub input: String,
    /// What needs approval, and why.
    pub asks: String,
    /// What a yes for the session or for always records. If empty, only once can be offered.
    pub approvals: Vec<Approval>,
    /// Whether the host may be showing it in a dialog too. A yes there does not use up a yes for once.
    pub is_left_to_host: bool,
}

/// An answer to a pending ask.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// Let the next retry pass.
    Once,
    /// Record the ask's approvals.
    Remember(Lifetime),
    /// Drop the ask.
    Refuse,
}

/// Keeps pending asks.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PendingAsks: Send + Sync {
    /// The ask with this code, unless it has expired.
    fn find(&self, code: &str) -> Result<Option<PendingAsk>, StoreError>;

    /// Lets the ask's call pass once.
    fn approve_once(&self, ask: &PendingAsk) -> Result<(), StoreError>;

    /// Notes that the user said no, so that no rule is suggested for the call.
    fn refuse(&self, ask: &PendingAsk) -> Result<(), StoreError>;

    /// Drops the ask with this code.
    fn close(&self, code: &str);
}

/// The person who answers pending asks.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait Approver: Send + Sync {
    /// Shows the ask, and waits for one of `choices`. `None` if the person leaves without answering.
    fn choose(&self, ask: &PendingAsk, choices: &[Choice]) -> Result<Option<Choice>, GateError>;
}
