//! Whether a rule or an approval is narrow enough to override a preset's restriction. It must itself fall under the
//! restriction, which shows that the user meant it: `git push --force *` overrides the ask on a force push, and
//! `git *` does not.

use super::command_text::{CommandText, expand_home, is_option};
use super::path_resolver::PathResolver;
use super::restriction_match::restriction_match;
use super::subject::{Match, RuleId};
use crate::shell::{Argument, OptionUse, RiskKind, ShellCommand, Uncertainty, Word};
use crate::wildcard::{self, HOLE, has_wildcards};
use crate::{AccessIntent, Grant, Rule, fold_name};

/// Whether `grant`, which covers `intent`, falls under `restriction`.
pub(crate) fn grant_falls_under(
    grant: &Grant,
    restriction: &Rule,
    intent: &AccessIntent,
    paths: &PathResolver,
) -> bool {
    match (grant, intent) {
        (Grant::Command(_) | Grant::File(..), _) => true,
        (Grant::CommandPrefix(_), AccessIntent::Command(command)) => {
            command_falls_under(&grant.to_string(), &restriction.pattern, command, paths)
        }
        (Grant::Folder(folder, _), _) => {
            let anything_inside = format!("{}/{HOLE}", fold_name(&folder.to_string_lossy()));
            paths.covers(RuleId { file: usize::MAX, rule: None }, restriction, &anything_inside, false)
        }
        _ => false,
    }
}

/// Whether `pattern`, which matches `command`, falls under `restriction`.
///
/// The test is whether the restriction still matches once the command is cut down to the words that the pattern names.
/// For `git push --force origin`, the pattern `git push *` leaves `git push`, which is no force push.
pub(super) fn command_falls_under(
    pattern: &str,
    restriction: &str,
    command: &ShellCommand,
    paths: &PathResolver,
) -> bool {
    if pattern == restriction {
        return true;
    }
    if let Some(kind) = RiskKind::from_pattern(restriction) {
        return command.risks.iter().filter(|risk| risk.kind == kind).all(|risk| risk.is_named_by(pattern));
    }
    let pattern = expand_home(pattern, paths.home_text());
    let mut tokens = pattern.split_whitespace();
    let names_program = tokens.next().is_some_and(|program| !has_wildcards(program));
    let (stars, tokens): (Vec<_>, Vec<_>) = tokens.partition(|token| *token == "*");
    // `env *` is wider than `env`.
    if !names_program || (!stars.is_empty() && !restriction.ends_with('*')) {
        return false;
    }
    let named = |argument: &Argument| {
        let token = tokens.iter().find(|token| wildcard::matches(token, &argument.word.text))?;
        let uncertainty = if has_wildcards(token) { Uncertainty::Text } else { Uncertainty::None };
        let word = Word { text: wildcard::with_holes(token), uncertainty, names: None };
        Some(Argument { word, kind: argument.kind, file: argument.file.clone().filter(|_| !has_wildcards(token)) })
    };
    let options = command.options.iter().filter(|option| tokens.iter().any(|token| names_option(token, option)));
    let is_value_named = |value: &Word| tokens.iter().any(|token| token.ends_with(&value.text));
    let named_part = ShellCommand {
        typed: wildcard::with_holes(&pattern),
        program: command.program.clone(),
        arguments: command.arguments.iter().filter_map(named).collect(),
        options: options.map(|it| OptionUse { value: it.value.clone().filter(is_value_named), ..it.clone() }).collect(),
        ..ShellCommand::default()
    };
    restriction_match(restriction, &CommandText::new(&named_part, paths)) == Match::Yes
}

/// Whether a word of a pattern spells `option` out, alone or in a cluster such as `-rf`.
fn names_option(token: &str, option: &OptionUse) -> bool {
    let name = token.split(['=', '*']).next().unwrap_or_default();
    let is_cluster_with = |spelling: &str| match spelling.as_bytes() {
        [b'-', letter] => !name.starts_with("--") && name.as_bytes()[1..].contains(letter),
        _ => false,
    };
    is_option(name) && option.spellings.iter().any(|spelling| spelling == name || is_cluster_with(spelling))
}
