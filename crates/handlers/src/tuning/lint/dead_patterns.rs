//! Patterns that cannot match what they were written for, mostly because they are in another tool's syntax.

use std::sync::Arc;

use toolgate_domain::shell::RiskKind;
use toolgate_domain::tuning::PastCall;
use toolgate_domain::wildcard::has_wildcards;
use toolgate_domain::{Basis, Layer, PolicyFile, PolicyFiles, Rule, ToolCall, surface};

use super::{Flaw, SurfaceRules};
use crate::tuning::Tuning;
use crate::tuning::replay::Replay;

/// Why a pattern cannot match, and what to do about it.
type Cause = (&'static str, Help);

enum Help {
    /// This pattern says what was meant.
    Write(String),
    Advice(&'static str),
}

pub(super) fn flaw(tuning: Tuning<'_>, rule: &Rule, file: &PolicyFile, neighbours: &SurfaceRules<'_>) -> Option<Flaw> {
    let pattern = &*rule.pattern;
    let (why, help) = match &*rule.surface {
        _ if rule.is_catch_all() => None,
        _ if pattern.trim() != pattern => Some(("it starts or ends with a space", write(pattern.trim()))),
        _ if pattern.starts_with('^') => {
            Some(("patterns are not regular expressions", Help::Advice("use only * and ?")))
        }
        surface::BASH => command(pattern, rule.action.restricts()),
        surface::WEBFETCH => url(pattern),
        name if surface::takes_paths(name) => path(pattern),
        name if surface::ALL.contains(&name) || has_wildcards(name) => None,
        name if file.settings.shell_tools.keys().any(|tool| tool.eq_ignore_ascii_case(name)) => {
            Some(("this tool's commands are judged as bash", Help::Advice("move the rule to \"bash\"")))
        }
        _ => Some((
            "a tool that is not one of the surfaces has no value but *",
            Help::Advice("give the tool one action"),
        )),
    }?;
    if *rule.surface == *surface::BASH && matches_its_own_example(tuning, rule) {
        return None;
    }
    let flaw = |help: &str| Flaw::error("never-matches", format!("{rule} cannot match: {why}"), help);
    Some(match help {
        Help::Write(meant) => flaw(&format!("write \"{meant}\"")).fixed_by(&meant, rule, false, neighbours),
        Help::Advice(advice) => flaw(advice),
    })
}

/// Asks the engine, because an ask or a deny is also matched word by word: `"rm  *"` denies `rm a` despite its spaces.
fn matches_its_own_example(tuning: Tuning<'_>, rule: &Rule) -> bool {
    let alone = PolicyFile::new(Layer::Global, None).with(surface::BASH, [(&*rule.pattern, rule.action)]);
    let Ok(mut replay) = Replay::new(tuning, Arc::new(PolicyFiles::from_iter([alone]))) else { return false };
    let example = rule.pattern.split_whitespace().collect::<Vec<_>>().join(" ").replace(['*', '?'], "x");
    let is_only_spacing = example.len() < rule.pattern.len();
    let judgement = replay.judge(&PastCall::new(ToolCall::shell(example), tuning.project));
    is_only_spacing && judgement.findings().iter().any(|finding| finding.check.basis == Basis::Rule)
}

fn write(pattern: &str) -> Help {
    Help::Write(pattern.to_owned())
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
    if pattern.starts_with('@') && RiskKind::from_pattern(pattern).is_none() {
        Some(("no kind of risk has this name", Help::Advice("`toolgate init --print guardrails` shows the names")))
    } else if let Some(inner) = pattern.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')')) {
        Some(("this is a host's own syntax, not toolgate's", write(&inner.replace(":*", " *"))))
    } else if let Some(prefix) = pattern.strip_suffix(":*").filter(|prefix| is_prefix_syntax(prefix)) {
        Some(("a colon is just a colon here", write(&format!("{prefix} *"))))
    } else if bare.contains("&&") || bare.contains("||") || (bare.contains("; ") && !bare.contains("\\;")) {
        Some(("each command of a chain is matched by itself", Help::Advice("write a rule for each command")))
    } else if pattern.contains('|') && !restricts {
        Some(("only an ask or a deny can be about a pipeline", Help::Advice("allow each of its commands")))
    } else if words.iter().any(is_redirect) {
        Some((
            "a command is matched without its redirects",
            Help::Advice("put a rule for the file on \"write\" or \"path\""),
        ))
    } else if is_assignment(words.first()?) {
        Some(("a command is matched without its assignments", Help::Advice("start the pattern with the program")))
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
    let is_known_start = matches!(first, "~" | "$HOME" | "${HOME}" | "$TMPDIR" | "${TMPDIR}" | "$REPO" | "${REPO}");
    let has_alternatives = pattern.split_once('{').is_some_and(|(_, rest)| rest.contains(',') && rest.contains('}'));
    if first.starts_with('$') && !is_known_start {
        Some((
            "the only variables are $HOME, $TMPDIR and $REPO",
            Help::Advice("write the folder out, or use a relative pattern"),
        ))
    } else if first.starts_with('~') && !is_known_start && !rest.is_empty() {
        Some(("~ stands for the home folder only before a slash", Help::Advice("write the folder out")))
    } else if has_alternatives {
        Some(("braces are not special", Help::Advice("write a rule for each alternative")))
    } else if pattern.starts_with('!') {
        Some(("! is not special", Help::Advice("write the exception as a later rule with another action")))
    } else {
        None
    }
}
