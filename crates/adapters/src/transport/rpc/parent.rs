//! A subagent's side of a forwarded ask: one request and one response on each connection to its parent's socket.
//! Closing the connection withdraws the ask.

use std::io;
use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::time::{Instant, sleep, timeout};
use toolgate_domain::{Answer, Settings};

use super::ask::{FORWARD, Forwarded, ParentAnswer};
use super::events::Forwarding;
use super::messages::{self, Message};
use super::session::Session;
use super::socket;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// Long enough for a parent to come back from a reload.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// Sessions that name each other as parent must not pass an ask round for ever.
const MAX_HOPS: u8 = 8;

/// The answer of the parent of `session`.
pub(super) async fn ask(session: &Session, mut forwarded: Forwarded, settings: &Settings) -> Answer {
    let ask = &mut forwarded.ask;
    ask.hops = ask.hops.saturating_add(1);
    ask.request.forwarding.get_or_insert_with(|| Forwarding {
        requester_agent_name: ask.call.agent.clone(),
        requester_session_id: session.start.session.clone(),
    });
    match timeout(settings.forwarding_timeout.unwrap_or(DEFAULT_TIMEOUT), exchange(session, &forwarded)).await {
        Ok(Ok(answer)) => answer,
        Ok(Err(error)) => Answer::Unavailable(format!(
            "This subagent has no user, and could not ask its parent session ({error}). Say what you need in your report."
        )),
        Err(_) => Answer::Unanswered,
    }
}

async fn exchange(session: &Session, forwarded: &Forwarded) -> io::Result<Answer> {
    let parent = session.start.parent.as_deref().ok_or_else(|| io::Error::other("it has none"))?;
    if forwarded.ask.hops > MAX_HOPS {
        return Err(io::Error::other(format!("subagents are nested past the limit of {MAX_HOPS}")));
    }
    let give_up = Instant::now() + CONNECT_TIMEOUT;
    let mut stream = loop {
        match socket::connect(&session.backend.places, parent).await {
            Err(_) if Instant::now() < give_up => sleep(socket::RETRY_INTERVAL).await,
            connected => break BufReader::new(connected?),
        }
    };
    stream.write_all(messages::line(json!({ "id": 1, "method": FORWARD, "params": forwarded })).as_bytes()).await?;
    match Message::read(&mut stream).await? {
        Some(Message::Response { reply: Ok(answer), .. }) => Ok(serde_json::from_value::<ParentAnswer>(answer)?.0),
        Some(Message::Response { reply: Err(error), .. }) => Err(io::Error::other(error.message)),
        _ => Err(io::Error::other("it has ended")),
    }
}
