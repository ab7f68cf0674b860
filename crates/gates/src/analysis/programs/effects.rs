//! What one reading of a command touches and runs, as far as the table says.

use toolgate_domain::shell::{ArgumentKind, RuleRequirement, Uncertainty, Word};
use toolgate_domain::{Direction, Tree};

use super::placing::Placing;
use super::reading::{Given, Operand, Reading};
use super::table::{Mark, Role, Trait};
use super::words::{assignment, derived, is_list, joined, splits};
use super::{FileUse, Inner, Invocation, Output, Runs, jq_filter, pathspec};
use crate::analysis::usage::{Cause, Usage};

pub(super) const HIDDEN_OPTION: &str = "an unknown word could be an option that runs a program";
pub(super) const MAY_BE_OPTION: &str = "an option that an unknown word could be";

/// The effects of `reading`, in which a folder stands for all that is in it if the command is recursive.
pub(super) fn of(reading: &Reading<'_>) -> Invocation {
    let is_recursive = reading.is_recursive();
    with_trees(reading, |_| is_recursive.then(Tree::default))
}

/// The same, where `tree` says what is reached below each operand.
pub(super) fn with_trees(reading: &Reading<'_>, tree: impl Fn(&Word) -> Option<Tree>) -> Invocation {
    let entry = reading.entry;
    let mut invocation = Invocation {
        kinds: reading.kinds.clone(),
        options: reading.options.iter().map(Given::to_use).collect(),
        hijacked_by: reading.marked(Mark::Hijacks).map(|option| option.written.to_string()),
        folder_use: match () {
            () if entry.is(Trait::Fileless) || entry.is(Trait::Wrapper) => None,
            () if entry.is(Trait::Reader) => Some(Direction::Read),
            () => Some(Direction::Both),
        },
        ..Invocation::default()
    };
    add_operands(reading, &tree, &mut invocation);
    reading.options.iter().for_each(|option| add_option(reading, option, &mut invocation));
    add_command(reading, &mut invocation);
    add_shorthands(reading, &mut invocation);
    add_folder_content(reading, &mut invocation);
    for operand in reading.operands.iter().filter(|_| entry.is(Trait::Targets)) {
        invocation.kinds[operand.at] = ArgumentKind::OperandOrValue;
    }
    if reading.may_hide_option && entry.is(Trait::Reader) {
        add_hidden_options(reading, &mut invocation);
    }
    invocation.files.extend(entry.is(Trait::Writes).then(|| FileUse::unknown(Role::Edit)));
    if let Some(option) = reading.marked(Mark::Opaque) {
        invocation.unknown = Some(format!("what {} runs is not known", option.written).into());
    } else if entry.is(Trait::Opaque) {
        invocation.unknown = Some("what it runs is not known".into());
    }
    invocation.standing = standing(reading, !invocation.inner.is_empty());
    invocation.output = output(reading);
    if !entry.means.is_empty() {
        let usual = std::iter::once(reading.program).chain(entry.means.split(' ')).map(Word::known);
        let words = usual.chain(reading.words[reading.after_subcommands..].iter().cloned()).collect();
        invocation.inner.push(Inner::meant(words));
    }
    invocation
}

/// The standing of a command that does, or does not, run another.
pub(super) fn standing(reading: &Reading<'_>, runs_another: bool) -> RuleRequirement {
    let entry = reading.entry;
    let is_plain = || reading.options.iter().all(|option| option.spec.is_some() && !option.has(Mark::Hijacks));
    match () {
        () if entry.is(Trait::Privileged) => RuleRequirement::Privileged,
        () if entry.is(Trait::Idle) => RuleRequirement::NoRuleNeeded,
        () if entry.is(Trait::Wrapper) && runs_another && is_plain() => RuleRequirement::NoRuleNeeded,
        () => RuleRequirement::Ordinary,
    }
}

fn add_operands(reading: &Reading<'_>, tree: &dyn Fn(&Word) -> Option<Tree>, invocation: &mut Invocation) {
    let keeps = reading.marked(Mark::Keeps).is_some();
    let in_place = reading.marked(Mark::InPlace);
    let repeated = reading.repeated_role();
    let mut add = |word: &Word, at: Option<usize>, role: Role, is_marked_off: bool| {
        let first_new = invocation.files.len();
        match role {
            Role::Revision => invocation.files.extend(pathspec::shown(word, at, is_marked_off)),
            Role::Edit | Role::Remove if keeps => add_word(reading, word, at, Role::Read, invocation),
            _ => add_word(reading, word, at, role, invocation),
        }
        if matches!(role, Role::Read | Role::Write | Role::Edit | Role::Remove) {
            invocation.files[first_new..].iter_mut().for_each(|file| file.tree = tree(word));
        }
        if let (Some(option), Role::Read, Some(read)) = (in_place, role, invocation.files.get(first_new)) {
            let (usage, cause) = (Usage::Content(Direction::Write), Cause::WritingOption(option.spellings()));
            invocation.files.push(FileUse { usage, cause, ..read.clone() });
        }
    };
    for &Operand { at, role, is_marked_off } in &reading.operands {
        add(&reading.words[at], Some(at), role, is_marked_off);
    }
    let own_words = &reading.words[..reading.command.unwrap_or(reading.words.len())];
    let takes_files = !matches!(repeated, Role::Text | Role::Guess | Role::Script | Role::Command | Role::Folder);
    // Of a list of names, only the first has the role of its place: the rest of `grep $(ls)` are files.
    for (at, word) in own_words.iter().enumerate().filter(|(_, word)| takes_files && is_list(word)) {
        let operand = reading.operands.binary_search_by_key(&at, |operand| operand.at);
        if !operand.is_ok_and(|index| reading.operands[index].role == repeated) {
            add(word, None, repeated, true);
        }
    }
    let has_names = reading.options.iter().any(|option| option.spec.is_some_and(|spec| spec.role() == Role::Names));
    if takes_files && (has_names || own_words.iter().any(splits)) {
        add(&Word::unknown(Uncertainty::Text), None, repeated, true);
    } else if reading.entry.is(Trait::Here) && reading.operands.iter().all(|operand| operand.role == Role::Text) {
        add(&Word::known("."), None, repeated, true);
    }
}

fn add_option(reading: &Reading<'_>, option: &Given<'_>, invocation: &mut Invocation) {
    if option.has(Mark::Writes) {
        invocation.files.push(FileUse::written_by(Word::unknown(Uncertainty::Text), option.spellings()));
    }
    invocation.files.extend(option.has(Mark::Reads).then(|| FileUse::unknown(Role::Read)));
    let Some(value) = option.value.as_deref() else { return };
    match option.spec.map(|spec| spec.role()) {
        None if reading.entry.is(Trait::Fileless) => {}
        None => add_word(reading, value, option.value_at, Role::Guess, invocation),
        Some(Role::Output) if value.text != "-" => {
            invocation.files.push(FileUse::written_by(value.clone(), option.spellings()).at(option.value_at));
        }
        Some(Role::Revision) => invocation.files.extend(pathspec::shown(value, option.value_at, false)),
        Some(role) => add_word(reading, value, option.value_at, role, invocation),
    }
}

fn add_word(reading: &Reading<'_>, word: &Word, at: Option<usize>, role: Role, invocation: &mut Invocation) {
    match role {
        Role::Text | Role::Command => {}
        _ if word.text.is_empty() => {}
        Role::Filter => invocation.inner.extend(jq_filter::environment_shown(word)),
        Role::Folder => invocation.enters.push(word.clone()),
        Role::Script => {
            invocation.inner.push(Inner { in_runner: is_runner(reading), ..Inner::script(word.clone()) });
        }
        Role::Read | Role::Names | Role::Output | Role::Guess if word.text == "-" => {}
        Role::Data => invocation.files.extend(data_file(word).map(|path| FileUse::new(path, role))),
        // What follows `--` or a script's name may be an option for another program.
        Role::Guess if word.text.starts_with('-') && word.text.contains('=') => {
            let value = word.text.split_once('=').map(|(_, value)| derived(word, value));
            invocation.files.extend(value.filter(|it| !it.text.is_empty()).map(|it| FileUse::new(it, role)));
        }
        _ => invocation.files.push(FileUse::new(word.clone(), role).at(at)),
    }
}

/// Rules see `-D` as `-d` and `-f` too, and those two as `-D`.
fn add_shorthands(reading: &Reading<'_>, invocation: &mut Invocation) {
    for (short, parts) in reading.entry.shorthands() {
        if reading.has(short) || parts.clone().all(|part| reading.has(part)) {
            let missing = parts.chain([short]).filter(|name| !reading.has(name));
            invocation.options.extend(missing.filter_map(|name| reading.implied(name)));
        }
    }
}

/// Which files a formatter, a build or a patch writes in a folder is not known, so a new name in it is judged.
fn add_folder_content(reading: &Reading<'_>, invocation: &mut Invocation) {
    let is_written = |file: &&mut FileUse| {
        file.cause != Cause::Guess && matches!(file.usage, Usage::Content(direction) if direction.writes())
    };
    let mut names_output = false;
    for file in invocation.files.iter_mut().filter(is_written) {
        names_output |= file.argument.is_none_or(|at| reading.kinds[at] != ArgumentKind::OptionValue);
        if !reading.entry.is_native && file.tree.is_none() {
            file.placing = Placing::WithContent;
        }
    }
    let fills = reading.entry.is(Trait::Fills) || reading.marked(Mark::Fills).is_some();
    let only_tells = || reading.words.iter().any(|word| matches!(&*word.text, "--help" | "--version"));
    if fills && !names_output && reading.marked(Mark::Keeps).is_none() && !only_tells() {
        invocation.files.push(FileUse::new(Word::known("*"), Role::Write));
    }
}

/// The file in `@FILE` or `NAME=@FILE`.
fn data_file(word: &Word) -> Option<Word> {
    let after_name = || word.text.split_once('=')?.1.strip_prefix('@');
    word.text.strip_prefix('@').or_else(after_name).filter(|path| *path != "-").map(|path| derived(word, path))
}

fn is_runner(reading: &Reading<'_>) -> bool {
    reading.entry.is(Trait::Runner) || reading.entry.is(Trait::Privileged)
}

fn add_command(reading: &Reading<'_>, invocation: &mut Invocation) {
    let Some(start) = reading.command.filter(|_| reading.marked(Mark::Inert).is_none()) else { return };
    let assigns = reading.entry.is(Trait::Assigns);
    let assignments = reading.words[start..].iter().map_while(|word| assignment(word).filter(|_| assigns));
    let environment: Vec<_> = assignments.map(|(name, value)| (name.to_owned(), value)).collect();
    let (own, words) = reading.words.split_at(start + environment.len());
    // In `timeout "$X" 5 rm`, the unknown word may be a flag, and what looks like the command an operand.
    let may_be_operand = words.first().is_some_and(|it| it.text.starts_with(|it: char| !it.is_alphabetic()));
    let is_shifted = may_be_operand && reading.operand_words().any(Word::could_be_option);
    if own.iter().any(|word| splits(word) || is_list(word)) || is_shifted {
        invocation.unknown = Some("an unknown word comes before the command that it runs".into());
    }
    if words.is_empty() {
        return;
    }
    let runs = match reading.entry.is(Trait::Joins) {
        true => Runs::Script { text: joined(words, " "), parameters: Vec::new() },
        false => Runs::Words(words.to_vec()),
    };
    invocation.inner.push(Inner { in_runner: is_runner(reading), environment, ..Inner::new(runs) });
}

/// A reader is allowed because it only reads, and an unknown word could be the option that makes it do more.
fn add_hidden_options(reading: &Reading<'_>, invocation: &mut Invocation) {
    let (mut writes, mut runs) = (false, false);
    for spec in reading.possible_options() {
        writes |= spec.role() == Role::Output || spec.has(Mark::InPlace) || spec.has(Mark::Writes);
        runs |= matches!(spec.role(), Role::Script | Role::Command) || spec.has(Mark::Opaque);
    }
    if writes {
        invocation.files.push(FileUse::unknown(Role::Output));
    }
    if runs {
        invocation.hijacked_by.get_or_insert_with(|| MAY_BE_OPTION.to_owned());
    }
}

fn output(reading: &Reading<'_>) -> Output {
    let reads_files = reading.operands.iter().any(|it| it.role != Role::Text && reading.words[it.at].text != "-");
    match () {
        () if reads_files || !is_plain_output(reading) => Output::Unknown,
        () if reading.entry.is(Trait::Counts) || reading.marked(Mark::Counts).is_some() => Output::Number,
        () if reading.entry.is(Trait::Selects) => Output::InputLines,
        () => Output::Unknown,
    }
}

/// Whether no option changes the form of the output.
pub(super) fn is_plain_output(reading: &Reading<'_>) -> bool {
    let reshapes = |option: &Given<'_>| {
        option.has(Mark::Reshapes) || option.is("--help") || option.spec.is_some_and(|it| it.role() == Role::Names)
    };
    reading.is_understood() && !reading.options.iter().any(reshapes)
}
