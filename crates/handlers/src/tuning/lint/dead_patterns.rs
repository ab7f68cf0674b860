//! Patterns that cannot match what they were written for, mostly because they are in another tool's syntax.

use toolgate_domain::wildcard::has_wildcards;
use toolgate_domain::{PolicyFile, Rule, surface};

use super::Flaw;

/// Why a pattern is dead, and its mend.
type Cause = (&'static str, String);

pub(super) fn flaw(rule: &Rule, file: &PolicyFile) -> Option<Flaw> {
    let pattern = &*rule.pattern;
    let (why, help) = match &*rule.surface {
        _ if rule.is_catch_all() => None,
        _ if pattern.trim() != pattern => Some(("it starts or ends with a space", write(pattern.trim()))),
        _ if pattern.starts_with('^') => Some(("patterns are not regular expressions", "use only * and ?".to_owned())),
        surface::BASH => command(pattern, rule.action.restricts()),
        surface::WEBFETCH => url(pattern),
        name if surface::takes_paths(name) => path(pattern),
        name if surface::ALL.contains(&name) || has_wildcards(name) => None,
        name if file.settings.shell_tools.keys().any(|tool| tool.eq_ignore_ascii_case(name)) => {
            Some(("this tool's commands are judged as bash", "move the rule to \"bash\"".to_owned()))
        }
        _ => Some(("a tool that is not one of the surfaces has no value but *", "give the tool one action".to_owned())),
    }?;
    Some(Flaw::error("never-matches", format!("{rule} cannot match: {why}"), help))
}

fn write(pattern: &str) -> String {
    format!("write \"{pattern}\"")
}

fn command(pattern: &str, restricts: bool) -> Option<Cause> {
    // A quoted argument may hold anything.
    let bare = pattern.split(['"', '\'']).next().unwrap_or_default();
    let words: Vec<&str> = bare.split(' ').collect();
    let is_assignment = |word: &str| {
        let name = word.split_once('=').map_or("", |(name, _)| name);
        !name.is_empty() && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
    };
    let is_redirect = |word: &&str| word.trim_start_matches(['1', '2', '&', '*']).starts_with(['>', '<']);
    if let Some(inner) = pattern.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')')) {
        Some(("this is a host's own syntax, not toolgate's", write(&inner.replace(":*", " *"))))
    } else if let Some(prefix) = pattern.strip_suffix(":*").filter(|prefix| is_prefix_syntax(prefix)) {
        Some(("a colon is just a colon here", write(&format!("{prefix} *"))))
    } else if bare.contains("&&") || bare.contains("||") || (bare.contains("; ") && !bare.contains("\\;")) {
        Some(("each command of a chain is matched by itself", "write a rule for each command".to_owned()))
    } else if pattern.contains('|') && !restricts {
        Some(("only an ask or a deny can be about a pipeline", "allow each of its commands".to_owned()))
    } else if words.iter().any(is_redirect) {
        Some((
            "a command is matched without its redirects",
            "put a rule for the file on \"write\" or \"path\"".to_owned(),
        ))
    } else if is_assignment(words.first()?) {
        Some(("a command is matched without its assignments", "start the pattern with the program".to_owned()))
    } else if bare.contains("  ") {
        Some(("words are joined by single spaces", write(&pattern.split_whitespace().collect::<Vec<_>>().join(" "))))
    } else {
        None
    }
}

/// `npm run test:*` and `rake db:*` name real scripts, while `git diff:*` names nothing.
fn is_prefix_syntax(prefix: &str) -> bool {
    const NO_SCRIPTS: [&str; 4] = ["git", "gh", "cargo", "go"];
    let words: Vec<&str> = prefix.split(' ').collect();
    match words[..] {
        [program] => !program.contains('*'),
        [program, _] if NO_SCRIPTS.contains(&program) => !has_wildcards(prefix),
        [_, "run" | "install"] | ["npm", _] | ["rm", _] => true,
        _ => false,
    }
}

fn url(pattern: &str) -> Option<Cause> {
    if let Some(host) = pattern.strip_prefix("domain:") {
        return Some(("this is a host's own syntax, not toolgate's", write(host)));
    }
    let has_path = !pattern.contains("://") && pattern.contains('/');
    has_path.then(|| ("without :// it is matched against the host alone", write(&format!("*://{pattern}"))))
}

fn path(pattern: &str) -> Option<Cause> {
    let (first, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
    let is_known_start = matches!(first, "~" | "$HOME" | "${HOME}" | "$TMPDIR" | "${TMPDIR}");
    let has_alternatives = pattern.split_once('{').is_some_and(|(_, rest)| rest.contains(',') && rest.contains('}'));
    if first.starts_with('$') && !is_known_start {
        Some(("the only variables are $HOME and $TMPDIR", "write the folder out, or use a relative pattern".to_owned()))
    } else if first.starts_with('~') && !is_known_start && !rest.is_empty() {
        Some(("~ stands for the home folder only before a slash", "write the folder out".to_owned()))
    } else if has_alternatives {
        Some(("braces are not special", "write a rule for each alternative".to_owned()))
    } else if pattern.starts_with('!') {
        Some(("! is not special", "write the exception as a later rule with another action".to_owned()))
    } else {
        None
    }
}
