//! What toolgate knows about programs: given a command's words, which files it uses and which commands it runs.
//!
//! [`describe`] is the entry point. For `sort -o out.txt in.txt`:
//!
//! 1. `table` finds the entry of `sort`.
//! 2. `parser` sorts the words into options and operands by that entry.
//! 3. `effects` turns their roles into an [`Invocation`] that reads `in.txt` and writes `out.txt`. If the entry names
//!    one of the `scanners`, that runs in its place and adds what the table's syntax cannot say.
//! 4. If an option that the table lacks allows several parses, `ambiguous_options` merges the effects of all.
//! 5. `risks` notes whether this form of the command cannot be undone.

mod ambiguous_options;
mod catalog;
mod context;
mod conventions;
mod custom;
mod effects;
mod environment;
mod file_use;
mod git_query;
mod git_state;
mod hosts;
mod inline_code;
mod invocation;
mod jq_filter;
mod merge;
mod parsed_args;
mod parser;
mod path_resolution;
mod pathspec;
mod remembered;
mod respellings;
mod risks;
mod scanners;
mod scripts;
mod sql;
mod table;
#[cfg(test)]
mod tests;
mod variables;
mod verbs;
mod words;

pub use catalog::ProgramTable;
pub(crate) use environment::{Printed, printed_variables};
pub(crate) use git_query::GitQuery;
pub(crate) use git_state::{GitChanges, GitView, SwitchedBranch};
pub(crate) use invocation::{Feed, FileUse, Inner, Invocation, Listing, Output, Runs};
pub(crate) use scanners::wrappers::HARMLESS_SHELL_OPTIONS;
use table::{Entry, Property};
use toolgate_domain::Settings;
use toolgate_domain::shell::{RuleRequirement, Word, allowed_name};
pub(crate) use variables::{helpers, hijacks};
pub(crate) use words::is_list;

/// What `program`, a name or a path, does with `arguments`. `replaced` lists the names under which the shell runs
/// another program, each with that program.
pub(crate) fn describe(
    program: &str,
    arguments: &[Word],
    settings: &Settings,
    replaced: &[(&str, &str)],
) -> Invocation {
    if let Some(invocation) = custom::wrapper(program, arguments, settings) {
        return invocation;
    }
    let name = words::base_name(program);
    // macOS ignores letter case, so `CAT` runs `cat` there.
    let actual = replaced.iter().find(|(name, _)| *name == program).map_or(name, |(_, actual)| actual);
    let found = table::program(actual).map(|entry| (name.into(), entry)).or_else(|| {
        let lower = name.contains(char::is_uppercase).then(|| name.to_lowercase())?;
        table::program(&lower).map(|entry| (std::borrow::Cow::Owned(lower), entry))
    });
    let (known_name, entry) = found.unwrap_or((name.into(), Entry::default()));
    let mut invocation = ambiguous_options::analyse(&known_name, entry, arguments);
    invocation.respellings.extend(respellings::by_name(&known_name, &entry, arguments));
    invocation.respellings.extend(respellings::with_interpreter(name, arguments));
    if known_name != allowed_name(program) {
        assume_impostor(&mut invocation, entry, arguments);
    }
    if known_name != name {
        let words = std::iter::once(Word::known(&*known_name)).chain(arguments.iter().cloned()).collect();
        invocation.inner.push(Inner::meant(words));
    }
    let plain_name = if entry.is(Property::Versioned) { table::unversioned(&known_name) } else { &known_name };
    risks::add(plain_name, arguments, &mut invocation);
    if invocation.hosts.is_empty() && !entry.is_native {
        invocation.hosts.extend(hosts::in_words(arguments));
    }
    custom::apply_effects(program, arguments, settings, &mut invocation);
    if !entry.is_native {
        conventions::mark_loaded_files(arguments, &mut invocation);
        conventions::add_console_code(arguments, &mut invocation);
    }
    invocation
}

/// Whether the program of this name fetches content from the network.
pub(crate) fn downloads(name: &str) -> bool {
    table::program(name).is_some_and(|entry| entry.is(Property::Downloads))
}

/// Whether the program of this name runs code that it is given. A shell does too.
pub(crate) fn is_interpreter(name: &str) -> bool {
    table::program(name).is_some_and(|entry| entry.is(Property::Interpreter))
}

/// `./env` may be any program, so what is known of `env` is added to what is assumed of an unknown program.
fn assume_impostor(invocation: &mut Invocation, entry: Entry, arguments: &[Word]) {
    if invocation.requirement == RuleRequirement::NoRuleNeeded {
        invocation.requirement = RuleRequirement::Ordinary;
    }
    invocation.output = Output::Unknown;
    if entry.is_native || entry.is(Property::Wrapper) {
        invocation.merge(ambiguous_options::analyse("", Entry::default(), arguments));
    }
}
