//! An option that the table lacks may or may not take a value. The command is taken to do what any reading does.

use foldhash::HashSet;
use toolgate_domain::Direction;
use toolgate_domain::shell::{ArgumentKind, RuleRequirement, Uncertainty, Word};

use super::reading::Reading;
use super::table::{Entry, Role, Trait};
use super::{FileUse, Inner, Invocation, Output, Runs, parser, remembered, scanners};

const MAX_READINGS: usize = 32;

pub(super) fn every_reading(program: &str, entry: Entry<'static>, words: &[Word]) -> Invocation {
    let mut first = parser::read(program, entry, words, 0);
    let mut whole = scanners::scan(&mut first);
    whole.remembered = remembered::of(&first, &whole);
    if first.doubts == 0 || is_same_either_way(entry) {
        return whole;
    }
    // Each item is a reading's choices, and the doubts that it left at their likelier side.
    let mut open = vec![(0_u32, 0..first.doubts)];
    let mut readings = 1;
    while let Some((choices, doubts)) = open.pop() {
        for doubt in doubts {
            readings += 1;
            if readings > MAX_READINGS || doubt >= u32::BITS {
                whole.absorb(at_worst(first));
                return whole;
            }
            let mut other = parser::read(program, entry, words, choices | 1 << doubt);
            open.push((choices | 1 << doubt, doubt + 1..other.doubts));
            whole.absorb(scanners::scan(&mut other));
        }
    }
    whole
}

/// Whether a word is the same to this program as an operand and as a value.
fn is_same_either_way(entry: Entry<'_>) -> bool {
    let is_all_text = entry.is(Trait::Fileless) && entry.operands == "text*";
    let is_all_guessed = entry.operands.is_empty() && entry.options.is_empty() && entry.like.is_empty();
    entry.scanner.is_empty() && !entry.is(Trait::Subcommands) && (is_all_text || is_all_guessed)
}

/// With too many readings to try, any word may be a file, and any may start the command inside.
fn at_worst(mut reading: Reading<'_>) -> Invocation {
    reading.may_hide_option = true;
    let mut worst = scanners::scan(&mut reading);
    let places = || (0..reading.words.len()).filter(|&at| !reading.words[at].text.starts_with('-'));
    for at in places() {
        worst.files.push(FileUse::new(reading.words[at].clone(), Role::Guess).at(Some(at)));
    }
    if reading.entry.is(Trait::Here) {
        let tree = reading.is_recursive().then(Default::default);
        worst.files.push(FileUse { tree, ..FileUse::new(Word::known("."), reading.repeated_role()) });
    }
    if reading.entry.operands.ends_with("command") || reading.after_subcommands < reading.command.unwrap_or(0) {
        let commands = places().take(MAX_READINGS).map(|at| Runs::Words(reading.words[at..].to_vec()));
        worst.inner.extend(commands.map(|runs| Inner { in_runner: true, ..Inner::new(runs) }));
        if places().count() > MAX_READINGS {
            worst.unknown = Some("it has too many options that are not known".into());
        }
    }
    worst
}

impl Invocation {
    /// Adds what another reading of the same words does.
    pub(super) fn absorb(&mut self, other: Self) {
        for (kind, other) in self.kinds.iter_mut().zip(other.kinds) {
            if *kind == ArgumentKind::OptionValue && other == ArgumentKind::Operand {
                *kind = ArgumentKind::OperandOrValue;
            }
        }
        if self.standing == RuleRequirement::NoRuleNeeded || other.standing == RuleRequirement::Privileged {
            self.standing = other.standing;
        }
        let known: HashSet<&FileUse> = self.files.iter().collect();
        let files: Vec<FileUse> = other.files.into_iter().filter(|file| !known.contains(file)).collect();
        self.files.extend(files);
        for words in other.respellings {
            if !self.respellings.contains(&words) {
                self.respellings.push(words);
            }
        }
        for inner in other.inner {
            if !self.inner.contains(&inner) {
                self.inner.push(inner);
            }
        }
        if self.enters != other.enters && !other.enters.is_empty() {
            self.enters = vec![Word::unknown(Uncertainty::Text)];
        }
        if self.folder_use != other.folder_use {
            let both = self.folder_use.and(other.folder_use).map(|_| Direction::Both);
            self.folder_use = both.or(self.folder_use).or(other.folder_use);
        }
        self.hijacked_by = self.hijacked_by.take().or(other.hijacked_by);
        self.unknown = self.unknown.take().or(other.unknown);
        if self.output != other.output {
            self.output = Output::Unknown;
        }
    }
}
