//! The parser's result: a command's words, sorted into options and operands.

use std::borrow::Cow;

use toolgate_domain::shell::{ArgumentKind, OptionUse, Word};

use super::table::{Entry, OptionEffect, OptionSpec, Options, Property, Role};

/// One way to parse a command's words.
#[derive(Debug, Clone)]
pub(super) struct ParsedArgs<'w> {
    /// The program's base name.
    pub(super) program: &'w str,
    /// That name and its subcommands, such as `git stash drop`.
    pub(super) path: Cow<'w, str>,
    pub(super) words: &'w [Word],
    /// The entry of the program, or of its innermost subcommand.
    pub(super) entry: Entry,
    /// The program's own entry.
    pub(super) program_entry: Entry,
    pub(super) kinds: Vec<ArgumentKind>,
    pub(super) options: Vec<ParsedOption<'w>>,
    pub(super) operands: Vec<Operand>,
    /// The index after the last subcommand.
    pub(super) after_subcommands: usize,
    /// The index at which its inner command starts.
    pub(super) command: Option<usize>,
    /// Whether an unknown word stands where it could be an option.
    pub(super) may_hide_option: bool,
    /// How many times the parser had to choose, as for an unknown option that may or may not take a value.
    pub(super) ambiguities: u32,
}

/// One option that was given.
#[derive(Debug, Clone)]
pub(super) struct ParsedOption<'w> {
    /// `None` if the table does not know it.
    pub(super) spec: Option<OptionSpec>,
    pub(super) written: Cow<'w, str>,
    /// Its last value.
    pub(super) value: Option<Cow<'w, Word>>,
    /// The index of that value, if it is a whole word.
    pub(super) value_at: Option<usize>,
    pub(super) operands_before: usize,
    /// Whether it comes before the last subcommand.
    pub(super) is_global: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Operand {
    pub(super) at: usize,
    pub(super) role: Role,
    /// Whether it comes after `--`.
    pub(super) after_double_dash: bool,
}

impl ParsedOption<'_> {
    pub(super) fn is(&self, spelling: &str) -> bool {
        self.spec.is_some_and(|spec| spec.names().any(|name| name == spelling))
    }

    pub(super) fn has(&self, effect: OptionEffect) -> bool {
        self.spec.is_some_and(|spec| spec.has(effect))
    }

    pub(super) fn spellings(&self) -> Vec<Cow<'static, str>> {
        match self.spec {
            // These stand for many options, as `-NUM` does for `-9`.
            Some(spec) if !self.is("-NUM") && !self.is("+") => spec.spellings(),
            _ => vec![self.written.to_string().into()],
        }
    }

    pub(super) fn to_use(&self) -> OptionUse {
        OptionUse { spellings: self.spellings(), value: self.value.as_deref().cloned() }
    }
}

impl<'w> ParsedArgs<'w> {
    /// The options after the last subcommand.
    pub(super) fn own_options(&self) -> impl DoubleEndedIterator<Item = &ParsedOption<'w>> {
        self.options.iter().filter(|option| !option.is_global)
    }

    /// Whether the option with this spelling was given, in any of its spellings.
    pub(super) fn has(&self, spelling: &str) -> bool {
        self.own_options().any(|option| option.is(spelling))
    }

    /// The entry's option with this spelling, for rules to see as if it had been given.
    pub(super) fn implied(&self, spelling: &str) -> Option<OptionUse> {
        self.entry.options.find(spelling).map(|spec| OptionUse { spellings: spec.spellings(), value: None })
    }

    pub(super) fn has_any(&self, spellings: &[&str]) -> bool {
        spellings.iter().any(|spelling| self.has(spelling))
    }

    /// Each value of the option with this spelling.
    pub(super) fn values(&self, spelling: &str) -> impl DoubleEndedIterator<Item = &Word> {
        self.own_options().filter(move |option| option.is(spelling)).filter_map(|option| option.value.as_deref())
    }

    /// Its last value, which is the one that counts.
    pub(super) fn value(&self, spelling: &str) -> Option<&Word> {
        self.values(spelling).next_back()
    }

    /// The first option that has this effect.
    pub(super) fn option_with(&self, effect: OptionEffect) -> Option<&ParsedOption<'w>> {
        self.options.iter().find(|option| option.has(effect))
    }

    /// Whether the table knows every option, which it must to predict the output and the filters.
    pub(super) fn knows_all_options(&self) -> bool {
        !self.may_hide_option && self.options.iter().all(|option| option.spec.is_some())
    }

    pub(super) fn is_recursive(&self) -> bool {
        self.entry.is(Property::Recursive) || self.may_have(OptionEffect::Recursive)
    }

    /// Whether an option with this effect was given, or an unknown word could be one.
    pub(super) fn may_have(&self, effect: OptionEffect) -> bool {
        self.option_with(effect).is_some()
            || (self.may_hide_option && self.possible_options().any(|spec| spec.has(effect)))
    }

    /// For an interpreter: whether neither an option nor an operand gives it its code.
    pub(super) fn takes_code_from_input(&self) -> bool {
        let code = self.operand_words().next().or(self.command.map(|at| &self.words[at]));
        self.option_with(OptionEffect::ReplacesOperand).is_none()
            && code.is_none_or(|word| word.text == "-" || word.text.starts_with("/dev/"))
    }

    /// Gives every operand this role.
    pub(super) fn set_roles(&mut self, role: Role) {
        self.operands.iter_mut().for_each(|operand| operand.role = role);
    }

    pub(super) fn operand_words(&self) -> impl DoubleEndedIterator<Item = &'w Word> + ExactSizeIterator + Clone {
        self.operands.iter().map(|operand| &self.words[operand.at])
    }

    /// The role of any further operand.
    pub(super) fn repeated_role(&self) -> Role {
        let mut roles = self.entry.roles();
        roles.find(|&(_, repeats)| repeats).or(self.entry.roles().last()).map_or(Role::Guess, |(role, _)| role)
    }

    /// Every option that could have been given.
    pub(super) fn possible_options(&self) -> impl Iterator<Item = OptionSpec> {
        self.entry.option_lists().flat_map(Options::all)
    }
}
