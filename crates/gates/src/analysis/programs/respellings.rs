//! Other ways to write the same command, so that a restriction on one spelling reaches them all.

use toolgate_domain::shell::Word;

use super::table::{self, Entry, Property};

/// The command under each usual name of its program: `python3` and `python` for `python3.12`, and `sed` for `gsed`.
pub(super) fn by_name(name: &str, entry: &Entry, arguments: &[Word]) -> Vec<Vec<Word>> {
    let is_same = |other: &&str| table::find(other) == Some(*entry) && entry.options != Default::default();
    let names = match name {
        "." => vec!["source"],
        "docker-compose" => vec!["docker compose"],
        _ if entry.is(Property::Versioned) => {
            let shorter = name.split_once('.').map(|(major, _)| major).into_iter().chain([table::unversioned(name)]);
            shorter.filter(|shorter| *shorter != name).collect()
        }
        _ => name.strip_prefix('g').filter(is_same).into_iter().collect(),
    };
    let renamed = names.iter().map(|name| name.split(' ').map(Word::known).chain(arguments.iter().cloned()).collect());
    renamed.chain(matches!(name, "." | "source").then(|| as_program(arguments)).flatten()).collect()
}

/// A shell's script and its arguments, as if it were run by itself.
pub(super) fn as_program(words: &[Word]) -> Option<Vec<Word>> {
    let path = words.first()?.literal()?;
    let program = Word::known(if path.contains('/') { path.to_owned() } else { format!("./{path}") });
    Some([&[program], &words[1..]].concat())
}
