//! A prompt and its answer, in the form that goes to an authorizer, the user or a parent session.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolgate_domain::{
    Answer, AskKey, Finding, ForwardedAsk, Gate, NonDefaultAsk, OverridableBy, Places, Prompt, Request, Settings,
    Source, ToolCallContext, surface,
};

use super::events::Announcement;
use super::permission;
use super::question::Question;
use super::wire::{AbsolutePath, Call};

/// The method of the one request on a subagent's connection to its parent.
pub(super) const FORWARD: &str = "subagent/ask";

/// All the asks of one call.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ask {
    pub request: Announcement,
    pub call: Call,
    pub question: Question,
    /// What the call is about, under the names that pi-permission-system gives an authorizer.
    details: Value,
    /// How many sessions have passed it on.
    pub hops: u8,
}

impl Ask {
    /// The ask of a session's own call, which the host `sent`.
    pub(super) fn new(
        call: &ToolCallContext,
        sent: &Call,
        prompt: &Prompt,
        settings: &Settings,
        places: &Places,
    ) -> Self {
        let first = prompt.asks.first();
        let source = match call.source {
            Source::SkillInput => "skill_input",
            Source::ToolCall if first.is_some_and(|ask| ask.about.gate == Gate::SkillRead) => "skill_read",
            Source::ToolCall => "tool_call",
        };
        let (consulted, value) = first.map(|ask| (&*ask.check.surface, &*ask.about.value)).unwrap_or_default();
        let line = permission::command_line(&call.call, settings);
        Self {
            request: Announcement {
                request_id: call.request_id.clone(),
                source: source.to_owned(),
                surface: surface::both_directions(consulted).unwrap_or(consulted).to_owned(),
                value: permission::shorten(value),
                agent_name: call.agent.clone(),
                forwarding: None,
            },
            question: permission::question(call, sent, line, prompt, places),
            details: details(&call.call.request, line, &prompt.asks),
            call: Call { agent: call.agent.clone(), cwd: Some(AbsolutePath(call.folder.clone())), ..sent.clone() },
            hops: 0,
        }
    }

    /// A subagent's ask as its parent shows it. `prompt` is the parent's own, and has what it would record for every
    /// agent.
    pub(super) fn as_shown_by_parent(&self, prompt: &Prompt) -> Self {
        let mut ask = self.clone();
        let from = self.request.forwarding.as_ref();
        let name = from.map_or("", |from| from.requester_agent_name.as_ref().unwrap_or(&from.requester_session_id));
        ask.question.title = format!("Allow {} for subagent {name}?", self.call.tool);
        ask.question.choices =
            permission::choices(permission::Offers::for_subagent(&self.question, !prompt.approvals.is_empty()));
        ask
    }

    /// The `request` of `authorizer/ask`.
    pub(super) fn for_authorizer(&self) -> Value {
        let mut request = json!(self.request);
        for (name, detail) in self.details.as_object().into_iter().flatten() {
            request[name] = detail.clone();
        }
        request["toolCallId"] = json!(self.call.id);
        request["toolName"] = json!(self.call.tool);
        request["input"] = json!(self.call.input);
        request["message"] = json!(self.question.text(usize::MAX));
        request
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

/// The parameters of [`FORWARD`].
#[derive(Serialize, Deserialize)]
pub(super) struct Forwarded {
    pub ask: Ask,
    #[serde(with = "ForwardedAskRecord")]
    pub terms: ForwardedAsk,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ForwardedAsk", rename_all = "camelCase")]
struct ForwardedAskRecord {
    #[serde(with = "non_default_asks")]
    non_default_asks: Vec<NonDefaultAsk>,
    is_delegable: bool,
    shown_grants: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct NonDefaultAskRecord {
    values: Vec<String>,
    /// The surface and the pattern of each rule.
    asks: Vec<(String, String)>,
    #[serde(with = "OverridableByRecord")]
    overridable_by: OverridableBy,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OverridableBy", rename_all = "camelCase")]
enum OverridableByRecord {
    Nobody,
    User,
    ExactApproval,
    SpecificApproval,
    Approval,
}

mod non_default_asks {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{AskKey, NonDefaultAsk, NonDefaultAskRecord};

    pub(super) fn serialize<S: Serializer>(asks: &[NonDefaultAsk], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(asks.iter().cloned().map(|NonDefaultAsk { values, asks, overridable_by }| {
            let asks = asks.into_iter().map(|AskKey { surface, pattern }| (surface, pattern)).collect();
            NonDefaultAskRecord { values, asks, overridable_by }
        }))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<NonDefaultAsk>, D::Error> {
        let read = |NonDefaultAskRecord { values, asks, overridable_by }| {
            let asks = asks.into_iter().map(|(surface, pattern)| AskKey { surface, pattern }).collect();
            NonDefaultAsk { values, asks, overridable_by }
        };
        Ok(Vec::deserialize(deserializer)?.into_iter().map(read).collect())
    }
}

/// The result of [`FORWARD`].
#[derive(Serialize, Deserialize)]
pub(super) struct ParentAnswer(#[serde(with = "AnswerRecord")] pub Answer);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Answer", rename_all = "camelCase")]
enum AnswerRecord {
    Once,
    Remember(#[serde(with = "LifetimeRecord")] toolgate_domain::Lifetime),
    RememberAllEdits,
    RememberForEveryAgent,
    Refused { reason: Option<String>, stop: bool },
    AuthorizerAllowed,
    AuthorizerDenied(Option<String>),
    Unanswered,
    Unavailable(String),
    LeftToHost(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "toolgate_domain::Lifetime", rename_all = "camelCase")]
enum LifetimeRecord {
    Session,
    Project,
    Everywhere,
}
