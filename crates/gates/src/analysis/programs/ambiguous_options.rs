//! Handles options that the table lacks. Each may or may not take a value, so a command counts as doing what any of
//! its possible parses does.
//!
//! For example, in `grep --novel a b`, either `a` is the pattern and `b` a file, or `a` is the option's value, `b` the
//! pattern, and no file is read. The parser takes the likelier side of each ambiguity unless the matching bit of
//! `choices` is set. This module starts with no bit set, and then sets one bit at a time. Setting one can reveal or hide
//! later ambiguities, so the search only goes on with those after it.

use toolgate_domain::shell::Word;

use super::parsed_args::ParsedArgs;
use super::table::{Entry, Property, Role};
use super::{FileUse, Inner, Invocation, Runs, conventions, parser, remembered, scanners};

const MAX_PARSES: usize = 32;

/// The merged effects of every way to parse `words`.
pub(super) fn analyse(program: &str, entry: Entry, words: &[Word]) -> Invocation {
    let mut first = parser::parse(program, entry, words, 0);
    let mut merged = scanners::scan(&mut first);
    merged.remembered = remembered::of(&first, &merged);
    if !program.is_empty() {
        merged.inner.extend(conventions::commands_after_run(&first));
    }
    if first.ambiguities == 0 || is_same_either_way(entry) {
        return merged;
    }
    // Each item holds the choices of a finished parse, and the later ambiguities that are still to be tried.
    let mut open = vec![(0_u32, 0..first.ambiguities)];
    let mut parses = 1;
    while let Some((choices, ambiguities)) = open.pop() {
        for ambiguity in ambiguities {
            parses += 1;
            if parses > MAX_PARSES || ambiguity >= u32::BITS {
                merged.merge(worst_case(first));
                return merged;
            }
            let mut other = parser::parse(program, entry, words, choices | 1 << ambiguity);
            open.push((choices | 1 << ambiguity, ambiguity + 1..other.ambiguities));
            merged.merge(scanners::scan(&mut other));
        }
    }
    merged
}

/// Whether it makes no difference to this program if a word is an operand or an option's value.
fn is_same_either_way(entry: Entry) -> bool {
    let is_all_text = entry.is(Property::NoFiles) && entry.roles().eq([(Role::Text, true)]);
    entry.scanner == 0 && !entry.is(Property::Subcommands) && (is_all_text || entry.guesses_every_word())
}

/// With too many parses to try, any word may be a file, and any may start the command inside.
fn worst_case(mut args: ParsedArgs<'_>) -> Invocation {
    args.may_hide_option = true;
    let mut worst = scanners::scan(&mut args);
    let places = || (0..args.words.len()).filter(|&at| !args.words[at].text.starts_with('-'));
    for at in places() {
        worst.files.push(FileUse::new(args.words[at].clone(), Role::Guess).at(Some(at)));
    }
    if args.entry.is(Property::DefaultsToCwd) {
        let tree = args.is_recursive().then(Default::default);
        worst.files.push(FileUse { tree, ..FileUse::new(Word::known("."), args.repeated_role()) });
    }
    if args.entry.command_operand().is_some() || args.after_subcommands < args.command.unwrap_or(0) {
        let commands = places().take(MAX_PARSES).map(|at| Runs::Words(args.words[at..].to_vec()));
        worst.inner.extend(commands.map(|runs| Inner { in_runner: true, ..Inner::new(runs) }));
        if places().count() > MAX_PARSES {
            worst.unknown = Some("it has too many options that are not known".into());
        }
    }
    worst
}
