//! What happens on each event of a host.

mod agent_prep;
mod lifecycle;
mod permission_gate;

pub use agent_prep::AgentPrepHandler;
pub use lifecycle::SessionLifecycleHandler;
pub use permission_gate::PermissionGateHandler;
