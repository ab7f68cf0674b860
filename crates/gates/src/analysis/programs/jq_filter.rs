//! What a filter in jq's language can reach besides its input.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::environment::as_printenv;
use super::{Inner, Runs};

/// Whether it may import a module, which can be any JSON file. Only the start of a filter can.
pub(super) fn may_import(filter: &Word) -> bool {
    let text = filter.text.trim_start();
    let may_hold_one = filter.uncertainty > Uncertainty::Number || text.contains("import") || text.contains("include");
    may_hold_one && text.starts_with(['#', 'i', 'm', HOLE]) && !text.starts_with("map")
}

/// The command that a filter amounts to if it uses the environment: `printenv A` for `$ENV.A`, and `env` for `$ENV`.
pub(super) fn environment_shown(filter: &Word) -> Option<Inner> {
    let text = filter.text.as_str();
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    // Without escapes and comments, text is in a string if an odd number of quotes comes before it.
    let has_plain_strings = !text.contains(['\\', '#']);
    let (mut names, mut quotes, mut counted) = (Vec::new(), 0, 0);
    for (at, _) in text.match_indices(['e', 'E']) {
        let (before, rest) = text.split_at(at);
        let Some(after) = rest.strip_prefix("env").or(rest.strip_prefix("ENV")) else { continue };
        quotes += text[counted..at].matches('"').count();
        counted = at;
        let is_environment = match rest.starts_with('E') {
            // jq 1.6 takes blanks and comments after the `$`.
            true => {
                before.trim_end().ends_with('$') || (!has_plain_strings && before.trim_end_matches(' ').ends_with('\n'))
            }
            // yq has `strenv(NAME)` and `envsubst` too.
            false => !before.strip_suffix("str").unwrap_or(before).ends_with(|it| is_in_name(it) || ".$".contains(it)),
        };
        let is_other_word = after.starts_with(|it| is_in_name(it) || (it == ':' && rest.starts_with('e')))
            && !after.starts_with("subst");
        if !is_environment || is_other_word || (has_plain_strings && quotes % 2 == 1) {
            continue;
        }
        match picked_name(after) {
            Some(name) => names.push(Word::known(name)),
            None => return Some(Inner::new(Runs::Words(vec![Word::known("env")]))),
        }
    }
    // Unknown text in a filter can be any code.
    names.extend((filter.uncertainty >= Uncertainty::Text).then(|| Word::unknown(Uncertainty::Text)));
    as_printenv(names)
}

/// The one variable that is picked by the text after `env`: `.A`, `."A"`, `["A"]`, or yq's `(A)`.
fn picked_name(after: &str) -> Option<&str> {
    [(".\"", "\""), ("[\"", "\"]"), (".[\"", "\"]"), ("(", ")"), (".", "")].into_iter().find_map(|(open, close)| {
        let rest = after.strip_prefix(open)?;
        let (name, end) =
            rest.split_at(rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(rest.len()));
        (!name.is_empty() && end.starts_with(close)).then_some(name)
    })
}
