//! What toolgate, a permission engine for AI coding agents, does on each host event, and the use cases behind its
//! other commands. Everything is written against the roles in `toolgate-domain`, and nothing here does I/O.
//!
//! ```
//! use std::sync::Arc;
//! use toolgate_domain::*;
//! use toolgate_handlers::SessionLifecycleHandler;
//!
//! let places = Arc::new(Places::under("/home/me"));
//! let disk = Arc::new(MemoryFileSystem::default());
//! let session = Arc::new(PermissionSession::new(Arc::new(PolicyFiles::default()), disk, places));
//! let lifecycle = SessionLifecycleHandler { session: session.clone(), codes: None };
//!
//! lifecycle.start(HostContext::new(Host::Other, "/home/me/app"));
//! assert!(session.begin_call(ToolCall::shell("ls"), CallFacts::default()).is_ok());
//! lifecycle.shutdown();
//! assert_eq!(session.begin_call(ToolCall::shell("ls"), CallFacts::default()), Err(GateError::NotActive));
//! ```

mod commands;
mod events;
mod prompting;
mod tickets;
pub mod tuning;
mod unwind;

pub use commands::{ApproveError, ApproveHandler, Explainer, RemedySearch, doctor, trust};
pub use events::{AgentPrepHandler, PermissionGateHandler, SessionLifecycleHandler};
pub use prompting::ForwardedAskHandler;
pub use tickets::{TicketError, redeem};
