//! What Claude Code runs and reads while it loads a skill or a custom command. None of it comes to the hook as a call.
//!
//! It fills in the arguments, runs each ``!`command` `` and each fenced block that opens with `!`, and attaches each
//! `@path`.

use std::path::{Path, PathBuf};

use toolgate_domain::{Places, Request, normalise};

use super::HOST;
use crate::hosts::settings::{peek, read_text};
use crate::hosts::tool_input::{Malformed, attachments, within_limit};

/// The most text that filling in the arguments may produce.
const MAX_EXPANDED_BYTES: usize = 16 << 20;

/// The requests that loading the skill `name` with `arguments` makes in `folder`. Every file that could be that skill
/// counts.
pub(super) fn side_requests(
    name: &str,
    arguments: &str,
    folder: &Path,
    places: &Places,
) -> Result<Vec<Request>, Malformed> {
    let mut requests = Vec::new();
    for file in files(name, folder, places) {
        let Some(text) = read_text(&file).map_err(|error| error.to_string())? else { continue };
        let own_folder = file.parent().unwrap_or(folder).to_string_lossy();
        let text = with_arguments(&text.replace("${CLAUDE_SKILL_DIR}", &own_folder), arguments)?;
        requests.extend(commands(&text).map(|line| Request::Shell { line: line.to_owned(), folder: None }));
        let place = |name: &str| {
            normalise(
                &name.strip_prefix("~/").map_or_else(|| folder.join(name), |rest| places.home_variable().join(rest)),
            )
        };
        requests.extend(attachments(references(&text).map(place).filter(|file| file.exists()))?);
        within_limit(requests.len(), "commands")?;
    }
    Ok(requests)
}

/// Where a skill or a command of this name may lie. `a:b` is `b` of the plugin `a`, or of the subfolder `a`.
fn files(name: &str, folder: &Path, places: &Places) -> Vec<PathBuf> {
    let user = places.folder_of(HOST);
    let mut sources: Vec<PathBuf> =
        folder.ancestors().map(|folder| folder.join(HOST.profile().project_folder)).collect();
    sources.retain(|source| *source != user);
    let (plugin, bare) = name.split_once(':').map_or((None, name), |(plugin, bare)| (Some(plugin), bare));
    let installed = peek(&user.join("plugins/installed_plugins.json"));
    let plugins = installed["plugins"].as_object().into_iter().flatten();
    let plugins = plugins.filter(|(id, _)| plugin.is_none_or(|plugin| id.split('@').next() == Some(plugin)));
    let versions = plugins.flat_map(|(_, versions)| versions.as_array().into_iter().flatten());
    let of_plugins = versions.filter_map(|version| Some((PathBuf::from(version["installPath"].as_str()?), bare)));
    let in_source = |(source, name): (PathBuf, &str)| {
        let name = name.replace(':', "/");
        [source.join("skills").join(&name).join("SKILL.md"), source.join("commands").join(name + ".md")]
    };
    let own = sources.into_iter().chain([user.clone()]).map(|source| (source, name));
    own.chain(of_plugins).flat_map(in_source).filter(|file| file.is_file()).collect()
}

/// `text` with `$ARGUMENTS`, `$ARGUMENTS[N]` and `$N` filled in. The first argument is number 0.
fn with_arguments(text: &str, arguments: &str) -> Result<String, Malformed> {
    let words = shlex::split(arguments).unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
    let word = |digits: &str| digits.parse().ok().map(|at: usize| words.get(at).map_or("", String::as_str));
    let mut pieces = text.split('$');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let indexed = piece.strip_prefix("ARGUMENTS[").and_then(|rest| rest.split_once(']'));
        let numbered =
            piece.split_at(piece.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(piece.len()));
        let by_number = indexed.into_iter().chain([numbered]).find_map(|(digits, rest)| Some((word(digits)?, rest)));
        let (value, rest) =
            by_number.or_else(|| Some((arguments, piece.strip_prefix("ARGUMENTS")?))).unwrap_or(("$", piece));
        filled.extend([value, rest]);
        if filled.len() > MAX_EXPANDED_BYTES {
            return Err(format!("with its arguments the skill is over the limit of {MAX_EXPANDED_BYTES} bytes"));
        }
    }
    Ok(filled)
}

fn commands(text: &str) -> impl Iterator<Item = &str> {
    let blocks = text.split("```!").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0));
    let starts = text.match_indices("!`").filter(|(at, _)| starts_word(text, *at));
    let inline = starts.filter_map(|(at, _)| Some(text[at + 2..].split_once('`')?.0));
    blocks.chain(inline).map(str::trim).filter(|line| !line.is_empty())
}

/// Each `@path` or `@"a path"`, with and without a line range or punctuation at its end.
fn references(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices('@').filter(|(at, _)| starts_word(text, *at));
    let names = starts.filter_map(|(at, _)| match text[at + 1..].strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text[at + 1..].split(char::is_whitespace).next(),
    });
    let forms = |name| {
        let file = str::split(name, '#').next().unwrap_or(name);
        [name, file, file.trim_end_matches(|it: char| !it.is_alphanumeric() && it != '_')]
    };
    names.flat_map(forms).filter(|name| !name.is_empty())
}

fn starts_word(text: &str, at: usize) -> bool {
    text[..at].chars().next_back().is_none_or(char::is_whitespace)
}
