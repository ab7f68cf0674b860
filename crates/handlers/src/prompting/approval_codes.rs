//! Asks where toolgate has no dialog of its own. The call is stopped with a code, the user takes the code to
//! `toolgate approve`, and the agent's retry finds the yes.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use sha2::{Digest, Sha256};
use toolgate_domain::text::hex;
use toolgate_domain::{
    AccessIntent, Answer, BlockingPool, CodeRoute, Finding, GateError, GatePrompter, HostContext, PendingAsk,
    PendingAsks, Prompt, Source, StoreError, ToolCallContext, describe, describe_to_user,
};

/// How much of a call, and how much of its input, is kept to be shown.
const MAX_SHOWN_BYTES: usize = 2 << 20;

/// The prompter of one call.
pub(crate) struct CodePrompter {
    pub codes: Arc<dyn PendingAsks>,
    pub pool: Arc<dyn BlockingPool>,
    pub route: CodeRoute,
}

#[async_trait]
impl GatePrompter for CodePrompter {
    fn can_ask(&self) -> bool {
        true
    }

    fn has_queue(&self) -> bool {
        false
    }

    async fn wait_turn(&self) {}

    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError> {
        let (codes, ask) = (Arc::clone(&self.codes), pending_ask(call, prompt, &self.route));
        let (instructions, comes_again) = (instructions(&ask, call.source, &self.route), self.route.comes_again);
        let rules = rules(prompt);
        let answer = self.pool.run(move || Ok(answer(&*codes, &ask, &rules, instructions, comes_again))).await?;
        Ok(match answer {
            Answer::Unavailable(advice) if self.route.has_dialog => {
                let asks = if self.route.is_attended { describe_to_user(&prompt.asks) } else { describe(&prompt.asks) };
                Answer::LeftToHost(format!("toolgate asks:\n{asks}\n{advice}"))
            }
            answer => answer,
        })
    }
}

/// Allows the call if the user has already approved exactly this one, and otherwise issues an approval code.
fn answer(codes: &dyn PendingAsks, ask: &PendingAsk, rules: &str, instructions: String, comes_again: bool) -> Answer {
    let damage = match find_approval(codes, &ask.fingerprint, comes_again) {
        Ok(true) => return Answer::Once,
        Ok(false) => String::new(),
        Err(error) => format!("An earlier approval does not count: {error}.\n"),
    };
    let advice = match codes.add(ask, rules) {
        Ok(()) => instructions,
        Err(error) => format!("No approval code could be stored: {error}."),
    };
    Answer::Unavailable(damage + &advice)
}

fn find_approval(codes: &dyn PendingAsks, fingerprint: &str, comes_again: bool) -> Result<bool, StoreError> {
    Ok(codes.is_approved(fingerprint)? && (comes_again || codes.take_approval(fingerprint)?))
}

/// What to do with the code, in words for whoever will read them: the user or the model.
fn instructions(ask: &PendingAsk, source: Source, route: &CodeRoute) -> String {
    let (command, minutes) = (format!("`toolgate approve {}`", ask.code()), PendingAsk::LIFE.as_secs() / 60);
    match (route.has_dialog && route.is_attended, source) {
        (true, _) if ask.approvals.is_empty() => format!("You can also approve it with {command} in a terminal."),
        (true, _) => format!("To have your yes remembered, run {command} in a terminal."),
        (false, Source::SkillInput) => {
            format!("To go ahead, run {command} in a terminal within {minutes} minutes, then send it again.")
        }
        (false, Source::ToolCall) => format!(
            "Ask the user to run {command} in their own terminal within {minutes} minutes. \
             When they have, repeat exactly this call. Do not run that command yourself."
        ),
    }
}

fn pending_ask(call: &ToolCallContext, prompt: &Prompt, route: &CodeRoute) -> PendingAsk {
    let text = call.call.text();
    let rest = route.input.iter().filter(|(_, value)| *value != text);
    let rest = rest.map(|(name, value)| format!("{name}: {}", shortened(value)));
    // Remembering only some of the asks would leave the retry blocked by the rest.
    let can_remember = prompt.asks.iter().all(|ask| ask.about.grant.is_some());
    PendingAsk {
        fingerprint: fingerprint(call, prompt, &route.input),
        request_id: call.request_id.clone(),
        session: (*call.session).clone(),
        agent: call.agent.clone(),
        folder: call.folder.clone(),
        input: shortened(&rest.collect::<Vec<_>>().join("\n")),
        call: shortened(&text),
        asks: describe_to_user(&prompt.asks),
        approvals: if can_remember { prompt.approvals.clone() } else { Vec::new() },
        is_left_to_host: route.has_dialog,
        is_masked: false,
    }
}

/// Why the call asks, in words that quote the policy and nothing of the call.
fn rules(prompt: &Prompt) -> String {
    const MAX_RULES: usize = 8;
    let mut lines = Vec::new();
    for line in prompt.asks.iter().map(|ask| format!("- {}: {}", ask.verb(), ask.check.explain())) {
        if lines.len() < MAX_RULES && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.join("\n")
}

/// A hash of the call, where it is made, and what it is asked about. The session is left out: a run without a terminal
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
    let mut first_with_list = HashMap::new();
    for (index, Finding { about, check }) in prompt.asks.iter().enumerate() {
        // A long list of rules that many asks share is hashed once.
        match *first_with_list.entry(check.asks.as_ptr()).or_insert(index) {
            first if first < index && check.asks.len() > 1 => add(format!("{:?}", (&about.value, first)).as_bytes()),
            _ => add(format!("{:?}", (&about.value, &check.asks)).as_bytes()),
        }
        // A link that is moved after the yes makes the same call ask about another file.
        if let AccessIntent::Path(path) = &about.intent {
            add(format!("{:?}", path.target).as_bytes());
        }
    }
    hex(&digest.finalize())
}

fn shortened(text: &str) -> String {
    let (shown, rest) = text.split_at(text.floor_char_boundary(MAX_SHOWN_BYTES));
    if rest.is_empty() { shown.to_owned() } else { format!("{shown}\n… and {} more bytes, not shown", rest.len()) }
}

/// Drops each one-time approval whose call was also shown in the dialog of the session that has `ended`. The user may
/// have said yes there too, and the call must not run a second time in a later session.
pub(crate) fn withdraw_unused_approvals(codes: &dyn PendingAsks, ended: &HostContext) {
    let was_in_its_dialog = |ask: &PendingAsk| {
        ask.is_left_to_host && ask.session.host == ended.host && ask.session.session_id == ended.session_id
    };
    for ask in codes.approved().into_iter().filter(was_in_its_dialog) {
        if let Err(error) = codes.take_approval(&ask.fingerprint) {
            tracing::warn!(%error, "cannot withdraw a one-time approval");
        }
    }
}
