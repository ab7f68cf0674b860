//! Tells an agent, a person and the review log what the sandbox refused, and `doctor` whether it works.

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::doctor::Note;
use toolgate_domain::sandbox::{Refusal, Sandbox, SandboxedCommand, Subject, review_entry};
use toolgate_domain::{DecisionReporter, HostContext, Places, REQUEST_WORDS, Right, ToolCall, ToolCallContext, below};

use crate::{environment, terminal};

/// How many reasons are listed, and how many subjects for each.
const MAX_LINES: usize = 6;
const MAX_SUBJECTS: usize = 3;
/// How many rights one request is offered for.
const MAX_REQUESTED: usize = 6;
/// A command chooses the names that it tries, so it could fill the agent's context with them.
const MAX_NAME_WIDTH: usize = 200;

/// What was tried, as a verb and a name: `("read", ".env")`. Paths are shown from the project's `root`.
pub fn describe_subject(subject: &Subject, root: &Path, places: &Places) -> (&'static str, String) {
    match subject {
        Subject::Path(path, direction) => match below(path, root).filter(|inside| !inside.as_os_str().is_empty()) {
            Some(inside) => (direction.verb(), inside.display().to_string()),
            None => (direction.verb(), places.abbreviate(path)),
        },
        Subject::Host(host) => ("connect to", host.clone()),
        Subject::Listen(address) => ("listen at", address.clone()),
        Subject::Variable(name) => ("use", format!("${name}")),
        Subject::Process(pid) => ("signal", format!("process {pid}")),
    }
}

/// A heading and one line for each reason, safe to print. Empty if nothing was refused.
pub fn describe_refusals(refusals: &[Refusal], root: &Path, places: &Places) -> String {
    let mut groups: Vec<(&str, &str, Vec<String>)> = Vec::new();
    for refusal in refusals {
        let (verb, name) = describe_subject(&refusal.subject, root, places);
        let name = terminal::excerpt(&name, MAX_NAME_WIDTH);
        match groups.iter_mut().find(|group| (group.0, group.1) == (verb, &refusal.reason)) {
            Some((.., names)) => names.push(name),
            None => groups.push((verb, &refusal.reason, vec![name])),
        }
    }
    let mut text =
        String::from(if groups.is_empty() { "" } else { "toolgate: the sandbox did not let this command\n" });
    for (verb, reason, names) in groups.iter().take(MAX_LINES) {
        let (shown, others) = names.split_at(names.len().min(MAX_SUBJECTS));
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        text += &format!("  {verb} {}{others}: {}\n", shown.join(", "), terminal::visible(reason));
    }
    if groups.len() > MAX_LINES {
        text += &format!("  and {} more\n", groups[MAX_LINES..].iter().map(|(.., names)| names.len()).sum::<usize>());
    }
    text
}

/// Writes one entry for the `refusals` of a `command` that ran in `session`.
pub fn log_refusals(
    log: &dyn DecisionReporter,
    session: HostContext,
    command: &SandboxedCommand,
    refusals: &[Refusal],
) {
    let words: Vec<_> =
        [&command.program].into_iter().chain(&command.arguments).map(|word| word.to_string_lossy()).collect();
    let line = match &words[..] {
        [_, option, line] if option == "-c" => line.to_string(),
        _ => shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default(),
    };
    let mut call = ToolCallContext::new(ToolCall::shell(line), Arc::new(session));
    call.request_id = environment::request_prefix();
    log.log(&call, &review_entry(refusals));
}

/// What `doctor` says of the sandbox. Its absence is a problem only if the policy `is_enabled` to rely on it.
pub fn doctor_note(sandbox: &dyn Sandbox, is_enabled: bool) -> Note {
    match (sandbox.probe(), is_enabled) {
        (Ok(()), true) => Note::Fine("the sandbox works here".to_owned()),
        (Ok(()), false) => Note::Fine("the sandbox works here, but the policy does not switch it on".to_owned()),
        (Err(reason), true) => Note::problem(
            format!("commands cannot be sandboxed: {reason}"),
            "remove the cause, or extend \"starter\" in place of \"auto\"",
        ),
        (Err(reason), false) => Note::Fine(format!("the sandbox is off, and would not work here: {reason}")),
    }
}

/// Tells an agent the one way to ask for what was refused. Empty if nothing was.
pub fn describe_request(refusals: &[Refusal]) -> String {
    let as_right = |refusal: &Refusal| match refusal.subject.clone() {
        Subject::Path(path, direction) => Some(Right::Path(path, direction)),
        Subject::Host(host) | Subject::Listen(host) => Some(Right::Host(host)),
        Subject::Variable(name) => Some(Right::Variable(name)),
        Subject::Process(_) => None,
    };
    let grantable: Vec<_> = refusals.iter().filter(|refusal| refusal.can_be_granted).collect();
    // A probe is seldom why a command failed, so it is offered only if nothing else was refused.
    let are_all_probes = grantable.iter().all(|refusal| refusal.is_probe);
    let words =
        grantable.into_iter().filter(|it| are_all_probes || !it.is_probe).filter_map(as_right).map(|it| it.to_word());
    let words = words.filter(|word| word.len() <= MAX_NAME_WIDTH && terminal::visible(word) == *word);
    let quote = |word: String| match word.chars().all(|it| it.is_ascii_alphanumeric() || "=/.:-_".contains(it)) {
        true => word,
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    let words: Vec<_> = words.take(MAX_REQUESTED).map(quote).collect();
    match (refusals.is_empty(), words.is_empty()) {
        (true, _) => String::new(),
        (false, true) => "Do not look for another way to do that. If it is needed, tell the user.\n".to_owned(),
        (false, false) => format!(
            "If the task needs that, ask the user: send the command again with this in front, and leave out what is not \
             needed.\n  {} {};\nIf it cannot work in a sandbox at all, request `outside` instead.\n",
            REQUEST_WORDS.join(" "),
            words.join(" ")
        ),
    }
}
