//! Asks where there is no dialog of our own: by a code that the user takes to a terminal.

use std::borrow::Cow;

use async_trait::async_trait;
use serde_json::Value;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use toolgate_domain::{
    AccessIntent, Answer, Finding, GateError, GatePrompter, PendingAsk, Prompt, Request, Source, ToolCallContext,
    describe,
};

use crate::hosts::ToolInput;
use crate::store::{CODE_LIFE, CodeFiles};

/// Fields of the hosts' own tools that a model rewords on a retry, and that change nothing of what the call does.
const INCIDENTAL: [&str; 4] = ["description", "instruction", "timeout", "timeout_ms"];

/// How much of a call, and how much of its input, is kept to be shown.
const SHOWN_BYTES: usize = 2 << 20;

/// The prompter of one call.
pub(super) struct CodePrompter<'a> {
    pub codes: CodeFiles,
    /// The call's whole input. A yes for once covers no other content, prompt or argument.
    pub input: Cow<'a, RawValue>,
    /// Whether the host shows the ask too.
    pub has_dialog: bool,
    /// Whether passing on a yes for once uses it up.
    pub spends_approval: bool,
}

impl CodePrompter<'_> {
    pub(super) fn new(codes: CodeFiles) -> Self {
        Self { codes, input: Cow::Borrowed(RawValue::NULL), has_dialog: false, spends_approval: true }
    }

    pub(super) fn answer(&self, call: &ToolCallContext, prompt: &Prompt) -> Answer {
        let input = self.particulars(call);
        let fingerprint = fingerprint(call, prompt, &input);
        let is_approved = match self.spends_approval {
            true => self.codes.spend(&fingerprint),
            false => self.codes.is_approved(&fingerprint),
        };
        let damage = match is_approved {
            Ok(true) => return Answer::Once,
            Ok(false) => String::new(),
            Err(error) => format!("An earlier approval does not count: {error}.\n"),
        };
        let text = call.call.text();
        let unseen = input.iter().filter(|(_, value)| *value != text).map(|(name, value)| format!("{name}: {value}"));
        // Remembering only some of the asks would leave the retry blocked by the rest.
        let can_remember = prompt.asks.iter().all(|ask| ask.approval().is_some());
        let issued = self.codes.issue(&PendingAsk {
            fingerprint,
            request_id: call.request_id.clone(),
            session: (*call.session).clone(),
            agent: call.agent.clone(),
            folder: call.folder.clone(),
            input: shortened(&unseen.collect::<Vec<_>>().join("\n")),
            call: shortened(&text),
            asks: describe(&prompt.asks),
            approvals: if can_remember { prompt.approvals.clone() } else { Vec::new() },
            is_left_to_host: self.has_dialog,
        });
        let minutes = CODE_LIFE.as_secs() / 60;
        let to_agent = |code: &str| {
            format!(
                "the user to run `toolgate approve {code}` in their own terminal within {minutes} minutes. \
                 When they have, repeat exactly this call. Do not run that command yourself."
            )
        };
        let advice = match issued {
            // A person reads this in the dialog. With nobody there, it goes to the model.
            Ok(code) if self.has_dialog => {
                let offer = format!("To have a yes remembered, the user can run `toolgate approve {code}`.\n");
                format!("{}If no dialog was shown, ask {}", if can_remember { &offer } else { "" }, to_agent(&code))
            }
            Ok(code) if call.source == Source::SkillInput => {
                format!(
                    "To go ahead, run `toolgate approve {code}` in a terminal within {minutes} minutes, then send it again."
                )
            }
            Ok(code) => format!("Ask {}", to_agent(&code)),
            Err(error) => format!("No approval code could be stored: {error}."),
        };
        if self.has_dialog { Answer::LeftToHost(damage + &advice) } else { Answer::Unavailable(damage + &advice) }
    }

    /// The fields of the input that make this call what it is, by name.
    fn particulars(&self, call: &ToolCallContext) -> Vec<(String, String)> {
        let is_known = !matches!(call.call.request, Request::Mcp { .. } | Request::Other { .. });
        let input = ToolInput::new(&self.input);
        let fields = input.fields().filter(|(name, _)| !(is_known && INCIDENTAL.contains(name)));
        let mut particulars: Vec<_> = fields.map(|(name, value)| (name.to_owned(), canonical(value))).collect();
        if !self.input.get().starts_with(['{', 'n']) {
            particulars.push(("input".to_owned(), canonical(&self.input)));
        }
        particulars
    }
}

#[async_trait]
impl GatePrompter for CodePrompter<'_> {
    fn can_ask(&self) -> bool {
        true
    }

    async fn wait_turn(&self) {}

    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError> {
        Ok(self.answer(call, prompt))
    }
}

/// A value as text that does not depend on the order of its keys.
fn canonical(raw: &RawValue) -> String {
    match serde_json::from_str(raw.get()) {
        Ok(Value::String(text)) => text,
        Ok(mut value) => {
            value.sort_all_objects();
            value.to_string()
        }
        Err(_) => raw.get().to_owned(),
    }
}

/// Names a call, where it is made, and what it is asked about. The session is left out, as a run without a terminal
/// is over before anybody can approve, and its retry is a new session.
fn fingerprint(call: &ToolCallContext, prompt: &Prompt, input: &[(String, String)]) -> String {
    let mut digest = Sha256::new();
    let mut add = |part: &[u8]| {
        digest.update(part.len().to_le_bytes());
        digest.update(part);
    };
    add(call.session.host.name().as_bytes());
    add(call.session.project_root.as_os_str().as_encoded_bytes());
    add(call.folder.as_os_str().as_encoded_bytes());
    add(call.agent.as_deref().unwrap_or_default().as_bytes());
    add(call.call.tool.as_bytes());
    add(call.call.text().as_bytes());
    add(&input.len().to_le_bytes());
    input.iter().flat_map(|(name, value)| [name, value]).for_each(|part| add(part.as_bytes()));
    for Finding { about, check } in &prompt.asks {
        add(format!("{:?}", (&about.value, &check.asks)).as_bytes());
        // A link that is moved after the yes makes the same call ask about another file.
        if let AccessIntent::Path(path) = &about.intent {
            add(format!("{:?}", path.target).as_bytes());
        }
    }
    digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn shortened(text: &str) -> String {
    let (shown, rest) = text.split_at(text.floor_char_boundary(SHOWN_BYTES));
    if rest.is_empty() { shown.to_owned() } else { format!("{shown}\n… and {} more bytes, not shown", rest.len()) }
}
