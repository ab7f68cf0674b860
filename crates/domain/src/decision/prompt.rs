use crate::{Approval, Finding, Lifetime};

/// All the asks of one call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    /// What needs approval, strictest first.
    pub asks: Vec<Finding>,
    /// What a yes for the session or for always records. If empty, only once can be offered.
    pub approvals: Vec<Approval>,
}

/// What came of a prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// Yes, this once.
    Once,
    /// Yes, and remember the prompt's approvals.
    Remember(Lifetime),
    /// No.
    Refused {
        /// What the user wants the agent to know.
        reason: Option<String>,
        /// Whether to end the agent's turn too.
        stop: bool,
    },
    /// One of the user's `authorizerChain` said yes.
    AuthorizerAllowed,
    /// One of the user's `authorizerChain` said no, for this reason.
    AuthorizerDenied(Option<String>),
    /// The prompt was cancelled or ran out of time.
    Unanswered,
    /// Nobody could be asked. This tells the agent what can be done about it.
    Unavailable(String),
    /// The host will ask in its own dialog, and add this to what it shows.
    LeftToHost(String),
}

impl Answer {
    /// Whether it lets the call run.
    pub fn is_yes(&self) -> bool {
        matches!(self, Self::Once | Self::Remember(_) | Self::AuthorizerAllowed)
    }
}
