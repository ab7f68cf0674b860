//! Helpers that split and join words, parts of which may be unknown.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

/// A word for `text`, which was cut from `word`. Its unknown parts keep that word's uncertainty.
pub(super) fn derived(word: &Word, text: &str) -> Word {
    match text.contains(HOLE) {
        true => Word { text: text.to_owned(), uncertainty: word.uncertainty, names: word.names.clone() },
        false => Word::known(text),
    }
}

/// The words as one text, which a shell will split again.
pub(super) fn joined<'w>(words: impl IntoIterator<Item = &'w Word>, separator: &str) -> Word {
    let mut whole = Word::default();
    for (index, word) in words.into_iter().enumerate() {
        whole.text.extend([if index > 0 { separator } else { "" }, &word.text]);
        whole.uncertainty = whole.uncertainty.max(word.uncertainty.min(Uncertainty::Text));
    }
    whole
}

/// Whether the shell may split this word into any number of words of any content.
pub(super) fn splits(word: &Word) -> bool {
    word.uncertainty == Uncertainty::Words && word.names.is_none()
}

/// Whether a word stands for the names of any number of files.
pub(crate) fn is_list(word: &Word) -> bool {
    word.uncertainty == Uncertainty::Words && word.names.is_some()
}

/// Whether a word is a name such as subcommands and tasks have, rather than a file, a pattern or code.
pub(super) fn is_name(word: &Word) -> bool {
    word.literal().is_some_and(|text| {
        text.starts_with(|it: char| it.is_ascii_alphabetic())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte))
    })
}

/// The last name of a path, if it has one.
pub(super) fn last_name(path: &str) -> Option<&str> {
    path.trim_end_matches('/').rsplit('/').next().filter(|name| !matches!(*name, "" | "." | ".."))
}

/// A program's name without its folder.
pub(super) fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or_default()
}

/// `path`, which is relative to `folder`, joined to it.
pub(super) fn below(folder: &Word, path: &Word) -> Word {
    if path.text.starts_with('/') { path.clone() } else { joined([folder, path], "/") }
}

/// The name and the value of `NAME=VALUE`, if the name is known.
pub(super) fn assignment(word: &Word) -> Option<(&str, Word)> {
    let (name, value) = word.text.split_once('=')?;
    (!name.is_empty() && !name.contains(HOLE)).then(|| (name, derived(word, value)))
}
