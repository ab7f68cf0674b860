//! The files and variables that inline code names, as in `python -c "print(open('.env').read())"`.
//!
//! This catches code that names its files openly. Code can compute any path, and only the sandbox stops that.

use std::collections::BTreeSet;

use toolgate_domain::Direction;
use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::{FileUse, Invocation};
use crate::analysis::usage::{Cause, Usage};

const MAX_PATH_BYTES: usize = 512;

/// Text that suggests a change to a file, in the common languages. Code that has none of it is checked only against the
/// rules on reading.
const WRITING: &str = "write append unlink remove rename replace delete rmtree rmdir rmsync rm( rm_ copy move dump save \
    truncate chmod link touch mkdir put_contents system spawn exec popen subprocess 'w \"w 'a' \"a\" 'r+ \"r+ '> \">";

/// The ends of the calls whose first argument is a path, and of those whose first argument is a line of shell.
const TAKING_PATH: [&str; 7] = ["open(", "path(", "filesync(", "file(", ".write(", ".read(", "_contents("];
const TAKING_LINE: [&str; 8] = ["system(", "system", "popen(", "exec(", "execsync(", "output(", "run(", "call("];

/// How the common languages spell the environment, and the functions that take one variable from it.
const ENVIRONMENTS: [&str; 9] =
    ["process.env", "Bun.env", "Deno.env", "import.meta.env", "environ", "getenv", "$_ENV", "$ENV", "ENV"];
/// The ends of the calls that print, or list, what they are given.
const SHOWING: [&str; 9] = ["print(", "log(", "dict(", "stringify(", "entries(", "dumps(", "print_r(", "pp", "puts"];

pub(super) fn add_effects(code: &str, invocation: &mut Invocation) {
    let literals = literals(code);
    invocation.files.extend(mentioned_files(code, &literals));
    // Text inside a literal is skipped, since scripts that edit source code hold all kinds of code there.
    for (before, next_literal) in literals {
        invocation.variables_in_code.extend(variables(before, next_literal));
    }
}

/// The variables that a stretch of code without literals reads: `process.env.NAME`, `os.environ["NAME"]`, or all in
/// `print(os.environ)`. The name may be the literal that follows the stretch.
fn variables(code: &str, next_literal: &str) -> Vec<Word> {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let mut names = Vec::new();
    for (at, spelling) in ENVIRONMENTS.iter().flat_map(|spelling| code.match_indices(spelling)) {
        let (before, after) = (&code[..at], &code[at + spelling.len()..]);
        if before.ends_with(is_in_name) || after.starts_with(is_in_name) {
            continue;
        }
        let member =
            after.strip_prefix(['.', '{']).map(|rest| rest.split(|it| !is_in_name(it)).next().unwrap_or_default());
        let before = before.strip_suffix("os.").unwrap_or(before).trim_end();
        let is_shown = before.is_empty() || SHOWING.iter().any(|call| before.ends_with(call));
        names.extend(match (after, member) {
            ("[" | "(" | "{" | ".get(" | ".fetch(", _) => Some(Word::known(next_literal)),
            (_, Some("items" | "values" | "toObject" | "each" | "to_h")) => Some(Word::unknown(Uncertainty::Text)),
            (_, Some(name)) => Some(Word::known(name)),
            _ => (is_shown && (after.is_empty() || after.starts_with([')', ',', '\n', ';'])))
                .then(|| Word::unknown(Uncertainty::Text)),
        });
    }
    names
}

/// The files that `code` may use.
fn mentioned_files(code: &str, literals: &[(&str, &str)]) -> Vec<FileUse> {
    let lower = code.to_ascii_lowercase();
    let mut paths = BTreeSet::new();
    // The literals so far of a path that is given in parts, as in `join(home, '.ssh', 'id_rsa')`.
    let mut joined = String::new();
    for &(before, text) in literals {
        let before = before.trim_end_matches(['r', 'b', 'f']).trim().to_ascii_lowercase();
        if TAKING_LINE.iter().any(|call| before.ends_with(call)) {
            paths.extend(text.split([' ', ';', '|', '<', '>', '\'', '"']).map(str::to_owned));
        }
        if text.len() > MAX_PATH_BYTES || text.contains('\n') {
            joined.clear();
            continue;
        }
        if TAKING_PATH.iter().any(|call| before.ends_with(call)) && !text.contains('/') && text.contains('.') {
            // A bare name counts only if it exists, but here it may be a new file.
            paths.insert(format!("./{text}"));
        }
        joined = match before.as_str() {
            "," | "/" | "+" | ") /" if joined.len() + text.len() < MAX_PATH_BYTES && !joined.is_empty() => {
                format!("{}/{}", joined.trim_end_matches('/'), text.trim_start_matches('/'))
            }
            _ if before.contains("home") && before.ends_with([',', '/', '+']) => {
                format!("~/{}", text.trim_start_matches('/'))
            }
            _ if text.starts_with(['.', '/', '~']) => text.to_owned(),
            _ => String::new(),
        };
        paths.extend([text.trim_start_matches("file://").to_owned(), joined.clone()]);
    }
    let may_write = WRITING.split_ascii_whitespace().any(|word| lower.contains(word));
    let usage = Usage::Content(if may_write { Direction::Both } else { Direction::Read });
    let is_path =
        |text: &String| text.contains(['.', '/']) && text.contains(char::is_alphanumeric) && !text.contains(HOLE);
    paths.into_iter().filter(is_path).map(|path| FileUse::named(Word::known(path), usage, Cause::Mentioned)).collect()
}

/// Each string literal, with the code between it and the one before, and last the remaining code.
/// A literal ends on its line unless it has triple
/// quotes or backticks, so an apostrophe in a comment hides nothing after it.
fn literals(code: &str) -> Vec<(&str, &str)> {
    let mut literals = Vec::new();
    let (mut after_last, mut at) = (0, 0);
    // For each kind of quote, the place up to which it is known not to close. This keeps the work linear.
    let mut unclosed = [0; QUOTES.len()];
    while let Some(start) = code[at..].find(['"', '\'', '`']).map(|offset| at + offset) {
        let kind = QUOTES.iter().position(|quote| code[start..].starts_with(quote)).unwrap_or_default();
        at = start + QUOTES[kind].len();
        if start < unclosed[kind] {
            continue;
        }
        match literal_length(&code[at..], QUOTES[kind]) {
            Ok(length) => {
                literals.push((&code[after_last..start], &code[at..at + length]));
                at += length + QUOTES[kind].len();
                after_last = at;
            }
            Err(searched) => unclosed[kind] = at + searched,
        }
    }
    literals.push((&code[after_last..], ""));
    literals
}

const QUOTES: [&str; 5] = ["\"\"\"", "'''", "`", "\"", "'"];

/// The length of the literal that `text` starts inside, or else how far its end was looked for.
fn literal_length(text: &str, quote: &str) -> Result<usize, usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'\n' if matches!(quote, "\"" | "'") => break,
            _ if bytes[at..].starts_with(quote.as_bytes()) => return Ok(at),
            _ => {}
        }
        at += 1;
    }
    Err(at)
}
