//! The hosts that a command's URLs lead to. An allow that names a host applies only if it covers them all.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::words::derived;

/// The host of `[SCHEME://][USER@]HOST[:PORT][/PATH]`.
///
/// It is unknown wherever URL parsers could disagree, as on a backslash or a second `@`, and wherever unknown text or
/// one of curl's patterns could change it: `http://localhost:$PORT` leads elsewhere if `PORT` is `80@example.com`.
pub(super) fn of_address(address: &Word) -> Word {
    let text = address.text.as_str();
    let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    let rest = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)).map_or(text, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let (user, place) = authority.split_once('@').unwrap_or(("", authority));
    let (host, port) = match place.strip_prefix('[').and_then(|inside| inside.split_once(']')) {
        Some((inside, port)) if inside.contains(':') => (&place[..inside.len() + 2], port),
        _ => place.split_at(place.find(':').unwrap_or(place.len())),
    };
    let is_plain = |text: &str, signs: &str| text.chars().all(|it| it.is_alphanumeric() || signs.contains(it));
    let is_known = is_plain(user, "-._~:%+=!*,")
        && is_plain(host, if host.ends_with(']') { "[]:." } else { "-._" })
        && port.chars().all(|it| it == ':' || it.is_ascii_digit() || (it == HOLE && address.uncertainty == Uncertainty::Number))
        // curl also takes `http:/host` for a URL.
        && port != ":"
        && address.uncertainty < Uncertainty::Words;
    if is_known { Word::known(host.trim_end_matches('.').to_lowercase()) } else { Word::unknown(Uncertainty::Text) }
}

/// The hosts of the words that are URLs, or options with a URL for a value, for a program that has no scanner for them.
pub(super) fn in_words(words: &[Word]) -> impl Iterator<Item = Word> {
    words.iter().filter_map(|word| {
        let (before, _) = word.text.split_once("://")?;
        let start = before.find('=').filter(|_| before.starts_with('-')).map_or(0, |sign| sign + 1);
        let is_url = before[start..].bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+');
        is_url.then(|| of_address(&derived(word, &word.text[start..])))
    })
}
