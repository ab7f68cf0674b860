//! What the server is given to build its sessions from.

use std::sync::Arc;

use toolgate_domain::trust::TrustProject;
use toolgate_domain::{
    BlockingPool, CheckCall, DecisionReporter, HandleCall, HandleForwardedAsk, HandleLifecycle, Host, Places,
    PolicyView, PrepareAgent, ToolRegistry,
};

use crate::store::ApprovalFiles;

/// The roles that the server plays for one session.
pub struct Roles {
    /// The agent that runs the session.
    pub host: Host,
    /// The tools that the host has named.
    pub registry: Arc<dyn ToolRegistry>,
    /// Sends decision events and warnings to the host.
    pub events: Arc<dyn DecisionReporter>,
    /// Keeps blocking work off the thread that reads and writes messages.
    pub pool: Arc<dyn BlockingPool>,
}

/// The handlers of one session, and its policy.
pub struct Handlers {
    /// Decides tool calls and typed skills.
    pub calls: Arc<dyn HandleCall>,
    /// Answers subagents.
    pub forwarded: Arc<dyn HandleForwardedAsk>,
    /// Answers other extensions' queries.
    pub checks: Arc<dyn CheckCall>,
    /// Says which tools and skills to hide.
    pub agents: Arc<dyn PrepareAgent>,
    /// Starts and ends the session.
    pub lifecycle: Arc<dyn HandleLifecycle>,
    /// The policy in force.
    pub policy: Arc<dyn PolicyView>,
}

/// What all of the server's sessions share.
pub struct Backend {
    /// The folders that the environment names.
    pub places: Arc<Places>,
    /// The stored approvals, which the user can list and revoke.
    pub approvals: ApprovalFiles,
    /// Reviews and trusts a project's policy.
    pub trust: Arc<dyn TrustProject>,
    /// Builds the handlers of a new session around the server's roles.
    pub assemble: Box<dyn Fn(Roles) -> Handlers + Send + Sync>,
}
