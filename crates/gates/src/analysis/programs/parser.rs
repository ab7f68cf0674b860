//! The option parser: clusters, `=`, abbreviations, `--`, global options and subcommands.

use std::borrow::Cow;

use toolgate_domain::shell::{ArgumentKind, Word};
use toolgate_domain::wildcard::HOLE;

use super::parsed_args::{Operand, ParsedArgs, ParsedOption};
use super::table::{self, Arity, Entry, OptionEffect, OptionSpec, Options, Property, Role};
use super::words::{derived, is_name, splits};

/// Parses `words` by `entry`. Bit `n` of `choices` decides the `n`th ambiguity, such as whether an option that the
/// table lacks takes a value.
pub(super) fn parse<'w>(program: &'w str, entry: Entry, words: &'w [Word], choices: u32) -> ParsedArgs<'w> {
    let args = ParsedArgs {
        program,
        path: if entry.is(Property::Versioned) { table::unversioned(program) } else { program }.into(),
        words,
        entry,
        program_entry: entry,
        kinds: vec![ArgumentKind::PlainOperand; words.len()],
        options: Vec::new(),
        operands: Vec::new(),
        after_subcommands: 0,
        command: None,
        may_hide_option: false,
        ambiguities: 0,
    };
    let mut parser = Parser {
        args,
        shared: Vec::new(),
        choices,
        next: 0,
        options_ended: false,
        after_double_dash: false,
        follows_unknown: false,
        harmless: Vec::new(),
        command_operand: entry.command_operand(),
    };
    if entry.is(Property::OwnParser) {
        return parser.args;
    }
    if entry.is(Property::DashlessCluster) {
        parser.dashless_cluster();
    }
    while parser.next < words.len() && parser.args.command.is_none() {
        parser.word();
    }
    assign_roles(&mut parser.args);
    parser.args
}

struct Parser<'w> {
    args: ParsedArgs<'w>,
    /// The parent entries whose options may still be given after a subcommand.
    shared: Vec<Entry>,
    choices: u32,
    next: usize,
    options_ended: bool,
    after_double_dash: bool,
    /// Whether the last word ended in an unknown option that was read without a value.
    follows_unknown: bool,
    /// The indices of harmless options and their values.
    harmless: Vec<usize>,
    /// Which operand starts a command.
    command_operand: Option<usize>,
}

impl<'w> Parser<'w> {
    fn word(&mut self) {
        let (at, word) = (self.next, &self.args.words[self.next]);
        self.next += 1;
        let follows_unknown = std::mem::take(&mut self.follows_unknown);
        let text = word.text.as_str();
        if !self.options_ended && self.is_option(text) && self.may_be_too_late() {
            self.options_ended = self.take_alternative();
        }
        if self.options_ended || !self.is_option(text) {
            self.args.may_hide_option |= !self.options_ended && word.could_be_option();
            return self.operand(at, follows_unknown);
        }
        self.args.kinds[at] = ArgumentKind::Option;
        self.args.may_hide_option |= splits(word);
        let first_new = self.args.options.len();
        if text == "--" {
            (self.options_ended, self.after_double_dash) = (true, true);
        } else if text.starts_with("--") || self.args.entry.is(Property::SingleDashLong) {
            self.long_option(word);
        } else {
            self.cluster(word);
        }
        let given = &self.args.options[first_new..];
        if !given.is_empty() && given.iter().all(|option| option.has(OptionEffect::Harmless)) {
            self.harmless.extend(at..self.next);
        }
        self.options_ended |= given.iter().any(|option| option.has(OptionEffect::EndsOptions));
    }

    /// A first word without a hyphen is a cluster whose values all follow it, as in `tar cfb ARCHIVE 20`.
    fn dashless_cluster(&mut self) {
        let first = self.args.words.first().and_then(Word::literal);
        let Some(letters) = first.filter(|text| text.len() < 32 && !text.starts_with('-')) else { return };
        (self.args.kinds[0], self.next) = (ArgumentKind::Option, 1);
        for name in letters.chars().map(|letter| format!("-{letter}")) {
            match self.find(&name) {
                Some(spec) => self.known(spec, name.into(), None),
                None => self.unknown(name.into(), None),
            }
        }
    }

    /// Whether this is the first option after an operand, which BSD's `head FILE -n .env` takes for one more file.
    fn may_be_too_late(&self) -> bool {
        let ParsedArgs { entry, operands, options, .. } = &self.args;
        let is_first = !operands.is_empty() && options.last().is_none_or(|last| last.operands_before == 0);
        is_first && entry.is_native && entry.is(Property::ReadOnly) && !entry.is(Property::OptionsAnywhere)
    }

    fn is_option(&self, text: &str) -> bool {
        match text.as_bytes() {
            [b'-', _, ..] => true,
            // `set`'s options, which shells take too, and rustup's toolchains.
            [b'+', _, ..] => self.find("+").is_some(),
            _ => false,
        }
    }

    fn option_lists(&self) -> impl Iterator<Item = Options> {
        std::iter::once(&self.args.entry).chain(self.shared.iter().rev()).flat_map(Entry::option_lists)
    }

    fn find(&self, spelling: &str) -> Option<OptionSpec> {
        self.option_lists().find_map(|options| options.find(spelling))
    }

    /// The option that `start` abbreviates. That is ambiguous: it may be the full name of an option that the table lacks.
    fn complete(&mut self, start: &str) -> Option<OptionSpec> {
        let found: Vec<_> = self.option_lists().flat_map(|options| options.starting_with(start)).collect();
        let first = *found.first()?;
        if found.iter().any(|other| *other != first) {
            self.args.may_hide_option |= found.iter().any(OptionSpec::has_effect);
            return None;
        }
        (!self.take_alternative()).then_some(first)
    }

    fn long_option(&mut self, word: &'w Word) {
        let (name, attached) = word.text.split_once('=').map_or((&*word.text, None), |(name, it)| (name, Some(it)));
        self.args.may_hide_option |= name.contains(HOLE) && word.could_be_option();
        let entry = self.args.entry;
        let spec = self.find(name).or_else(|| match name.strip_prefix("--") {
            Some(_) if entry.is(Property::SingleDashLong) => self.find(&name[1..]),
            Some(_) if entry.is(Property::Abbreviations) => self.complete(name),
            _ => None,
        });
        let attached = attached.map(|value| derived(word, value));
        match spec {
            Some(spec) => self.known(spec, name.into(), attached),
            None => self.unknown(name.into(), attached),
        }
    }

    fn cluster(&mut self, word: &'w Word) {
        let text = word.text.as_str();
        let sign = &text[..1];
        if sign == "+" && self.args.entry.is(Property::Subcommands) {
            return self.push(self.find("+"), text.into(), None, None);
        }
        // Some programs have a few options with one hyphen and several letters, as `wget -nc`.
        if let Some(spec) = (text.len() > 2).then(|| self.find(text)).flatten() {
            return self.known(spec, text.into(), None);
        }
        let is_number = text.len() > 2 && text[1..].bytes().all(|byte| byte.is_ascii_digit());
        if let Some(spec) = is_number.then(|| self.find("-NUM")).flatten() {
            return self.push(Some(spec), text.into(), None, None);
        }
        // A letter that is repeated counts a few times, as in `rg -uuu`, but cannot make the list long.
        let mut seen = [0_u8; 128];
        for (start, letter) in text.char_indices().skip(1) {
            let rest = &text[start + letter.len_utf8()..];
            let Some(times) = seen.get_mut(letter as usize).filter(|_| letter != HOLE) else {
                self.args.may_hide_option |= word.could_be_option();
                return;
            };
            if *times == 3 {
                continue;
            }
            *times += 1;
            let name: Cow<'w, str> = if start == 1 { text[..2].into() } else { format!("{sign}{letter}").into() };
            let spec = self.find(&name).or_else(|| letter.is_ascii_digit().then(|| self.find("-NUM"))?);
            let value = match rest.strip_prefix('=').filter(|value| !value.is_empty()) {
                Some(value) if spec.is_some_and(|it| it.arity() != Arity::None) && self.strips_equals() => value,
                _ => rest,
            };
            let attached = || (!value.is_empty()).then(|| derived(word, value));
            match spec {
                Some(spec) if spec.arity() == Arity::None => self.push(Some(spec), name, None, None),
                Some(spec) if self.args.entry.is(Property::DetachedValues) => {
                    let is_number = rest.starts_with(|it: char| it.is_ascii_digit());
                    self.known(spec, name, attached().filter(|_| is_number));
                }
                Some(spec) if spec.arity() == Arity::OneOrNone && !rest.is_empty() && !self.take_alternative() => {
                    self.push(Some(spec), name, None, None);
                }
                Some(spec) => return self.known(spec, name, attached()),
                None if rest.is_empty() => return self.unknown(name, None),
                None if rest.starts_with('=') => return self.unknown(name, Some(derived(word, &rest[1..]))),
                None if self.take_alternative() => return self.unknown(name, attached()),
                None => self.push(None, name, None, None),
            }
        }
    }

    /// Whether the value of `-o=x` is `x`. To getopt it is `=x`, and the table does not know every tool's parser.
    fn strips_equals(&mut self) -> bool {
        let program = self.args.program_entry;
        program.is(Property::StripsEquals) || (!program.is_native && self.take_alternative())
    }

    fn known(&mut self, spec: OptionSpec, written: Cow<'w, str>, attached: Option<Word>) {
        if spec.role() == Role::Command {
            let rest = &self.args.words[self.next..];
            let length = rest.iter().position(|word| word.text == ";").map_or(rest.len(), |end| end + 1);
            self.args.kinds[self.next..][..length].fill(ArgumentKind::OptionValue);
            self.args.may_hide_option |= attached.is_some() || rest[..length].iter().any(splits);
            self.push(Some(spec), written, None, (length > 0).then_some(self.next));
            self.next += length;
            return;
        }
        let separate = match spec.arity() {
            Arity::None | Arity::Attached => 0,
            Arity::One => usize::from(attached.is_none()),
            Arity::OneOrNone => usize::from(attached.is_none() && self.take_alternative()),
            Arity::Two => 1 + usize::from(attached.is_none()),
        };
        let value_at = (0..separate).fold(None, |last, _| self.take_value().or(last));
        self.push(Some(spec), written, attached, value_at);
    }

    fn unknown(&mut self, written: Cow<'w, str>, attached: Option<Word>) {
        let could_follow = attached.is_none()
            && self.args.words.get(self.next).is_some_and(|next| !next.text.starts_with('-') || next.text == "-");
        let value_at = (could_follow && self.take_alternative()).then(|| self.take_value()).flatten();
        self.follows_unknown = could_follow && value_at.is_none();
        self.push(None, written, attached, value_at);
    }

    /// Counts one more ambiguity, and says whether this parse takes its less likely side.
    fn take_alternative(&mut self) -> bool {
        let choice = self.choices.checked_shr(self.args.ambiguities).unwrap_or(0) & 1;
        self.args.ambiguities = self.args.ambiguities.saturating_add(1);
        choice == 1
    }

    fn take_value(&mut self) -> Option<usize> {
        let at = self.next;
        self.args.may_hide_option |= splits(self.args.words.get(at)?);
        self.args.kinds[at] = ArgumentKind::OptionValue;
        self.next += 1;
        Some(at)
    }

    fn push(
        &mut self,
        spec: Option<OptionSpec>,
        written: Cow<'w, str>,
        attached: Option<Word>,
        value_at: Option<usize>,
    ) {
        let words = self.args.words;
        let value = value_at.map(|at| Cow::Borrowed(&words[at])).or(attached.map(Cow::Owned));
        let operands_before = self.args.operands.len();
        self.args.options.push(ParsedOption { spec, written, value, value_at, operands_before, is_global: false });
    }

    fn operand(&mut self, at: usize, follows_unknown: bool) {
        let entry = self.args.entry;
        let index = self.args.operands.len();
        self.args.kinds[at] = match (self.options_ended, follows_unknown) {
            (true, _) => ArgumentKind::PlainOperand,
            (false, true) => ArgumentKind::OperandOrValue,
            (false, false) => ArgumentKind::Operand,
        };
        if entry.is(Property::Subcommands) && index == 0 && self.subcommand(at, follows_unknown) {
            return;
        }
        if self.command_operand == Some(index) {
            // A rule on this program may name options of the inner command, so those stay able to match as options.
            self.args.kinds[at + 1..].fill(ArgumentKind::Operand);
            self.args.command = Some(at);
            return;
        }
        self.args.operands.push(Operand { at, role: Role::Guess, after_double_dash: self.after_double_dash });
        if entry.is(Property::OptionsFirst) && self.command_operand.is_none_or(|_| entry.is(Property::Wrapper)) {
            self.options_ended = true;
        }
    }

    /// Enters the subcommand at `at`, if that word is one.
    fn subcommand(&mut self, at: usize, follows_unknown: bool) -> bool {
        let (parent, word) = (self.args.entry, &self.args.words[at]);
        if !is_name(word) {
            return false;
        }
        let path = format!("{} {}", self.args.path, word.text);
        let mut entry = match table::find(&path) {
            Some(entry) => entry,
            None if self.command_operand.is_some() => return false,
            None => parent.unlisted_subcommand(),
        };
        if parent.is(Property::Abbreviations) {
            entry = entry.with(Property::Abbreviations);
        }
        if parent.is(Property::InheritedOptions) {
            self.shared.push(parent);
        }
        let kinds = &mut self.args.kinds;
        if self.args.after_subcommands == 0 {
            kinds[..at].fill(ArgumentKind::Global);
            self.harmless.iter().for_each(|&at| kinds[at] = ArgumentKind::HarmlessGlobal);
        }
        if !follows_unknown {
            kinds[at] = ArgumentKind::Subcommand;
        }
        let is_passed_on = parent.is(Property::InheritedOptions);
        self.args.options.iter_mut().for_each(|option| option.is_global |= !is_passed_on);
        (self.args.entry, self.args.after_subcommands, self.args.path) = (entry, at + 1, path.into());
        self.command_operand = entry.command_operand();
        self.options_ended = false;
        true
    }
}

/// Gives each operand its role. With `text read* write`, the first is text, the last is written, and the rest are read.
fn assign_roles(args: &mut ParsedArgs<'_>) {
    if args.operands.is_empty() {
        return;
    }
    let is_first_given = args.option_with(OptionEffect::ReplacesOperand).is_some();
    let mut roles: Vec<(Role, bool)> = args.entry.roles().collect();
    if is_first_given && !roles[0].1 {
        roles.remove(0);
    }
    let repeated = roles.iter().position(|&(_, repeats)| repeats);
    let count = args.operands.len();
    for (index, operand) in args.operands.iter_mut().enumerate() {
        let place = match repeated {
            Some(repeated) if index >= repeated => repeated.max((roles.len() + index).saturating_sub(count)),
            _ => index,
        };
        operand.role = roles.get(place).map_or(Role::Guess, |&(role, _)| role);
    }
}
