//! `$name` and every form of `${…}`.

use brush_parser::word::{
    Parameter, ParameterExpr, ParameterTestType, ParameterTransformOp, SpecialParameter, SubstringMatchKind,
};
use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::fields::{self, Part, PartKind, joined};
use super::interpreter::Interpreter;
use super::pattern::Pattern;
use super::variables::Named;
use super::words::Quoting;
use super::world::{AbstractState, Value};

/// The longest value that is cut by a pattern, which takes quadratic time. The result for a longer one is unknown.
const MAX_EDITED: usize = 512;

/// What a parameter holds.
enum Held {
    One(Value),
    /// `$@` or `${list[@]}`. With `*` they are joined if quoted.
    All {
        elements: Vec<Word>,
        joins: bool,
    },
}

impl Held {
    /// Whether `${x-word}` or `${x:-word}` would take the word, if that is known.
    fn is_missing(&self, test: &ParameterTestType) -> Option<bool> {
        let counts_empty = matches!(test, ParameterTestType::UnsetOrNull);
        let word = match self {
            Self::One(Value::Unset) => return Some(true),
            // A listing may have no names.
            Self::One(Value::Text(word)) if word.names.is_none() => word,
            Self::One(_) => return None,
            Self::All { elements, .. } => match elements.first() {
                None => return Some(true),
                Some(first) if first.uncertainty == Uncertainty::Words || first.text.is_empty() => return None,
                Some(first) => first,
            },
        };
        let may_be_empty = counts_empty && word.text.chars().all(|it| it == HOLE);
        if may_be_empty { word.text.is_empty().then_some(true) } else { Some(false) }
    }
}

impl Interpreter<'_> {
    pub(super) fn plain_parameter(
        &mut self,
        parameter: &Parameter,
        quoting: Quoting,
        world: &mut AbstractState,
        out: &mut Vec<Part>,
    ) {
        let held = self.held(parameter, false, world);
        self.push_held(held, quoting, world, out);
    }

    pub(super) fn parameter(
        &mut self,
        expression: &ParameterExpr,
        quoting: Quoting,
        world: &mut AbstractState,
        out: &mut Vec<Part>,
    ) {
        use ParameterExpr as E;
        let held = match expression {
            E::Parameter { parameter, indirect } => self.held(parameter, *indirect, world),
            E::UseDefaultValues { parameter, indirect, test_type, default_value: word }
            | E::AssignDefaultValues { parameter, indirect, test_type, default_value: word }
            | E::IndicateErrorIfNullOrUnset { parameter, indirect, test_type, error_message: word }
            | E::UseAlternativeValue { parameter, indirect, test_type, alternative_value: word } => {
                let held = self.held(parameter, *indirect, world);
                let is_alternative = matches!(expression, E::UseAlternativeValue { .. });
                let takes_word = held.is_missing(test_type).map(|is_missing| is_missing != is_alternative);
                let parts = self.conditional_word(word.as_deref().unwrap_or_default(), takes_word, quoting, world);
                match (expression, takes_word) {
                    (E::UseAlternativeValue { .. }, Some(false)) => Held::One(Value::Unset),
                    (_, Some(false)) | (E::IndicateErrorIfNullOrUnset { .. }, _) => held,
                    (E::AssignDefaultValues { .. }, _) => {
                        let value = takes_word.map_or(Value::Unknown, |_| joined(parts).into());
                        self.assign_parameter(parameter, *indirect, value, world);
                        self.held(parameter, *indirect, world)
                    }
                    (_, Some(true)) => return out.extend(parts),
                    (_, None) => either(&held, parts),
                }
            }
            E::ParameterLength { parameter, indirect } => {
                self.held(parameter, *indirect, world);
                Held::One(Value::number())
            }
            E::Substring { parameter, indirect, offset, length } => {
                let held = self.held(parameter, *indirect, world);
                let offset = self.evaluate_outline(&offset.value, world);
                let length = length.as_ref().map(|length| self.evaluate_outline(&length.value, world));
                substring(held, parameter, offset, length)
            }
            E::VariableNames { concatenate, .. } | E::MemberKeys { concatenate, .. } => {
                let is_list = matches!(expression, E::MemberKeys { variable_name, .. }
                    if matches!(self.value(variable_name, world), Value::List(_)));
                let key = Word::unknown(if is_list { Uncertainty::Number } else { Uncertainty::Words });
                Held::All { elements: vec![key], joins: *concatenate }
            }
            _ => self.edited(expression, world),
        };
        self.push_held(held, quoting, world, out);
    }

    /// Expands the word of `${x:-word}`, which is judged even if it is not taken.
    fn conditional_word(
        &mut self,
        outline: &str,
        is_taken: Option<bool>,
        quoting: Quoting,
        world: &mut AbstractState,
    ) -> Vec<Part> {
        let quoting = if quoting == Quoting::Double { quoting } else { Quoting::Nested };
        let mut parts = vec![quoting.result(Word::default())];
        let mut after = world.clone();
        self.word_parts(outline, quoting, &mut after, &mut parts);
        match is_taken {
            Some(true) => *world = after,
            None if after.shell != world.shell => match world.shell.widened(&after.shell) {
                Some(shell) => world.shell = shell.into(),
                None => world.tamper(),
            },
            _ => {}
        }
        parts
    }

    fn assign_parameter(&mut self, parameter: &Parameter, indirect: bool, value: Value, world: &mut AbstractState) {
        match parameter {
            _ if indirect => world.tamper(),
            Parameter::Named(name) => self.assign_first(name, value, world),
            Parameter::NamedWithIndex { name, .. } => self.assign(name, Value::unknown_list(), world),
            _ => self.expansion.may_abort = true,
        }
    }

    /// The forms that make new text from each element.
    fn edited(&mut self, expression: &ParameterExpr, world: &mut AbstractState) -> Held {
        use ParameterExpr as E;
        let (parameter, indirect, outline) = match expression {
            E::RemoveSmallestSuffixPattern { parameter, indirect, pattern }
            | E::RemoveLargestSuffixPattern { parameter, indirect, pattern }
            | E::RemoveSmallestPrefixPattern { parameter, indirect, pattern }
            | E::RemoveLargestPrefixPattern { parameter, indirect, pattern }
            | E::UppercaseFirstChar { parameter, indirect, pattern }
            | E::UppercasePattern { parameter, indirect, pattern }
            | E::LowercaseFirstChar { parameter, indirect, pattern }
            | E::LowercasePattern { parameter, indirect, pattern } => (parameter, indirect, pattern.as_deref()),
            E::ReplaceSubstring { parameter, indirect, pattern, .. } => (parameter, indirect, Some(pattern.as_str())),
            E::Transform { parameter, indirect, .. } => (parameter, indirect, None),
            _ => return Held::One(Value::Unknown),
        };
        let held = self.held(parameter, *indirect, world);
        let parts = self.conditional_word(outline.unwrap_or_default(), None, Quoting::Bare, world);
        let changes_case = matches!(expression, E::UppercasePattern { .. } | E::LowercasePattern { .. });
        let pattern = fields::pattern(&parts).filter(|_| !changes_case || outline.is_none_or(str::is_empty));
        let replacement = match expression {
            E::ReplaceSubstring { replacement: Some(text), .. } => {
                joined(self.conditional_word(text, None, Quoting::Bare, world))
            }
            _ => Word::default(),
        };
        // Versions of bash disagree on `&` in a replacement, and on an anchor that comes from a variable.
        let replacement = replacement.literal().filter(|text| !text.contains(['&', '\\']));
        let is_anchored =
            |text: &String| matches!(expression, E::ReplaceSubstring { .. }) && text.starts_with(['#', '%']);
        let pattern = pattern.filter(|text| !is_anchored(text)).and_then(|text| Pattern::new(&text, false));
        let mut edit_one = |word: &Word| {
            if matches!(expression, E::Transform { op: ParameterTransformOp::PromptExpand, .. }) {
                self.expand_prompt(word, world);
            }
            let edited = word.literal().filter(|text| text.len() <= MAX_EDITED).and_then(|text| {
                let (pattern, replacement) = (pattern.as_ref()?, replacement?);
                let tries =
                    if matches!(expression, E::ReplaceSubstring { .. }) { text.len().pow(2) / 4 } else { text.len() };
                let work = (tries * text.len()).saturating_mul(pattern.cost()) + text.len() * replacement.len() * 16;
                self.budget.spend(work / 1024).then(|| edit(expression, text, pattern, replacement))?
            });
            edited.map_or_else(|| Word::unknown(word.uncertainty.max(Uncertainty::Text)), Word::known)
        };
        match held {
            Held::One(Value::Unset) => Held::One(Value::Unset),
            Held::One(value) => Held::One(edit_one(&value.word()).into()),
            Held::All { elements, joins } => Held::All { elements: elements.iter().map(edit_one).collect(), joins },
        }
    }

    fn held(&mut self, parameter: &Parameter, indirect: bool, world: &mut AbstractState) -> Held {
        let held = match parameter {
            Parameter::Named(name) => Held::One(self.value(name, world).element(0)),
            Parameter::NamedWithIndex { name, index } => {
                let index = self.expand_text(index, world);
                let index = self.subscript(name, &index, world);
                self.budget.spend(self.value(name, world).words().len() / 256);
                Held::One(index.map_or(Value::Unknown, |index| self.value(name, world).element(index)))
            }
            Parameter::NamedWithAllIndices { name, concatenate } => {
                Held::All { elements: self.value(name, world).elements(), joins: *concatenate }
            }
            Parameter::Positional(0) | Parameter::Special(SpecialParameter::ShellName) => {
                Held::One(world.shell.name.clone())
            }
            Parameter::Positional(place) => {
                self.budget.spend(world.shell.arguments.words().len().min(*place as usize) / 256);
                Held::One(world.shell.arguments.element(*place as usize - 1))
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => {
                Held::All { elements: world.shell.arguments.elements(), joins: *concatenate }
            }
            Parameter::Special(SpecialParameter::CurrentOptionFlags) => Held::One(Value::Unknown),
            Parameter::Special(_) => Held::One(Value::number()),
        };
        if let Held::All { elements, .. } = &held {
            self.budget.spend(elements.iter().map(|element| 1 + element.text.len() / 64).sum());
        }
        if !indirect {
            return held;
        }
        let name = if let Held::One(value) = held { value.word() } else { Value::Unknown.word() };
        match self.variable_named(&name, world) {
            Named::Variable(name) => Held::One(self.value(&name, world).element(0)),
            _ => {
                self.expansion.may_abort = true;
                Held::All { elements: Value::Unknown.elements(), joins: false }
            }
        }
    }

    fn push_held(&mut self, held: Held, quoting: Quoting, world: &AbstractState, out: &mut Vec<Part>) {
        let (elements, joins) = match held {
            Held::One(value) => return out.push(quoting.result(Word::clone(&value.word()))),
            Held::All { elements, joins } => (elements, joins),
        };
        let gap = match self.separators(world) {
            _ if !joins => Word::known(" "),
            Some(separators) => Word::known(separators.chars().take(1).collect::<String>()),
            None => Word::unknown(Uncertainty::Text),
        };
        let (kind, gap_kind) = match quoting {
            Quoting::Double if joins => (PartKind::Quoted, PartKind::Quoted),
            Quoting::Double => (PartKind::Element, PartKind::Gap),
            _ => (PartKind::Split, PartKind::Gap),
        };
        out.extend(joins.then(|| quoting.result(Word::default())));
        let mut follows_hole = false;
        for (at, word) in elements.into_iter().enumerate() {
            // A hole that may be no element at all takes in the gaps around it.
            let is_hole = word.uncertainty == Uncertainty::Words
                && word.names.is_none()
                && word.text.chars().all(|it| it == HOLE);
            let gap = if is_hole || follows_hole { Word::default() } else { gap.clone() };
            follows_hole = is_hole;
            out.extend((at > 0).then_some(Part { word: gap, kind: gap_kind }));
            out.push(Part { word, kind });
        }
    }
}

/// What stands for a parameter's own value and for another word.
fn either(held: &Held, other: Vec<Part>) -> Held {
    match held {
        _ if other.iter().any(|part| part.kind == PartKind::Element) => {}
        Held::One(value) if value.is_number() && Value::from(joined(other)).is_number() => {
            return Held::One(Value::number());
        }
        Held::One(_) => return Held::One(Value::Unknown),
        Held::All { .. } => {}
    }
    Held::All { elements: Value::Unknown.elements(), joins: false }
}

/// `${x:offset:length}`. An inner `None` is a number that is not known.
fn substring(held: Held, parameter: &Parameter, offset: Option<usize>, length: Option<Option<usize>>) -> Held {
    let range = offset.zip(length.unwrap_or(Some(usize::MAX)));
    match held {
        Held::One(value) => Held::One(match (value.word().literal().filter(|text| text.is_ascii()), range) {
            (Some(text), Some((offset, length))) => {
                Value::known(text.chars().skip(offset).take(length).collect::<String>())
            }
            _ => Value::Unknown,
        }),
        Held::All { elements, joins } => {
            // The arguments count from one.
            let first = usize::from(matches!(parameter, Parameter::Special(_)));
            let is_counted = elements.iter().all(|it| it.uncertainty != Uncertainty::Words);
            let elements = match range {
                Some((offset, length)) if is_counted && offset >= first => {
                    elements.into_iter().skip(offset - first).take(length).collect()
                }
                _ => Value::Unknown.elements(),
            };
            Held::All { elements, joins }
        }
    }
}

fn edit(expression: &ParameterExpr, text: &str, pattern: &Pattern, replacement: &str) -> Option<String> {
    use ParameterExpr as E;
    let mut cuts = (0..=text.len()).filter(|&at| text.is_char_boundary(at));
    let (ends_prefix, starts_suffix) =
        (|&at: &usize| pattern.matches(&text[..at]), |&at: &usize| pattern.matches(&text[at..]));
    Some(match expression {
        E::RemoveSmallestPrefixPattern { .. } => text[cuts.find(ends_prefix).unwrap_or(0)..].to_owned(),
        E::RemoveLargestPrefixPattern { .. } => text[cuts.rfind(ends_prefix).unwrap_or(0)..].to_owned(),
        E::RemoveSmallestSuffixPattern { .. } => text[..cuts.rfind(starts_suffix).unwrap_or(text.len())].to_owned(),
        E::RemoveLargestSuffixPattern { .. } => text[..cuts.find(starts_suffix).unwrap_or(text.len())].to_owned(),
        E::UppercasePattern { .. } if text.is_ascii() => text.to_ascii_uppercase(),
        E::LowercasePattern { .. } if text.is_ascii() => text.to_ascii_lowercase(),
        E::ReplaceSubstring { match_kind, .. } => match match_kind {
            SubstringMatchKind::Prefix => {
                cuts.rfind(ends_prefix).map_or(text.to_owned(), |at| [replacement, &text[at..]].concat())
            }
            SubstringMatchKind::Suffix => {
                cuts.find(starts_suffix).map_or(text.to_owned(), |at| [&text[..at], replacement].concat())
            }
            _ if pattern.matches("") => return None,
            _ => replace(text, pattern, replacement, matches!(match_kind, SubstringMatchKind::Anywhere)),
        },
        _ => return None,
    })
}

fn replace(text: &str, pattern: &Pattern, replacement: &str, everywhere: bool) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let longest = (1..=rest.len()).rfind(|&end| rest.get(..end).is_some_and(|start| pattern.matches(start)));
        done.push_str(longest.map_or(&rest[..first.len_utf8()], |_| replacement));
        rest = &rest[longest.unwrap_or(first.len_utf8())..];
        if longest.is_some() && !everywhere {
            break;
        }
    }
    done + rest
}
