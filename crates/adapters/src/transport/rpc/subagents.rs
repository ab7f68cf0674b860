//! A parent's side of forwarded asks: it listens on the session's socket, and hands each ask to the handlers.

use std::io;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio::time::sleep;
use toolgate_domain::sync::lock;
use toolgate_domain::{Answer, CallFacts, DecisionEvent, GateError, Requester, Resolution};

use super::ask::{FORWARD, Forwarded, ParentAnswer};
use super::call_dialog::CallDialog;
use super::cancellation::Cancellation;
use super::messages::{self, Message, Reply, RpcError};
use super::queue::Turn;
use super::session::Session;
use super::socket::{self, SocketFile};
use super::{off_thread, status};

/// How often to see whether another process has given up the same session.
const TAKEOVER_INTERVAL: Duration = Duration::from_millis(500);

/// Listens until it is dropped.
pub(super) struct Listener {
    _accepting: JoinSet<()>,
    _file: Arc<Mutex<Option<SocketFile>>>,
}

/// Starts to listen, if `session` has anybody to put an ask to.
pub(super) async fn listen(session: &Arc<Session>) -> Option<Listener> {
    if !session.start.can_ask && session.start.parent.is_none() {
        return None;
    }
    let (mut accepting, file, session) = (JoinSet::new(), Arc::new(Mutex::new(None)), Arc::clone(session));
    match socket::bind(&session.backend.places, &session.start.session).await {
        Ok((listener, bound)) => {
            *lock(&file) = Some(bound);
            accepting.spawn(accept(listener, session));
        }
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
            accepting.spawn(take_over(session, Arc::downgrade(&file)));
        }
        // The session's own calls need no socket.
        Err(error) => session.warn(&format!("Subagents cannot ask here ({error}); run `toolgate doctor`.")),
    }
    Some(Listener { _accepting: accepting, _file: file })
}

/// Listens once the other process that serves this session has ended.
async fn take_over(session: Arc<Session>, file: Weak<Mutex<Option<SocketFile>>>) {
    loop {
        sleep(TAKEOVER_INTERVAL).await;
        if let Ok((listener, bound)) = socket::bind(&session.backend.places, &session.start.session).await {
            let Some(()) = file.upgrade().map(|file| *lock(&file) = Some(bound)) else { return };
            return accept(listener, session).await;
        }
    }
}

async fn accept(listener: UnixListener, session: Arc<Session>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await.and_then(|(stream, _)| socket::own(stream)) {
            Ok(stream) => drop(connections.spawn(serve_connection(stream, Arc::clone(&session)))),
            Err(error) => {
                tracing::warn!(%error, "cannot accept a subagent's connection");
                sleep(socket::RETRY_INTERVAL).await;
            }
        }
        while let Some(finished) = connections.try_join_next() {
            if let Ok(Err(error)) = finished {
                tracing::warn!(%error, "a subagent's connection failed");
            }
        }
    }
}

async fn serve_connection(mut stream: UnixStream, session: Arc<Session>) -> io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut reader = BufReader::new(reader);
    let (id, forwarded) = match Message::read(&mut reader).await? {
        Some(Message::Request { id: Some(id), method, params }) if method == FORWARD => (id, params.read()),
        Some(Message::Invalid { id, error }) => (id, Err(error)),
        _ => return Ok(()),
    };
    let reply = match forwarded {
        Err(error) => Err(error),
        Ok(forwarded) => {
            // The answering is a task of its own, so that it lives on to close its dialog when this one is dropped.
            let (_cancel_on_drop, cancellation) = Cancellation::new();
            // A session that only passes the ask on has no queue to keep.
            let (place, turn) = session.start.can_ask.then(|| session.user.queue.join()).unzip();
            let answering = tokio::spawn(async move {
                let _place = place;
                answer(session, forwarded, turn, cancellation).await
            });
            tokio::select! {
                reply = answering => reply?,
                _ = reader.read_u8() => return Ok(()),
            }
        }
    };
    writer.write_all(messages::line(messages::response(id, reply)).as_bytes()).await
}

async fn answer(
    session: Arc<Session>,
    Forwarded { ask, terms }: Forwarded,
    turn: Option<Turn>,
    cancellation: Cancellation,
) -> Reply {
    let request = ask.request.clone();
    let from = request.forwarding.clone().ok_or_else(|| RpcError::internal("the ask names no subagent"))?;
    let requester = Requester { agent: from.requester_agent_name, session_id: from.requester_session_id };
    let facts = CallFacts { forwarded_from: Some(requester), ..ask.call.facts() };
    let reader = Arc::clone(&session);
    let (call, ask) = off_thread::run(move || (reader.read_call(&ask.call), ask)).await?;
    let dialog = Arc::new(CallDialog::of_subagent(Arc::clone(&session), ask, turn, cancellation));
    let answer = session.handlers.forwarded.answer(call, facts, terms, dialog.clone()).await;
    // The subagent logs the call and tells its own listeners. The parent's only need to know that the dialog has closed.
    if dialog.was_shown() {
        let event = DecisionEvent {
            surface: request.surface,
            value: request.value,
            resolution: resolution(&answer),
            origin: "session",
            matched_pattern: None,
        };
        session.events.send(&request.request_id, request.agent_name.as_deref(), request.forwarding.as_ref(), &event);
        status::send(&session).await;
    }
    Ok(json!(ParentAnswer(answer?)))
}

fn resolution(answer: &Result<Answer, GateError>) -> Resolution {
    match answer {
        Err(_) => Resolution::GateError,
        Ok(Answer::Once) => Resolution::UserApproved,
        Ok(Answer::Remember(lifetime)) => Resolution::remembered_for(*lifetime),
        Ok(Answer::RememberAllEdits | Answer::RememberForEveryAgent) => Resolution::UserApprovedForSession,
        Ok(Answer::Refused { .. }) => Resolution::UserDenied,
        // The user said yes, but the policy had come to deny the call meanwhile.
        Ok(Answer::AuthorizerDenied(_)) => Resolution::PolicyDeny,
        Ok(_) => Resolution::PromptUnanswered,
    }
}
