//! Reading and setting variables.

use std::path::Path;
use std::rc::Rc;

use brush_parser::ast::{self, AssignmentName, AssignmentValue};
use toolgate_domain::shell::{Uncertainty, Word};

use super::fields::append;
use super::interpreter::Interpreter;
use super::limits::MAX_VALUE;
use super::syntax::{is_name, name_length};
use super::world::{AbstractState, Attributes, Value, Variable};

/// What a word names where a builtin wants a variable.
pub(super) enum Named {
    Variable(String),
    /// One element of this array.
    Element(String),
    Invalid,
    Unknown,
}

/// Variables that bash keeps filling with numbers.
const NUMBERS: [&str; 10] =
    ["BASHPID", "EPOCHSECONDS", "EUID", "LINENO", "PIPESTATUS", "PPID", "RANDOM", "SECONDS", "SRANDOM", "UID"];

/// Whether bash itself fills the variable with text of the line.
pub(super) fn is_set_by_bash(name: &str) -> bool {
    matches!(name, "_" | "DIRSTACK" | "FUNCNAME" | "PWD") || name.starts_with("BASH_")
}

impl AbstractState {
    /// Some variable was set, and there is no telling which.
    pub(super) fn tamper(&mut self) {
        let shell = self.shell_mut();
        shell.tampered = true;
        let hidden = shell.frames.iter_mut().flat_map(|frame| frame.values_mut().flatten());
        shell.variables.values_mut().chain(hidden).for_each(|variable| variable.value = Value::Unknown);
    }

    pub(super) fn attributes(&self, name: &str) -> Attributes {
        self.shell.variables.get(name).map(|variable| variable.attributes).unwrap_or_default()
    }

    /// Makes unknown whatever the locals of this name hide, and says whether there are any.
    pub(super) fn forget_hidden(&mut self, name: &str) -> bool {
        let hidden = self.shell_mut().frames.iter_mut().filter_map(|frame| frame.get_mut(name));
        hidden.map(|variable| variable.get_or_insert_default().value = Value::Unknown).count() > 0
    }

    /// Puts back what a local or a command's own assignment hid.
    pub(super) fn restore(&mut self, name: &Rc<str>, hidden: Option<Variable>) {
        match hidden {
            Some(variable) => self.shell_mut().variables.insert(Rc::clone(name), variable),
            None => self.shell_mut().variables.remove(name),
        };
    }
}

impl Interpreter<'_> {
    pub(super) fn value(&self, name: &str, world: &AbstractState) -> Value {
        let path = |path: &Path| path.to_str().map_or(Value::Unknown, Value::known);
        let places = self.surroundings.places;
        match (world.shell.variables.get(name), name) {
            (Some(variable), _) if variable.attributes.reference => Value::Unknown,
            (None, _) if NUMBERS.contains(&name) => Value::number(),
            _ if NUMBERS.contains(&name) || (is_set_by_bash(name) && name != "PWD") => Value::Unknown,
            (Some(variable), _) => variable.value.clone(),
            _ if world.shell.tampered => Value::Unknown,
            (None, "HOME") => path(&places.home),
            (None, "TMPDIR") => places.temp.as_deref().map_or(Value::Unset, path),
            (None, "PWD") => world.shell.folder.as_deref().map_or(Value::Unknown, Value::known),
            (None, "IFS") => Value::known(" \t\n"),
            (None, _) => Value::Unknown,
        }
    }

    /// The variable, entered among those that the line has set.
    pub(super) fn variable_mut<'w>(&self, name: &str, world: &'w mut AbstractState) -> &'w mut Variable {
        let value = self.value(name, world);
        let exported = name == "HOME" || (name == "TMPDIR" && self.surroundings.places.temp.is_some());
        world.shell_mut().variables.entry(name.into()).or_insert(Variable { value, exported, ..Variable::default() })
    }

    /// Sets a variable, as its attributes have it.
    pub(super) fn assign(&mut self, name: &str, mut value: Value, world: &mut AbstractState) {
        let attributes = world.attributes(name);
        if attributes.integer || NUMBERS.contains(&name) || matches!(name, "OPTIND" | "HISTCMD") {
            for element in value.elements() {
                self.evaluate(&element, name, world);
            }
            value = if matches!(value, Value::Text(_)) { Value::number() } else { Value::Unknown };
        }
        if name == "PS4" {
            self.expand_prompt(&value.word(), &mut world.clone());
        }
        self.store(name, if attributes.changes_case || attributes.associative { Value::Unknown } else { value }, world);
    }

    pub(super) fn store(&mut self, name: &str, value: Value, world: &mut AbstractState) {
        let attributes = world.attributes(name);
        self.budget.spend(world.weight());
        if attributes.readonly {
            self.expansion.may_abort = true;
        } else if attributes.reference {
            world.tamper();
        } else {
            if matches!(name, "BASH_ALIASES" | "BASH_CMDS") {
                self.findings.unknown(name, "it changes what a name runs");
            }
            let is_too_long = value.words().iter().any(|word| word.text.len() > MAX_VALUE);
            self.budget.spend(value.words().len() / 16);
            let variable = self.variable_mut(name, world);
            variable.is_array |= matches!(value, Value::List(_));
            variable.value = if is_too_long { Value::Unknown } else { value };
        }
    }

    /// As `name=value` does: the other elements of an array stay.
    pub(super) fn assign_first(&mut self, name: &str, value: Value, world: &mut AbstractState) {
        let is_array = world.shell.variables.get(name).is_some_and(|it| it.is_array);
        let value = match (world.shell.variables.get(name).map(|it| &it.value), value) {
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
        self.assign(name, value, world);
    }

    pub(super) fn bind(&mut self, name: &str, word: Word, world: &mut AbstractState) {
        self.assign_first(name, word.into(), world);
    }

    /// As `name=word` or `name+=word` does.
    pub(super) fn assign_word(&mut self, name: &str, word: Word, appends: bool, world: &mut AbstractState) {
        let mut whole = word;
        if appends && !world.attributes(name).integer {
            let end = std::mem::replace(&mut whole, Word::clone(&self.value(name, world).word()));
            append(&mut whole, &end);
            self.budget.spend_text(whole.text.len());
        }
        self.bind(name, whole, world);
    }

    /// As `name=(…)` or `name+=(…)` does.
    pub(super) fn assign_list(&mut self, name: &str, list: Value, appends: bool, world: &mut AbstractState) {
        if !appends || list == Value::Unknown {
            return self.assign(name, if list == Value::Unknown { Value::unknown_list() } else { list }, world);
        }
        let mut elements = self.value(name, world).elements();
        self.budget.spend(elements.iter().map(|element| 1 + element.text.len() / 64).sum());
        for element in list.elements() {
            // A loop that gathers the names of a tree must come to rest.
            let repeats =
                |last: &Word| element.names.is_some() && last.names == element.names && last.text == element.text;
            match elements.last_mut().filter(|last| repeats(last)) {
                Some(last) => last.uncertainty = Uncertainty::Words,
                None => elements.push(element),
            }
        }
        self.assign(name, Value::List(elements.into()), world);
    }

    pub(super) fn assignment(&mut self, assignment: &ast::Assignment, world: &mut AbstractState) {
        let name = assigned_name(assignment);
        match (&assignment.name, &assignment.value) {
            (_, AssignmentValue::Array(elements)) => {
                // What the command around it was lent is no longer exported by the time the elements are expanded.
                if self.loans.iter().any(|loan| &*loan.name == name) {
                    self.variable_mut(name, world).exported = false;
                }
                let list = self.array(elements, !world.attributes(name).associative, world);
                self.assign_list(name, list, assignment.append, world);
            }
            (AssignmentName::VariableName(_), AssignmentValue::Scalar(value)) => {
                let word = self.expand_assignment(&value.value, 0, world);
                self.assign_word(name, word, assignment.append, world);
            }
            (AssignmentName::ArrayElementName(_, index), AssignmentValue::Scalar(value)) => {
                let word = self.expand_assignment(&value.value, 0, world);
                let index = self.expand_text(index, world);
                let index = self.subscript(name, &index, world).filter(|_| !assignment.append);
                let mut elements = self.value(name, world).elements();
                self.budget.spend(elements.iter().map(|element| 1 + element.text.len() / 64).sum());
                let is_counted = elements.iter().all(|element| element.uncertainty != Uncertainty::Words);
                match index.filter(|&index| is_counted && index <= elements.len()) {
                    Some(index) => drop(elements.splice(index..elements.len().min(index + 1), [word])),
                    None => elements = Value::Unknown.elements(),
                }
                self.assign(name, Value::List(elements.into()), world);
            }
        }
    }

    /// The value of `(…)`.
    pub(super) fn array(
        &mut self,
        elements: &[(Option<ast::Word>, ast::Word)],
        is_indexed: bool,
        world: &mut AbstractState,
    ) -> Value {
        let mut words = Vec::new();
        for (key, value) in elements {
            match key {
                Some(key) if is_indexed => drop(self.evaluate_outline(&key.value, world)),
                Some(key) => drop(self.expand_text(&key.value, world)),
                None => {}
            }
            self.expand(&value.value, world, &mut words);
        }
        if elements.iter().any(|(key, _)| key.is_some()) { Value::Unknown } else { Value::List(words.into()) }
    }

    /// Evaluates an expanded subscript of `name`, and gives it if it is a plain number.
    pub(super) fn subscript(&mut self, name: &str, index: &Word, world: &mut AbstractState) -> Option<usize> {
        if world.attributes(name).associative || matches!(index.text.as_str(), "@" | "*") {
            return None;
        }
        self.evaluate(index, &format!("{name}[{index}]"), world)
    }

    /// Bash expands a subscript in a name that a builtin is given, so a computed name can run commands.
    pub(super) fn variable_named(&mut self, word: &Word, world: &mut AbstractState) -> Named {
        let (name, rest) = word.text.split_at(name_length(&word.text));
        match rest.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            _ if is_name(&word.text) => Named::Variable(word.text.clone()),
            Some(index) if !name.is_empty() => {
                let mut index = Word { text: index.to_owned(), ..word.clone() };
                if index.text.contains(['$', '`']) {
                    index = self.expand_again(&index.text, world);
                }
                self.subscript(name, &index, world);
                Named::Element(name.to_owned())
            }
            _ if word.uncertainty == Uncertainty::None => Named::Invalid,
            _ => {
                if word.uncertainty > Uncertainty::Number {
                    self.findings.unknown(&word.text, "a computed variable name can run commands");
                }
                Named::Unknown
            }
        }
    }

    /// Sets the variable that `word` names, as `read` does.
    pub(super) fn assign_named(&mut self, word: &Word, value: Word, world: &mut AbstractState) {
        match self.variable_named(word, world) {
            Named::Variable(name) => self.bind(&name, value, world),
            Named::Element(name) => self.assign(&name, Value::unknown_list(), world),
            Named::Unknown => world.tamper(),
            Named::Invalid => {}
        }
    }
}

pub(super) fn assigned_name(assignment: &ast::Assignment) -> &str {
    let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) = &assignment.name;
    name
}
