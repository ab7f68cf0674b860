//! The roles. A consumer names the narrowest one that it needs, never the concrete session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    AccessIntent, Answer, Approval, CallFacts, Check, DecisionEvent, GateError, HostContext, Lifetime, Policy, Prompt,
    RegisteredTool, ReviewEntry, Settings, Skill, ToolCall, ToolCallContext,
};

/// Answers questions from the policy and the approvals in force.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PermissionResolver: Send + Sync {
    /// The check for `intent`, a part of `call`.
    fn resolve(&self, call: &ToolCallContext, intent: &AccessIntent) -> Check;
}

/// Remembers a user's yes.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait SessionApprovalRecorder: Send + Sync {
    /// Records approvals for at least the rest of the session.
    fn record(&self, approvals: &[Approval], lifetime: Lifetime);
}

/// Asks a person.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait GatePrompter: Send + Sync {
    /// Whether anybody can be asked.
    fn can_ask(&self) -> bool;

    /// Waits until earlier prompts are answered. A host whose calls run at once holds the turn until the call is over,
    /// so that the next is judged with this one's answer.
    async fn wait_turn(&self);

    /// Shows the prompt and waits for the answer.
    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError>;
}

/// Tells the world about decisions. A failure to report changes no decision.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait DecisionReporter: Send + Sync {
    /// Writes to the review log.
    fn log(&self, call: &ToolCallContext, entry: &ReviewEntry);

    /// Emits a decision event.
    fn emit(&self, call: &ToolCallContext, event: &DecisionEvent);
}

/// The session, as the handlers of calls see it.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait GateHandlerSession: Send + Sync {
    /// Starts the session, or gives it a new context.
    fn activate(&self, context: HostContext);

    /// Names the agent that makes the calls that name none.
    fn set_active_agent(&self, agent: Option<String>);

    /// Joins a call with its facts and the session's.
    fn begin_call(&self, call: ToolCall, facts: CallFacts) -> Result<ToolCallContext, GateError>;
}

/// The session, as its lifecycle sees it.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait SessionLifecycle: Send + Sync {
    /// Forgets what was read from the disk, so that an edit to a policy or an approval applies from here on.
    fn refresh(&self);

    /// Leaves the host's context but keeps the approvals, as a reload does.
    fn deactivate(&self);

    /// Ends the session and its approvals.
    fn end(&self);
}

/// Learns which skills the host has loaded.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait SkillRecorder: Send + Sync {
    /// Replaces the known skills.
    fn set_skills(&self, skills: Vec<Skill>);
}

/// What the tool-call pipeline reads from the session.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait ToolCallGateInputs: Send + Sync {
    /// The project root, resolved. It is the same `Arc` only while the disk is taken to be unchanged, so what was
    /// learned from the disk may be kept for as long.
    fn project_root(&self, call: &ToolCallContext) -> Arc<Path>;

    /// The skills that the host has loaded.
    fn skills(&self) -> Arc<[Skill]>;

    /// The folders and files that the read tools may read without the boundary's leave. They may hold wildcards.
    fn infrastructure_paths(&self, call: &ToolCallContext) -> Vec<PathBuf>;

    /// The settings in force: shell aliases, the user's programs, preview limits.
    fn settings(&self, call: &ToolCallContext) -> Arc<Settings>;

    /// The policy files in force, which self-protection covers wherever they are.
    fn policy_files(&self, call: &ToolCallContext) -> Vec<PathBuf>;
}

/// The policy in force, for whatever shows it or obeys its settings.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PolicyView: Send + Sync {
    /// The policy of the session's active agent.
    fn active_policy(&self) -> Result<Arc<Policy>, GateError>;
}

/// The host's tools.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait ToolRegistry: Send + Sync {
    /// Whether the host has a tool of this name.
    fn is_registered(&self, tool: &str) -> bool;

    /// Every tool that the host has named, and whether it is active.
    fn tools(&self) -> Vec<RegisteredTool>;
}
