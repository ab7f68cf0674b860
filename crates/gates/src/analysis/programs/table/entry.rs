//! One entry of the table, read where it stands.

use std::borrow::Cow;
use std::str::Split;

use super::{Mark, Role, Trait};

/// What is known of one program or subcommand. The default knows nothing.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::analysis::programs) struct Entry<'t> {
    /// One bit for each [`Trait`].
    pub(in crate::analysis::programs) traits: u32,
    pub(in crate::analysis::programs) operands: &'t str,
    pub(in crate::analysis::programs) options: &'t str,
    pub(in crate::analysis::programs) like: &'t str,
    pub(in crate::analysis::programs) scanner: &'t str,
    /// The usual spelling of a subcommand that has several, which restrictions should see too.
    pub(in crate::analysis::programs) means: &'t str,
    /// Options that are short for several others, such as `-D=-d,-f`.
    pub(in crate::analysis::programs) short: &'t str,
    pub(in crate::analysis::programs) is_native: bool,
}

impl<'t> Entry<'t> {
    /// Reads an entry's indented lines. The table's tests see to it that every word is known.
    pub(in crate::analysis::programs) fn parse(text: &'t str) -> Self {
        let mut entry = Self::default();
        let mut rest = text;
        while rest.starts_with(' ') && !rest.starts_with("  -") {
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            match line.trim_start().split_once(':').map(|(key, value)| (key, value.trim_start())) {
                Some(("is", traits)) => {
                    entry = traits.split_ascii_whitespace().filter_map(Trait::named).fold(entry, Self::with);
                }
                Some(("operands", roles)) => entry.operands = roles,
                Some(("like", name)) => entry.like = name,
                Some(("scanner", name)) => entry.scanner = name,
                Some(("means", words)) => entry.means = words,
                Some(("short", options)) => entry.short = options,
                _ => {}
            }
            rest = after;
        }
        Self { options: rest, ..entry }
    }

    pub(in crate::analysis::programs) fn is(&self, wanted: Trait) -> bool {
        self.traits & (1 << wanted as u32) != 0
    }

    pub(in crate::analysis::programs) fn with(self, added: Trait) -> Self {
        Self { traits: self.traits | (1 << added as u32), ..self }
    }

    /// Each option that is short for several, and those.
    pub(in crate::analysis::programs) fn shorthands(
        &self,
    ) -> impl Iterator<Item = (&'t str, Split<'t, char>)> + use<'t> {
        let pairs = self.short.split_ascii_whitespace().filter_map(|item| item.split_once('='));
        pairs.map(|(short, parts)| (short, parts.split(',')))
    }

    /// Each operand's role, and whether it repeats.
    pub(in crate::analysis::programs) fn roles(&self) -> impl Iterator<Item = (Role, bool)> + use<'t> {
        let roles = if self.operands.is_empty() { "guess*" } else { self.operands };
        roles
            .split_ascii_whitespace()
            .map(|word| (Role::named(word.trim_end_matches('*')).unwrap_or(Role::Guess), word.ends_with('*')))
    }
}

/// One option as the table has it, such as `-o|--output=output!reshapes`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis::programs) struct OptionSpec<'t> {
    names: &'t str,
    /// What follows `=`, if the option has a value.
    value: Option<&'t str>,
    marks: &'t str,
}

/// How many values an option takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis::programs) enum Takes {
    Nothing,
    /// One, only if it is attached.
    Attached,
    One,
    /// One or none: the program's versions differ.
    Either,
    Two,
}

impl<'t> OptionSpec<'t> {
    /// The option of `options` that has this spelling.
    pub(in crate::analysis::programs) fn find(options: &'t str, spelling: &str) -> Option<Self> {
        let ends_there = |end: usize| options.as_bytes().get(end).is_none_or(|byte| b" \n|=!".contains(byte));
        let start = Self::starts(options, spelling).find(|start| ends_there(start + spelling.len()))?;
        Some(Self::around(options, start))
    }

    /// The options of `options` that have a spelling which starts like this.
    pub(in crate::analysis::programs) fn completing(options: &'t str, start: &str) -> impl Iterator<Item = Self> {
        Self::starts(options, start).map(|start| Self::around(options, start))
    }

    /// Every option of `options`.
    pub(in crate::analysis::programs) fn all(options: &'t str) -> impl Iterator<Item = Self> {
        options.split_ascii_whitespace().map(Self::parse)
    }

    fn starts(options: &str, spelling: &str) -> impl Iterator<Item = usize> {
        let (text, wanted) = (options.as_bytes(), spelling.as_bytes());
        // A word of the command must not match across the table's own punctuation.
        let is_plain = !wanted.is_empty() && !wanted.iter().any(|byte| b" \n|=!".contains(byte));
        // Most looks fail, and the library's search says so soonest.
        let places = if is_plain && options.contains(spelling) { 1..text.len() } else { 0..0 };
        places.filter(move |&at| matches!(text[at - 1], b' ' | b'|') && text[at..].starts_with(wanted))
    }

    fn around(options: &'t str, at: usize) -> Self {
        let start = options[..at].rfind(' ').map_or(0, |space| space + 1);
        Self::parse(options[start..].split_ascii_whitespace().next().unwrap_or_default())
    }

    fn parse(text: &'t str) -> Self {
        let (rest, marks) = text.split_once('!').unwrap_or((text, ""));
        let (names, value) = rest.split_once('=').map_or((rest, None), |(names, value)| (names, Some(value)));
        Self { names, value, marks }
    }

    pub(in crate::analysis::programs) fn names(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        self.names.split('|')
    }

    pub(in crate::analysis::programs) fn takes(&self) -> Takes {
        match self.value {
            None => Takes::Nothing,
            Some(value) if value.starts_with('?') => Takes::Attached,
            Some(value) if value.starts_with('~') => Takes::Either,
            Some(value) if value.contains(',') => Takes::Two,
            Some(_) => Takes::One,
        }
    }

    /// The role of its last value.
    pub(in crate::analysis::programs) fn role(&self) -> Role {
        match self.role_name() {
            "" => Role::Text,
            name => Role::named(name).unwrap_or(Role::Guess),
        }
    }

    pub(super) fn role_name(&self) -> &'t str {
        self.value.unwrap_or_default().rsplit([',', '?', '~']).next().unwrap_or_default()
    }

    pub(super) fn mark_names(&self) -> impl Iterator<Item = &'t str> {
        self.marks.split_terminator('!')
    }

    /// Whether it bears on what is touched or run.
    pub(in crate::analysis::programs) fn has_effect(&self) -> bool {
        self.role() != Role::Text || !self.marks.is_empty()
    }

    pub(in crate::analysis::programs) fn has(&self, mark: Mark) -> bool {
        !self.marks.is_empty() && self.mark_names().any(|name| Mark::named(name) == Some(mark))
    }
}

impl OptionSpec<'static> {
    pub(in crate::analysis::programs) fn spellings(&self) -> Vec<Cow<'static, str>> {
        self.names().map(Cow::Borrowed).collect()
    }
}
