//! Other ways to write the same command, so that a restriction on one spelling reaches them all.

use toolgate_domain::shell::Word;

use super::table::{self, Entry, Property};
use super::words::is_name;

/// The command under each usual name of its program: `python3` and `python` for `python3.12`, and `sed` for `gsed`.
pub(super) fn by_name(name: &str, entry: &Entry, arguments: &[Word]) -> Vec<Vec<Word>> {
    let is_same = |other: &&str| table::find(other) == Some(*entry) && entry.options != Default::default();
    let names = match name {
        "." => vec!["source"],
        "hub" | "yadm" => vec!["git"],
        "docker-compose" => vec!["docker compose"],
        "podman-compose" => vec!["docker compose"],
        _ if entry.is(Property::Versioned) => {
            let shorter = name.split_once('.').map(|(major, _)| major).into_iter().chain([table::unversioned(name)]);
            shorter.filter(|shorter| *shorter != name).collect()
        }
        _ => name.strip_prefix('g').filter(is_same).into_iter().collect(),
    };
    let renamed = names.iter().map(|name| name.split(' ').map(Word::known).chain(arguments.iter().cloned()).collect());
    renamed.chain(matches!(name, "." | "source").then(|| as_program(arguments)).flatten()).collect()
}

/// The usual way to start a framework's script that is run directly: `php artisan` for `./artisan`.
pub(super) fn with_interpreter(name: &str, arguments: &[Word]) -> Option<Vec<Word>> {
    let start = match name {
        "artisan" => ["php", name],
        "manage.py" => ["python", name],
        _ => return None,
    };
    Some([&start.map(Word::known), arguments].concat())
}

/// The command without the options that come before a script's subcommand, so that `php artisan migrate *` reaches
/// `php artisan --env=test migrate`. The last of those options may or may not have a value.
pub(super) fn without_script_options(interpreter: &str, words: &[Word]) -> Vec<Vec<Word>> {
    let Some((script, rest)) = words.split_first() else { return Vec::new() };
    let options = rest.iter().take_while(|word| word.text.starts_with('-')).count();
    let may_take_value = rest[..options].last().is_some_and(|option| !option.text.contains('='));
    let starts = (options..=options + usize::from(may_take_value)).filter(|_| options > 0);
    let starts = starts.filter(|&start| rest.get(start).is_some_and(is_name));
    starts.map(|start| [&[Word::known(interpreter), script.clone()], &rest[start..], &rest[..start]].concat()).collect()
}

/// A script and its arguments, as if it were run by itself.
pub(super) fn as_program(words: &[Word]) -> Option<Vec<Word>> {
    let path = words.first()?.literal()?;
    let program = Word::known(if path.contains('/') { path.to_owned() } else { format!("./{path}") });
    Some([&[program], &words[1..]].concat())
}
