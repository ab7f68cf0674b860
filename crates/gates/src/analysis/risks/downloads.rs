//! Finds the commands that run code which the same line fetches: through a pipe, a substitution or a file.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use toolgate_domain::shell::{Remembered, Risk, RiskKind, ShellCommand};
use toolgate_domain::wildcard::HOLE;

use crate::analysis::programs;
use crate::analysis::shell::{Analysis, Cause, Target};

/// Each risk, with the index of its command.
pub(super) fn find(analysis: &Analysis) -> Vec<(usize, Risk)> {
    let downloaders: HashSet<&str> =
        analysis.commands.iter().filter(|it| downloads(it)).map(|it| it.base_name()).collect();
    if downloaders.is_empty() {
        return Vec::new();
    }
    let mut after_download: HashSet<&Arc<ShellCommand>> = HashSet::new();
    for stages in &analysis.pipelines {
        after_download
            .extend(stages.iter().skip_while(|stage| !stage.iter().any(|it| downloads(it))).skip(1).flatten());
    }
    let saved = saved_names(analysis);
    let is_saved = |path: &str| Path::new(path).file_name().is_some_and(|name| saved.contains(name));
    let runs_download = |command: &Arc<ShellCommand>| {
        if names_input_as_script(command) && after_download.contains(command) {
            return true;
        }
        if !runs_code(command) {
            return command.program.contains('/') && is_saved(&command.program);
        }
        // The first word that is no option is the script, or the code after `-c`.
        let code = command.arguments.iter().map(|argument| &argument.word).find(|word| !word.text.starts_with('-'));
        let reads_input = command.remembered == Remembered::Line || code.is_some_and(|it| it.text == "/dev/stdin");
        let is_substituted = code.is_none_or(|it| it.text.starts_with(HOLE) || it.text.starts_with("/dev/fd/"));
        (reads_input && after_download.contains(command))
            || code.is_some_and(|script| is_saved(&script.text))
            || (is_substituted && substitutions(&command.typed).any(|program| downloaders.contains(program)))
    };
    let risky = analysis.commands.iter().enumerate().filter(|(_, command)| runs_download(command));
    risky
        .map(|(index, _)| (index, Risk { kind: RiskKind::RunsDownload, words: Vec::new(), is_certain: true }))
        .collect()
}

fn downloads(command: &ShellCommand) -> bool {
    programs::downloads(command.base_name())
}

fn runs_code(command: &ShellCommand) -> bool {
    matches!(command.base_name(), "eval" | "source" | ".") || programs::is_interpreter(command.base_name())
}

/// `deno run -`, `uv run -`, and `php -- ARGUMENTS`, whose script is its input.
fn names_input_as_script(command: &ShellCommand) -> bool {
    let words = command.arguments.iter().map(|argument| argument.word.text.as_str());
    let mut operands = words.filter(|word| !word.starts_with('-') || matches!(*word, "-" | "--"));
    match operands.next() {
        Some("run") => operands.next() == Some("-"),
        first => first == Some("--") && command.base_name().starts_with("php"),
    }
}

/// The program that starts each substitution in `typed`.
fn substitutions(typed: &str) -> impl Iterator<Item = &str> {
    typed.split(['(', '`']).skip(1).filter_map(|inside| inside.split_whitespace().next()?.rsplit('/').next())
}

/// The names of the files that the downloads are saved under.
fn saved_names(analysis: &Analysis) -> HashSet<&OsStr> {
    let mut names = HashSet::new();
    // A redirect belongs to no command, but is recorded just before the accesses of its own.
    let mut redirected = Vec::new();
    for access in &analysis.accesses {
        let name = match &access.target {
            Target::Path(path) if access.usage.direction().writes() && access.cause != Cause::WorkingFolder => {
                path.file_name()
            }
            _ => None,
        };
        match access.command {
            None => redirected.extend(name),
            Some(index) if downloads(&analysis.commands[index]) => names.extend(redirected.drain(..).chain(name)),
            Some(_) => redirected.clear(),
        }
    }
    names
}
