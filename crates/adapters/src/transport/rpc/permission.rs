//! The question that asks permission for a call, and what each of its choices means.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use toolgate_domain::text::split_at_char;
use toolgate_domain::{
    Answer, Approval, Finding, Lifetime, Places, Prompt, Request, Settings, Source, ToolCall, ToolCallContext,
};

use super::question::{Choice, Chosen, Kind, Point, Question};
use super::wire::Call;

// All but `ALL_EDITS` and `EVERYWHERE` are also names in `permissionDialogKeys`.
const ONCE: &str = "approve";
const SESSION: &str = "approveSession";
const EVERY_AGENT: &str = "approveEveryAgent";
const ALL_EDITS: &str = "approveAllEdits";
const ALWAYS: &str = "approveAlways";
const EVERYWHERE: &str = "approveEverywhere";
const DENY: &str = "deny";
const DENY_WITH_REASON: &str = "denyWithReason";
pub(super) const DENY_AND_STOP: &str = "denyAndStop";

/// How much of a file's new content, a tool's arguments or one value is shown.
const MAX_PREVIEW_CHARS: usize = 20_000;
/// A command is shown whole, unless it is too long to be judged at all.
const MAX_COMMAND_LENGTH: usize = 4 << 20;

/// The line that `call` would run, if its tool is a shell under any name.
pub(super) fn command_line<'c>(call: &'c ToolCall, settings: &Settings) -> Option<&'c str> {
    match &call.request {
        Request::Shell { line, .. } | Request::ForeignShell { line } => Some(line),
        _ => call.arguments.get(&settings.shell_alias(&call.tool)?.command_argument)?.as_deref(),
    }
}

/// `line` is the call's [`command_line`].
pub(super) fn question(
    call: &ToolCallContext,
    sent: &Call,
    line: Option<&str>,
    prompt: &Prompt,
    places: &Places,
) -> Question {
    let mut remembers: Vec<_> = prompt.approvals.iter().map(|approval| pattern(approval, places)).collect();
    let mut seen = HashSet::new();
    remembers.retain(|pattern| seen.insert(pattern.clone()));
    let tool = &call.call.tool;
    let title = match (&call.agent, call.source) {
        (_, Source::SkillInput) => "Load this skill?".to_owned(),
        (Some(agent), _) => format!("Allow {tool} for agent {agent}?"),
        (None, _) => format!("Allow {tool}?"),
    };
    let are_hosts = !Approval::to_keep(&prompt.approvals, Lifetime::Everywhere).is_empty();
    let offers = Offers {
        can_remember: !remembers.is_empty(),
        are_hosts,
        are_edits: prompt.all_edits.is_some(),
        can_widen: None,
    };
    let question = Question::new(Kind::Permission, title, choices(offers));
    Question { points: points(&prompt.asks, places), body: body(&call.call, sent, line), remembers, ..question }
}

/// Which of the lasting answers a question offers.
#[derive(Clone, Copy, Default)]
pub(super) struct Offers {
    pub can_remember: bool,
    /// Whether it asks only for hosts, which can be kept for every project.
    pub are_hosts: bool,
    /// Whether it asks only about edits in the project, which can all be accepted at once.
    pub are_edits: bool,
    /// Set for a subagent's call: whether its approval can go to every agent.
    pub can_widen: Option<bool>,
}

impl Offers {
    /// What a parent offers for a subagent's `question`.
    pub(super) fn for_subagent(question: &Question, can_widen: bool) -> Self {
        Self {
            can_remember: question.offers(ALWAYS),
            are_hosts: question.offers(EVERYWHERE),
            are_edits: question.offers(ALL_EDITS),
            can_widen: Some(can_widen),
        }
    }
}

/// The choices, with those that approve first.
pub(super) fn choices(Offers { can_remember, are_hosts, are_edits, can_widen }: Offers) -> Vec<Choice> {
    let mut choices = vec![Choice::new(ONCE, 'y', "Yes, once")];
    if can_remember {
        let for_whom = if can_widen.is_some() { "this subagent's session" } else { "this session" };
        choices.push(Choice::new(SESSION, 's', format!("Yes, for {for_whom}")));
        choices.extend(are_edits.then(|| Choice::new(ALL_EDITS, 'w', "Yes, and all edits this session")));
        if can_widen == Some(true) {
            choices.push(Choice::new(EVERY_AGENT, 'e', "Yes, for every agent's session"));
        }
        choices.push(Choice::new(ALWAYS, 'a', "Yes, always in this project"));
        choices.extend(are_hosts.then(|| Choice::new(EVERYWHERE, 'p', "Yes, for any command in every project")));
    }
    let input = Some("What should the agent know?".to_owned());
    choices.extend([
        Choice::new(DENY, 'n', "No"),
        Choice { input, ..Choice::new(DENY_WITH_REASON, 'r', "No, and say why") },
        Choice::new(DENY_AND_STOP, 'x', "No, and stop the agent"),
    ]);
    choices
}

pub(super) fn answer(chosen: Chosen) -> Answer {
    match chosen.choice.as_deref() {
        Some(ONCE) => Answer::Once,
        Some(EVERY_AGENT) => Answer::RememberForEveryAgent,
        Some(SESSION) => Answer::Remember(Lifetime::Session),
        Some(EVERYWHERE) => Answer::Remember(Lifetime::Everywhere),
        Some(ALL_EDITS) => Answer::RememberAllEdits,
        Some(ALWAYS) => Answer::Remember(Lifetime::Project),
        choice => Answer::Refused {
            reason: chosen.input.filter(|reason| !reason.trim().is_empty()),
            stop: choice == Some(DENY_AND_STOP),
        },
    }
}

/// What an approval covers, as the user is shown it.
pub(super) fn pattern(approval: &Approval, places: &Places) -> String {
    abbreviate(&shorten(&approval.to_string()), places)
}

/// `text` with `~` for the home folder, wherever a path starts with it.
pub(super) fn abbreviate(text: &str, places: &Places) -> String {
    let home = format!("{}/", places.home.display());
    let with_tilde = |word: &str| word.strip_prefix(&home).map_or_else(|| word.to_owned(), |rest| format!("~/{rest}"));
    text.split_inclusive([' ', '(']).map(with_tilde).collect()
}

/// One point for each thing that would happen, however many gates ask about it.
fn points(asks: &[Finding], places: &Places) -> Vec<Point> {
    let mut points: Vec<Point> = Vec::new();
    let mut indices = HashMap::new();
    for ask in asks {
        let (verb, subject) = (ask.verb(), &ask.about.value);
        let reason = abbreviate(&ask.explain_to_user(), places);
        let index = *indices.entry((verb, subject)).or_insert(points.len());
        match points.get_mut(index) {
            Some(point) if point.reasons.contains(&reason) => {}
            Some(point) => point.reasons.push(reason),
            None => points.push(Point {
                verb: verb.to_owned(),
                subject: abbreviate(&shorten(subject), places),
                reasons: vec![reason],
            }),
        }
    }
    points
}

fn body(call: &ToolCall, sent: &Call, line: Option<&str>) -> String {
    let input = || sent.read_input().unwrap_or_default();
    let text = match (&call.request, &sent.preview) {
        (Request::Shell { .. } | Request::ForeignShell { .. }, _) => call.text().into_owned(),
        _ if line.is_some() => arguments(&input(), &[]),
        (_, Some(preview)) => preview.clone(),
        (Request::Files(_), None) => change(&input()).unwrap_or_else(|| arguments(&input(), &["path"])),
        (_, None) => arguments(&input(), &[]),
    };
    if line.is_some_and(|line| line.len() <= MAX_COMMAND_LENGTH) { text } else { shorten(&text) }
}

/// Truncates a text that is too long to show.
pub(super) fn shorten(text: &str) -> String {
    match split_at_char(text, MAX_PREVIEW_CHARS) {
        (whole, "") => whole.to_owned(),
        (start, rest) => format!("{start}… and {} more bytes", rest.len()),
    }
}

/// What a `write` or an `edit` would take out and put in.
fn change(input: &Value) -> Option<String> {
    let marked = |mark: &str, text: &Value| -> String {
        text.as_str().unwrap_or_default().lines().flat_map(|line| [mark, line, "\n"]).collect()
    };
    let replacement = |edit: &Value| marked("- ", &edit["oldText"]) + &marked("+ ", &edit["newText"]);
    let mut change = match input["content"].is_string() {
        true => marked("+ ", &input["content"]),
        false => input["edits"].as_array()?.iter().map(replacement).collect::<Vec<_>>().join("\n"),
    };
    change.pop();
    Some(change)
}

fn arguments(input: &Value, left_out: &[&str]) -> String {
    let fields = input.as_object().into_iter().flatten().filter(|(name, _)| !left_out.contains(&name.as_str()));
    let line = |(name, value): (&String, &Value)| match value {
        Value::String(text) => format!("{name}: {text}"),
        other => format!("{name}: {other}"),
    };
    fields.map(line).collect::<Vec<_>>().join("\n")
}
