//! The question that a call puts to a person, and its answer.

use std::collections::{HashMap, HashSet};

use super::Finding;
use crate::{Approval, Lifetime};

/// All the asks of one call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    /// What needs approval, strictest first.
    pub asks: Vec<Finding>,
    /// What a yes for the session or for always records. If empty, only once can be offered.
    pub approvals: Vec<Approval>,
}

impl Prompt {
    /// The prompt for `asks`. It has one approval for each grant, however many asks offer that grant.
    pub fn new(asks: Vec<Finding>) -> Self {
        let (mut approvals, mut indices) = (Vec::<Approval>::new(), HashMap::new());
        // Thousands of asks may share one long list of rules, which then needs adding only once.
        let mut added = HashSet::new();
        for Finding { about, check } in asks.iter().filter(|ask| !ask.check.asks.is_empty()) {
            let Some(grant) = &about.grant else { continue };
            let index = *indices.entry(grant).or_insert_with(|| {
                approvals.push(Approval { grant: grant.clone(), lifts: Vec::new() });
                approvals.len() - 1
            });
            if added.insert((index, check.asks.as_ptr())) {
                approvals[index].add_asks(check.asks.iter().cloned());
            }
        }
        Self { asks, approvals }
    }
}

/// What came of a prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// Yes, this once.
    Once,
    /// Yes, and the session that made the call is to remember the prompt's approvals.
    Remember(Lifetime),
    /// Yes to a subagent's call, and its parent session is to remember the approvals for all of its agents.
    RememberForEveryAgent,
    /// No.
    Refused {
        /// What the user wants the agent to know.
        reason: Option<String>,
        /// Whether to end the agent's turn too.
        stop: bool,
    },
    /// One of the user's `authorizerChain` said yes, or a parent session's rules did.
    AuthorizerAllowed,
    /// One of the user's `authorizerChain` or a parent session's rules said no, for this reason.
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
        matches!(self, Self::Once | Self::Remember(_) | Self::RememberForEveryAgent | Self::AuthorizerAllowed)
    }
}
