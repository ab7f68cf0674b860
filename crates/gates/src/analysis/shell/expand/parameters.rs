//! `$name` and every form of `${…}`.

use brush_parser::word::{
    Parameter, ParameterExpr, ParameterTestType, ParameterTransformOp, SpecialParameter, SubstringMatchKind,
};
use toolgate_domain::shell::{Shell, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::fields::{self, Part, PartKind, joined};
use super::pattern::Pattern;
use super::words::Quoting;
use crate::analysis::shell::exec::outputs::RANDOM_NAME;
use crate::analysis::shell::exec::variables::VariableRef;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Value};
use crate::analysis::shell::syntax::MARK;

/// The longest value that is cut by a pattern, which takes quadratic time. The result for a longer one is unknown.
const MAX_EDITED: usize = 512;

/// The value of a parameter.
enum ParameterValue {
    One(Value),
    /// `$@` or `${list[@]}`. With `*` they are joined if quoted.
    All {
        elements: Vec<Word>,
        joins: bool,
    },
}

impl ParameterValue {
    fn unknown_list(joins: bool) -> Self {
        Self::All { elements: Value::Unknown.elements(), joins }
    }

    /// The value as the name of another variable, for `${!name}`.
    fn into_name(self) -> Word {
        let value = if let Self::One(value) = self { value } else { Value::Unknown };
        Word::clone(&value.word())
    }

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
    pub(crate) fn plain_parameter(
        &mut self,
        parameter: &Parameter,
        quoting: Quoting,
        state: &mut AbstractState,
        out: &mut Vec<Part>,
    ) {
        let found = self.look_up(parameter, false, state);
        self.push_parameter(found, quoting, state, out);
    }

    pub(crate) fn parameter(
        &mut self,
        expression: &ParameterExpr,
        quoting: Quoting,
        state: &mut AbstractState,
        out: &mut Vec<Part>,
    ) {
        use ParameterExpr as E;
        let found = match expression {
            E::Parameter { parameter, indirect } => self.look_up(parameter, *indirect, state),
            E::UseDefaultValues { parameter, indirect, test_type, default_value: word }
            | E::AssignDefaultValues { parameter, indirect, test_type, default_value: word }
            | E::IndicateErrorIfNullOrUnset { parameter, indirect, test_type, error_message: word }
            | E::UseAlternativeValue { parameter, indirect, test_type, alternative_value: word } => {
                let is_alternative = matches!(expression, E::UseAlternativeValue { .. });
                let found = match is_alternative {
                    true => self.look_up_unread(parameter, *indirect, state),
                    false => self.look_up(parameter, *indirect, state),
                };
                let takes_word = found.is_missing(test_type).map(|is_missing| is_missing != is_alternative);
                let parts = self.conditional_word(word.as_deref().unwrap_or_default(), takes_word, quoting, state);
                match (expression, takes_word) {
                    (E::UseAlternativeValue { .. }, Some(false)) => ParameterValue::One(Value::Unset),
                    (_, Some(false)) | (E::IndicateErrorIfNullOrUnset { .. }, _) => found,
                    (E::AssignDefaultValues { .. }, _) => {
                        let value = takes_word.map_or(Value::Unknown, |_| joined(parts).into());
                        self.assign_parameter(parameter, *indirect, value, state);
                        self.look_up(parameter, *indirect, state)
                    }
                    (_, Some(true)) => return out.extend(parts),
                    (_, None) => either(&found, parts),
                }
            }
            E::ParameterLength { parameter, indirect } => {
                self.look_up_unread(parameter, *indirect, state);
                ParameterValue::One(Value::number())
            }
            E::Substring { parameter, indirect, offset, length } => {
                let found = self.look_up(parameter, *indirect, state);
                let offset = self.evaluate_outline(&offset.value, state);
                let length = length.as_ref().map(|length| self.evaluate_outline(&length.value, state));
                match found {
                    ParameterValue::All { joins, .. } if !self.is_bash() => ParameterValue::unknown_list(joins),
                    _ => substring(found, parameter, offset, length),
                }
            }
            E::VariableNames { concatenate, .. } | E::MemberKeys { concatenate, .. } => {
                let is_list = matches!(expression, E::MemberKeys { variable_name, .. }
                    if matches!(self.value(variable_name, state), Value::List(_)));
                let key = Word::unknown(if is_list { Uncertainty::Number } else { Uncertainty::Words });
                ParameterValue::All { elements: vec![key], joins: *concatenate }
            }
            _ => self.edited(expression, state),
        };
        self.push_parameter(found, quoting, state, out);
    }

    /// Expands the word of `${x:-word}`, which is judged even if it is not taken.
    fn conditional_word(
        &mut self,
        outline: &str,
        is_taken: Option<bool>,
        quoting: Quoting,
        state: &mut AbstractState,
    ) -> Vec<Part> {
        let quoting = if quoting == Quoting::Double { quoting } else { Quoting::Nested };
        let mut parts = vec![quoting.result(Word::default())];
        let mut after = state.clone();
        self.word_parts(outline, quoting, &mut after, &mut parts);
        match is_taken {
            Some(true) => *state = after,
            None if after.env != state.env => match state.env.widened(&after.env) {
                Some(env) => state.env = env.into(),
                None => state.assign_unknown_variable(),
            },
            _ => {}
        }
        parts
    }

    fn assign_parameter(&mut self, parameter: &Parameter, indirect: bool, value: Value, state: &mut AbstractState) {
        match parameter {
            _ if indirect => state.assign_unknown_variable(),
            Parameter::Named(name) => self.assign_first(name, value, state),
            Parameter::NamedWithIndex { name, .. } => self.assign(name, Value::unknown_list(), state),
            _ => self.expansion.may_abort = true,
        }
    }

    /// The forms that transform each element, such as `${x%y}` and `${x/y/z}`.
    fn edited(&mut self, expression: &ParameterExpr, state: &mut AbstractState) -> ParameterValue {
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
            _ => return ParameterValue::One(Value::Unknown),
        };
        let found = self.look_up(parameter, *indirect, state);
        let parts = self.conditional_word(outline.unwrap_or_default(), None, Quoting::Bare, state);
        let changes_case = matches!(expression, E::UppercasePattern { .. } | E::LowercasePattern { .. });
        let pattern = fields::pattern(&parts).filter(|_| !changes_case || outline.is_none_or(str::is_empty));
        // The other shells differ on quoting and on variables in a pattern or a replacement.
        let is_portable = |text: &str| !text.contains([MARK, '$', '^', '~', '<', '|']);
        let new_text =
            if let E::ReplaceSubstring { replacement, .. } = expression { replacement.as_deref() } else { None };
        let pattern =
            pattern.filter(|_| self.shell() == Shell::Bash || outline.into_iter().chain(new_text).all(is_portable));
        let is_bash = self.is_bash();
        let replacement = match expression {
            E::ReplaceSubstring { replacement: Some(text), .. } => {
                joined(self.conditional_word(text, None, Quoting::Bare, state))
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
                self.expand_prompt(word, state);
            }
            let edited = word
                .literal()
                .filter(|text| text.len() <= MAX_EDITED && !text.contains(RANDOM_NAME))
                .and_then(|text| {
                    let (pattern, replacement) = (pattern.as_ref()?, replacement?);
                    let tries = if matches!(expression, E::ReplaceSubstring { .. }) {
                        text.len().pow(2) / 4
                    } else {
                        text.len()
                    };
                    let work =
                        (tries * text.len()).saturating_mul(pattern.cost()) + text.len() * replacement.len() * 16;
                    self.budget.spend(work / 1024).then(|| edit(expression, text, pattern, replacement))?
                });
            edited.map_or_else(|| Word::unknown(word.uncertainty.max(Uncertainty::Text)), Word::known)
        };
        match found {
            ParameterValue::All { joins, .. } if !is_bash => ParameterValue::unknown_list(joins),
            ParameterValue::One(Value::Unset) if is_bash => ParameterValue::One(Value::Unset),
            ParameterValue::One(value) => ParameterValue::One(edit_one(&value.word()).into()),
            ParameterValue::All { elements, joins } => {
                ParameterValue::All { elements: elements.iter().map(edit_one).collect(), joins }
            }
        }
    }

    /// The value of a parameter, which counts as read if it comes from the environment.
    fn look_up(&mut self, parameter: &Parameter, indirect: bool, state: &mut AbstractState) -> ParameterValue {
        if let Some(name) = name_of(parameter) {
            self.read_variable(name, state);
        }
        if indirect {
            let name = self.look_up_unread(parameter, false, &mut state.clone());
            self.read_indirectly(&name.into_name(), state);
        }
        self.look_up_unread(parameter, indirect, state)
    }

    /// The same for a form that shows only whether there is a value, or its length.
    fn look_up_unread(&mut self, parameter: &Parameter, indirect: bool, state: &mut AbstractState) -> ParameterValue {
        let is_zsh = self.shell() == Shell::Zsh;
        let is_array = name_of(parameter).is_some_and(|name| state.is_array(name));
        if let Some(name) = name_of(parameter).filter(|_| indirect) {
            // The error for a value that is no name prints that value.
            self.read_variable(name, state);
        }
        let found = match parameter {
            // In zsh `$list` is every element, an index counts from one, and on text it picks a character.
            Parameter::Named(_) if is_zsh && is_array => ParameterValue::unknown_list(true),
            Parameter::NamedWithIndex { .. } if is_zsh => ParameterValue::One(Value::Unknown),
            Parameter::NamedWithAllIndices { concatenate, .. } if is_zsh && !is_array => {
                ParameterValue::unknown_list(*concatenate)
            }
            // In a function, zsh's `$0` is the function's name.
            Parameter::Positional(0) | Parameter::Special(SpecialParameter::ShellName)
                if !self.is_bash() && !state.env.frames.is_empty() =>
            {
                ParameterValue::One(Value::Unknown)
            }
            Parameter::Named(name) => ParameterValue::One(self.value(name, state).element(0)),
            Parameter::NamedWithIndex { name, index } => {
                let index = self.expand_text(index, state);
                let index = self.subscript(name, &index, state);
                self.budget.spend(self.value(name, state).words().len() / 256);
                ParameterValue::One(index.map_or(Value::Unknown, |index| self.value(name, state).element(index)))
            }
            Parameter::NamedWithAllIndices { name, concatenate } => {
                ParameterValue::All { elements: self.value(name, state).elements(), joins: *concatenate }
            }
            Parameter::Positional(0) | Parameter::Special(SpecialParameter::ShellName) => {
                ParameterValue::One(state.env.name.clone())
            }
            Parameter::Positional(index) => {
                self.budget.spend(state.env.arguments.words().len().min(*index as usize) / 256);
                ParameterValue::One(state.env.arguments.element(*index as usize - 1))
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => {
                ParameterValue::All { elements: state.env.arguments.elements(), joins: *concatenate }
            }
            Parameter::Special(SpecialParameter::CurrentOptionFlags) => ParameterValue::One(Value::Unknown),
            Parameter::Special(_) => ParameterValue::One(Value::number()),
        };
        if let ParameterValue::All { elements, .. } = &found {
            self.budget.spend(elements.iter().map(|element| 1 + element.text.len() / 64).sum());
        }
        if !indirect {
            return found;
        }
        let name = found.into_name();
        match self.variable_named(&name, state) {
            VariableRef::Variable(name) => ParameterValue::One(self.value(&name, state).element(0)),
            _ => {
                self.expansion.may_abort = true;
                ParameterValue::All { elements: Value::Unknown.elements(), joins: false }
            }
        }
    }

    fn push_parameter(&mut self, found: ParameterValue, quoting: Quoting, state: &AbstractState, out: &mut Vec<Part>) {
        let (elements, joins) = match found {
            ParameterValue::One(value) => return out.push(quoting.result(Word::clone(&value.word()))),
            ParameterValue::All { elements, joins } => (elements, joins),
        };
        let gap = match self.separators(state) {
            _ if !joins && self.is_bash() => Word::known(" "),
            Some(separators) if !joins && !separators.starts_with(' ') => Word::unknown(Uncertainty::Text),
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
            // A hole may stand for no element at all, so it includes the separators around it.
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

fn name_of(parameter: &Parameter) -> Option<&str> {
    match parameter {
        Parameter::Named(name)
        | Parameter::NamedWithIndex { name, .. }
        | Parameter::NamedWithAllIndices { name, .. } => Some(name),
        Parameter::Positional(_) | Parameter::Special(_) => None,
    }
}

/// A value that covers both outcomes of `${x:-word}`: the parameter's own value, and the word.
fn either(found: &ParameterValue, other: Vec<Part>) -> ParameterValue {
    match found {
        _ if other.iter().any(|part| part.kind == PartKind::Element) => {}
        ParameterValue::One(value) if value.is_number() && Value::from(joined(other)).is_number() => {
            return ParameterValue::One(Value::number());
        }
        ParameterValue::One(_) => return ParameterValue::One(Value::Unknown),
        ParameterValue::All { .. } => {}
    }
    ParameterValue::All { elements: Value::Unknown.elements(), joins: false }
}

/// `${x:offset:length}`. An inner `None` is a number that is not known.
fn substring(
    found: ParameterValue,
    parameter: &Parameter,
    offset: Option<usize>,
    length: Option<Option<usize>>,
) -> ParameterValue {
    let range = offset.zip(length.unwrap_or(Some(usize::MAX)));
    match found {
        ParameterValue::One(value) => ParameterValue::One(
            match (value.word().literal().filter(|text| text.is_ascii() && !text.contains(RANDOM_NAME)), range) {
                (Some(text), Some((offset, length))) => {
                    Value::known(text.chars().skip(offset).take(length).collect::<String>())
                }
                _ => Value::Unknown,
            },
        ),
        ParameterValue::All { elements, joins } => {
            // The arguments count from one.
            let first = usize::from(matches!(parameter, Parameter::Special(_)));
            let is_counted = elements.iter().all(|it| it.uncertainty != Uncertainty::Words);
            let elements = match range {
                Some((offset, length)) if is_counted && offset >= first => {
                    elements.into_iter().skip(offset - first).take(length).collect()
                }
                _ => Value::Unknown.elements(),
            };
            ParameterValue::All { elements, joins }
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
