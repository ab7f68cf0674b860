//! The table of programs: one text file for each family, compiled by the build script. A mistake fails the build.
//!
//! ```text
//! family: native                     the programs of this file obey no language runtime's variables
//!
//! sort, gsort                        the names; a subcommand's entry is named like `git stash drop`
//!   is: read-only abbreviations      its properties: see `Property`
//!   operands: read*                  the role of each operand, where `*` repeats one: see `Role`
//!   options-of: git log              another entry, whose options it has too
//!   alias-of: install                the usual spelling of this subcommand
//!   shorthands: -D=-d,-f             an option that is short for several others
//!   scanner: text::sed               a function in `scanners`, for what this syntax cannot say
//!   -r|--reverse                     a flag, with all its spellings
//!   -k|--key=  -o|--output=output    options with a value, and its role; without a role it is text
//!   --color=?  --arg=text,text       a value that can only be attached, and two values
//!   -w=~                             a value in some versions and none in others, which is parsed both ways
//!   -c|--check!reformats             what giving the option does: see `OptionEffect`
//! ```
//!
//! A program may have options that its entry lacks. They are parsed both with and without a value.
//!
//! The files in `risks/` list the forms of a command that cannot be undone or that print a credential. Their syntax is
//! described in [`risks`](super::risks).

#[cfg(test)]
mod compiler;
mod entry;
mod layout;
mod records;
#[cfg(test)]
mod tests;
mod vocabulary;

pub(super) use entry::{Entry, OptionSpec, Options};
use layout::{INDEX_FIELDS, RISK_FIELDS};
use toolgate_domain::shell::RiskKind;
pub(super) use vocabulary::{Arity, OptionEffect, Property, Role};

include!(concat!(env!("OUT_DIR"), "/constants.rs"));

/// The entry with this exact name.
pub(super) fn find(name: &str) -> Option<Entry> {
    records::lookup::<INDEX_FIELDS>(PROGRAM_INDEX, name).map(|[_, offset]| Entry::at(offset))
}

/// Every entry whose name starts like this, in order of name.
pub(super) fn starting_with(start: &str) -> impl Iterator<Item = (&'static str, Entry)> {
    let rows = records::sorted_from::<INDEX_FIELDS>(PROGRAM_INDEX, start);
    let entries = rows.map(|[name, offset]| (records::text(name), Entry::at(offset)));
    entries.take_while(move |(name, _)| name.starts_with(start))
}

/// The entry of a program, whose name may end in a version, as `python3.12` does.
pub(super) fn program(base_name: &str) -> Option<Entry> {
    if base_name.contains(' ') {
        return None;
    }
    let unversioned = unversioned(base_name);
    let has_version = unversioned.len() < base_name.len();
    find(base_name).or_else(|| has_version.then(|| find(unversioned))?.filter(|entry| entry.is(Property::Versioned)))
}

pub(super) fn unversioned(name: &str) -> &str {
    name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.' || it == '-')
}

/// The risky forms of a program's arguments.
pub(super) fn risky_forms(program: &str) -> impl Iterator<Item = (RiskKind, &'static str)> + use<> {
    let span = records::lookup::<INDEX_FIELDS>(RISK_INDEX, program).map_or(0, |[_, span]| span);
    records::all::<RISK_FIELDS>(span).map(|[kind, form]| (RISK_KINDS[kind as usize], records::text(form)))
}
