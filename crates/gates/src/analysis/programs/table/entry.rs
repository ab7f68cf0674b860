//! What the table says of one program or subcommand, and of its options.

use std::borrow::Cow;
use std::str::Split;

use super::layout::{ENTRY_FIELDS, NATIVE, OPTION_FIELDS, REPEATS};
use super::{Arity, OptionEffect, Property, Role, records};

/// What is known of one program or subcommand. The default stands for a program that the table lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Entry {
    /// One bit for each [`Property`].
    properties: u64,
    operands: [u8; 4],
    /// Its own options, without those of `options-of`.
    pub(crate) options: Options,
    options_of: u32,
    /// The code of its scanner, or 0 if it has none.
    pub(crate) scanner: u32,
    /// The usual spelling of a subcommand that has several, which restrictions should see too.
    pub(crate) alias_of: &'static str,
    shorthands: &'static str,
    /// Whether it is a native utility, which the variables of language runtimes do not affect.
    pub(crate) is_native: bool,
}

impl Entry {
    pub(super) fn at(offset: u32) -> Self {
        let [low, high, operands, options, options_of, scanner, alias_of, shorthands] =
            records::record::<ENTRY_FIELDS>(offset);
        let properties = u64::from(high) << 32 | u64::from(low);
        Self {
            properties: properties & !NATIVE,
            operands: operands.to_le_bytes(),
            options: Options(options),
            options_of,
            scanner,
            alias_of: records::text(alias_of),
            shorthands: records::text(shorthands),
            is_native: properties & NATIVE != 0,
        }
    }

    /// The entry for a subcommand of this program that the table lacks.
    pub(crate) fn unlisted_subcommand(&self) -> Self {
        Self { operands: self.operands, options_of: self.options_of, ..Self::default() }
    }

    pub(crate) fn is(&self, wanted: Property) -> bool {
        self.properties & (1 << wanted as u32) != 0
    }

    pub(crate) fn with(self, added: Property) -> Self {
        Self { properties: self.properties | (1 << added as u32), ..self }
    }

    /// The same entry with `operands: text*`.
    pub(crate) fn with_text_operands(self) -> Self {
        Self { operands: [(Role::Text as u8 + 1) | REPEATS, 0, 0, 0], ..self }
    }

    pub(crate) fn has_properties(&self) -> bool {
        self.properties != 0
    }

    pub(crate) fn lists_operands(&self) -> bool {
        self.operands[0] != 0
    }

    /// Whether it lists neither operands nor options, so that every word is guessed at.
    pub(crate) fn guesses_every_word(&self) -> bool {
        !self.lists_operands() && self.options == Options::default() && self.options_of == 0
    }

    /// Which operand starts the command that it runs, if one does.
    pub(crate) fn command_operand(&self) -> Option<usize> {
        self.roles().position(|(role, _)| role == Role::Command)
    }

    /// Each option that is short for several others, with those.
    pub(crate) fn shorthands(&self) -> impl Iterator<Item = (&'static str, Split<'static, char>)> + use<> {
        let pairs = self.shorthands.split_ascii_whitespace().filter_map(|item| item.split_once('='));
        pairs.map(|(short, parts)| (short, parts.split(',')))
    }

    /// Each operand's role, and whether it repeats.
    pub(crate) fn roles(&self) -> impl Iterator<Item = (Role, bool)> + use<> {
        let listed = self.operands.into_iter().take_while(|code| *code != 0);
        let listed = listed.map(|code| (Role::ALL[usize::from(code & !REPEATS) - 1], code & REPEATS != 0));
        listed.chain((!self.lists_operands()).then_some((Role::Guess, true)))
    }

    /// Its own options, then those of each entry that `options-of` leads to.
    pub(crate) fn option_lists(&self) -> impl Iterator<Item = Options> + use<> {
        let next = |entry: &Self| (entry.options_of != 0).then(|| Self::at(entry.options_of));
        std::iter::successors(Some(*self), next).map(|entry| entry.options)
    }
}

/// The options that one entry lists.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Options(u32);

impl Options {
    pub(crate) fn find(self, spelling: &str) -> Option<OptionSpec> {
        records::lookup(self.0, spelling).map(OptionSpec::from_record)
    }

    /// The options that `start` could be an abbreviation of.
    pub(crate) fn starting_with(self, start: &str) -> impl Iterator<Item = OptionSpec> {
        let completes = move |record: &[u32; OPTION_FIELDS]| records::text(record[0]).starts_with(start);
        records::sorted_from(self.0, start).take_while(completes).map(OptionSpec::from_record)
    }

    /// Every option, once for each of its spellings.
    pub(crate) fn all(self) -> impl Iterator<Item = OptionSpec> {
        records::all(self.0).map(OptionSpec::from_record)
    }
}

/// One option, which the table writes like `-o|--output=output!reformats`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct OptionSpec {
    names: &'static str,
    arity: Arity,
    role: Role,
    /// One bit for each [`OptionEffect`].
    effects: u32,
}

impl OptionSpec {
    fn from_record([_, names, value, effects]: [u32; OPTION_FIELDS]) -> Self {
        let [arity, role, ..] = value.to_le_bytes().map(usize::from);
        Self { names: records::text(names), arity: Arity::ALL[arity], role: Role::ALL[role], effects }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split('|')
    }

    pub(crate) fn spellings(&self) -> Vec<Cow<'static, str>> {
        self.names().map(Cow::Borrowed).collect()
    }

    pub(crate) fn arity(&self) -> Arity {
        self.arity
    }

    /// The role of its last value.
    pub(crate) fn role(&self) -> Role {
        self.role
    }

    /// Whether it changes what is touched or run.
    pub(crate) fn has_effect(&self) -> bool {
        self.role != Role::Text || self.effects != 0
    }

    pub(crate) fn has(&self, effect: OptionEffect) -> bool {
        self.effects & (1 << effect as u32) != 0
    }
}
