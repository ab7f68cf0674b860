//! What the inner crates need from the outside world. Adapters and embedders implement these.
//!
//! The disk's own port, [`FileSystem`](crate::FileSystem), is in `fs`, beside the types that it uses.

mod blocking;
mod host;
mod prompting;
mod stores;

pub use blocking::{BlockingPool, CurrentThread};
pub use host::{DecisionReporter, ToolRegistry};
#[cfg(feature = "mocks")]
pub use host::{MockDecisionReporter, MockToolRegistry};
pub use prompting::{Approver, AskRoute, Audience, CodeRoute, GatePrompter, HostDialog, Pick};
#[cfg(feature = "mocks")]
pub use prompting::{MockApprover, MockGatePrompter, MockHostDialog};
pub use stores::{ApprovalStore, PendingAsks, PolicySource, StoreError, Tickets};
#[cfg(feature = "mocks")]
pub use stores::{MockApprovalStore, MockPendingAsks, MockPolicySource, MockTickets};
