//! `tool/call` and `input`: takes a call through the handlers' two steps, judging and prompting.

use std::sync::Arc;

use serde_json::json;
use toolgate_domain::{AskRoute, Evaluation, Outcome, Source};

use super::call_dialog::CallDialog;
use super::messages::Reply;
use super::queue::Task;
use super::session::Session;
use super::wire::{self, Call, Input};
use super::{off_thread, status};
use crate::terminal;
use crate::transport::code_route;

pub(super) async fn tool_call(session: Arc<Session>, sent: Call, task: Task) -> Reply {
    decide(session, sent, Source::ToolCall, task).await.map(wire::outcome)
}

/// Of all that a user types, only `/skill:name` is judged. It must be at the very start, and ends at a plain space.
pub(super) async fn input(session: Arc<Session>, Input { text, agent }: Input, task: Task) -> Reply {
    let Some(name) = text.strip_prefix("/skill:").and_then(|rest| rest.split(' ').next()) else {
        return Ok(wire::outcome(Outcome::Allow { explicitly_allowed: false }));
    };
    let sent = Call { agent, ..Call::of("skill", &json!({ "name": name })) };
    Ok(wire::outcome(match decide(session, sent, Source::SkillInput, task).await? {
        // This reason is for the user's terminal, and may quote a project that nobody has trusted.
        Outcome::Block { reason, stop } => Outcome::Block { reason: terminal::visible_lines(&reason), stop },
        outcome => outcome,
    }))
}

async fn decide(session: Arc<Session>, sent: Call, source: Source, task: Task) -> Reply<Outcome> {
    let Task { turn, cancellation, head_start } = task;
    let stops_before = session.user.stops();
    let judge = Arc::clone(&session);
    let judged = off_thread::run(move || {
        let call = if source == Source::ToolCall { judge.read_host_call(&sent) } else { judge.read_call(&sent) };
        let evaluation = judge.handlers.calls.evaluate(call, sent.facts(), source);
        let code_route = match &evaluation {
            Evaluation::NeedsAnswer(pending) if judge.asks_by_code() => {
                Some(code_route(&pending.call.call, &sent.input))
            }
            _ => None,
        };
        (evaluation, code_route, sent)
    });
    let (evaluation, code_route, sent) = judged.await?;
    drop(head_start);
    match (evaluation, code_route) {
        (Evaluation::Settled(outcome), _) => Ok(outcome),
        (Evaluation::NeedsAnswer(pending), Some(route)) => {
            Ok(session.handlers.calls.prompt(pending, AskRoute::Code(route)).await)
        }
        (Evaluation::NeedsAnswer(pending), None) => {
            let dialog = Arc::new(CallDialog::of_agent(Arc::clone(&session), sent, stops_before, turn, cancellation));
            let outcome = session.handlers.calls.prompt(pending, AskRoute::Dialog(dialog.clone())).await;
            if dialog.was_shown() {
                status::send(&session).await;
            }
            Ok(outcome)
        }
    }
}
