//! What a filter in jq's language can reach besides its input.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::{Inner, Runs};

/// Whether it may import a module, which can be any JSON file. Only the start of a filter can.
pub(super) fn may_import(filter: &Word) -> bool {
    let text = filter.text.trim_start();
    let may_hold_one = filter.uncertainty > Uncertainty::Number || text.contains("import") || text.contains("include");
    may_hold_one && text.starts_with(['#', 'i', 'm', HOLE]) && !text.starts_with("map")
}

/// A filter that takes the whole environment does what a bare `env` does, and is judged as that too.
pub(super) fn environment_shown(filter: &Word) -> Option<Inner> {
    let text = filter.text.as_str();
    // Without escapes and comments, every other piece between quotes is a string.
    let step = if text.contains(['\\', '#']) { 1 } else { 2 };
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let takes_it = |code: &str| {
        code.match_indices("env").chain(code.match_indices("$ENV")).any(|(at, name)| {
            let (before, after) = (&code[..at], &code[at + name.len()..]);
            let picks_one = after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_in_name));
            let is_other_word = before.ends_with(|it| is_in_name(it) || ".$".contains(it)) && name == "env";
            !is_other_word && !picks_one && !after.starts_with(|it| is_in_name(it) || it == ':')
        })
    };
    text.split('"').step_by(step).any(takes_it).then(|| Inner::new(Runs::Words(vec![Word::known("env")])))
}
