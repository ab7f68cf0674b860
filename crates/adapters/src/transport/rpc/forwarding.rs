//! A subagent with no user of its own sends its asks to its parent's session: one request and one response on each
//! connection. Closing the connection withdraws the ask.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use toolgate_domain::{
    Answer, Approval, ApprovalStore, CallFacts, Decision, DecisionEvent, Finding, GateError, Lifetime, Requester,
    Resolution, Settings, ToolCallContext, Verdict, describe,
};

use super::events::{Announcement, Forwarding};
use super::messages::{self, Message, Reply, RpcError};
use super::prompter::{self, Ask, Cancellation, Ruling};
use super::queue::Turn;
use super::session::Session;
use super::socket::{self, SocketFile};
use super::wire::Call;
use super::{locked, off_thread, overview, permission};

const METHOD: &str = "subagent/ask";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// Long enough for a parent to come back from a reload.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(100);
/// How often to see whether another process has given up the same session.
const TAKEOVER_INTERVAL: Duration = Duration::from_millis(500);
/// Sessions that name each other as parent must not pass an ask round for ever.
const MAX_HOPS: u8 = 8;

/// The child's side: the parent's ruling.
pub(super) async fn forward(session: &Session, parent: &str, mut ask: Ask, settings: &Settings) -> Ruling {
    ask.hops = ask.hops.saturating_add(1);
    ask.request.forwarding.get_or_insert_with(|| Forwarding {
        requester_agent_name: ask.call.agent.clone(),
        requester_session_id: session.start.session.clone(),
    });
    match timeout(settings.forwarding_timeout.unwrap_or(DEFAULT_TIMEOUT), exchange(session, parent, &ask)).await {
        Ok(Ok(ruling)) => ruling,
        Ok(Err(error)) => Ruling::Unavailable(format!(
            "This subagent has no user, and could not ask its parent session ({error}). Say what you need in your report."
        )),
        Err(_) => Ruling::Unanswered,
    }
}

async fn exchange(session: &Session, parent: &str, ask: &Ask) -> io::Result<Ruling> {
    if ask.hops > MAX_HOPS {
        return Err(io::Error::other(format!("subagents are nested past the limit of {MAX_HOPS}")));
    }
    let give_up = Instant::now() + CONNECT_TIMEOUT;
    let mut stream = loop {
        match socket::connect(&session.backend.places, parent).await {
            Err(_) if Instant::now() < give_up => sleep(RETRY_INTERVAL).await,
            connected => break BufReader::new(connected?),
        }
    };
    stream.write_all(messages::line(json!({ "id": 1, "method": METHOD, "params": ask })).as_bytes()).await?;
    match Message::read(&mut stream).await? {
        Some(Message::Response { reply: Ok(ruling), .. }) => Ok(serde_json::from_value(ruling)?),
        Some(Message::Response { reply: Err(error), .. }) => Err(io::Error::other(error.message)),
        _ => Err(io::Error::other("it has ended")),
    }
}

/// The parent's side. It hears from subagents until it is dropped.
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
            *locked(&file) = Some(bound);
            accepting.spawn(accept(listener, session));
        }
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
            accepting.spawn(take_over(session, Arc::downgrade(&file)));
        }
        // The session's own calls need no socket.
        Err(error) => overview::warn(&session, &format!("Subagents cannot ask here ({error}); run `toolgate doctor`.")),
    }
    Some(Listener { _accepting: accepting, _file: file })
}

/// Listens once the other process that serves this session has ended.
async fn take_over(session: Arc<Session>, file: Weak<Mutex<Option<SocketFile>>>) {
    loop {
        sleep(TAKEOVER_INTERVAL).await;
        if let Ok((listener, bound)) = socket::bind(&session.backend.places, &session.start.session).await {
            let Some(()) = file.upgrade().map(|file| *locked(&file) = Some(bound)) else { return };
            return accept(listener, session).await;
        }
    }
}

async fn accept(listener: UnixListener, session: Arc<Session>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await.and_then(|(stream, _)| socket::own(stream)) {
            Ok(stream) => drop(connections.spawn(hear(stream, Arc::clone(&session)))),
            Err(_) => sleep(RETRY_INTERVAL).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn hear(mut stream: UnixStream, session: Arc<Session>) -> io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut reader = BufReader::new(reader);
    let (id, ask) = match Message::read(&mut reader).await? {
        Some(Message::Request { id: Some(id), method, params }) if method == METHOD => (id, params.read()),
        Some(Message::Invalid { id, error }) => (id, Err(error)),
        _ => return Ok(()),
    };
    let reply = match ask {
        Err(error) => Err(error),
        Ok(ask) => {
            // A task of its own lives on to close its dialog when this one is dropped, and `_wanted` with it.
            let (_wanted, cancellation) = Cancellation::new();
            // A session that only passes the ask on has no queue to keep.
            let (place, turn) = session.start.can_ask.then(|| session.user.queue.join()).unzip();
            let settling = tokio::spawn(async move {
                let _place = place;
                off_thread::drive(settle(session, ask, turn, cancellation), None).await
            });
            tokio::select! {
                reply = settling => reply?.flatten(),
                _ = reader.read_u8() => return Ok(()),
            }
        }
    };
    writer.write_all(messages::line(messages::response(id, reply)).as_bytes()).await
}

async fn settle(session: Arc<Session>, ask: Ask, turn: Option<Turn>, cancellation: Cancellation) -> Reply {
    let request = ask.request.clone();
    let was_shown = AtomicBool::new(false);
    let ruling =
        cancellation.or_cancelled(rule(&session, ask, turn, &was_shown)).await.unwrap_or(Ok(Ruling::Unanswered));
    // The child logs the call and tells its own listeners. The parent's only need to know that the dialog has closed.
    if was_shown.into_inner() {
        let event = DecisionEvent {
            surface: request.surface,
            value: request.value,
            resolution: ruling.as_ref().map_or(Resolution::GateError, resolution),
            origin: "session",
            matched_pattern: None,
        };
        session.events.send(&request.request_id, request.agent_name.as_deref(), request.forwarding.as_ref(), &event);
        overview::send_status(&session);
    }
    ruling.map(|ruling| -> Value { json!(ruling) }).map_err(RpcError::internal)
}

fn resolution(ruling: &Ruling) -> Resolution {
    let chosen = match ruling {
        Ruling::Chosen(chosen) => chosen,
        Ruling::Denied(_) => return Resolution::PolicyDeny,
        _ => return Resolution::PromptUnanswered,
    };
    match permission::answer(chosen.clone()) {
        Answer::Once if chosen.choice.as_deref() == Some(permission::ONCE) => Resolution::UserApproved,
        Answer::Once | Answer::Remember(_) => Resolution::UserApprovedForSession,
        _ => Resolution::UserDenied,
    }
}

async fn rule(
    session: &Session,
    mut ask: Ask,
    turn: Option<Turn>,
    was_shown: &AtomicBool,
) -> Result<Ruling, GateError> {
    if let Some(ruling) = by_own_rules(session, &judge(session, &ask.call, &ask.request)?, &ask) {
        return Ok(ruling);
    }
    if let Some(turn) = turn {
        session.user.wait_for(&turn).await;
    }
    let verdict = judge(session, &ask.call, &ask.request)?;
    if let Some(ruling) = by_own_rules(session, &verdict, &ask) {
        return Ok(ruling);
    }

    let approvals: Vec<Approval> = verdict.findings.iter().filter_map(Finding::approval).collect();
    // What is recorded here must be what the child's question shows.
    let is_shown = |approval| ask.question.remembers.contains(&permission::pattern(approval, &session.backend.places));
    let can_widen = !approvals.is_empty() && approvals.iter().all(is_shown);
    ask.question.choices = permission::choices(!ask.question.remembers.is_empty(), Some(can_widen));
    let child = ask
        .request
        .forwarding
        .as_ref()
        .map(|from| from.requester_agent_name.as_ref().unwrap_or(&from.requester_session_id));
    ask.question.title = format!("Allow {} for subagent {}?", ask.call.tool, child.map_or("", String::as_str));

    let (call, request) = (ask.call.clone(), ask.request.clone());
    let ruling = prompter::put(session, ask, || was_shown.store(true, Ordering::Relaxed)).await?;
    // The child judges its call again after a yes, but only by its own policy.
    if Answer::from(ruling.clone()).is_yes()
        && let Some(denied) = denial(&judge(session, &call, &request)?)
    {
        return Ok(denied);
    }
    let is_widened = matches!(&ruling, Ruling::Chosen(it) if it.choice.as_deref() == Some(permission::EVERY_AGENT));
    if is_widened
        && was_shown.load(Ordering::Relaxed)
        && let Err(error) = session.backend.approvals.add(
            &session.start.context(&session.backend.places),
            &approvals,
            Lifetime::Session,
        )
    {
        overview::warn(session, &format!("The call is allowed once, but its approval was not stored: {error}"));
    }
    Ok(ruling)
}

fn judge(session: &Session, call: &Call, request: &Announcement) -> Result<Verdict, GateError> {
    let forwarded_from = request
        .forwarding
        .clone()
        .map(|from| Requester { agent: from.requester_agent_name, session_id: from.requester_session_id });
    session.handlers.checks.refresh();
    session.handlers.checks.check(session.read_call(call), CallFacts { forwarded_from, ..call.facts() })
}

/// The parent's allow settles what the child asks only by default. The child may be under rules that the parent is
/// not, so anything else takes an approval that answered those very rules.
fn by_own_rules(session: &Session, verdict: &Verdict, ask: &Ask) -> Option<Ruling> {
    if verdict.decision() != Decision::Allow {
        return denial(verdict);
    }
    let mut call =
        ToolCallContext::new(session.read_call(&ask.call), Arc::new(session.start.context(&session.backend.places)));
    call.folder = ask.call.facts().folder.unwrap_or(call.folder);
    let (mut approvals, folder) = (session.backend.approvals.load(&call.session), call.starting_folder());
    approvals.retain(|approval| approval.grant.holds_in(&folder));
    ask.insisted_on.iter().all(|it| it.is_lifted_by(&approvals, &call.call, verdict)).then_some(Ruling::Allowed)
}

fn denial(verdict: &Verdict) -> Option<Ruling> {
    (verdict.decision() == Decision::Deny).then(|| {
        let denies = describe(verdict.at_least(Decision::Deny));
        Ruling::Denied(Some(format!("the parent session's policy denies it:\n{denies}")))
    })
}
