//! Tells an agent or a person what the sandbox refused, in a few lines.

use std::path::Path;

use toolgate_domain::sandbox::{Refusal, Subject};
use toolgate_domain::{Places, below};

use crate::terminal;

/// How many reasons are listed, and how many subjects for each.
const MAX_LINES: usize = 6;
const MAX_SUBJECTS: usize = 3;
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
