//! Carries the prompt of one call to an authorizer, the user or a parent session, as the handlers direct.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use toolgate_domain::{Answer, Audience, ForwardedAsk, GateError, HostDialog, Prompt, Settings, ToolCallContext};

use super::ask::{Ask, Forwarded};
use super::cancellation::Cancellation;
use super::queue::Turn;
use super::session::Session;
use super::wire::Call;
use super::{parent, permission};

/// An authorizer that takes longer is taken to have no opinion.
const AUTHORIZER_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct CallDialog {
    session: Arc<Session>,
    origin: Origin,
    turn: Option<Turn>,
    cancellation: Cancellation,
    was_shown: AtomicBool,
}

enum Origin {
    /// The session's own agent made the call. The number counts how often the user had stopped it by then.
    Agent {
        sent: Arc<Call>,
        stops_before: usize,
    },
    Subagent(Box<Ask>),
}

impl CallDialog {
    /// The dialog for a call that the host `sent`. `stops_before` counts how often the user had stopped the agent by
    /// then.
    pub(super) fn of_agent(
        session: Arc<Session>,
        sent: Arc<Call>,
        stops_before: usize,
        turn: Turn,
        cancellation: Cancellation,
    ) -> Self {
        let origin = Origin::Agent { sent, stops_before };
        Self { session, origin, turn: Some(turn), cancellation, was_shown: AtomicBool::new(false) }
    }

    pub(super) fn of_subagent(session: Arc<Session>, ask: Ask, turn: Option<Turn>, cancellation: Cancellation) -> Self {
        Self { session, origin: Origin::Subagent(Box::new(ask)), turn, cancellation, was_shown: AtomicBool::new(false) }
    }

    /// Whether the session's own user has seen the prompt.
    pub(super) fn was_shown(&self) -> bool {
        self.was_shown.load(Ordering::Relaxed)
    }

    fn ask(&self, call: &ToolCallContext, prompt: &Prompt, settings: &Settings) -> Ask {
        match &self.origin {
            Origin::Agent { sent, .. } => Ask::new(call, sent, prompt, settings, &self.session.backend.places),
            Origin::Subagent(ask) => ask.as_shown_by_parent(prompt),
        }
    }

    /// The result of `asking`, or the answer that makes it needless: the host has cancelled the call, or the user has
    /// stopped the agent while the call was waiting.
    async fn unless_withdrawn<T>(&self, asking: impl Future<Output = T>) -> Result<T, Answer> {
        match self.origin {
            Origin::Agent { stops_before, .. } if self.session.user.stops() > stops_before => {
                Err(Answer::Refused { reason: None, stop: true })
            }
            _ => self.cancellation.or_cancelled(asking).await.ok_or(Answer::Unanswered),
        }
    }

    fn count_if_stop(&self, answer: Answer) -> Answer {
        if matches!((&self.origin, &answer), (Origin::Agent { .. }, Answer::Refused { stop: true, .. })) {
            self.session.user.count_stop();
        }
        answer
    }
}

#[async_trait]
impl HostDialog for CallDialog {
    fn audience(&self) -> Audience {
        match (self.session.start.can_ask, &self.session.start.parent) {
            (true, _) => Audience::User,
            (false, Some(_)) => Audience::Parent,
            (false, None) => Audience::Nobody,
        }
    }

    /// The turn lasts until the server has responded. A cancelled call goes on without one, to be logged as unanswered.
    async fn wait_turn(&self) {
        if let Some(turn) = &self.turn {
            self.cancellation.or_cancelled(self.session.user.wait_for(turn)).await;
        }
    }

    async fn ask_authorizer(
        &self,
        name: &str,
        call: &ToolCallContext,
        prompt: &Prompt,
        settings: &Settings,
    ) -> Option<Answer> {
        let request = self.ask(call, prompt, settings).for_authorizer();
        let params = json!({ "session": self.session.start.session, "name": name, "request": request });
        let asking = tokio::time::timeout(AUTHORIZER_TIMEOUT, self.session.peer.request("authorizer/ask", params));
        match self.unless_withdrawn(asking).await {
            Err(answer) => Some(answer),
            Ok(Ok(Ok(said))) if said["kind"] == "allow" => Some(Answer::AuthorizerAllowed),
            Ok(Ok(Ok(said))) if said["kind"] == "deny" => {
                Some(Answer::AuthorizerDenied(said["reason"].as_str().map(str::to_owned)))
            }
            Ok(reply) => {
                tracing::debug!(name, has_replied = matches!(reply, Ok(Ok(_))), "an authorizer gave no decision");
                None
            }
        }
    }

    async fn ask_user(
        &self,
        call: &ToolCallContext,
        prompt: &Prompt,
        settings: &Settings,
    ) -> Result<Answer, GateError> {
        let asking = async {
            let Ask { question, request, .. } = self.ask(call, prompt, settings);
            self.was_shown.store(true, Ordering::Relaxed);
            self.session.user.ask(question, Some(json!(request)), settings).await
        };
        match self.unless_withdrawn(asking).await {
            Ok(chosen) => Ok(self.count_if_stop(chosen?.map_or(Answer::Unanswered, permission::answer))),
            Err(answer) => Ok(answer),
        }
    }

    async fn ask_parent(
        &self,
        terms: &ForwardedAsk,
        call: &ToolCallContext,
        prompt: &Prompt,
        settings: &Settings,
    ) -> Answer {
        let forwarded = Forwarded { ask: self.ask(call, prompt, settings), terms: terms.clone() };
        match self.unless_withdrawn(parent::ask(&self.session, forwarded, settings)).await {
            Ok(answer) => self.count_if_stop(answer),
            Err(answer) => answer,
        }
    }
}
