//! Finds the forms of a command that `table/risks/` lists: what cannot be undone, and what prints a credential.
//!
//! ```text
//! npm, pnpm                          the programs; one may have entries in several files
//!   publishes: publish, unpublish    a kind of risk (see `RiskKind`), and forms of the arguments that have it
//!   unless: --dry-run                options with which none of this entry's forms applies
//! ```
//!
//! | In a form | Matches |
//! | --- | --- |
//! | `db push` | The first subcommands and operands, in order. More may follow |
//! | `rm\|remove`, `delete-*` | One of several words, and a word by a pattern |
//! | `...` | Any number of groups, as in `gcloud sql instances delete`. It stops at a verb such as `list`. Alone, it is every use |
//! | `--force`, `--output=yaml` | An option in any place and any spelling that the table knows, and one with this value |
//! | `!--dry-run`, `!list` | The absence of an option, or of an operand |
//! | `$` | The end of the operands |
//! | `<sql>` | Last in a form: the program runs the SQL in its arguments and its input, which decides |
//! | `<known>` | Anywhere in a form: no unknown word is held against it, as it is too rare to ask for on suspicion |
//!
//! For example, `compose down -v|--volumes` matches `docker compose -f x.yml down --volumes web`. It may match
//! `docker compose down $FLAGS`, which gives a risk that is not certain.

use toolgate_domain::shell::{ArgumentKind, OptionUse, Remembered, Risk, Uncertainty, Word};
use toolgate_domain::wildcard::{self, HOLE};

use super::invocation::InputLanguage;
use super::{Invocation, sql, table, verbs};

/// The last word of a form that makes the program a database client.
const SQL: &str = "<sql>";

/// Adds the risks of `program` with these `words`, which `invocation` has sorted into options and operands.
pub(super) fn add(program: &str, words: &[Word], invocation: &mut Invocation) {
    let mut risks = find(program, words, invocation);
    let takes_sql = |risk: &Risk| risk.words.last().is_some_and(|word| word == SQL);
    if risks.iter().any(takes_sql) {
        risks.retain(|risk| !takes_sql(risk));
        risks.extend(sql::in_arguments(words));
        invocation.input_language = Some(InputLanguage::Sql);
    }
    invocation.risks.extend(risks);
    if !invocation.risks.is_empty() && invocation.remembered != Remembered::Line {
        invocation.remembered = Remembered::Words;
    }
}

fn find(program: &str, words: &[Word], invocation: &Invocation) -> Vec<Risk> {
    let mut forms = table::risky_forms(program).peekable();
    if forms.peek().is_none() {
        return Vec::new();
    }
    let command = Command::new(words, invocation);
    if command.only_explains() {
        return Vec::new();
    }
    let mut risks = Vec::new();
    for (kind, form) in forms {
        let Some(Found { words, is_certain }) = command.matches(form) else { continue };
        let words = std::iter::once(program).chain(words).map(str::to_owned).collect();
        risks.push(Risk { kind, words, is_certain });
    }
    risks
}

/// The words of a command that a form matched. For an unknown word, the form's own stands in.
#[derive(Clone)]
struct Found<'w> {
    words: Vec<&'w str>,
    is_certain: bool,
}

impl<'w> Found<'w> {
    fn with(mut self, word: &'w str, is_certain: bool) -> Self {
        self.words.push(word);
        Self { is_certain: self.is_certain && is_certain, ..self }
    }
}

struct Command<'w> {
    words: &'w [Word],
    kinds: &'w [ArgumentKind],
    options: &'w [OptionUse],
    /// The subcommands and operands, each with whether it may be the value of an unknown option instead.
    operands: Vec<(&'w Word, bool)>,
}

impl<'w> Command<'w> {
    fn new(words: &'w [Word], invocation: &'w Invocation) -> Self {
        let operands = words.iter().zip(&invocation.kinds).filter_map(|(word, kind)| match kind {
            ArgumentKind::Subcommand | ArgumentKind::Operand | ArgumentKind::PlainOperand => {
                Some((word, word.could_be_option()))
            }
            ArgumentKind::OperandOrValue => Some((word, true)),
            _ => None,
        });
        Self { words, kinds: &invocation.kinds, options: &invocation.options, operands: operands.collect() }
    }

    fn matches(&self, form: &'static str) -> Option<Found<'w>> {
        let mut found = self.match_operands(form.split(' ').filter(|part| !part.starts_with(['-', '!', '<'])))?;
        for part in form.split(' ') {
            if part == SQL {
                found = found.with(SQL, true);
            } else if let Some(excepted) = part.strip_prefix('!') {
                let is_given = |name: &'static str| match name.starts_with('-') {
                    true => self.has_switch(name),
                    false => self.operands.iter().any(|(word, _)| wildcard::matches(name, &word.text)),
                };
                if excepted.split('|').any(is_given) {
                    return None;
                }
            } else if part.starts_with('-') {
                found = match part.split('|').filter_map(|it| self.find_option(it)).max_by_key(|(_, sure)| *sure) {
                    Some((word, is_certain)) => found.with(word, is_certain),
                    None if self.may_hide_option() => found.with(part, false),
                    None => return None,
                };
            }
        }
        (found.is_certain || !form.contains("<known>")).then_some(found)
    }

    /// Walks the form's words and the operands together. `reached[n]` is the best match of the form so far after which
    /// operand `n` comes next.
    fn match_operands(&self, parts: impl Iterator<Item = &'static str>) -> Option<Found<'w>> {
        let count = self.operands.len();
        let mut parts = parts.peekable();
        // Most forms fail at their first word.
        if let (Some(part), Some((word, false))) = (parts.peek(), self.operands.first())
            && !matches!(*part, "..." | "$")
            && compare(part, word).is_none()
        {
            return None;
        }
        let mut reached: Vec<Option<Found<'w>>> = vec![None; count + 1];
        reached[0] = Some(Found { words: Vec::new(), is_certain: true });
        for part in parts {
            for (at, (word, is_optional)) in self.operands.iter().enumerate() {
                if *is_optional || (part == "..." && !verbs::ends_groups(&word.text)) {
                    let skipped = reached[at].clone();
                    keep_best(&mut reached[at + 1], skipped);
                }
            }
            match part {
                "..." => continue,
                "$" => return reached.pop().flatten(),
                _ => {}
            }
            let mut next = vec![None; count + 1];
            for (at, (word, _)) in self.operands.iter().enumerate() {
                let Some((so_far, is_certain)) = reached[at].take().and_then(|it| Some((it, compare(part, word)?)))
                else {
                    continue;
                };
                let found = Some(so_far.with(if is_certain { &word.text } else { part }, is_certain));
                // An unknown that the shell splits can supply the form's next words too.
                if word.uncertainty == Uncertainty::Words {
                    keep_best(&mut next[at], found.clone());
                }
                keep_best(&mut next[at + 1], found);
            }
            reached = next;
        }
        reached.into_iter().flatten().max_by_key(|found| found.is_certain)
    }

    /// The words that are options, with their places.
    fn option_words(&self) -> impl Iterator<Item = (usize, &'w str)> {
        let may_be_option =
            |kind| matches!(kind, ArgumentKind::Option | ArgumentKind::Global | ArgumentKind::HarmlessGlobal);
        let kinds = self.kinds;
        let words = self.words.iter().map(|word| word.text.as_str()).enumerate();
        words.filter(move |(at, text)| may_be_option(kinds[*at]) && text.starts_with('-'))
    }

    /// Looks for `NAME` or `NAME=VALUE`. Gives the option as it was typed, and whether the match is certain.
    fn find_option(&self, wanted: &'static str) -> Option<(&'w str, bool)> {
        let (name, value) = wanted.split_once('=').map_or((wanted, None), |(name, value)| (name, Some(value)));
        let has_value = |given: &str| match value {
            Some(value) if !wildcard::matches(value, given) => wildcard::could_match(value, given).then_some(false),
            _ => Some(true),
        };
        // The table does not know the options of every program, so the words are searched as they stand too.
        let as_typed = self.option_words().filter_map(|(at, text)| {
            let next = self.words.get(at + 1).map_or("", |next| &next.text);
            let (typed, given) = text.split_once('=').unwrap_or((text, next));
            is_same_option(name, typed).then(|| Some((typed, has_value(given)?)))?
        });
        let parsed =
            self.options.iter().filter(|option| option.spellings.iter().any(|it| it == name)).filter_map(|option| {
                let is_typed = |text: &&str| {
                    option.spellings.iter().any(|it| match it.strip_prefix('-').filter(|letter| letter.len() == 1) {
                        Some(letter) => !text.starts_with("--") && text.contains(letter),
                        None => text.len() > 2 && it.starts_with(text),
                    })
                };
                let typed = self.option_words().filter_map(|(_, text)| text.split('=').next()).find(is_typed);
                Some((typed.unwrap_or(name), has_value(option.value.as_ref().map_or("", |it| &it.text))?))
            });
        as_typed.chain(parsed).max_by_key(|(_, is_certain)| *is_certain)
    }

    /// Whether an option such as `--dry-run` is certainly on, and not turned off by its value or by `--no-dry-run`.
    fn has_switch(&self, name: &'static str) -> bool {
        let is_off =
            |value: &str| value.contains(HOLE) || ["false", "none", "0", "no", "f"].contains(&&*value.to_lowercase());
        let turns_off = |(at, text): (usize, &str)| match text.split_once('=') {
            Some((typed, value)) => is_same_option(name, typed) && is_off(value),
            None if is_same_option(name, text) => self.words.get(at + 1).is_some_and(|next| next.text == "false"),
            None => text.strip_prefix("--no-") == Some(name.trim_start_matches('-')),
        };
        self.find_option(name).is_some_and(|(_, is_certain)| is_certain) && !self.option_words().any(turns_off)
    }

    /// Whether the program prints its usage or its version and stops. To many programs `-h` means something else.
    fn only_explains(&self) -> bool {
        let is_other_option = |option: &OptionUse| {
            let has = |name: &str| option.spellings.iter().any(|it| it == name);
            option.spellings.len() > 1 && has("-h") && !has("--help")
        };
        let last = self.option_words().last().filter(|(at, _)| at + 1 == self.words.len());
        self.has_switch("--help")
            || match last {
                Some((_, "-help") | (0, "--version")) => true,
                Some((_, "-h")) => !self.options.iter().any(is_other_option),
                _ => false,
            }
    }

    fn may_hide_option(&self) -> bool {
        self.words.iter().zip(self.kinds).any(|(word, kind)| match kind {
            ArgumentKind::PlainOperand => false,
            ArgumentKind::OptionValue | ArgumentKind::HarmlessGlobal => {
                word.uncertainty == Uncertainty::Words && word.could_be_option()
            }
            _ => word.could_be_option(),
        })
    }
}

/// Go's parser takes a long option with one hyphen or two.
fn is_same_option(name: &str, typed: &str) -> bool {
    name == typed || (name.len() > 2 && !name.starts_with("--") && typed.strip_prefix('-') == Some(name))
}

/// Whether one of the alternatives in `part` can match `word`, and if so whether it certainly does.
fn compare(part: &str, word: &Word) -> Option<bool> {
    if part.split('|').any(|pattern| wildcard::matches(pattern, &word.text)) {
        return Some(true);
    }
    let is_free_text = word.uncertainty > Uncertainty::Number && word.names.is_none();
    (is_free_text && part.split('|').any(|pattern| wildcard::could_match(pattern, &word.text))).then_some(false)
}

fn keep_best<'w>(slot: &mut Option<Found<'w>>, other: Option<Found<'w>>) {
    if other.as_ref().map(|it| it.is_certain) > slot.as_ref().map(|it| it.is_certain) {
        *slot = other;
    }
}
