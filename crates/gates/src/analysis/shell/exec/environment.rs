//! Which variables a line takes from the environment, where secrets are kept.
//!
//! `echo "$TOKEN"` reads `TOKEN`, and `TOKEN=x; echo "$TOKEN"` does not. Nor does `[ -n "$TOKEN" ]`, unless the line
//! also has a way to see the arguments of its commands, such as `set -x` or `$_`.

use brush_parser::word::{Parameter, ParameterExpr};
use toolgate_domain::shell::{Shell, Shells, Uncertainty, Word};

use super::commands::Call;
use crate::analysis::programs::{Invocation, Printed, printed_variables};
use crate::analysis::shell::VariableRead;
use crate::analysis::shell::findings::shown;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Value};
use crate::analysis::shell::syntax::{MARK, Piece, is_name, name_length};

/// The variables that a line only tests for having a value.
#[derive(Default)]
pub(crate) struct SetTests {
    names: Vec<String>,
    /// Whether the word that is being expanded is such a test.
    is_testing: bool,
    /// Whether the line can see the arguments of its commands, and with them the tested values.
    pub(crate) are_exposed: bool,
}

impl Interpreter<'_> {
    /// Records that the value of `name` is used, if that may still be the environment's.
    pub(crate) fn read_variable(&mut self, name: &str, state: &AbstractState) {
        self.set_tests.are_exposed |= matches!(name, "_" | "BASH_ARGV");
        let may_be_inherited = match state.env.variables.get(name) {
            Some(variable) if variable.attributes.reference => return self.read_any(name),
            Some(variable) => match &variable.value {
                Value::Unknown => true,
                // An inherited value becomes the first element of an array.
                Value::List(words) => words.first() == Some(&Word::unknown(Uncertainty::Words)),
                Value::Unset | Value::Text(_) => false,
            },
            None => true,
        };
        match (may_be_inherited, self.set_tests.is_testing) {
            (false, _) => {}
            (true, true) => self.set_tests.names.push(name.to_owned()),
            (true, false) => self.findings.variable(VariableRead::Named(name.to_owned())),
        }
    }

    /// Records a read of the variable that `word` names, as in `${!name}` or `printenv NAME`.
    pub(crate) fn read_indirectly(&mut self, word: &Word, state: &AbstractState) {
        match word.literal().map(|text| &text[..name_length(text)]) {
            Some("") => {}
            Some(name) => self.read_variable(name, state),
            None => self.read_any(&word.text),
        }
    }

    /// Records that `typed` may read any variable.
    pub(crate) fn read_any(&mut self, typed: &str) {
        self.findings.variable(VariableRead::Any(shown(typed)));
    }

    /// Records what a program prints of its environment.
    pub(crate) fn read_by_program(&mut self, call: Call<'_>, invocation: &Invocation, state: &AbstractState) {
        let traces = |word: &Word| word.text == "xtrace" || (word.text.starts_with('-') && word.text.contains('x'));
        self.set_tests.are_exposed |=
            Shells::of_program(&call.name.text).is_some() && call.arguments().iter().any(traces);
        match printed_variables(&call.name.text, call.arguments(), invocation) {
            Printed::All => self.read_any(call.typed),
            Printed::Named(names) => names.iter().for_each(|name| self.read_indirectly(name, state)),
        }
    }

    /// Records what `set`, `declare -p`, `export` and the like print.
    pub(crate) fn read_by_builtin(&mut self, call: Call<'_>, prints: bool, state: &AbstractState) {
        let is_option = |word: &&Word| word.text.starts_with(['-', '+']);
        let (options, names): (Vec<&Word>, Vec<&Word>) = call.arguments().iter().partition(is_option);
        // Given only a name, zsh's `typeset` prints the variable.
        let may_print = self.shell() == Shell::Zsh && matches!(&*call.name.text, "typeset" | "declare");
        if options.iter().any(|option| option.text.contains(['f', 'F'])) {
            return;
        }
        if prints && names.is_empty() {
            self.read_any(call.typed);
        }
        for name in names.into_iter().filter(|it| !it.text.contains('=')) {
            // An unknown word could be `-p`, or nothing at all.
            if prints || may_print || name.could_be_option() {
                self.read_indirectly(name, state);
            }
        }
    }

    /// Whether the command `name` does nothing with these arguments but see if they are empty: `[ -n "$A" -o "$B" ]`,
    /// `test "$A" = ""` or `: "${A:?}"`.
    pub(crate) fn only_tests_for_values<'o>(
        &self,
        name: &str,
        outlines: impl Iterator<Item = &'o str>,
        state: &AbstractState,
    ) -> bool {
        let setup = &state.env.setup;
        if !matches!(name, "[" | "test" | ":") || setup.functions.contains_key(name) || !setup.aliases.is_empty() {
            return false;
        }
        let words: Vec<&str> = outlines.collect();
        let is_empty = |word: &str| matches!(&*self.pieces.typed(word), "''" | "\"\"");
        let is_test = |words: &[&str]| match words.strip_prefix(&["!"]).unwrap_or(words) {
            [_] | ["-n" | "-z", _] => true,
            [_, "=" | "==" | "!=", other] => is_empty(other),
            _ => false,
        };
        name == ":" || words.strip_suffix(&["]"]).unwrap_or(&words).split(|it| matches!(*it, "-a" | "-o")).all(is_test)
    }

    /// Runs `expand`. If `is_test` holds and `outline` is a lone variable, that variable is tested and not read.
    pub(crate) fn testing_if<T>(&mut self, is_test: bool, outline: &str, expand: impl FnOnce(&mut Self) -> T) -> T {
        self.set_tests.is_testing = is_test && self.is_lone_variable(outline);
        let expanded = expand(self);
        self.set_tests.is_testing = false;
        expanded
    }

    /// At the end of the line, counts the tested variables as read if their values could be seen.
    pub(crate) fn report_exposed_tests(&mut self) {
        if self.set_tests.are_exposed {
            self.set_tests.names.drain(..).for_each(|name| self.findings.variable(VariableRead::Named(name)));
        }
    }

    /// `$A`, `${A}`, `${A:-text}` or `${A:?text}`, with or without double quotes.
    fn is_lone_variable(&self, outline: &str) -> bool {
        let Some((piece, "")) = self.pieces.take(outline) else {
            return outline.strip_prefix('$').is_some_and(is_name);
        };
        match &*piece {
            Piece::Double(inside) => self.is_lone_variable(inside),
            Piece::Parameter(ParameterExpr::Parameter { parameter: Parameter::Named(_), indirect: false }) => true,
            Piece::Parameter(
                ParameterExpr::UseDefaultValues {
                    parameter: Parameter::Named(_),
                    indirect: false,
                    default_value: word,
                    ..
                }
                | ParameterExpr::IndicateErrorIfNullOrUnset {
                    parameter: Parameter::Named(_),
                    indirect: false,
                    error_message: word,
                    ..
                },
            ) => word.as_ref().is_none_or(|text| !text.contains(['$', MARK])),
            _ => false,
        }
    }
}
