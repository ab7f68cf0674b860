//! The traits through which the crates meet each other and the outside world.

mod driving;
mod pending;
mod programs;
mod roles;

pub use driving::{
    ApprovalStore, CheckCall, GatePipeline, HandleCall, HandleLifecycle, PolicySource, PrepareAgent, RunGates,
    StoreError,
};
#[cfg(feature = "mocks")]
pub use driving::{
    MockApprovalStore, MockCheckCall, MockGatePipeline, MockHandleCall, MockHandleLifecycle, MockPolicySource,
    MockPrepareAgent, MockRunGates,
};
pub use pending::{Approver, Choice, PendingAsk, PendingAsks};
#[cfg(feature = "mocks")]
pub use pending::{MockApprover, MockPendingAsks};
pub use programs::{CodePrefix, ProgramCatalog, Verb};
pub use roles::{
    DecisionReporter, GateHandlerSession, GatePrompter, PermissionResolver, PolicyView, SessionApprovalRecorder,
    SessionLifecycle, SkillRecorder, ToolCallGateInputs, ToolRegistry,
};
#[cfg(feature = "mocks")]
pub use roles::{
    MockDecisionReporter, MockGateHandlerSession, MockGatePrompter, MockPermissionResolver, MockPolicyView,
    MockSessionApprovalRecorder, MockSessionLifecycle, MockSkillRecorder, MockToolCallGateInputs, MockToolRegistry,
};
