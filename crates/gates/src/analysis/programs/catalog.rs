//! Answers general questions about programs from the table, for the commands that lint and suggest rules.

use toolgate_domain::shell::{Remembered, Word};
use toolgate_domain::{CodePrefix, ProgramCatalog, Settings, Verb};

use super::table::{self, Entry, OptionEffect, Property, Role};
use super::words::base_name;
use super::{describe, parser, verbs};

/// The catalogue of programs that the shell analysis uses.
#[derive(Debug, Clone, Copy, Default)]
pub struct ProgramTable;

impl ProgramCatalog for ProgramTable {
    fn code_prefixes(&self) -> Vec<CodePrefix> {
        let mut prefixes = Vec::new();
        for (name, entry) in table::starting_with("") {
            // An alias does what its usual spelling does.
            let usual = || table::find(&format!("{} {}", name.split(' ').next()?, entry.alias_of));
            let entry = if entry.alias_of.is_empty() { entry } else { usual().unwrap_or(entry) };
            let runs_command = entry.is(Property::Runner) || entry.is(Property::Privileged);
            let mut add = |option: &str, runs_command| {
                prefixes.push(CodePrefix { text: format!("{name} {option}").trim_end().to_owned(), runs_command });
            };
            if runs_command {
                add("", true);
                // `npx -y` installs the package unasked.
                entry.options.find("--yes").iter().flat_map(|yes| yes.names()).for_each(|yes| add(yes, true));
            } else if runs_code(&entry) {
                add("", false);
                code_options(&entry).into_iter().for_each(|option| add(option, false));
            }
        }
        prefixes
    }

    fn destructive_form(&self, prefix: &str) -> Option<String> {
        let length = prefix.split(' ').count();
        let is_narrower = |line: &String| {
            let words: Vec<Word> = line.split(' ').map(Word::known).collect();
            let remembered = describe(&words[0].text, &words[1..], &Settings::default(), &[]).remembered;
            !matches!(remembered, Remembered::Prefix(count) if count < length)
        };
        endings(prefix).into_iter().map(|ending| format!("{prefix} {ending}")).find(is_narrower)
    }

    fn sends_data(&self, program: &str) -> bool {
        table::program(base_name(program)).is_some_and(|entry| entry.is(Property::SendsData))
    }

    fn verb(&self, name: &str) -> Verb {
        verbs::classify(name)
    }
}

/// `apply_patch` is parsed as an interpreter, but only writes files.
fn runs_code(entry: &Entry) -> bool {
    let is_interpreter = entry.is(Property::Interpreter) && !entry.is(Property::WritesUnknown);
    is_interpreter || entry.is(Property::RunsUnknown) || entry.is(Property::RunsFile)
}

/// The options that give an interpreter its code, such as `-c` and `--eval`.
fn code_options(entry: &Entry) -> Vec<&'static str> {
    let options = entry.option_lists().flat_map(table::Options::all);
    let gives_code = options.filter(|option| option.has(OptionEffect::ReplacesOperand) && option.role() == Role::Text);
    // `node --test` and `node --run` name what the project already has.
    let mut names: Vec<_> =
        gives_code.flat_map(|it| it.names()).filter(|it| !["--test", "--run"].contains(it)).collect();
    names.extend(entry.guesses_every_word().then_some(["-c", "-e"]).into_iter().flatten());
    names.sort_unstable();
    names.dedup();
    names
}

/// Continuations of `prefix` that may be destructive, the clearest example first.
fn endings(prefix: &str) -> Vec<String> {
    let words: Vec<Word> = prefix.split(' ').map(Word::known).collect();
    let mut rest = &words[..];
    let args = loop {
        let name = base_name(&rest[0].text);
        let args = parser::parse(name, table::program(name).unwrap_or_default(), &rest[1..], 0);
        match args.command {
            Some(start) => rest = &rest[1 + start..],
            None => break args,
        }
    };
    let given: Vec<&str> = rest[1..].iter().map(|word| word.text.as_str()).collect();
    let risky = table::risky_forms(args.program).map(|(_, form)| {
        let parts = form.split(' ').filter(|part| !part.starts_with(['!', '.', '$', '<']));
        let parts = parts.filter(|part| !part.split('|').any(|it| given.contains(&it)));
        parts.filter_map(|part| part.split('|').next()).collect::<Vec<_>>().join(" ").replace('*', "x")
    });
    let options = args.possible_options().filter(|option| option.has(OptionEffect::ExactApproval));
    let options = options.filter_map(|option| Some(format!("{} x", option.names().last()?)));
    let below = format!("{} ", args.path);
    let subcommands = table::starting_with(&below).filter(|(_, entry)| entry.is(Property::ExactApproval));
    let subcommands: Vec<_> = subcommands.map(|(name, _)| format!("{} x", &name[below.len()..])).collect();
    // If the prefix already has its subcommands, only forms that add nothing but options can continue it.
    let mut endings: Vec<String> = risky.filter(|form| given.is_empty() || form.starts_with('-')).collect();
    endings.extend(options.chain(subcommands).chain(["delete x".to_owned()]));
    endings
}
