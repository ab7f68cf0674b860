//! Turns one parse of a command into the files that it uses and the commands that it runs, by the table alone.

use toolgate_domain::shell::{ArgumentKind, RuleRequirement, Uncertainty, Word};
use toolgate_domain::{Direction, Tree};

use super::invocation::InputLanguage;
use super::parsed_args::{Operand, ParsedArgs, ParsedOption};
use super::path_resolution::PathResolution;
use super::table::{OptionEffect, Property, Role};
use super::words::{assignment, derived, is_list, joined, splits};
use super::{FileUse, Inner, Invocation, Output, Runs, inline_code, jq_filter, pathspec, respellings};
use crate::analysis::usage::{Cause, Usage};

pub(super) const HIDDEN_OPTION: &str = "an unknown word could be an option that runs a program";
pub(super) const MAY_BE_OPTION: &str = "an option that an unknown word could be";

/// The effects of `args`. If the command is recursive, a folder stands for everything in it.
pub(super) fn of(args: &ParsedArgs<'_>) -> Invocation {
    let is_recursive = args.is_recursive();
    with_trees(args, |_| is_recursive.then(Tree::default))
}

/// Like [`of`], but `tree` says which files below each operand are reached.
pub(super) fn with_trees(args: &ParsedArgs<'_>, tree: impl Fn(&Word) -> Option<Tree>) -> Invocation {
    let entry = args.entry;
    let mut invocation = Invocation {
        kinds: args.kinds.clone(),
        options: args.options.iter().map(ParsedOption::to_use).collect(),
        hijacked_by: args
            .option_with(OptionEffect::Hijacks)
            .or_else(|| unvetted_option(args))
            .map(|it| it.written.to_string()),
        folder_use: match () {
            () if entry.is(Property::NoFiles) || entry.is(Property::Wrapper) => None,
            () if entry.is(Property::ReadOnly) => Some(Direction::Read),
            () => Some(Direction::Both),
        },
        ..Invocation::default()
    };
    add_operands(args, &tree, &mut invocation);
    args.options.iter().for_each(|option| add_option(args, option, &mut invocation));
    add_command(args, &mut invocation);
    add_shorthands(args, &mut invocation);
    add_inline_code(args, &mut invocation);
    add_folder_content(args, &mut invocation);
    for operand in args.operands.iter().filter(|_| entry.is(Property::Targets)) {
        invocation.kinds[operand.at] = ArgumentKind::OperandOrValue;
    }
    if args.may_hide_option && entry.is(Property::ReadOnly) {
        add_hidden_options(args, &mut invocation);
    }
    invocation.files.extend(entry.is(Property::WritesUnknown).then(|| FileUse::unknown(Role::Edit)));
    if let Some(option) = args.option_with(OptionEffect::RunsUnknown) {
        invocation.unknown = Some(format!("what {} runs is not known", option.written).into());
    } else if entry.is(Property::RunsUnknown) {
        invocation.unknown = Some("what it runs is not known".into());
    }
    invocation.requirement = requirement(args, !invocation.inner.is_empty());
    invocation.output = output(args);
    if !entry.alias_of.is_empty() {
        let usual = std::iter::once(args.program).chain(entry.alias_of.split(' ')).map(Word::known);
        let words = usual.chain(args.words[args.after_subcommands..].iter().cloned()).collect();
        invocation.inner.push(Inner::meant(words));
    }
    invocation
}

/// A program is allowed as read-only for the options that the table lists. Any other could make it do anything.
fn unvetted_option<'a, 'w>(args: &'a ParsedArgs<'w>) -> Option<&'a ParsedOption<'w>> {
    let ParsedArgs { entry, program_entry, .. } = args;
    let is_listed = entry.is(Property::ListedOptions)
        || (entry.is(Property::ReadOnly) && (entry.is_native || program_entry.is(Property::ListedOptions)));
    let is_unvetted =
        |option: &&ParsedOption<'_>| option.spec.is_none() && !["--help", "--version"].contains(&&*option.written);
    args.options.iter().find(is_unvetted).filter(|_| is_listed)
}

/// Which rules the command needs. A wrapper needs none of its own only if it really runs another command.
pub(super) fn requirement(args: &ParsedArgs<'_>, runs_another: bool) -> RuleRequirement {
    let entry = args.entry;
    let is_plain = || args.options.iter().all(|option| option.spec.is_some() && !option.has(OptionEffect::Hijacks));
    match () {
        () if entry.is(Property::Privileged) => RuleRequirement::Privileged,
        () if entry.is(Property::NoRuleNeeded) => RuleRequirement::NoRuleNeeded,
        () if entry.is(Property::Wrapper) && runs_another && is_plain() => RuleRequirement::NoRuleNeeded,
        () => RuleRequirement::Ordinary,
    }
}

fn add_operands(args: &ParsedArgs<'_>, tree: &dyn Fn(&Word) -> Option<Tree>, invocation: &mut Invocation) {
    let keeps = args.option_with(OptionEffect::NoWrite).is_some();
    let in_place = args.option_with(OptionEffect::InPlace);
    let repeated = args.repeated_role();
    let mut add = |word: &Word, at: Option<usize>, role: Role, after_double_dash: bool| {
        let first_new = invocation.files.len();
        match role {
            Role::Revision => invocation.files.extend(pathspec::shown(word, at, after_double_dash)),
            Role::Edit | Role::Remove if keeps => add_word(args, word, at, Role::Read, invocation),
            _ => add_word(args, word, at, role, invocation),
        }
        if matches!(role, Role::Read | Role::Load | Role::Write | Role::Edit | Role::Remove) {
            invocation.files[first_new..].iter_mut().for_each(|file| file.tree = tree(word));
        }
        if let (Some(option), Role::Read, Some(read)) = (in_place, role, invocation.files.get(first_new)) {
            let (usage, cause) = (Usage::Content(Direction::Write), Cause::WritingOption(option.spellings()));
            invocation.files.push(FileUse { usage, cause, ..read.clone() });
        }
    };
    for &Operand { at, role, after_double_dash } in &args.operands {
        add(&args.words[at], Some(at), role, after_double_dash);
    }
    let own_words = &args.words[..args.command.unwrap_or(args.words.len())];
    let takes_files = !matches!(repeated, Role::Text | Role::Guess | Role::Script | Role::Command | Role::Folder);
    // In `grep $(ls)` the first name is the pattern, but the others are files.
    for (at, word) in own_words.iter().enumerate().filter(|(_, word)| takes_files && is_list(word)) {
        let operand = args.operands.binary_search_by_key(&at, |operand| operand.at);
        if !operand.is_ok_and(|index| args.operands[index].role == repeated) {
            add(word, None, repeated, true);
        }
    }
    let has_names = args.options.iter().any(|option| option.spec.is_some_and(|spec| spec.role() == Role::Names));
    if takes_files && (has_names || own_words.iter().any(splits)) {
        add(&Word::unknown(Uncertainty::Text), None, repeated, true);
    } else if args.entry.is(Property::DefaultsToCwd) && args.operands.iter().all(|operand| operand.role == Role::Text) {
        add(&Word::known("."), None, repeated, true);
    }
}

fn add_option(args: &ParsedArgs<'_>, option: &ParsedOption<'_>, invocation: &mut Invocation) {
    if option.has(OptionEffect::WritesUnknown) {
        invocation.files.push(FileUse::written_by(Word::unknown(Uncertainty::Text), option.spellings()));
    }
    invocation.files.extend(option.has(OptionEffect::ReadsUnknown).then(|| FileUse::unknown(Role::Read)));
    let Some(value) = option.value.as_deref() else { return };
    match option.spec.map(|spec| spec.role()) {
        None if args.entry.is(Property::NoFiles) => {}
        None => add_word(args, value, option.value_at, Role::Guess, invocation),
        Some(Role::Output) if value.text != "-" => {
            invocation.files.push(FileUse::written_by(value.clone(), option.spellings()).at(option.value_at));
        }
        Some(Role::Revision) => invocation.files.extend(pathspec::shown(value, option.value_at, false)),
        Some(role) => add_word(args, value, option.value_at, role, invocation),
    }
}

fn add_word(args: &ParsedArgs<'_>, word: &Word, at: Option<usize>, role: Role, invocation: &mut Invocation) {
    match role {
        Role::Text | Role::Command => {}
        _ if word.text.is_empty() => {}
        Role::Filter => invocation.inner.extend(jq_filter::environment_shown(word)),
        Role::Folder => invocation.enters.push(word.clone()),
        Role::Script => {
            invocation.inner.push(Inner { in_runner: is_runner(args), ..Inner::script(word.clone()) });
        }
        Role::Read | Role::Load | Role::Names | Role::Output | Role::Guess if word.text == "-" => {}
        Role::Data => invocation.files.extend(data_file(word).map(|path| FileUse::new(path, role))),
        // What follows `--` or a script's name may be an option for another program.
        Role::Guess if word.text.starts_with('-') && word.text.contains('=') => {
            let value = word.text.split_once('=').map(|(_, value)| derived(word, value));
            invocation.files.extend(value.filter(|it| !it.text.is_empty()).map(|it| FileUse::new(it, role)));
        }
        _ => invocation.files.push(FileUse::new(word.clone(), role).at(at)),
    }
}

/// Notes the paths in an interpreter's code. A script is also seen as a program: `./x.py` for `python x.py`.
fn add_inline_code(args: &ParsedArgs<'_>, invocation: &mut Invocation) {
    let entry = args.entry;
    // The interpreter itself reads a shell's code, and a patch names its own files.
    if !entry.is(Property::Interpreter) || entry.is(Property::Wrapper) || entry.is(Property::WritesUnknown) {
        return;
    }
    let options = args.options.iter().filter(|option| option.has(OptionEffect::ReplacesOperand));
    let first = args.operands.first().map(|operand| (operand.role, &args.words[operand.at..]));
    let operand = first.filter(|(role, _)| *role == Role::Text).map(|(_, words)| &words[0]);
    // Without a list of options, any word may be the code.
    let unlisted = args.words.iter().filter(|_| entry.guesses_every_word());
    for code in options.filter_map(|option| option.value.as_deref()).chain(operand).chain(unlisted) {
        inline_code::add_effects(&code.text, invocation);
    }
    if args.takes_code_from_input() {
        invocation.input_language = Some(InputLanguage::Code);
    } else if let Some((Role::Read, script)) = first {
        invocation.respellings.extend(respellings::as_program(script));
        invocation.respellings.extend(respellings::without_script_options(args.program, script));
    }
}

/// Rules see `-D` as `-d` and `-f` too, and those two as `-D`.
fn add_shorthands(args: &ParsedArgs<'_>, invocation: &mut Invocation) {
    for (short, parts) in args.entry.shorthands() {
        if args.has(short) || parts.clone().all(|part| args.has(part)) {
            let missing = parts.chain([short]).filter(|name| !args.has(name));
            invocation.options.extend(missing.filter_map(|name| args.implied(name)));
        }
    }
}

/// A formatter, a build or a patch may write any file in a folder. That is judged as writing a new file there.
fn add_folder_content(args: &ParsedArgs<'_>, invocation: &mut Invocation) {
    let is_written = |file: &&mut FileUse| {
        file.cause != Cause::Guess && matches!(file.usage, Usage::Content(direction) if direction.writes())
    };
    let mut names_output = false;
    for file in invocation.files.iter_mut().filter(is_written) {
        names_output |= file.argument.is_none_or(|at| args.kinds[at] != ArgumentKind::OptionValue);
        if !args.entry.is_native && file.tree.is_none() {
            file.resolution = PathResolution::WithContent;
        }
    }
    let fills = args.entry.is(Property::WritesCwd) || args.option_with(OptionEffect::WritesCwd).is_some();
    let only_prints_help = || args.words.iter().any(|word| matches!(&*word.text, "--help" | "--version"));
    if fills && !names_output && args.option_with(OptionEffect::NoWrite).is_none() && !only_prints_help() {
        invocation.files.push(FileUse::new(Word::known("*"), Role::Write));
    }
}

/// The file in `@FILE` or `NAME=@FILE`.
fn data_file(word: &Word) -> Option<Word> {
    let after_name = || word.text.split_once('=')?.1.strip_prefix('@');
    word.text.strip_prefix('@').or_else(after_name).filter(|path| *path != "-").map(|path| derived(word, path))
}

fn is_runner(args: &ParsedArgs<'_>) -> bool {
    args.entry.is(Property::Runner) || args.entry.is(Property::Privileged)
}

fn add_command(args: &ParsedArgs<'_>, invocation: &mut Invocation) {
    let Some(start) = args.command.filter(|_| args.option_with(OptionEffect::NoCommand).is_none()) else { return };
    let assigns = args.entry.is(Property::SetsVariables);
    let assignments = args.words[start..].iter().map_while(|word| assignment(word).filter(|_| assigns));
    let environment: Vec<_> = assignments.map(|(name, value)| (name.to_owned(), value)).collect();
    let (own, words) = args.words.split_at(start + environment.len());
    // In `timeout "$X" 5 rm`, the unknown word may be a flag, and what looks like the command an operand.
    let may_be_operand = words.first().is_some_and(|it| it.text.starts_with(|it: char| !it.is_alphabetic()));
    let is_shifted = may_be_operand && args.operand_words().any(Word::could_be_option);
    if own.iter().any(|word| splits(word) || is_list(word)) || is_shifted {
        invocation.unknown = Some("an unknown word comes before the command that it runs".into());
    }
    if words.is_empty() {
        return;
    }
    let runs = match args.entry.is(Property::JoinsCommand) {
        true => Runs::Script { text: joined(words, " "), parameters: Vec::new() },
        false => Runs::Words(words.to_vec()),
    };
    invocation.inner.push(Inner { in_runner: is_runner(args), environment, ..Inner::new(runs) });
}

/// A read-only program is allowed because it only reads. An unknown word could be an option that makes it do more.
fn add_hidden_options(args: &ParsedArgs<'_>, invocation: &mut Invocation) {
    let (mut writes, mut runs) = (false, false);
    for spec in args.possible_options() {
        writes |=
            spec.role() == Role::Output || spec.has(OptionEffect::InPlace) || spec.has(OptionEffect::WritesUnknown);
        runs |= matches!(spec.role(), Role::Script | Role::Command) || spec.has(OptionEffect::RunsUnknown);
    }
    if writes {
        invocation.files.push(FileUse::unknown(Role::Output));
    }
    if runs {
        invocation.hijacked_by.get_or_insert_with(|| MAY_BE_OPTION.to_owned());
    }
}

fn output(args: &ParsedArgs<'_>) -> Output {
    let reads_files = args.operands.iter().any(|it| it.role != Role::Text && args.words[it.at].text != "-");
    match () {
        () if reads_files || !is_plain_output(args) => Output::Unknown,
        () if args.entry.is(Property::PrintsNumber) || args.option_with(OptionEffect::PrintsNumber).is_some() => {
            Output::Number
        }
        () if args.entry.is(Property::FiltersLines) => Output::InputLines,
        () => Output::Unknown,
    }
}

/// Whether no option changes the form of the output.
pub(super) fn is_plain_output(args: &ParsedArgs<'_>) -> bool {
    let reshapes = |option: &ParsedOption<'_>| {
        option.has(OptionEffect::Reformats)
            || option.is("--help")
            || option.spec.is_some_and(|it| it.role() == Role::Names)
    };
    args.knows_all_options() && !args.options.iter().any(reshapes)
}
