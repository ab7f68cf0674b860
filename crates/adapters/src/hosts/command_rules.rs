//! Translates a host's rules on commands. Those match a whole line of shell, while toolgate's match one command's
//! words.

use toolgate_domain::tuning::Translation;
use toolgate_domain::{Decision, surface};

use super::own_rules::add;

/// Adds a rule on commands, whose pattern is in our syntax but may also hold separators or redirects.
pub(super) fn add_command(translation: &mut Translation, written: &str, pattern: &str, action: Decision) {
    let allows = action == Decision::Allow;
    let is_separator = |word: &&str| matches!(*word, "&&" | "||" | ";" | "&");
    let words = words(pattern);
    let is_plain =
        !words.iter().any(|word| is_separator(word) || is_redirect(word)) && !words.first().is_some_and(is_assignment);
    let why = "toolgate matches each command by itself, without its assignments and redirects";
    if is_plain && !words.is_empty() {
        return match allows && pattern.contains('|') {
            true => translation.omit(written, "an allow with | never matches in toolgate"),
            false if allows => add(translation, &[surface::BASH], &[pattern.trim().to_owned()], action),
            false => add(translation, &[surface::BASH], &[words.join(" ")], action),
        };
    }
    if allows {
        return translation.omit(written, why);
    }
    // Restricting one command of a chain stops the whole chain. The longest is the most specific.
    let command = |part: &[&str]| {
        let words: Vec<&str> =
            part.iter().copied().skip_while(is_assignment).take_while(|word| !is_redirect(word)).collect();
        words.join(" ")
    };
    let longest = words.split(is_separator).map(command).max_by_key(|command| command.replace('*', "").trim().len());
    let redirect = words.iter().position(is_redirect).filter(|&at| words[at].contains('>'));
    let target = redirect
        .and_then(|at| Some(words[at].rsplit('>').next()?).filter(|it| !it.is_empty()).or(words.get(at + 1).copied()));
    let is_file = |file: &str| !file.starts_with(['&', '*', '"', '\'', '$']) && !file.starts_with("/dev/");
    let (surface, pattern) = match (longest.filter(|command| !command.replace('*', "").trim().is_empty()), target) {
        (_, Some(file)) if is_file(file) => ("write", file.to_owned()),
        (Some(command), _) => (surface::BASH, command),
        (None, _) => return translation.omit(written, why),
    };
    translation.widen(written, format!("{why}, so it became {surface} \"{pattern}\""));
    add(translation, &[surface], &[pattern], action);
}

fn is_redirect(word: &&str) -> bool {
    word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<'])
}

fn is_assignment(word: &&str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'))
}

/// The words with their quotes. Outside quotes, a separator is a word and a redirect starts one, with or without spaces.
fn words(pattern: &str) -> Vec<&str> {
    let (mut words, mut start, mut quote) = (Vec::new(), 0, None);
    let mut characters = pattern.char_indices();
    while let Some((at, character)) = characters.next() {
        let so_far = &pattern[start..at];
        let separator = ["&&", "||", ";"].into_iter().find(|it| pattern[at..].starts_with(it));
        match (character, separator) {
            ('\\', _) if quote != Some('\'') => _ = characters.next(),
            _ if quote.is_some() => quote = quote.filter(|it| *it != character),
            ('"' | '\'', _) => quote = Some(character),
            (_, Some(separator)) => {
                words.extend([so_far, separator]);
                start = at + separator.len();
                characters.by_ref().take(separator.len() - 1).for_each(drop);
            }
            ('<' | '>', _) if !so_far.chars().all(|it| "12&<>".contains(it)) => {
                words.push(so_far);
                start = at;
            }
            _ if character.is_whitespace() => {
                words.push(so_far);
                start = at + character.len_utf8();
            }
            _ => {}
        }
    }
    words.push(&pattern[start..]);
    words.retain(|word| !word.is_empty());
    words
}
