//! The person at a session's host, who is asked one question at a time.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};
use toolgate_domain::sync::lock;
use toolgate_domain::{GateError, Settings};

use super::dialog::Dialog;
use super::messages::{Peer, Reply, RpcError};
use super::question::{Chosen, Kind, Question};
use super::queue::{Queue, Turn};
use super::wire::Draw;

const DEFAULT_FIELD_WIDTH: usize = 400;
/// No screen is wider. The width comes from the host and sizes an allocation, so it needs a limit.
const MAX_COLUMNS: usize = 2000;

pub(super) struct User {
    session: String,
    peer: Arc<Peer>,
    pub queue: Queue,
    waiting: AtomicUsize,
    asked: AtomicUsize,
    stops: AtomicUsize,
    /// The open question, and its number.
    shown: Mutex<Option<(usize, Dialog)>>,
}

impl User {
    pub(super) fn new(session: &str, peer: Arc<Peer>) -> Self {
        Self {
            session: session.to_owned(),
            peer,
            queue: Queue::default(),
            waiting: AtomicUsize::new(0),
            asked: AtomicUsize::new(0),
            stops: AtomicUsize::new(0),
            shown: Mutex::default(),
        }
    }

    /// How often they have told the session's agent to stop.
    pub(super) fn stops(&self) -> usize {
        self.stops.load(Ordering::SeqCst)
    }

    pub(super) fn count_stop(&self) {
        self.stops.fetch_add(1, Ordering::SeqCst);
    }

    /// Waits until earlier questions are answered or withdrawn.
    pub(super) async fn wait_for(&self, turn: &Turn) {
        self.waiting.fetch_add(1, Ordering::SeqCst);
        self.announce_waiting();
        let _counted = Finally(|| {
            self.waiting.fetch_sub(1, Ordering::SeqCst);
            self.announce_waiting();
        });
        turn.come().await;
    }

    fn announce_waiting(&self) {
        if let Some((prompt, _)) = &*lock(&self.shown) {
            let waiting = self.waiting.load(Ordering::SeqCst);
            self.peer
                .notify("prompt/waiting", json!({ "session": self.session, "prompt": prompt, "waiting": waiting }));
        }
    }

    /// Asks, during the caller's turn. `request` is what listeners are told of a call. `None` means that time ran out.
    pub(super) async fn ask(
        &self,
        mut question: Question,
        request: Option<Value>,
        settings: &Settings,
    ) -> Result<Option<Chosen>, GateError> {
        question.make_visible();
        if question.kind == Kind::Permission {
            question.rebind(&settings.dialog_keys);
        }
        let prompt = self.asked.fetch_add(1, Ordering::Relaxed) + 1;
        *lock(&self.shown) = Some((prompt, Dialog::new(question.clone(), settings)));
        let _open = Finally(|| *lock(&self.shown) = None);

        let mut params = json!(question);
        params["session"] = json!(self.session);
        params["prompt"] = json!(prompt);
        params["text"] = json!(question.text(settings.prompt_field_width.unwrap_or(DEFAULT_FIELD_WIDTH)));
        params["waiting"] = json!(self.waiting.load(Ordering::SeqCst));
        params["alert"] = json!(alert(&question, settings));
        params["request"] = json!(request);
        let reply = self.peer.request("prompt/show", params);
        // The question about trust times out too. Otherwise the calls queued behind it would wait for ever.
        let reply = match settings.prompt_timeout.filter(|_| question.kind != Kind::Review) {
            None => reply.await,
            Some(limit) => match tokio::time::timeout(limit, reply).await {
                Ok(reply) => reply,
                Err(_) => return Ok(None),
            },
        };
        let reply = reply.map_err(|error| GateError::Prompt(error.message))?;
        match serde_json::from_value::<Chosen>(reply).map_err(|error| GateError::Prompt(error.to_string()))? {
            Chosen { choice: Some(choice), .. } if !question.offers(&choice) => {
                Err(GateError::Prompt(format!("{choice:?} is not one of its choices")))
            }
            chosen => Ok(Some(chosen)),
        }
    }

    /// Passes a key to the open question's dialog, and draws it.
    pub(super) fn draw(&self, draw: &Draw) -> Reply {
        let mut shown = lock(&self.shown);
        let Some((_, dialog)) = shown.as_mut().filter(|(prompt, _)| *prompt == draw.prompt) else {
            return Err(RpcError::new(RpcError::INVALID_PARAMS, format!("prompt {} is not open", draw.prompt)));
        };
        let now = Instant::now();
        let answer = draw.key.as_ref().and_then(|key| dialog.press(key, now));
        let lines = dialog.draw(draw.columns.min(MAX_COLUMNS), draw.rows, self.waiting.load(Ordering::SeqCst), now);
        Ok(json!({ "lines": lines, "answer": answer }))
    }
}

/// What to write to a terminal to get the user's attention. It holds nothing that a model wrote.
fn alert(question: &Question, settings: &Settings) -> String {
    let kinds = settings.prompt_notifications.iter().flatten().filter(|_| question.kind != Kind::Review);
    kinds
        .map(|kind| match kind.as_str() {
            "bell" => "\x07",
            "osc9" => "\x1b]9;toolgate needs your answer\x07",
            "osc777" => "\x1b]777;notify;toolgate;An agent needs your answer\x07",
            _ => "",
        })
        .collect()
}

/// Runs when it is dropped, so also when the future that holds it is cancelled.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
