//! Reading and setting variables.

use std::path::Path;
use std::rc::Rc;

use brush_parser::ast::{self, AssignmentName, AssignmentValue};
use toolgate_domain::shell::{Shell, Uncertainty, Word};

use crate::analysis::shell::expand::fields::append;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::limits::MAX_VALUE;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Attributes, Value, Variable};
use crate::analysis::shell::syntax::{is_name, name_length};

/// What an argument refers to, where a builtin expects the name of a variable.
pub(crate) enum VariableRef {
    Variable(String),
    /// One element of this array.
    Element(String),
    Invalid,
    Unknown,
}

/// Variables that bash itself keeps set to a number.
const NUMBERS: [&str; 10] =
    ["BASHPID", "EPOCHSECONDS", "EUID", "LINENO", "PIPESTATUS", "PPID", "RANDOM", "SECONDS", "SRANDOM", "UID"];

/// Whether bash sets the variable to text from the command line, as it does `$_`.
fn is_set_by_bash(name: &str) -> bool {
    matches!(name, "_" | "DIRSTACK" | "FUNCNAME" | "PWD") || name.starts_with("BASH_")
}

impl AbstractState {
    /// Records an assignment to a variable whose name is unknown. Any variable may have changed.
    pub(crate) fn assign_unknown_variable(&mut self) {
        let env = self.env_mut();
        env.has_unknown_assignment = true;
        let shadowed = env.frames.iter_mut().flat_map(|frame| frame.values_mut().flatten());
        env.variables.values_mut().chain(shadowed).for_each(|variable| variable.value = Value::Unknown);
    }

    pub(crate) fn is_array(&self, name: &str) -> bool {
        self.env.variables.get(name).is_some_and(|variable| variable.is_array)
    }

    pub(crate) fn attributes(&self, name: &str) -> Attributes {
        self.env.variables.get(name).map(|variable| variable.attributes).unwrap_or_default()
    }

    /// Forgets the values that locals of this name shadow. Returns whether there were any.
    pub(crate) fn forget_shadowed(&mut self, name: &str) -> bool {
        let shadowed = self.env_mut().frames.iter_mut().filter_map(|frame| frame.get_mut(name));
        shadowed.map(|variable| variable.get_or_insert_default().value = Value::Unknown).count() > 0
    }

    /// Restores the variable that a local or a prefix assignment shadowed.
    pub(crate) fn restore(&mut self, name: &Rc<str>, shadowed: Option<Variable>) {
        match shadowed {
            Some(variable) => self.env_mut().variables.insert(Rc::clone(name), variable),
            None => self.env_mut().variables.remove(name),
        };
    }
}

impl Interpreter<'_> {
    pub(crate) fn value(&self, name: &str, state: &AbstractState) -> Value {
        let path = |path: &Path| path.to_str().map_or(Value::Unknown, Value::known);
        let places = self.context.places;
        match (state.env.variables.get(name), name) {
            (Some(variable), _) if variable.attributes.reference => Value::Unknown,
            (None, _) if NUMBERS.contains(&name) => Value::number(),
            _ if NUMBERS.contains(&name) || (is_set_by_bash(name) && name != "PWD") => Value::Unknown,
            (Some(variable), _) => variable.value.clone(),
            _ if state.env.has_unknown_assignment => Value::Unknown,
            (None, "HOME") => path(places.home_variable()),
            (None, "TMPDIR") => places.temp_variable().map_or(Value::Unset, path),
            (None, "PWD") => state.env.folder.as_deref().map_or(Value::Unknown, Value::known),
            (None, "IFS") => Value::known(" \t\n"),
            (None, _) => Value::Unknown,
        }
    }

    /// Whether `name` still has the value of the user's environment, which the line cannot have chosen.
    pub(crate) fn is_inherited(&self, name: &str, state: &AbstractState) -> bool {
        let is_untouched = !state.env.variables.contains_key(name) && !state.env.has_unknown_assignment;
        is_untouched && is_name(name) && !is_set_by_bash(name) && !self.is_reserved(name)
    }

    /// The variable, which is added to those that the line has set if it is not among them.
    pub(crate) fn variable_mut<'w>(&self, name: &str, state: &'w mut AbstractState) -> &'w mut Variable {
        let value = self.value(name, state);
        let exported = name == "HOME" || (name == "TMPDIR" && self.context.places.temp_variable().is_some());
        state.env_mut().variables.entry(name.into()).or_insert(Variable { value, exported, ..Variable::default() })
    }

    /// Sets a variable and applies its attributes. For an integer, that evaluates the value as arithmetic.
    pub(crate) fn assign(&mut self, name: &str, mut value: Value, state: &mut AbstractState) {
        self.check_assignment(name, &value);
        let attributes = state.attributes(name);
        if attributes.integer || NUMBERS.contains(&name) || matches!(name, "OPTIND" | "HISTCMD") {
            for element in value.elements() {
                self.evaluate(&element, name, state);
            }
            value = if matches!(value, Value::Text(_)) { Value::number() } else { Value::Unknown };
        }
        if name == "PS4" {
            self.expand_prompt(&value.word(), &mut state.clone());
        }
        self.store(name, if attributes.changes_case || attributes.associative { Value::Unknown } else { value }, state);
    }

    pub(crate) fn store(&mut self, name: &str, value: Value, state: &mut AbstractState) {
        let attributes = state.attributes(name);
        self.budget.spend(state.weight());
        if attributes.readonly {
            self.expansion.may_abort = true;
        } else if attributes.reference {
            state.assign_unknown_variable();
        } else {
            if matches!(name, "BASH_ALIASES" | "BASH_CMDS") {
                self.findings.unknown(name, reasons::REBINDS_NAME);
            }
            let is_too_long = value.words().iter().any(|word| word.text.len() > MAX_VALUE);
            self.budget.spend(value.words().len() / 16);
            let variable = self.variable_mut(name, state);
            variable.is_array |= matches!(value, Value::List(_));
            variable.value = if is_too_long { Value::Unknown } else { value };
        }
    }

    /// As `name=value` does: the other elements of an array stay.
    pub(crate) fn assign_first(&mut self, name: &str, value: Value, state: &mut AbstractState) {
        let is_array = state.is_array(name);
        if is_array && !self.is_bash() {
            self.differs(name, "text that is assigned to an array");
        }
        let value = match (state.env.variables.get(name).map(|it| &it.value), value) {
            (Some(Value::List(list)), Value::Text(word))
                if list.first().is_none_or(|it| it.uncertainty != Uncertainty::Words) =>
            {
                self.budget.spend(list.len());
                Value::List([&*word].into_iter().chain(list.iter().skip(1)).cloned().collect())
            }
            (_, Value::Text(word)) if is_array => {
                Value::List([Word::clone(&word), Word::unknown(Uncertainty::Words)].into())
            }
            _ if is_array => Value::Unknown,
            (_, value) => value,
        };
        self.assign(name, value, state);
    }

    pub(crate) fn bind(&mut self, name: &str, word: Word, state: &mut AbstractState) {
        self.assign_first(name, word.into(), state);
    }

    /// As `name=word` or `name+=word` does.
    pub(crate) fn assign_word(&mut self, name: &str, word: Word, appends: bool, state: &mut AbstractState) {
        let mut whole = word;
        if appends {
            self.read_variable(name, state);
        }
        if appends && !state.attributes(name).integer {
            let end = std::mem::replace(&mut whole, Word::clone(&self.value(name, state).word()));
            append(&mut whole, &end);
            self.budget.spend_text(whole.text.len());
        }
        self.bind(name, whole, state);
    }

    /// As `name=(…)` or `name+=(…)` does.
    pub(crate) fn assign_list(&mut self, name: &str, list: Value, appends: bool, state: &mut AbstractState) {
        if !appends || list == Value::Unknown {
            return self.assign(name, if list == Value::Unknown { Value::unknown_list() } else { list }, state);
        }
        let mut elements = self.value(name, state).elements();
        self.budget.spend(elements.iter().map(|element| 1 + element.text.len() / 64).sum());
        for element in list.elements() {
            // Repeats are folded into one element, so that a loop which collects file names reaches a fixed point.
            let repeats =
                |last: &Word| element.names.is_some() && last.names == element.names && last.text == element.text;
            match elements.last_mut().filter(|last| repeats(last)) {
                Some(last) => last.uncertainty = Uncertainty::Words,
                None => elements.push(element),
            }
        }
        self.assign(name, Value::List(elements.into()), state);
    }

    pub(crate) fn assignment(&mut self, assignment: &ast::Assignment, state: &mut AbstractState) {
        let name = assigned_name(assignment);
        let has_keys =
            matches!(&assignment.value, AssignmentValue::Array(it) if it.iter().any(|(key, _)| key.is_some()));
        let has_index = has_keys || matches!(assignment.name, AssignmentName::ArrayElementName(..));
        if (has_index && !self.is_bash()) || (assignment.append && matches!(self.shell(), Shell::Dash | Shell::Ksh)) {
            self.differs(name, "`+=` or an index in an assignment");
        }
        match (&assignment.name, &assignment.value) {
            (_, AssignmentValue::Array(elements)) => {
                // By the time the elements are expanded, bash no longer exports a prefix assignment of the same name.
                if self.prefix_assignments.iter().any(|prefix| &*prefix.name == name) {
                    self.variable_mut(name, state).exported = false;
                }
                let list = self.array(elements, !state.attributes(name).associative, state);
                self.assign_list(name, list, assignment.append, state);
            }
            (AssignmentName::VariableName(_), AssignmentValue::Scalar(value)) => {
                let word = self.expand_assignment(&value.value, 0, state);
                self.assign_word(name, word, assignment.append, state);
            }
            (AssignmentName::ArrayElementName(_, index), AssignmentValue::Scalar(value)) => {
                let word = self.expand_assignment(&value.value, 0, state);
                let index = self.expand_text(index, state);
                let index = self.subscript(name, &index, state).filter(|_| !assignment.append);
                let mut elements = self.value(name, state).elements();
                self.budget.spend(elements.iter().map(|element| 1 + element.text.len() / 64).sum());
                let is_counted = elements.iter().all(|element| element.uncertainty != Uncertainty::Words);
                match index.filter(|&index| is_counted && index <= elements.len()) {
                    Some(index) => drop(elements.splice(index..elements.len().min(index + 1), [word])),
                    None => elements = Value::Unknown.elements(),
                }
                self.assign(name, Value::List(elements.into()), state);
            }
        }
    }

    /// The value of `(…)`.
    pub(crate) fn array(
        &mut self,
        elements: &[(Option<ast::Word>, ast::Word)],
        is_indexed: bool,
        state: &mut AbstractState,
    ) -> Value {
        let mut words = Vec::new();
        for (key, value) in elements {
            match key {
                Some(key) if is_indexed => drop(self.evaluate_outline(&key.value, state)),
                Some(key) => drop(self.expand_text(&key.value, state)),
                None => {}
            }
            self.expand(&value.value, state, &mut words);
        }
        if elements.iter().any(|(key, _)| key.is_some()) { Value::Unknown } else { Value::List(words.into()) }
    }

    /// Evaluates an expanded subscript of `name`, and returns it if it is a plain number.
    pub(crate) fn subscript(&mut self, name: &str, index: &Word, state: &mut AbstractState) -> Option<usize> {
        if state.attributes(name).associative || matches!(index.text.as_str(), "@" | "*") {
            return None;
        }
        self.evaluate(index, &format!("{name}[{index}]"), state)
    }

    /// Bash expands a subscript in a name that a builtin is given, so a computed name can run commands.
    pub(crate) fn variable_named(&mut self, word: &Word, state: &mut AbstractState) -> VariableRef {
        let (name, rest) = word.text.split_at(name_length(&word.text));
        match rest.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            _ if is_name(&word.text) => VariableRef::Variable(word.text.clone()),
            Some(index) if !name.is_empty() => {
                if !self.is_bash() {
                    self.differs(&word.text, "an index after a variable's name");
                }
                let mut index = Word { text: index.to_owned(), ..word.clone() };
                if index.text.contains(['$', '`']) {
                    index = self.expand_again(&index.text, state);
                }
                self.subscript(name, &index, state);
                VariableRef::Element(name.to_owned())
            }
            _ if word.uncertainty == Uncertainty::None => VariableRef::Invalid,
            _ => {
                if word.uncertainty > Uncertainty::Number {
                    self.findings.unknown(&word.text, reasons::COMPUTED_VARIABLE);
                }
                VariableRef::Unknown
            }
        }
    }

    /// Sets the variable that `word` names, as `read` does.
    pub(crate) fn assign_named(&mut self, word: &Word, value: Word, state: &mut AbstractState) {
        match self.variable_named(word, state) {
            VariableRef::Variable(name) => self.bind(&name, value, state),
            VariableRef::Element(name) => self.assign(&name, Value::unknown_list(), state),
            VariableRef::Unknown => state.assign_unknown_variable(),
            VariableRef::Invalid => {}
        }
    }
}

pub(crate) fn assigned_name(assignment: &ast::Assignment) -> &str {
    let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) = &assignment.name;
    name
}
