//! The traits through which the crates meet each other and the outside world. They are grouped by who implements them:
//!
//! | Module | Implemented by | Called by |
//! | --- | --- | --- |
//! | `driving` | The handlers | Adapters and embedders, to hand over a host's event |
//! | `internal` | The session, the pipelines and the runner | The handlers and the gates |
//! | `programs` | The table of programs in the gates | The handlers that tune a policy |
//! | `driven` | Adapters and embedders | The inner crates, to reach the disk, the host or a person |

mod driven;
mod driving;
mod internal;
mod programs;

pub use driven::{
    ApprovalStore, Approver, AskRoute, Audience, BlockingPool, CodeRoute, CurrentThread, DecisionReporter,
    GatePrompter, HostDialog, PendingAsks, Pick, PolicySource, StoreError, Tickets, ToolRegistry,
};
#[cfg(feature = "mocks")]
pub use driven::{
    MockApprovalStore, MockApprover, MockDecisionReporter, MockGatePrompter, MockHostDialog, MockPendingAsks,
    MockPolicySource, MockTickets, MockToolRegistry,
};
pub use driving::{CheckCall, HandleCall, HandleForwardedAsk, HandleLifecycle, PrepareAgent};
#[cfg(feature = "mocks")]
pub use driving::{MockCheckCall, MockHandleCall, MockHandleForwardedAsk, MockHandleLifecycle, MockPrepareAgent};
pub use internal::{
    GateHandlerSession, GatePipeline, PermissionResolver, PolicyView, RunGates, SessionApprovalRecorder,
    ToolCallGateInputs,
};
#[cfg(feature = "mocks")]
pub use internal::{
    MockGateHandlerSession, MockGatePipeline, MockPermissionResolver, MockPolicyView, MockRunGates,
    MockSessionApprovalRecorder, MockToolCallGateInputs,
};
pub use programs::{CodePrefix, ProgramCatalog, Verb};
