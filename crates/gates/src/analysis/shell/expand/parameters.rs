//! `$name` and every form of `${…}`.

use brush_parser::word::{Parameter, ParameterExpr, ParameterTestType, SpecialParameter};
use toolgate_domain::shell::{Shell, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::fields::{Part, PartKind, joined};
use super::transforms::substring;
use super::words::Quoting;
use crate::analysis::shell::exec::variables::VariableRef;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Value};

/// The value of a parameter.
pub(super) enum ParameterValue {
    One(Value),
    /// `$@` or `${list[@]}`. With `*` they are joined if quoted.
    All {
        elements: Vec<Word>,
        joins: bool,
    },
}

impl ParameterValue {
    pub(super) fn unknown_list(joins: bool) -> Self {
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
    pub(super) fn conditional_word(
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

    /// The value of a parameter, which counts as read if it comes from the environment.
    pub(super) fn look_up(
        &mut self,
        parameter: &Parameter,
        indirect: bool,
        state: &mut AbstractState,
    ) -> ParameterValue {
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
