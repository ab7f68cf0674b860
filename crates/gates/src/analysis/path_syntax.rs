//! Turns a tool's path argument into the files that the tool may open.

use std::path::{Path, PathBuf};

use toolgate_domain::{FileSystem, PathSyntax, normalise};
use unicode_normalization::UnicodeNormalization;
use url::Url;

/// Interprets the path arguments of a tool that runs in `folder`.
pub(crate) struct PathArguments<'a> {
    pub(crate) folder: &'a Path,
    pub(crate) home: &'a Path,
    pub(crate) disk: &'a dyn FileSystem,
}

impl PathArguments<'_> {
    /// Every absolute path that `given` can mean, links unresolved. A tool that `creates` its file tries no other
    /// spelling of a missing name.
    pub(crate) fn candidates(&self, given: &str, syntax: PathSyntax, creates: bool) -> Vec<PathBuf> {
        let mut candidates = match syntax {
            PathSyntax::Kernel => vec![self.folder.join(given)],
            PathSyntax::Lexical => vec![normalise(&self.folder.join(given))],
            PathSyntax::Lenient => {
                // Before 1.11, Pi dropped a leading `@` and flattened every space.
                let earlier = flatten_spaces(given.strip_prefix('@').unwrap_or(given));
                let texts = [Some(given), (earlier != given).then_some(&earlier)];
                texts.into_iter().flatten().map(|text| self.open_leniently(text, creates)).collect()
            }
            PathSyntax::Any => [PathSyntax::Lenient, PathSyntax::Lexical, PathSyntax::Kernel]
                .into_iter()
                .flat_map(|syntax| self.candidates(given, syntax, creates))
                .collect(),
        };
        candidates.dedup();
        candidates
    }

    fn open_leniently(&self, given: &str, creates: bool) -> PathBuf {
        let (start, text) = match given.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                (self.home, rest.trim_start_matches('/').to_owned())
            }
            _ => (self.folder, file_url_path(given).unwrap_or_else(|| given.to_owned())),
        };
        let place = |text: &str| normalise(&start.join(text));
        let as_written = place(&text);
        if creates || self.disk.exists(&as_written) {
            return as_written;
        }
        let spellings = [flatten_spaces(&text), text].into_iter().rev().flat_map(|text| other_spellings(&text));
        spellings
            .map(|text| place(&text))
            .find(|path| *path != as_written && self.disk.exists(path))
            .unwrap_or(as_written)
    }
}

fn file_url_path(text: &str) -> Option<String> {
    let url = Url::parse(text.starts_with("file://").then_some(text)?).ok()?;
    Some(url.to_file_path().ok()?.to_string_lossy().into_owned())
}

/// The names that macOS gives screenshots and accented files, in the order in which Pi tries them.
fn other_spellings(text: &str) -> [String; 5] {
    let is_time_of_day = |rest: &str| rest.get(..3).is_some_and(|it| ["AM.", "PM."].contains(&&*it.to_uppercase()));
    let narrow_space = |(at, character)| match character {
        ' ' if is_time_of_day(&text[at + 1..]) => '\u{202f}',
        _ => character,
    };
    let decomposed: String = text.nfd().collect();
    let curl = |text: &str| text.replace('\'', "\u{2019}");
    [
        text.to_owned(),
        text.char_indices().map(narrow_space).collect(),
        decomposed.clone(),
        curl(text),
        curl(&decomposed),
    ]
}

fn flatten_spaces(text: &str) -> String {
    text.replace(|it| matches!(it, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}'), " ")
}

#[cfg(test)]
mod tests {
    use toolgate_domain::MemoryFileSystem;

    use super::*;

    fn check(syntax: PathSyntax, creates: bool, table: &[(&str, &[&str])]) {
        let names = ["/p/a b.txt", "/p/shot 1\u{202f}PM.txt", "/p/cafe\u{301}.txt", "/p/it\u{2019}s.txt"];
        let disk = names.into_iter().fold(MemoryFileSystem::default(), MemoryFileSystem::file);
        let reader = PathArguments { folder: Path::new("/p"), home: Path::new("/h"), disk: &disk };
        for (given, expected) in table {
            let expected: Vec<_> = expected.iter().map(PathBuf::from).collect();
            assert_eq!(reader.candidates(given, syntax, creates), expected, "{given}");
        }
    }

    #[test]
    fn a_lenient_tool_opens_what_a_real_one_was_seen_to_open() {
        check(
            PathSyntax::Lenient,
            false,
            &[
                ("~/note.txt", &["/h/note.txt"]),
                ("~root/x", &["/p/~root/x"]),
                ("$HOME/x", &["/p/$HOME/x"]),
                ("FILE:///x", &["/p/FILE:/x"]),
                ("file:///p/%61.txt", &["/p/a.txt"]),
                ("@.env", &["/p/@.env", "/p/.env"]),
                ("link/../a.txt", &["/p/a.txt"]),
                ("a\u{a0}b.txt", &["/p/a b.txt"]),
                ("shot 1 PM.txt", &["/p/shot 1\u{202f}PM.txt"]),
                ("caf\u{e9}.txt", &["/p/cafe\u{301}.txt"]),
                ("it's.txt", &["/p/it\u{2019}s.txt"]),
            ],
        );
    }

    #[test]
    fn a_tool_that_creates_its_file_tries_no_other_spelling() {
        check(PathSyntax::Lenient, true, &[("it's.txt", &["/p/it's.txt"])]);
    }

    #[test]
    fn other_syntaxes_take_a_tilde_as_a_name_and_differ_on_dot_dot() {
        check(PathSyntax::Lexical, false, &[("~/l/../a", &["/p/~/a"])]);
        check(PathSyntax::Kernel, false, &[("~/l/../a", &["/p/~/l/../a"])]);
        check(PathSyntax::Any, false, &[("~/l/../a", &["/h/a", "/p/~/a", "/p/~/l/../a"])]);
    }
}
