//! `toolgate serve`: the whole system as JSON-RPC on a pair of streams.
//!
//! `docs/protocol.md` describes the messages. `server` dispatches them to a `session`, which drives the handlers. An
//! ask comes back through the `prompter`, and goes to the authorizers, the `user`, or by `forwarding` to a parent.

mod dialog;
mod events;
mod forwarding;
mod insisted;
mod messages;
mod off_thread;
mod overview;
mod permission;
mod prompter;
mod query;
mod question;
mod queue;
mod server;
mod session;
pub(crate) mod socket;
mod tools;
mod trust;
mod user;
mod wire;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use events::Events;
pub use messages::MAX_MESSAGE_BYTES;
use tokio::io::{AsyncRead, AsyncWrite};
use toolgate_domain::trust::TrustProject;
use toolgate_domain::{
    CheckCall, GatePrompter, HandleCall, HandleLifecycle, Places, PolicyView, PrepareAgent, ToolRegistry,
};

use crate::store::ApprovalFiles;

/// As much as the main thread has, which the limits on nesting are made for.
const STACK_BYTES: usize = 8 << 20;

/// The roles that the server plays for one session.
pub struct Roles {
    /// Asks through the host.
    pub prompter: Arc<dyn GatePrompter>,
    /// The tools that the host has named.
    pub registry: Arc<dyn ToolRegistry>,
    /// Sends decision events to the host.
    pub events: Events,
}

/// The handlers of one session, and its policy.
pub struct Handlers {
    /// Settles calls and input.
    pub calls: Arc<dyn HandleCall>,
    /// Judges subagents' calls and other extensions' queries.
    pub checks: Arc<dyn CheckCall>,
    /// Says what to hide.
    pub agents: Arc<dyn PrepareAgent>,
    /// Starts and ends the session.
    pub lifecycle: Arc<dyn HandleLifecycle>,
    /// The policy in force.
    pub policy: Arc<dyn PolicyView>,
}

/// What the server's sessions are made from.
pub struct Backend {
    /// The folders that the environment names.
    pub places: Arc<Places>,
    /// The store that the sessions' handlers keep approvals in.
    pub approvals: Arc<ApprovalFiles>,
    /// Reviews and trusts a project's policy.
    pub trust: Arc<dyn TrustProject>,
    /// Builds the handlers of a new session around the server's roles.
    pub assemble: Box<dyn Fn(Roles) -> Handlers + Send + Sync>,
}

/// Answers the messages on `input` until it ends.
pub async fn serve(backend: Backend, input: impl AsyncRead + Unpin, output: impl AsyncWrite + Unpin) -> io::Result<()> {
    let (peer, writing) = messages::Peer::new(output);
    let mut server = server::Server::new(backend, Arc::clone(&peer));
    let reading = async {
        server.read(input).await?;
        server.finish().await;
        peer.close();
        Ok(())
    };
    let result = tokio::try_join!(reading, writing);
    // If either stream failed, the sessions are still open.
    server.finish().await;
    result.map(drop)
}

/// [Serves](serve) standard input and output.
pub fn serve_standard_streams(backend: Backend) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(off_thread::MAX_THREADS)
        .thread_stack_size(STACK_BYTES)
        .build()?;
    let result = runtime.block_on(serve(backend, tokio::io::stdin(), tokio::io::stdout()));
    // A thread that is stuck on the disk or on standard input must not keep the process alive.
    runtime.shutdown_background();
    result
}

/// Every value behind these locks is replaced whole, so a panic leaves none half made.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
