//! What one crate offers another across the dependency rule: stores, pipelines, the runner and the handlers.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    Approval, CallFacts, GateError, GateResult, Hidden, HostContext, Lifetime, Outcome, PolicyFiles, Skill, ToolCall,
    ToolCallContext, Verdict,
};

/// Finds and reads policy files.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PolicySource: Send + Sync {
    /// The files in force now for `agent` in a project. What cannot be read comes back as a fault.
    #[allow(clippy::needless_lifetimes, reason = "mockall needs a reference inside an Option to have a named lifetime")]
    fn load<'a>(&self, project_root: &Path, agent: Option<&'a str>) -> PolicyFiles;
}

/// Why something could not be stored.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);

/// Keeps approvals beyond the life of one process.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait ApprovalStore: Send + Sync {
    /// The approvals of this session and its project. What cannot be read grants nothing.
    fn load(&self, session: &HostContext) -> Vec<Approval>;

    /// Adds approvals.
    fn add(&self, session: &HostContext, approvals: &[Approval], lifetime: Lifetime) -> Result<(), StoreError>;

    /// Drops the approvals that were for this session only.
    fn end_session(&self, session: &HostContext);
}

/// Puts a call through its gates.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait GatePipeline: Send + Sync {
    /// What each gate makes of the call.
    fn gates(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError>;
}

/// Settles what the gates found.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait RunGates: Send + Sync {
    /// Checks every gate. It prompts nobody, and logs and records nothing.
    fn check(&self, call: &ToolCallContext, gates: Vec<GateResult>) -> Verdict;

    /// Checks, then logs, prompts, emits and records. After a yes, `pipeline` gives the gates anew, as the policy
    /// and the disk may have changed while the prompt was open.
    async fn run(
        &self,
        call: &ToolCallContext,
        gates: Vec<GateResult>,
        pipeline: Arc<dyn GatePipeline>,
    ) -> Result<Outcome, GateError>;
}

/// The handler of tool calls and input, as hosts see it.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait HandleCall: Send + Sync {
    /// Settles a tool call under the policy as it is now. Any error or panic blocks it.
    async fn tool_call(&self, call: ToolCall, facts: CallFacts) -> Outcome;

    /// Settles what the user typed. Only `/skill:name` can be blocked.
    async fn input(&self, text: &str, facts: CallFacts) -> Outcome;
}

/// Judges calls without acting on them: no prompt, no log, no record.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait CheckCall: Send + Sync {
    /// The verdict on a call, under the policy as it was at the last [refresh](Self::refresh). An error means deny.
    fn check(&self, call: ToolCall, facts: CallFacts) -> Result<Verdict, GateError>;

    /// Makes the next check read the policy and the approvals again.
    fn refresh(&self);
}

/// The handler of an agent's start, as hosts see it.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PrepareAgent: Send + Sync {
    /// Makes `agent` the active one, and says which tools and skills to hide from it.
    fn prepare(&self, agent: Option<String>, skills: Vec<Skill>) -> Result<Hidden, GateError>;
}

/// The handler of a session's start and end, as hosts see it.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait HandleLifecycle: Send + Sync {
    /// A session starts or resumes.
    fn start(&self, context: HostContext);

    /// The host is about to reload, and will start the session again.
    fn reload(&self);

    /// The session really ends.
    fn shutdown(&self);
}
