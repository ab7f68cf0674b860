//! Keeps what is known about a host in that host's folder, so that adding a host means adding a folder.

use std::path::Path;
use std::{fs, io};

use super::SourceFile;

/// Each folder in here is a host, and gives it its name.
const HOSTS_FOLDER: &str = "crates/adapters/src/hosts";

/// The files that may name any host: the one list of them, and the wiring.
const MAY_NAME_HOSTS: [&str; 2] = ["crates/adapters/src/hosts/mod.rs", "crates/app/src/wiring.rs"];

/// A key of the policy format and the predecessor's folder. Users' files have these names, so they cannot change.
const RELEASED_NAMES: [&str; 3] = ["piInfrastructureReadPaths", "pi_infrastructure_read_paths", "pi-permission-system"];

/// The names of the hosts in the workspace at `root`.
pub(super) fn names(root: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(root.join(HOSTS_FOLDER))? {
        let entry = entry?;
        if entry.file_type()?.is_dir() && entry.file_name() != "tests" {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

/// One line for each host that `file` names in code or in a literal, and must not. Comments may name any host.
pub(super) fn violations(file: &SourceFile, hosts: &[String]) -> Vec<String> {
    if MAY_NAME_HOSTS.contains(&file.path.as_str()) {
        return Vec::new();
    }
    let names = file
        .source
        .names
        .iter()
        .flat_map(|name| [Some(&name.path), name.alias.as_ref()].map(|it| it.zip(Some(name.line))));
    let literals = file.source.literals.iter().map(|(text, line)| (text, *line));
    let texts: Vec<(Vec<String>, usize)> =
        names.flatten().chain(literals).map(|(text, line)| (words(text), line)).collect();
    let foreign = hosts.iter().filter(|host| !file.path.starts_with(&format!("{HOSTS_FOLDER}/{host}/")));
    let found = foreign.filter_map(|host| {
        let line = texts.iter().filter(|(words, _)| mentions(words, host)).map(|(_, line)| line).min()?;
        Some(format!(
            "{}:{line}: `{host}`: only {HOSTS_FOLDER}/{host} names this host; pass its facts on as data",
            file.path
        ))
    });
    found.collect()
}

/// Whether one word, or two in a row as in `OpenCode`, spell the host's name.
fn mentions(words: &[String], host: &str) -> bool {
    words.iter().any(|word| word == host) || words.windows(2).any(|pair| pair.concat() == host)
}

/// The words of a name or a sentence, in lower case: `PI_HOME` and `isPi` have the word `pi`, and `pipe` has not.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    let text = RELEASED_NAMES.iter().fold(text.to_owned(), |text, name| text.replace(name, " "));
    for character in text.chars() {
        if previous.is_lowercase() && character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
        previous = character;
    }
    spaced
        .split(|character: char| !character.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}
