//! One way to read a command's words: what the option parser makes of them.

use std::borrow::Cow;

use toolgate_domain::shell::{ArgumentKind, OptionUse, Word};

use super::table::{self, Entry, Mark, OptionSpec, Role, Trait};

/// A command's words, sorted into options and operands.
#[derive(Debug, Clone)]
pub(super) struct Reading<'w> {
    /// The program's base name.
    pub(super) program: &'w str,
    /// That name and its subcommands, such as `git stash drop`.
    pub(super) path: Cow<'w, str>,
    pub(super) words: &'w [Word],
    /// The entry of the program, or of its innermost subcommand.
    pub(super) entry: Entry<'static>,
    /// The program's own entry.
    pub(super) top: Entry<'static>,
    pub(super) kinds: Vec<ArgumentKind>,
    pub(super) options: Vec<Given<'w>>,
    pub(super) operands: Vec<Operand>,
    /// The place after the last subcommand.
    pub(super) after_subcommands: usize,
    /// Where the command starts that it runs.
    pub(super) command: Option<usize>,
    /// Whether an unknown word stands where it could be an option.
    pub(super) may_hide_option: bool,
    /// How many unknown options may or may not have taken a value.
    pub(super) doubts: u32,
}

/// One option that was given.
#[derive(Debug, Clone)]
pub(super) struct Given<'w> {
    /// `None` if the table does not know it.
    pub(super) spec: Option<OptionSpec<'static>>,
    pub(super) written: Cow<'w, str>,
    /// Its last value.
    pub(super) value: Option<Cow<'w, Word>>,
    /// The place of that value, if it is a whole word.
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
    pub(super) is_marked_off: bool,
}

impl Given<'_> {
    pub(super) fn is(&self, spelling: &str) -> bool {
        self.spec.is_some_and(|spec| spec.names().any(|name| name == spelling))
    }

    pub(super) fn has(&self, mark: Mark) -> bool {
        self.spec.is_some_and(|spec| spec.has(mark))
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

impl<'w> Reading<'w> {
    /// The options after the last subcommand.
    pub(super) fn own_options(&self) -> impl DoubleEndedIterator<Item = &Given<'w>> {
        self.options.iter().filter(|option| !option.is_global)
    }

    /// Whether the option with this spelling was given, in any of its spellings.
    pub(super) fn has(&self, spelling: &str) -> bool {
        self.own_options().any(|option| option.is(spelling))
    }

    /// The entry's option with this spelling, for rules to see as if it had been given.
    pub(super) fn implied(&self, spelling: &str) -> Option<OptionUse> {
        OptionSpec::find(self.entry.options, spelling)
            .map(|spec| OptionUse { spellings: spec.spellings(), value: None })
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

    /// The first option that has this mark.
    pub(super) fn marked(&self, mark: Mark) -> Option<&Given<'w>> {
        self.options.iter().find(|option| option.has(mark))
    }

    /// Whether the table knows every option, so that it knows what the output and the filters are.
    pub(super) fn is_understood(&self) -> bool {
        !self.may_hide_option && self.options.iter().all(|option| option.spec.is_some())
    }

    pub(super) fn is_recursive(&self) -> bool {
        self.entry.is(Trait::Recursive) || self.may_have(Mark::Recursive)
    }

    /// Whether an option with this mark was given, or an unknown word could be one.
    pub(super) fn may_have(&self, mark: Mark) -> bool {
        self.marked(mark).is_some() || (self.may_hide_option && self.possible_options().any(|spec| spec.has(mark)))
    }

    /// Gives every operand this role.
    pub(super) fn cast(&mut self, role: Role) {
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
    pub(super) fn possible_options(&self) -> impl Iterator<Item = OptionSpec<'static>> {
        option_texts(self.entry).flat_map(OptionSpec::all)
    }
}

/// The options of an entry, and of those that it is like.
pub(super) fn option_texts(entry: Entry<'static>) -> impl Iterator<Item = &'static str> {
    let mut next = Some(entry);
    let mut like = "";
    // The next entry is looked up only when it is asked for.
    std::iter::from_fn(move || {
        let entry = next.take().or_else(|| (!like.is_empty()).then(|| table::find(like))?)?;
        like = entry.like;
        Some(entry.options)
    })
}
