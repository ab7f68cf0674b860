//! What adapters and embedders call. The handlers implement these.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    Answer, AskRoute, CallFacts, Evaluation, ForwardedAsk, GateError, Hidden, HostContext, HostDialog, Outcome,
    PendingCall, Skill, Source, ToolCall, Verdict,
};

/// Decides tool calls, in two steps: judging blocks its thread, and prompting waits without one. Any error or panic
/// in either blocks the call.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait HandleCall: Send + Sync {
    /// Judges a call under the policy as it is now. A call that needs nobody's answer is logged, and is then over.
    fn evaluate(&self, call: ToolCall, facts: CallFacts, source: Source) -> Evaluation<Outcome>;

    /// The same, but returns `None` and has no effect if judging needs a tree walk. This lets a server keep slow calls
    /// from holding up quick ones.
    fn evaluate_if_quick(&self, call: ToolCall, facts: CallFacts, source: Source) -> Option<Evaluation<Outcome>>;

    /// Gets an answer by `route`, then records and logs it.
    async fn prompt(&self, pending: PendingCall, route: AskRoute) -> Outcome;

    /// Both steps for a call by the model, with the session's own prompter.
    async fn tool_call(&self, call: ToolCall, facts: CallFacts) -> Outcome {
        match self.evaluate(call, facts, Source::ToolCall) {
            Evaluation::Settled(outcome) => outcome,
            Evaluation::NeedsAnswer(pending) => self.prompt(pending, AskRoute::SessionPrompter).await,
        }
    }
}

/// Answers for a subagent that has no user of its own.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait HandleForwardedAsk: Send + Sync {
    /// The answer to send back, from this session's rules and approvals or else through `dialog`. `facts` must say
    /// which subagent the call was [forwarded from](CallFacts::forwarded_from).
    async fn answer(
        &self,
        call: ToolCall,
        facts: CallFacts,
        ask: ForwardedAsk,
        dialog: Arc<dyn HostDialog>,
    ) -> Result<Answer, GateError>;
}

/// Judges calls without acting on them: no prompt, no log, no record.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait CheckCall: Send + Sync {
    /// The verdict on a call, under the policy as it was at the last [refresh](Self::refresh). An error means deny.
    fn check(&self, call: ToolCall, facts: CallFacts) -> Result<Verdict, GateError>;

    /// Makes the next check read the policy and the approvals again.
    fn refresh(&self);
}

/// Handles the start of an agent's run.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PrepareAgent: Send + Sync {
    /// Makes `agent` the active one, and says which tools and skills to hide from it.
    fn prepare(&self, agent: Option<String>, skills: Vec<Skill>) -> Result<Hidden, GateError>;
}

/// Handles a session's start and end.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait HandleLifecycle: Send + Sync {
    /// A session starts or resumes.
    fn start(&self, context: HostContext);

    /// The host is about to reload, and will start the session again. Its approvals are kept.
    fn reload(&self);

    /// The session is over, and its approvals end with it.
    fn shutdown(&self);
}
