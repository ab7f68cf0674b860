//! What the inner crates offer each other. A consumer names the narrowest role that it needs, never the concrete
//! session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    AccessIntent, Approval, Approvals, CallFacts, Check, Evaluation, GateError, GatePrompter, GateResult, HostContext,
    Lifetime, PendingCall, Policy, Settings, Settlement, Skill, StoreError, ToolCall, ToolCallContext, Verdict,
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
    /// Records the approvals that were given for `call`. An error means that they could not be stored, and last only as long as this process.
    fn record(&self, call: &ToolCall, approvals: &[Approval], lifetime: Lifetime) -> Result<(), StoreError>;
}

/// The session, as the handlers see it.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait GateHandlerSession: Send + Sync {
    /// Starts the session, or gives it a new context.
    fn activate(&self, context: HostContext);

    /// Names the agent to which calls belong unless they name another, and the skills that it has loaded.
    fn set_active_agent(&self, agent: Option<String>, skills: Vec<Skill>);

    /// Joins a call with its facts and the session's.
    fn begin_call(&self, call: ToolCall, facts: CallFacts) -> Result<ToolCallContext, GateError>;

    /// Forgets what was read from the disk, so that an edit to a policy or an approval applies from here on.
    fn refresh(&self);

    /// Leaves the host's context but keeps the approvals, as a reload does.
    fn deactivate(&self);

    /// Ends the session and its approvals. Returns its context, if it was active.
    fn end(&self) -> Option<Arc<HostContext>>;
}

/// What the tool-call pipeline reads from the session.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait ToolCallGateInputs: Send + Sync {
    /// The project root, resolved. Each refresh makes a new `Arc`, so a caller may keep what it has learned from the
    /// disk for as long as it is given the same one.
    fn project_root(&self, call: &ToolCallContext) -> Arc<Path>;

    /// The skills that the host has loaded.
    fn skills(&self) -> Arc<[Skill]>;

    /// The host's own folders and files, which the read tools may read though they are outside the project. They may
    /// hold wildcards.
    fn infrastructure_paths(&self, call: &ToolCallContext) -> Vec<PathBuf>;

    /// The settings in force: shell aliases, the user's programs, preview limits.
    fn settings(&self, call: &ToolCallContext) -> Arc<Settings>;

    /// The policy in force, with which a walk can pass over the files that no rule restricts.
    fn policy(&self, call: &ToolCallContext) -> Arc<Policy>;

    /// The policy files in force, which self-protection covers wherever they are.
    fn policy_files(&self, call: &ToolCallContext) -> Vec<PathBuf>;
}

/// The policy and the approvals in force, for whatever shows them or obeys the settings.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PolicyView: Send + Sync {
    /// The policy of the session's active agent.
    fn active_policy(&self) -> Result<Arc<Policy>, GateError>;

    /// The approvals that can apply to `call`.
    fn approvals(&self, call: &ToolCallContext) -> Arc<Approvals>;
}

/// Puts a call through its gates.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait GatePipeline: Send + Sync {
    /// The gates' results for the call. A gate that does not apply gives no result.
    fn gates(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError>;

    /// The same, but fails with [`GateError::NeedsWalk`] rather than walk a tree.
    fn gates_without_walks(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError> {
        self.gates(call)
    }
}

/// The cycle of judging, prompting and recording.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait RunGates: Send + Sync {
    /// Checks every gate. It prompts nobody, and logs and records nothing.
    fn check(&self, call: &ToolCallContext, pipeline: &dyn GatePipeline) -> Result<Verdict, GateError>;

    /// Checks every gate, and reports a call that needs nobody's answer.
    fn evaluate(
        &self,
        call: Arc<ToolCallContext>,
        pipeline: &dyn GatePipeline,
    ) -> Result<Evaluation<Settlement>, GateError>;

    /// Prompts, records and reports. `prompter` replaces the runner's own for this call.
    ///
    /// The policy and the disk may change while a call waits, so it goes through `pipeline` again when its turn comes,
    /// and once more after a yes.
    async fn prompt(
        &self,
        pending: PendingCall,
        pipeline: Arc<dyn GatePipeline>,
        prompter: Option<Arc<dyn GatePrompter>>,
    ) -> Result<Settlement, GateError>;
}
