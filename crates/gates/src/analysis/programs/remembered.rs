//! How much of a command an approval remembers.

use toolgate_domain::shell::{ArgumentKind, Remembered};

use super::parsed_args::ParsedArgs;
use super::table::{self, OptionEffect, Property};
use super::words::{base_name, is_name};
use super::{Invocation, Runs, verbs};

/// The widest form of the command that is safe to approve: `git commit` with any arguments, but `rm -r x` exactly.
pub(super) fn of(args: &ParsedArgs<'_>, invocation: &Invocation) -> Remembered {
    let ParsedArgs { entry, words, after_subcommands: next, .. } = *args;
    let runs_input = invocation.inner.iter().any(|inner| inner.runs == Runs::Input);
    if invocation.unknown.is_some() || runs_input || (entry.is(Property::Interpreter) && args.takes_code_from_input()) {
        return Remembered::Line;
    }
    let is_exact = [Property::ExactApproval, Property::Interpreter, Property::Privileged, Property::Wrapper]
        .iter()
        .any(|it| entry.is(*it));
    // A prefix of the program alone would cover every subcommand.
    let lacks_subcommand = entry.is(Property::Subcommands) && args.command.is_none();
    if is_exact || lacks_subcommand || args.option_with(OptionEffect::ExactApproval).is_some() {
        return Remembered::Words;
    }
    let prefix = |end: usize| {
        Remembered::Prefix(invocation.kinds[..end].iter().filter(|kind| **kind != ArgumentKind::HarmlessGlobal).count())
    };
    if let Some(start) = args.command {
        return match table::program(base_name(&words[start].text)) {
            _ if entry.is(Property::JoinsCommand) || words[start].text.contains('=') => Remembered::Words,
            None => prefix(start + 1),
            Some(inner) => {
                let args = super::parser::parse(base_name(&words[start].text), inner, &words[start + 1..], 0);
                // One runner in another is rare, and following them would have no bound.
                let plain = Invocation { kinds: args.kinds.clone(), ..Invocation::default() };
                match args.command.map_or_else(|| of(&args, &plain), |_| Remembered::Words) {
                    Remembered::Prefix(_) if plain.kinds.contains(&ArgumentKind::HarmlessGlobal) => Remembered::Words,
                    Remembered::Prefix(count) => prefix(start + 1 + count),
                    exact => exact,
                }
            }
        };
    }
    if args.program_entry.is(Property::NestedGroups) {
        return through_query(args).map_or(Remembered::Words, prefix);
    }
    let is_unlisted = !entry.has_properties() && entry.guesses_every_word() && next == 0;
    match words.get(next).filter(|word| is_name(word)) {
        Some(_) if entry.is(Property::Task) || is_unlisted => prefix(next + 1),
        None if entry.is(Property::Task) => Remembered::Words,
        _ if entry.is(Property::Runner) => Remembered::Words,
        _ => prefix(next),
    }
}

/// The index after the verb, if the verb only queries. A shorter prefix would cover every verb of its group.
fn through_query(args: &ParsedArgs<'_>) -> Option<usize> {
    let first = args.kinds.iter().position(|kind| *kind == ArgumentKind::Subcommand)?;
    let mut names = args.words[first..].iter().take_while(|word| is_name(word));
    let verb = names.position(|word| verbs::is_query(&word.text))?;
    Some(first + verb + 1)
}
