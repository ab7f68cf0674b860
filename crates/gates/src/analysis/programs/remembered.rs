//! How much of a command an approval remembers.

use toolgate_domain::shell::{ArgumentKind, Remembered};

use super::reading::Reading;
use super::table::{self, Mark, Trait};
use super::words::{base_name, is_name};
use super::{Invocation, Runs};

pub(super) fn of(reading: &Reading<'_>, invocation: &Invocation) -> Remembered {
    let Reading { entry, words, after_subcommands: next, .. } = *reading;
    let runs_input = invocation.inner.iter().any(|inner| inner.runs == Runs::Input);
    if invocation.unknown.is_some() || runs_input || (entry.is(Trait::Interpreter) && takes_code_from_input(reading)) {
        return Remembered::Line;
    }
    let is_exact = [Trait::Exact, Trait::Interpreter, Trait::Privileged, Trait::Wrapper].iter().any(|it| entry.is(*it));
    // Every subcommand would be within an approval of the program alone.
    let lacks_subcommand = entry.is(Trait::Subcommands) && reading.command.is_none();
    if is_exact || lacks_subcommand || reading.marked(Mark::Exact).is_some() {
        return Remembered::Words;
    }
    let prefix = |end: usize| {
        Remembered::Prefix(invocation.kinds[..end].iter().filter(|kind| **kind != ArgumentKind::HarmlessGlobal).count())
    };
    if let Some(start) = reading.command {
        return match table::program(base_name(&words[start].text)) {
            _ if entry.is(Trait::Joins) || words[start].text.contains('=') => Remembered::Words,
            None => prefix(start + 1),
            Some(inner) => {
                let reading = super::parser::read(base_name(&words[start].text), inner, &words[start + 1..], 0);
                // One runner in another is rare, and following them would have no bound.
                let plain = Invocation { kinds: reading.kinds.clone(), ..Invocation::default() };
                match reading.command.map_or_else(|| of(&reading, &plain), |_| Remembered::Words) {
                    Remembered::Prefix(_) if plain.kinds.contains(&ArgumentKind::HarmlessGlobal) => Remembered::Words,
                    Remembered::Prefix(count) => prefix(start + 1 + count),
                    exact => exact,
                }
            }
        };
    }
    if reading.top.is(Trait::Groups) {
        return through_query(reading).map_or(Remembered::Words, prefix);
    }
    let is_stranger = entry.traits == 0 && [entry.operands, entry.options, entry.like] == [""; 3] && next == 0;
    match words.get(next).filter(|word| is_name(word)) {
        Some(_) if entry.is(Trait::Task) || is_stranger => prefix(next + 1),
        None if entry.is(Trait::Task) => Remembered::Words,
        _ if entry.is(Trait::Runner) => Remembered::Words,
        _ => prefix(next),
    }
}

/// The place after the verb, if that only asks. A shorter prefix would take in every verb of its group.
fn through_query(reading: &Reading<'_>) -> Option<usize> {
    // `logs` and `search` are left out, as they also name groups.
    const QUERIES: [&str; 5] = ["describe", "get", "list", "ls", "show"];
    let first = reading.kinds.iter().position(|kind| *kind == ArgumentKind::Subcommand)?;
    let mut names = reading.words[first..].iter().take_while(|word| is_name(word));
    let verb = names.position(|word| word.text.split('-').next().is_some_and(|verb| QUERIES.contains(&verb)))?;
    Some(first + verb + 1)
}

fn takes_code_from_input(reading: &Reading<'_>) -> bool {
    let code = reading.operand_words().next().or(reading.command.map(|at| &reading.words[at]));
    reading.marked(Mark::First).is_none() && code.is_none_or(|word| word.text == "-" || word.text.starts_with("/dev/"))
}
