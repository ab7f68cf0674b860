//! Matches a specific ask or deny against a command. It reaches every spelling.
//!
//! The pattern is first matched as text. Failing that it is read as a command: its options may then stand anywhere and
//! have any of their names, and its other words must match the operands. So `git push --force *` matches
//! `git -C app push origin -f`.

use std::path::Path;
use std::sync::Arc;

use super::command_text::{CommandText, expand_home, is_option};
use super::operands::{compare, match_operands};
use super::path_resolver::PathResolver;
use super::subject::Match;
use crate::shell::{Argument, ArgumentKind, OptionUse, RiskKind, ShellCommand, Uncertainty, Word};
use crate::wildcard::{self, has_wildcards};

/// Whether an ask or a deny with this pattern would match `command`, or could for some value of its unknown words. The
/// pattern must not depend on where the home folder or the project is.
pub fn restriction_matches(pattern: &str, command: &ShellCommand) -> bool {
    restriction_match(pattern, &CommandText::in_folders(command, "~", Path::new("/"))) > Match::No
}

/// Whether `pattern`, which is an ask's or a deny's, matches the command.
pub(super) fn restriction_match(pattern: &str, text: &CommandText<'_>) -> Match {
    if let Some(kind) = RiskKind::from_pattern(pattern) {
        let risks = text.command.risks.iter().filter(|risk| risk.kind == kind);
        return risks.map(|risk| if risk.is_certain { Match::Yes } else { Match::Maybe }).max().unwrap_or(Match::No);
    }
    let reaches = |pattern: Option<&str>| pattern.map_or(Match::No, |pattern| reaches_named(pattern, text));
    let respelled = reaches(without_quotes(pattern).as_deref()).max(reaches(without_folder(pattern, text.command)));
    respelled.max(reaches_named(pattern, text))
}

/// The pattern without its quotes, if they are round an argument. One such as `echo "*` is about the quotes themselves.
fn without_quotes(pattern: &str) -> Option<String> {
    let (before, quoted) = pattern.split_at(pattern.bytes().position(|byte| matches!(byte, b'"' | b'\''))?);
    let starts_argument = before.ends_with([' ', '=']) && !before.starts_with('*');
    (starts_argument && quoted[1..].starts_with(char::is_alphanumeric)).then(|| pattern.replace(['"', '\''], ""))
}

/// The pattern without the folder of its program, if the command could run that program by another path.
fn without_folder<'p>(pattern: &'p str, command: &ShellCommand) -> Option<&'p str> {
    let slash =
        pattern.bytes().take_while(|&byte| byte != b' ').enumerate().filter(|(_, byte)| *byte == b'/').last()?.0;
    let (folder, rest) = pattern.split_at(slash + 1);
    let is_relative = !folder.starts_with(['/', '~', '$']);
    let could_be_it = match folder.trim_start_matches("./") {
        // `*/etc/passwd*` is about any word.
        _ if folder.starts_with('*') => false,
        // `./scripts/*` names nothing but its folder.
        name if rest.starts_with(['*', '?']) => {
            is_relative && !name.is_empty() && format!("/{}", command.program).contains(&format!("/{name}"))
        }
        // `./test` is not what `test` runs.
        _ => !is_relative || command.program.contains('/'),
    };
    could_be_it.then_some(rest)
}

fn reaches_named(pattern: &str, text: &CommandText<'_>) -> Match {
    if !text.could_be_named(pattern) {
        return Match::No;
    }
    let command = text.command;
    let expanded = expand_home(pattern, text.home);
    if wildcard::matches(pattern, &command.typed)
        || text.for_restrictions().any(|text| wildcard::matches(&expanded, text))
    {
        return Match::Yes;
    }
    if matches_long_value(&expanded, command) {
        return Match::Yes;
    }
    let mut tokens = expanded.split_whitespace();
    let program = tokens.next().unwrap_or_default();
    // An unknown word never counts as a possible match for a pattern that names no program, such as `* --force *`, and
    // it cannot stand for a pipe.
    let meets_unknowns = !program.starts_with('*') && !pattern.contains('|');
    let by_syntax = match [command.base_name(), &command.program].iter().any(|name| wildcard::matches(program, name)) {
        true => by_syntax(&tokens.collect::<Vec<_>>(), text),
        // `git*push*` names its program too.
        false if program.split('*').next() == Some(command.base_name()) => Match::No,
        false => return Match::No,
    };
    let could_match =
        || !command.is_literal() && text.for_restrictions().any(|text| could_match_words(&expanded, text, command));
    match by_syntax {
        Match::Yes => Match::Yes,
        Match::Maybe if meets_unknowns => Match::Maybe,
        _ if meets_unknowns && could_match() => Match::Maybe,
        _ => Match::No,
    }
}

/// Whether the pattern names an option whose value has several words, as if that option stood alone.
fn matches_long_value(pattern: &str, command: &ShellCommand) -> bool {
    let matches_alone = |name: &str, value: &Word| {
        let subcommands = command.arguments.iter().filter(|it| it.kind == ArgumentKind::Subcommand);
        let words = [command.base_name()].into_iter().chain(subcommands.map(|it| &*it.word.text));
        wildcard::matches(pattern, &words.chain([name, &value.text]).collect::<Vec<_>>().join(" "))
    };
    command.options.iter().any(|option| {
        let mut named = option.spellings.iter().filter(|name| pattern.split(' ').any(|token| token == *name));
        option.value.as_ref().is_some_and(|it| it.text.contains(' ') && named.any(|name| matches_alone(name, it)))
    })
}

/// Whether a pattern with `|` reaches a pipeline: its stages must turn up in order.
pub(super) fn pipeline_match(pattern: &str, stages: &[Vec<Arc<ShellCommand>>], paths: &PathResolver) -> Match {
    if !pattern.contains('|') {
        return Match::No;
    }
    let found_with = |least: Match| {
        let mut stages = stages.iter();
        pattern.split('|').map(str::trim).all(|wanted| {
            stages.any(|stage| {
                wanted == "*"
                    || stage.iter().any(|command| restriction_match(wanted, &CommandText::new(command, paths)) >= least)
            })
        })
    };
    [Match::Yes, Match::Maybe].into_iter().find(|&least| found_with(least)).unwrap_or(Match::No)
}

/// Matches as text, for patterns whose wildcards cross words. A pattern that names an option is left to the match by
/// syntax, which knows that an option's value, such as a commit message, is never an option itself.
fn could_match_words(pattern: &str, text: &str, command: &ShellCommand) -> bool {
    let has_free_text = command.arguments.iter().any(|it| it.word.uncertainty > Uncertainty::Number);
    has_free_text && !pattern.split(' ').any(is_option) && wildcard::could_match(pattern, text)
}

/// Matches the options that the pattern names wherever they stand, and the rest of it against the operands.
fn by_syntax(tokens: &[&str], text: &CommandText<'_>) -> Match {
    let command = text.command;
    let mut options = Match::Yes;
    let (mut names_options, mut is_marked_off) = (false, false);
    let mut wanted: Vec<&str> = Vec::new();
    let mut rest = tokens;
    while let [token, after @ ..] = rest {
        rest = after;
        if is_option(token) && is_marked_off {
            // An option for the program inside, such as a test binary.
            names_options = true;
            let passed_on = command.arguments.iter().skip_while(|argument| argument.word.text != "--");
            options = options.min(passed_on.map(|it| compare(token, &it.word.text)).max().unwrap_or(Match::No));
            wanted.extend((rest.is_empty() && token.ends_with('*')).then_some("*"));
        } else if is_option(token) {
            names_options = true;
            let (found, takes_next) = find_options(token, after.first().copied(), command);
            options = options.min(found);
            let last = if takes_next { after.first().unwrap_or(token) } else { token };
            rest = &after[usize::from(takes_next)..];
            if rest.is_empty() && last.ends_with('*') {
                wanted.push("*");
            }
        } else if *token == "--" {
            is_marked_off = true;
            options = options.min(has_marked_off_operand(command));
        } else {
            wanted.push(token);
        }
    }
    if options == Match::No {
        return Match::No;
    }
    wanted.dedup_by(|next, previous| *next == "*" && *previous == "*");
    let is_passed_on = |argument: &Argument| is_marked_off && is_option(&argument.word.text);
    let operands: Vec<_> = command.arguments.iter().filter(|it| is_operand(it.kind) && !is_passed_on(it)).collect();
    // A bare `git stash` or `python` means just that, not every use with options.
    let subcommands = operands.iter().take_while(|operand| operand.kind == ArgumentKind::Subcommand).count();
    let is_bare = !names_options && wanted.len() <= subcommands && !wanted.iter().any(|token| has_wildcards(token));
    if is_bare {
        return Match::No;
    }
    options.min(match_operands(&wanted, &operands).max(match_from_root(&wanted, &operands, text)))
}

/// Whether a command has what `--` in a pattern stands for. Before a file, the mark may be left out.
fn has_marked_off_operand(command: &ShellCommand) -> Match {
    let is_one = |argument: &Argument| match argument.kind {
        _ if argument.word.text == "--" => Match::Yes,
        kind if !is_operand(kind) => Match::No,
        _ if argument.word.uncertainty > Uncertainty::Number => Match::Maybe,
        _ => argument.file.is_some().into(),
    };
    command.arguments.iter().map(is_one).max().unwrap_or(Match::No)
}

/// Matches with the project's files named from its root, so that `.git` meets `./.git` and `$PWD/.git`.
fn match_from_root(wanted: &[&str], operands: &[&Argument], text: &CommandText<'_>) -> Match {
    // `./*` is not every operand.
    let plain =
        wanted.iter().map(|it| it.strip_prefix("./").filter(|rest| !rest.starts_with(['*', '?'])).unwrap_or(it));
    let respell = |it: &Argument| Some(Argument { word: Word::known(text.named_from_root(it)?), ..it.clone() });
    let respelled: Vec<_> = operands.iter().copied().map(respell).collect();
    if respelled.iter().all(Option::is_none) && plain.clone().eq(wanted.iter().copied()) {
        // The match as written has already answered.
        return Match::No;
    }
    let operands: Vec<_> = respelled.iter().zip(operands).map(|(new, old)| new.as_ref().unwrap_or(old)).collect();
    match_operands(&plain.collect::<Vec<_>>(), &operands)
}

fn is_operand(kind: ArgumentKind) -> bool {
    use ArgumentKind::{Operand, OperandOrValue, PlainOperand, Subcommand};
    matches!(kind, Subcommand | Operand | PlainOperand | OperandOrValue)
}

/// Looks for the option or cluster that `token` names. Also says whether `next` was taken as its value.
fn find_options(token: &str, next: Option<&str>, command: &ShellCommand) -> (Match, bool) {
    let is_spelled = |option: &OptionUse, name: &str| option.spellings.iter().any(|it| wildcard::matches(name, it));
    let takes_value = |name: &str| command.options.iter().any(|it| it.value.is_some() && is_spelled(it, name));
    let could_hide_one = |argument: &Argument| match argument.kind {
        ArgumentKind::PlainOperand => false,
        ArgumentKind::OptionValue => argument.word.uncertainty == Uncertainty::Words && argument.word.could_be_option(),
        _ => argument.word.could_be_option(),
    };
    let missing = if command.arguments.iter().any(could_hide_one) { Match::Maybe } else { Match::No };
    let find = |name: &str, value: Option<&str>| {
        let uses = command.options.iter().filter(|option| is_spelled(option, name));
        let values = uses.map(|option| match (value, &option.value) {
            (Some(wanted), Some(given)) => compare(wanted, &given.text),
            (Some(wanted), None) => follows_unknown_option(name, wanted, command),
            (None, _) => Match::Yes,
        });
        values.fold(missing, Match::max)
    };
    let find_with_next = |name: &str| match next.filter(|next| !is_option(next) && takes_value(name)) {
        Some(value) => (find(name, Some(value)), true),
        None => (find(name, None), false),
    };

    if let Some((name, value)) = token.split_once('=') {
        return (find(name, Some(value)), false);
    }
    if token.starts_with("--") || command.options.iter().any(|option| is_spelled(option, token)) {
        return find_with_next(token);
    }
    let cluster = token[1..].trim_end_matches('*');
    let mut found = if cluster.is_empty() { missing } else { Match::Yes };
    for (at, letter) in cluster.char_indices() {
        let name = format!("-{letter}");
        match &token[1 + at + letter.len_utf8()..] {
            "" => {
                let (last, takes_next) = find_with_next(&name);
                return (found.min(last), takes_next);
            }
            _ if cluster[..at].contains(letter) => {}
            value if takes_value(&name) => return (found.min(find(&name, Some(value))), false),
            _ => found = found.min(find(&name, None)),
        }
    }
    (found, false)
}

/// For `--name=value` in a pattern, where the program is not known to give `--name` a value.
fn follows_unknown_option(name: &str, value: &str, command: &ShellCommand) -> Match {
    let pairs = command.arguments.windows(2).filter(|pair| wildcard::matches(name, &pair[0].word.text));
    pairs.map(|pair| compare(value, &pair[1].word.text)).max().unwrap_or(Match::No)
}
