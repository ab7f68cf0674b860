//! Gets an ask answered: by an authorizer, by the user, or by a parent session.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use toolgate_domain::{
    Answer, Basis, Finding, Gate, GateError, GatePrompter, Layer, Prompt, Request, Source, ToolCallContext, surface,
};

use super::events::Announcement;
use super::insisted::NonDefaultAsk;
use super::question::{Chosen, Question};
use super::queue::Turn;
use super::session::Session;
use super::wire::{AbsolutePath, Call};
use super::{forwarding, permission};

/// An authorizer that takes longer is taken to defer.
const AUTHORIZER_TIMEOUT: Duration = Duration::from_secs(120);
const NOBODY_TO_ASK: &str =
    "This session has no user to ask. Tell the user what you need; an allow rule would let it run.";

/// Says when the host no longer wants an answer, which is when the other half is dropped.
#[derive(Clone)]
pub(super) struct Cancellation(watch::Receiver<()>);

impl Cancellation {
    pub(super) fn new() -> (watch::Sender<()>, Self) {
        let (wanted, receiver) = watch::channel(());
        (wanted, Self(receiver))
    }

    /// The result of `work`, or `None` if it is cancelled first.
    pub(super) async fn or_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut wanted = self.0.clone();
        tokio::select! {
            biased;
            _ = wanted.changed() => None,
            result = work => Some(result),
        }
    }
}

/// What the prompter needs of a call that the handlers have no use for. It travels with the call's future.
pub(super) struct InFlightCall {
    session: Arc<Session>,
    sent: Call,
    turn: Turn,
    cancellation: Cancellation,
    stops_before: usize,
}

tokio::task_local! {
    static UNDERWAY: Arc<InFlightCall>;
}

impl InFlightCall {
    pub(super) fn new(session: Arc<Session>, sent: Call, turn: Turn, cancellation: Cancellation) -> Self {
        Self { stops_before: session.user.stops.load(Ordering::SeqCst), session, sent, turn, cancellation }
    }

    pub(super) async fn during<T>(self, settling: impl Future<Output = T>) -> T {
        UNDERWAY.scope(Arc::new(self), settling).await
    }

    fn current() -> Option<Arc<Self>> {
        UNDERWAY.try_with(Arc::clone).ok()
    }
}

/// All the asks of one call, in a form that can be sent to a parent session.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Ask {
    pub request: Announcement,
    pub call: Call,
    pub question: Question,
    /// What the call is about, under the names that pi-permission-system gives an authorizer.
    pub details: Value,
    /// What only a person may allow, whatever a parent's rules say.
    pub insisted_on: Vec<NonDefaultAsk>,
    /// Whether an authorizer's yes is enough.
    pub is_delegable: bool,
    /// How many sessions have passed it on.
    pub hops: u8,
}

/// What came of an [`Ask`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Ruling {
    Chosen(Chosen),
    /// By an authorizer, or by a parent's rules and approvals.
    Allowed,
    Denied(Option<String>),
    Unanswered,
    Unavailable(String),
}

impl From<Ruling> for Answer {
    fn from(ruling: Ruling) -> Self {
        match ruling {
            Ruling::Chosen(chosen) => permission::answer(chosen),
            Ruling::Allowed => Self::AuthorizerAllowed,
            Ruling::Denied(reason) => Self::AuthorizerDenied(reason),
            Ruling::Unanswered => Self::Unanswered,
            Ruling::Unavailable(advice) => Self::Unavailable(advice),
        }
    }
}

/// The prompter of whichever call is [under way](InFlightCall).
pub(super) struct Prompter;

#[async_trait]
impl GatePrompter for Prompter {
    fn can_ask(&self) -> bool {
        InFlightCall::current().is_some_and(|call| {
            let Session { start, .. } = &*call.session;
            start.can_ask || start.parent.is_some() || call.session.settings().authorizer_chain.is_some()
        })
    }

    /// The turn lasts until the server has responded.
    async fn wait_turn(&self) {
        if let Some(call) = InFlightCall::current() {
            // A cancelled call goes on without a turn, to be logged as unanswered.
            call.cancellation.or_cancelled(call.session.user.wait_for(&call.turn)).await;
        }
    }

    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError> {
        let underway = InFlightCall::current().ok_or(GateError::NotActive)?;
        let InFlightCall { session, sent, cancellation, stops_before, .. } = &*underway;
        // A stop also answers the calls that were waiting behind it.
        if session.user.stops.load(Ordering::SeqCst) > *stops_before {
            return Ok(Answer::Refused { reason: None, stop: true });
        }
        let ask = Ask::new(call, sent, prompt, session)?;
        let ruling = cancellation.or_cancelled(put(session, ask, || ())).await;
        let answer = ruling.transpose()?.unwrap_or(Ruling::Unanswered).into();
        if matches!(answer, Answer::Refused { stop: true, .. }) {
            session.user.stops.fetch_add(1, Ordering::SeqCst);
        }
        Ok(answer)
    }
}

impl Ask {
    fn new(call: &ToolCallContext, sent: &Call, prompt: &Prompt, session: &Session) -> Result<Self, GateError> {
        let first = prompt.asks.first().ok_or_else(|| GateError::Prompt("there is nothing to ask".to_owned()))?;
        let source = match (call.source, first.about.gate) {
            (Source::SkillInput, _) => "skill_input",
            (Source::ToolCall, Gate::SkillRead) => "skill_read",
            (Source::ToolCall, _) => "tool_call",
        };
        let sent = match &call.call.request {
            Request::Skill(name) if call.source == Source::SkillInput => Call::of("skill", &json!({ "name": name })),
            _ => sent.clone(),
        };
        let settings = session.settings();
        let line = permission::command_line(&call.call, &settings);
        let insisted_on = prompt.asks.iter().filter(|ask| !is_only_a_default(ask));
        Ok(Self {
            request: Announcement {
                request_id: call.request_id.clone(),
                source: source.to_owned(),
                surface: surface::both_directions(&first.check.surface).unwrap_or(&first.check.surface).to_owned(),
                value: permission::shorten(&first.about.value),
                agent_name: call.agent.clone(),
                forwarding: None,
            },
            question: permission::question(call, &sent, line, prompt, &session.backend.places),
            details: details(&call.call.request, line, &prompt.asks),
            call: Call { agent: call.agent.clone(), cwd: Some(AbsolutePath(call.folder.clone())), ..sent },
            insisted_on: insisted_on.map(NonDefaultAsk::from).collect(),
            is_delegable: prompt.asks.iter().all(is_delegable),
            hops: 0,
        })
    }
}

fn details(request: &Request, line: Option<&str>, asks: &[Finding]) -> Value {
    let skill = asks.iter().find(|ask| ask.check.surface == surface::SKILL).map(|ask| ask.about.value.as_str());
    let (path, target) = match request {
        Request::Files(files) => (files.first().map(|file| file.path.as_str()), None),
        Request::Mcp { targets, paths } => (paths.first().map(String::as_str), targets.first().map(String::as_str)),
        Request::Other { paths } => (paths.first().map(String::as_str), None),
        _ => (None, None),
    };
    // An authorizer's yes lets the whole line run, so its `value` is not just the first command that asks.
    let fields = [("command", line), ("value", line), ("path", path), ("target", target), ("skillName", skill)];
    fields.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
}

/// Whether this asks only because no rule, or only the user's own catch-all, covers it.
fn is_only_a_default(Finding { check, .. }: &Finding) -> bool {
    matches!(check.basis, Basis::Rule | Basis::Fallback)
        && check.rule.as_ref().is_none_or(|rule| rule.is_catch_all() && rule.origin.layer <= Layer::Global)
        // Of several rules that ask, the check names only one.
        && check.asks.iter().all(|ask| ask.pattern == "*")
}

/// Paths, the boundary, and whatever `yoloMode` would not lift are for a person to allow.
fn is_delegable(Finding { about, check }: &Finding) -> bool {
    !matches!(about.gate, Gate::Path | Gate::ExternalDirectory)
        && !matches!(check.basis, Basis::SelfProtection | Basis::Broken(_) | Basis::OverLimit)
        && !check.is_possible_deny()
}

/// Puts an ask to whoever answers for `session`, during the caller's turn. `on_show` runs if that is its own user.
pub(super) async fn put(session: &Session, ask: Ask, on_show: impl FnOnce()) -> Result<Ruling, GateError> {
    let settings = session.settings();
    for name in settings.authorizer_chain.iter().flatten() {
        if let Some(ruling) = consult(session, name, &ask).await {
            return Ok(ruling);
        }
    }
    match &session.start.parent {
        _ if session.start.can_ask => {
            on_show();
            let chosen = session.user.ask(ask.question, Some(json!(ask.request)), &settings).await?;
            Ok(chosen.map_or(Ruling::Unanswered, Ruling::Chosen))
        }
        Some(parent) => Ok(forwarding::forward(session, parent, ask, &settings).await),
        None => Ok(Ruling::Unavailable(NOBODY_TO_ASK.to_owned())),
    }
}

/// An authorizer that is missing, fails or says anything else defers.
async fn consult(session: &Session, name: &str, ask: &Ask) -> Option<Ruling> {
    let mut request = json!(ask.request);
    for (name, detail) in ask.details.as_object().into_iter().flatten() {
        request[name] = detail.clone();
    }
    request["toolCallId"] = json!(ask.call.id);
    request["toolName"] = json!(ask.call.tool);
    request["input"] = json!(ask.call.input);
    request["message"] = json!(ask.question.text(usize::MAX));
    let params = json!({ "session": session.start.session, "name": name, "request": request });
    let said =
        tokio::time::timeout(AUTHORIZER_TIMEOUT, session.peer.request("authorizer/ask", params)).await.ok()?.ok()?;
    match said["kind"].as_str()? {
        "allow" if ask.is_delegable => Some(Ruling::Allowed),
        "deny" => Some(Ruling::Denied(said["reason"].as_str().map(str::to_owned))),
        _ => None,
    }
}
