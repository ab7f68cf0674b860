//! `toolgate serve`: the handlers as JSON-RPC on a pair of streams. `docs/protocol.md` describes the messages.
//!
//! `server` reads messages and dispatches them. `calls` takes a tool call to the handlers, and if it must ask, gives
//! them a `call_dialog`. That carries the prompt to an authorizer, to the `user`, or to a `parent` session, where
//! `subagents` receives it. Who may answer what is decided in the handlers, never here.

mod ask;
mod backend;
mod call_dialog;
mod calls;
mod cancellation;
mod dialog;
mod events;
mod messages;
mod off_thread;
mod parent;
mod permission;
mod query;
mod question;
mod queue;
mod review;
mod server;
mod session;
mod socket;
mod status;
mod subagents;
mod tools;
mod trust;
mod user;
mod wire;

pub use backend::{Backend, Handlers, Roles};
pub use messages::MAX_MESSAGE_BYTES;
pub use server::{serve, serve_standard_streams};
