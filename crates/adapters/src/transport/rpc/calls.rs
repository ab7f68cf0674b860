//! `tool/call` and `input`: takes a call through the handlers' two steps, judging and prompting.

use std::sync::Arc;

use serde_json::json;
use toolgate_domain::{AskRoute, Evaluation, Outcome, Source, ToolCall};

use super::call_dialog::CallDialog;
use super::messages::Reply;
use super::queue::Task;
use super::session::Session;
use super::wire::{self, Call, Input};
use super::{off_thread, status};
use crate::terminal;
use crate::transport::code_route;

pub(super) async fn tool_call(session: Arc<Session>, sent: Call, task: Task) -> Reply {
    let outcome = decide(Arc::clone(&session), sent, Source::ToolCall, task).await?;
    Ok(wire::outcome(outcome, &session.backend.places))
}

/// Of all that a user types, only `/skill:name` is judged. It must be at the very start, and ends at a plain space.
pub(super) async fn input(session: Arc<Session>, Input { text, agent }: Input, task: Task) -> Reply {
    let Some(name) = text.strip_prefix("/skill:").and_then(|rest| rest.split(' ').next()) else {
        return Ok(wire::outcome(Outcome::Allow { explicitly_allowed: false }, &session.backend.places));
    };
    let sent = Call { agent, ..Call::of("skill", &json!({ "name": name })) };
    let outcome = match decide(Arc::clone(&session), sent, Source::SkillInput, task).await? {
        // This reason is for the user's terminal, and may quote a project that nobody has trusted.
        Outcome::Block { reason, stop } => Outcome::Block { reason: terminal::visible_lines(&reason), stop },
        outcome => outcome,
    };
    Ok(wire::outcome(outcome, &session.backend.places))
}

async fn decide(session: Arc<Session>, sent: Call, source: Source, task: Task) -> Reply<Outcome> {
    let Task { turn, cancellation, head_start } = task;
    let stops_before = session.user.stops();
    let call = Arc::new(SentCall { session: Arc::clone(&session), sent: Arc::new(sent), source });
    let (quick, slow) = (Arc::clone(&call), Arc::clone(&call));
    let evaluation = off_thread::run(move || quick.evaluate_if_quick()).await?;
    drop(head_start);
    let evaluation = match evaluation {
        Some(evaluation) => evaluation,
        None => off_thread::run_slow(move || slow.evaluate()).await?,
    };
    let pending = match evaluation {
        Evaluation::Settled(outcome) => return Ok(outcome),
        Evaluation::NeedsAnswer(pending) => pending,
    };
    if session.asks_by_code() {
        let judged = Arc::clone(&pending.call);
        let route = off_thread::run(move || code_route(&judged.call, &call.sent.input)).await?;
        return Ok(session.handlers.calls.prompt(pending, AskRoute::Code(route)).await);
    }
    let sent = Arc::clone(&call.sent);
    let dialog = Arc::new(CallDialog::of_agent(Arc::clone(&session), sent, stops_before, turn, cancellation));
    let outcome = session.handlers.calls.prompt(pending, AskRoute::Dialog(dialog.clone())).await;
    if dialog.was_shown() {
        status::send(&session).await;
    }
    Ok(outcome)
}

/// A call as the host sent it. Reading it may read the disk too, so that is done on the thread that judges.
struct SentCall {
    session: Arc<Session>,
    sent: Arc<Call>,
    source: Source,
}

impl SentCall {
    fn read(&self) -> ToolCall {
        match self.source {
            Source::ToolCall => self.session.read_host_call(&self.sent),
            Source::SkillInput => self.session.read_call(&self.sent),
        }
    }

    fn evaluate(&self) -> Evaluation<Outcome> {
        self.session.handlers.calls.evaluate(self.read(), self.sent.facts(), self.source)
    }

    fn evaluate_if_quick(&self) -> Option<Evaluation<Outcome>> {
        self.session.handlers.calls.evaluate_if_quick(self.read(), self.sent.facts(), self.source)
    }
}
