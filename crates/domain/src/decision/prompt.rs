//! The question that a call puts to a person, and its answer.

use std::collections::{HashMap, HashSet};

use super::Finding;
use crate::{Approval, Lifetime, ToolCall};

/// All the asks of one call.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prompt {
    /// What needs approval, strictest first.
    pub asks: Vec<Finding>,
    /// What a yes for the session or for always records. If empty, only once can be offered.
    pub approvals: Vec<Approval>,
    /// What [`Answer::RememberAllEdits`] records, if that can be offered.
    pub all_edits: Option<Approval>,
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
        Self { asks, approvals, all_edits: None }
    }

    /// Offers the approval of every edit in the project, if it would answer all that `call` asks. It does not answer a
    /// rule that names a file, so those keep asking.
    pub fn offering(self, all_edits: Option<Approval>, call: &ToolCall) -> Self {
        let answers = |approval: &Approval, Finding { about, check }: &Finding| {
            approval.grant.covers(call, &about.intent)
                && !check.asks.is_empty()
                && check.asks.iter().all(|ask| check.overridable_by().is_overridden(ask, approval))
        };
        Self { all_edits: all_edits.filter(|approval| self.asks.iter().all(|ask| answers(approval, ask))), ..self }
    }
}

/// What came of a prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// Yes, this once.
    Once,
    /// Yes, and the session that made the call is to remember the prompt's approvals.
    Remember(Lifetime),
    /// Yes, and let the agent edit any file of the project for the rest of the session.
    RememberAllEdits,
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
    /// The host will ask in its own dialog, with this text.
    LeftToHost(String),
}

impl Answer {
    /// Whether it lets the call run.
    pub fn is_yes(&self) -> bool {
        matches!(
            self,
            Self::Once
                | Self::Remember(_)
                | Self::RememberAllEdits
                | Self::RememberForEveryAgent
                | Self::AuthorizerAllowed
        )
    }
}
