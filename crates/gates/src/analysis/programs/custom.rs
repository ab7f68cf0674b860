//! Applies what the user's policy says of programs: `commandEffects` and `commandWrappers`.

use toolgate_domain::shell::{ArgumentKind, OptionUse, Remembered, RuleRequirement, Word, allowed_name};
use toolgate_domain::{CommandEffects, CommandWrapper, Direction, OperandEffect, Settings};

use super::table::{Entry, Role};
use super::words::{assignment, base_name, splits};
use super::{FileUse, Inner, Invocation, Runs, ambiguous_options};
use crate::analysis::usage::{Cause, Usage};

const MAX_AMBIGUITIES: usize = 8;

/// What a command does if the user has declared it a wrapper, and it has a command inside.
pub(super) fn wrapper(program: &str, arguments: &[Word], settings: &Settings) -> Option<Invocation> {
    let candidates = settings.command_wrappers.iter().filter_map(|(key, wrapper)| {
        if wrapper.only_if_unknown && super::table::program(&base_name(program).to_lowercase()).is_some() {
            return None;
        }
        let mut names = key.split_whitespace();
        let name = names.next().filter(|name| [program, base_name(program)].contains(name))?;
        let start = move |valued| command_start(wrapper, names.clone(), arguments, valued);
        Some((start(0)?, start, wrapper.transparent && [program, allowed_name(program)].contains(&name)))
    });
    let (Start { at: start, subcommands, ambiguities }, other_start, is_transparent) =
        candidates.max_by_key(|(start, ..)| start.subcommands.len())?;
    let assignments = arguments[start..].iter().map_while(assignment);
    let environment: Vec<_> = assignments.map(|(name, value)| (name.to_owned(), value)).collect();
    let (own, words) = arguments.split_at(start + environment.len());
    let first = words.first()?;

    let mut invocation = ambiguous_options::analyse("", Entry::default(), &own[..start]);
    invocation.kinds.resize(arguments.len(), ArgumentKind::Operand);
    subcommands.iter().for_each(|&at| invocation.kinds[at] = ArgumentKind::Subcommand);
    invocation.files.retain(|file| file.argument.is_none_or(|at| !subcommands.contains(&at)));
    invocation.remembered = Remembered::Words;
    if is_transparent {
        (invocation.requirement, invocation.folder_use) = (RuleRequirement::NoRuleNeeded, None);
    }
    if own.iter().any(splits) {
        invocation.unknown = Some("an unknown word comes before the command that it runs".into());
    }
    // A wrapper that is given one word with spaces in it hands that to a shell.
    let inner = match words.len() == 1 && first.text.contains(char::is_whitespace) {
        true => Inner::script(first.clone()),
        false => Inner::new(Runs::Words(words.to_vec())),
    };
    invocation.inner.push(Inner { in_runner: !is_transparent, environment, ..inner });
    // An option that the user did not list may take a value too, and then the command starts later.
    let later = (1..=MAX_AMBIGUITIES).take_while(|_| ambiguities > 0).map_while(other_start);
    for (valued, Start { at, ambiguities, .. }) in (1..).zip(later).take_while(|(valued, it)| *valued <= it.ambiguities)
    {
        let words = arguments[at..].iter().skip_while(|word| assignment(word).is_some()).cloned().collect();
        invocation.inner.push(Inner { in_runner: true, ..Inner::new(Runs::Words(words)) });
        if valued == MAX_AMBIGUITIES && ambiguities > MAX_AMBIGUITIES {
            invocation.unknown = Some("it has too many options that are not known".into());
        }
    }
    Some(invocation)
}

/// Where a wrapper's own words end.
struct Start {
    /// Where the command starts.
    at: usize,
    /// The places of the wrapper's subcommands.
    subcommands: Vec<usize>,
    /// How many options before it are not listed and could take the next word.
    ambiguities: usize,
}

/// Parses the wrapper's own words. Of the options that the user did not list, the first `valued` take a value.
fn command_start<'k>(
    wrapper: &CommandWrapper,
    subcommands: impl Iterator<Item = &'k str>,
    arguments: &[Word],
    valued: usize,
) -> Option<Start> {
    let mut ambiguities = 0;
    let mut subcommands = subcommands.peekable();
    let (mut at, mut places, mut operands, mut options_ended) = (0, Vec::new(), 0, false);
    loop {
        let text = arguments.get(at)?.text.as_str();
        if text == "--" {
            options_ended = true;
        } else if text.starts_with('-') && !options_ended {
            let ends_cluster = |name: &str| {
                name.len() == 2 && !text.starts_with("--") && text.find(&name[1..]) == Some(text.len() - 1)
            };
            let is_listed =
                wrapper.value_options.iter().any(|name| name == text || (name.is_ascii() && ends_cluster(name)));
            let is_ambiguous = !is_listed && !text.contains('=') && !arguments.get(at + 1)?.text.starts_with('-');
            ambiguities += usize::from(is_ambiguous);
            at += usize::from(is_listed || (is_ambiguous && ambiguities <= valued));
        } else if let Some(subcommand) = subcommands.next() {
            (subcommand == text).then(|| places.push(at))?;
        } else if operands < wrapper.skip_operands {
            operands += 1;
        } else {
            return Some(Start { at, subcommands: places, ambiguities });
        }
        at += 1;
    }
}

/// Replaces the guesses about a program's operands with what the user's `commandEffects` entry says of them.
pub(super) fn apply_effects(program: &str, arguments: &[Word], settings: &Settings, invocation: &mut Invocation) {
    let entries = &settings.command_effects;
    let Some(mut entry) = entries.get(program).or_else(|| entries.get(allowed_name(program))) else { return };
    let is_operand = |kind: ArgumentKind| {
        use ArgumentKind::{Operand, OperandOrValue, PlainOperand, Subcommand};
        matches!(kind, Operand | OperandOrValue | PlainOperand | Subcommand)
    };
    let (mut effect, mut subcommands) = (entry.operands, Vec::new());
    let mut is_cancelled = cancels(entry, arguments, &invocation.options);
    for at in (0..arguments.len()).filter(|&at| is_operand(invocation.kinds[at])) {
        // After an option that may take a value, it is not known which word is the subcommand.
        let is_unsure = invocation.kinds[at] == ArgumentKind::OperandOrValue || arguments[at].literal().is_none();
        is_cancelled |= is_unsure && !entry.subcommands.is_empty();
        let Some(subcommand) = entry.subcommands.get(&arguments[at].text) else { break };
        (entry, effect) = (subcommand, subcommand.operands.or(effect));
        is_cancelled |= cancels(entry, arguments, &invocation.options);
        subcommands.push(at);
    }
    let Some(effect) = effect.filter(|_| !is_cancelled) else { return };
    let kinds = &invocation.kinds;
    invocation.files.retain_mut(|file| {
        let operand = file.argument.filter(|&at| is_operand(kinds[at]));
        match (effect, operand) {
            _ if file.cause != Cause::Guess => {}
            (_, Some(at)) if subcommands.contains(&at) => return false,
            (OperandEffect::Text, Some(_)) => return false,
            (OperandEffect::Text, None) => {}
            (OperandEffect::Files(direction), Some(_)) => {
                let named = FileUse::new(file.path.clone(), Role::Edit).at(operand);
                *file = FileUse { usage: Usage::Content(direction), ..named };
            }
            (OperandEffect::Files(_), None) => {}
        }
        true
    });
    if effect == OperandEffect::Files(Direction::Read) {
        invocation.folder_use = invocation.folder_use.and(Some(Direction::Read));
    }
}

/// Whether one of the entry's `unlessOption` may have been given: in a cluster, abbreviated, or as an unknown word.
fn cancels(entry: &CommandEffects, arguments: &[Word], options: &[OptionUse]) -> bool {
    entry.unless_options.iter().any(|name| {
        let is_given = |word: &Word| {
            let written = word.text.split('=').next().unwrap_or_default();
            word.could_be_option()
                || written == name
                || (written.len() > 2 && written.starts_with("--") && name.starts_with(written))
        };
        arguments.iter().any(is_given) || options.iter().any(|option| option.spellings.iter().any(|it| it == name))
    })
}
