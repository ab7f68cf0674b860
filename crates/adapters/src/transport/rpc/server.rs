//! Takes the host's messages in order, and hands each to its session.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::sync::oneshot;
use tokio::task::{self, JoinSet};

use super::backend::Backend;
use super::cancellation::{CancelOnDrop, Cancellation};
use super::messages::{Message, Params, Peer, Reply, RpcError};
use super::queue::Task;
use super::session::Session;
use super::wire::{Cancel, OfSession, PROTOCOL, Start};
use super::{calls, off_thread, query, review, subagents, trust};

/// How long a call is judged alone before the next message is read. Nearly every call is decided or queued by then, so
/// a flood of calls takes no more threads or memory than one; a slow one carries on beside the rest.
const HEAD_START: Duration = Duration::from_millis(25);
/// How long the tasks that are under way have to finish, at the end of the input.
const GRACE: Duration = Duration::from_secs(20);
const READ_BUFFER_BYTES: usize = 256 << 10;
/// As much as the main thread has, which the limits on nesting are made for.
const STACK_BYTES: usize = 8 << 20;

/// Answers the messages on `input` until it ends.
pub async fn serve(backend: Backend, input: impl AsyncRead + Unpin, output: impl AsyncWrite + Unpin) -> io::Result<()> {
    let (peer, writing) = Peer::new(output);
    let mut server = Server::new(backend, Arc::clone(&peer));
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

struct Server {
    backend: Arc<Backend>,
    peer: Arc<Peer>,
    sessions: HashMap<String, Served>,
    tasks: JoinSet<()>,
    /// Taking a task out of here cancels it.
    cancellable: HashMap<task::Id, Cancellable>,
}

struct Served {
    session: Arc<Session>,
    _subagents: Option<subagents::Listener>,
}

struct Cancellable {
    request: Option<Value>,
    session: String,
    _cancel_on_drop: CancelOnDrop,
}

impl Server {
    fn new(backend: Backend, peer: Arc<Peer>) -> Self {
        Self {
            backend: Arc::new(backend),
            peer,
            sessions: HashMap::new(),
            tasks: JoinSet::new(),
            cancellable: HashMap::new(),
        }
    }

    async fn read(&mut self, input: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut input = BufReader::with_capacity(READ_BUFFER_BYTES, input);
        while let Some(message) = Message::read(&mut input).await? {
            while let Some(finished) = self.tasks.try_join_next_with_id() {
                self.cancellable.remove(&finished.map_or_else(|failure| failure.id(), |(task, ())| task));
            }
            match message {
                Message::Response { id, reply } => self.peer.receive(&id, reply),
                Message::Invalid { id, error } => self.peer.respond(Some(id), Err(error)),
                Message::Request { id, method, params } => {
                    if let Some(reply) = self.handle(&id, &method, params).await.transpose() {
                        self.peer.respond(id, reply);
                    }
                }
            }
            self.peer.keep_pace().await;
        }
        Ok(())
    }

    /// The host has gone: no prompt can be answered, and its sessions are over.
    async fn finish(&mut self) {
        self.cancellable.clear();
        self.peer.end_of_input();
        _ = tokio::time::timeout(GRACE, std::mem::take(&mut self.tasks).join_all()).await;
        for (_, Served { session, .. }) in self.sessions.drain() {
            // The sessions of a host that is answered with approval codes outlive its processes.
            if !session.start.host().can_defer() {
                let ending = off_thread::run(move || session.handlers.lifecycle.shutdown());
                ending.await.unwrap_or_else(|error| tracing::warn!(%error, "cannot end a session"));
            }
        }
    }

    /// The result, or `None` if a task will respond.
    async fn handle(&mut self, id: &Option<Value>, method: &str, params: Params) -> Result<Option<Value>, RpcError> {
        match method {
            "tool/call" => {
                let (session, call) = (self.session(&params)?, params.read()?);
                self.spawn(id, session, |session, task| calls::tool_call(session, call, task)).await;
            }
            "input" => {
                let (session, input) = (self.session(&params)?, params.read()?);
                self.spawn(id, session, |session, task| calls::input(session, input, task)).await;
            }
            "session/review" => self.spawn(id, self.session(&params)?, review::review).await,
            _ => return self.handle_in_order(method, params).await.map(Some),
        }
        Ok(None)
    }

    /// The methods that wait for nobody, and so take effect before the next message is read.
    async fn handle_in_order(&mut self, method: &str, params: Params) -> Reply {
        match method {
            "ping" => Ok(Value::Null),
            "cancel" => {
                let id = Some(params.read::<Cancel>()?.id);
                self.cancellable.retain(|_, task| task.request != id);
                Ok(Value::Null)
            }
            "session/start" => self.start(params.read()?).await,
            "session/reload" | "session/end" => {
                let session = self.session(&params)?;
                self.forget(&session.start.session);
                let lifecycle = Arc::clone(&session.handlers.lifecycle);
                let is_end = method == "session/end";
                off_thread::run(move || if is_end { lifecycle.shutdown() } else { lifecycle.reload() }).await?;
                Ok(Value::Null)
            }
            "agent/start" => {
                let (session, run) = (self.session(&params)?, params.read()?);
                let preparing = Arc::clone(&session);
                let hidden = off_thread::run(move || preparing.prepare(run)).await?;
                self.refresh_status(session).await;
                hidden
            }
            "prompt/draw" => self.session(&params)?.user.draw(&params.read()?),
            "policy/check" => {
                let (session, asked) = (self.open(params.read()?)?, params.read()?);
                off_thread::run(move || query::check(&session, &asked)).await?
            }
            "policy/tool" => {
                let (session, asked) = (self.open(params.read()?)?, params.read()?);
                off_thread::run(move || query::tool(&session, asked)).await?
            }
            _ => Err(RpcError::new(RpcError::NO_SUCH_METHOD, format!("there is no method {method:?}"))),
        }
    }

    fn session(&self, params: &Params) -> Result<Arc<Session>, RpcError> {
        let OfSession { session } = params.read()?;
        let unknown = || RpcError::new(RpcError::NO_SUCH_SESSION, format!("session {session:?} has not been started"));
        self.sessions.get(&session).map(|served| Arc::clone(&served.session)).ok_or_else(unknown)
    }

    fn open(&self, start: Start) -> Result<Arc<Session>, RpcError> {
        match start.protocol {
            None | Some(PROTOCOL) => Ok(Arc::new(Session::open(start, &self.backend, &self.peer))),
            Some(other) => Err(RpcError::new(
                RpcError::INVALID_PARAMS,
                format!("this toolgate speaks protocol {PROTOCOL}, not {other}; run `toolgate install` again"),
            )),
        }
    }

    async fn start(&mut self, start: Start) -> Reply {
        if self.sessions.get(&start.session).is_none_or(|served| served.session.start != start) {
            let session = self.open(start)?;
            self.forget(&session.start.session);
            let listener = subagents::listen(&session).await;
            let served = Served { session: Arc::clone(&session), _subagents: listener };
            self.sessions.insert(session.start.session.clone(), served);
            self.refresh_status(session).await;
        }
        Ok(json!({ "protocol": PROTOCOL }))
    }

    fn forget(&mut self, session: &str) {
        self.sessions.remove(session);
        self.cancellable.retain(|_, task| task.session != session);
    }

    /// Brings the status up to date, and asks about the project's policy if that is due.
    async fn refresh_status(&mut self, session: Arc<Session>) {
        if session.start.can_ask {
            self.spawn(&None, session, trust::ask_if_due).await;
        }
    }

    async fn spawn<F>(&mut self, id: &Option<Value>, session: Arc<Session>, work: impl FnOnce(Arc<Session>, Task) -> F)
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        let (guard, cancellation) = Cancellation::new();
        let cancellable =
            Cancellable { request: id.clone(), session: session.start.session.clone(), _cancel_on_drop: guard };
        let (head_start, judged) = oneshot::channel();
        let (place, turn) = session.user.queue.join();
        let reply = work(session, Task { turn, cancellation, head_start });
        let (peer, id) = (Arc::clone(&self.peer), id.clone());
        let task = self.tasks.spawn(async move {
            peer.respond(id, reply.await);
            // The next prompt must not be shown before this request has its response.
            drop(place);
        });
        self.cancellable.insert(task.id(), cancellable);
        _ = tokio::time::timeout(HEAD_START, judged).await;
    }
}
