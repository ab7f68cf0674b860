//! `declare`, `typeset`, `local`, `export`, `readonly` and `unset`.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::{Flags, either};
use crate::analysis::shell::exec::commands::Call;
use crate::analysis::shell::exec::variables::VariableRef;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Status, Value, Variable};

/// The attributes that a declaration turns on and off, as letters.
struct Declaration {
    on: String,
    off: String,
    is_local: bool,
    /// `export` and `readonly` take no subscripts.
    takes_elements: bool,
}

fn is_option(word: &Word) -> bool {
    word.literal().is_some_and(|text| text.len() > 1 && text.starts_with(['-', '+']))
}

/// Whether the declaration prints variables, rather than setting any.
pub(super) fn prints(call: Call<'_>) -> bool {
    let words = call.arguments();
    words.iter().all(is_option) || words.iter().any(|word| is_option(word) && word.text.contains('p'))
}

impl Interpreter<'_> {
    pub(super) fn declare(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let (builtin, words) = (call.name.text.as_str(), call.arguments());
        let first = words.iter().take_while(|word| is_option(word)).count();
        let letters = |sign| words[..first].iter().filter_map(|word| word.text.strip_prefix(sign)).collect::<String>();
        let (mut on, mut off) = (letters('-'), letters('+'));
        match builtin {
            "export" if on.contains('n') => (on, off) = (on.replace('n', ""), "x".to_owned()),
            "export" => on.push('x'),
            "readonly" => on = on.replace('n', "") + "r",
            _ => {}
        }
        let takes_elements = !matches!(builtin, "export" | "readonly");
        let in_function = !state.env.frames.is_empty();
        let is_valid = on
            .chars()
            .chain(off.chars())
            .all(|it| (if takes_elements { "aAfFgilnrtux-" } else { "aAfprx-" }).contains(it));
        if !is_valid || (builtin == "local" && !in_function) {
            // The options of other shells and of later versions may do anything.
            if !is_valid && !prints(call) {
                state.assign_unknown_variable();
            }
            return either(state);
        }
        let is_local = takes_elements && in_function && !on.contains('g');
        let declaration = Declaration { on, off, is_local, takes_elements };
        let mut status = Status::Success;
        for (at, word) in words.iter().enumerate().skip(first) {
            if declaration.on.contains(['f', 'F']) {
                self.declare_function(word, &declaration, &mut state);
                status = Status::Either;
            } else if !self.declare_one(word, call.origin(at).and_then(|it| it.list.clone()), &declaration, &mut state)
            {
                status = Status::Either;
            }
        }
        vec![state.with_status(status)]
    }

    fn declare_function(&mut self, name: &Word, Declaration { on, off, .. }: &Declaration, state: &mut AbstractState) {
        if on.contains('r') {
            self.findings.unknown(&name.text, reasons::READ_ONLY_FUNCTION);
        }
        if let Some(function) = state.setup_mut().functions.get_mut(&name.text) {
            function.exported = (function.exported || on.contains('x')) && !off.contains('x');
        }
    }

    /// Declares one variable. Returns whether that is sure to succeed.
    fn declare_one(
        &mut self,
        word: &Word,
        list: Option<Value>,
        declaration: &Declaration,
        state: &mut AbstractState,
    ) -> bool {
        let Declaration { on, off, is_local, takes_elements } = declaration;
        let part = |text: &str| {
            if text.contains(HOLE) { Word { text: text.to_owned(), ..word.clone() } } else { Word::known(text) }
        };
        let subscript_end = word
            .text
            .find("]=")
            .or(word.text.find("]+="))
            .filter(|&end| word.text.find('[').is_some_and(|open| open < end && !word.text[..open].contains('=')));
        let equals = word.text[subscript_end.unwrap_or(0)..].find('=').map(|at| at + subscript_end.unwrap_or(0));
        let (name, value) =
            equals.map_or((word.text.as_str(), None), |at| (&word.text[..at], Some(part(&word.text[at + 1..]))));
        let (name, appends) =
            name.strip_suffix('+').filter(|_| value.is_some()).map_or((name, false), |name| (name, true));
        let is_computed = name.contains(HOLE) || (word.uncertainty == Uncertainty::Words && word.names.is_none());
        let named = match is_computed && !takes_elements {
            true => VariableRef::Unknown,
            false if is_computed => self.variable_named(&Word::unknown(Uncertainty::Text), state),
            false => self.variable_named(&part(name), state),
        };
        let (name, is_element) = match named {
            VariableRef::Variable(name) => (name, false),
            VariableRef::Element(name) if *takes_elements => (name, true),
            VariableRef::Unknown => {
                state.assign_unknown_variable();
                return false;
            }
            _ => return false,
        };
        self.check_variable(&name);
        if state.attributes(&name).readonly {
            return false;
        }
        // Exporting an inherited variable changes nothing.
        if on == "x" && !is_local && value.is_none() && !state.env.variables.contains_key(name.as_str()) {
            return true;
        }
        let prefix_assignments = self.prefix_assignments.iter_mut().filter(|prefix| *prefix.name == *name);
        let has_prefix = prefix_assignments.map(|prefix| prefix.was_declared = true).count() > 0;
        if *is_local {
            self.make_local(&name, state);
        } else if on.contains('g') && (state.forget_shadowed(&name) || has_prefix) {
            if has_prefix {
                self.variable_mut(&name, state).value = Value::Unknown;
            }
            return false;
        }
        let variable = self.variable_mut(&name, state);
        let was_list = matches!(variable.value, Value::List(_));
        let switch = |now: &mut bool, letters: &[char]| *now = (*now || on.contains(letters)) && !off.contains(letters);
        switch(&mut variable.exported, &['x']);
        switch(&mut variable.attributes.integer, &['i']);
        variable.attributes.associative |= on.contains('A');
        variable.attributes.changes_case |= on.contains(['l', 'u']);
        if on.contains('n') {
            variable.attributes.reference = true;
            self.variable_named(&value.unwrap_or_else(|| Word::unknown(Uncertainty::Text)), state);
            return false;
        }
        match (list, value) {
            (Some(list), _) => self.assign_list(&name, list, appends, state),
            (_, Some(value)) if (was_list || on.contains(['a', 'A'])) && value.text.starts_with(['(', HOLE]) => {
                self.findings.unknown(&word.text, reasons::QUOTED_LIST);
                self.assign(&name, Value::Unknown, state);
            }
            (_, Some(_)) if is_element => self.assign(&name, Value::unknown_list(), state),
            (_, Some(value)) => self.assign_word(&name, value, appends, state),
            // zsh gives it an empty value, and dash that of the variable it shadows.
            (None, None) if !self.is_bash() && self.value(&name, state) == Value::Unset => {
                self.store(&name, Value::Unknown, state)
            }
            (None, None) => {}
        }
        self.variable_mut(&name, state).attributes.readonly |= on.contains('r');
        !is_element
    }

    fn make_local(&mut self, name: &str, state: &mut AbstractState) {
        let shadowed = state.env.variables.get(name).cloned();
        let exported = self.variable_mut(name, state).exported && self.is_bash();
        let env = state.env_mut();
        if let Some(frame) = env.frames.last_mut().filter(|frame| !frame.contains_key(name)) {
            // It starts with the value of an assignment before the call, which is exported.
            let value = if shadowed.as_ref().is_some_and(|it| it.exported) { Value::Unknown } else { Value::Unset };
            frame.insert(name.into(), shadowed);
            env.variables.insert(name.into(), Variable { value, exported, ..Variable::default() });
        }
    }

    pub(super) fn unset(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "");
        let mut unsure = Vec::new();
        for word in flags.operands.iter().filter(|_| flags.has_only("f") || flags.has_only("v")) {
            if !flags.has('v') && state.env.setup.functions.contains_key(&word.text) {
                // Without an option, the function goes only if there is no such variable.
                unsure.extend((!flags.has('f')).then_some(&word.text));
                if flags.has('f') {
                    state.setup_mut().functions.remove(&word.text);
                }
            }
            match self.variable_named(word, &mut state) {
                VariableRef::Unknown => state.assign_unknown_variable(),
                _ if flags.has('f') => {}
                VariableRef::Variable(name) => self.unset_variable(&name, &mut state),
                VariableRef::Element(name) => self.store(&name, Value::Unknown, &mut state),
                VariableRef::Invalid => {}
            }
        }
        let mut states = either(state);
        for name in unsure {
            let without = states.iter().cloned().map(|mut state| {
                state.setup_mut().functions.remove(name);
                state
            });
            let all = without.chain(states.iter().cloned()).collect();
            states = crate::analysis::shell::state::join(all, &mut self.budget);
        }
        states
    }

    fn unset_variable(&mut self, name: &str, state: &mut AbstractState) {
        self.check_variable(name);
        let attributes = state.attributes(name);
        if attributes.readonly || attributes.reference {
            return self.store(name, Value::Unset, state);
        }
        // In a function, this may uncover a caller's variable.
        let is_plain = state.env.frames.last().is_none_or(|frame| frame.contains_key(name));
        let may_uncover =
            !is_plain && (state.forget_shadowed(name) || state.env.variables.get(name).is_some_and(|it| it.exported));
        let value = if may_uncover { Value::Unknown } else { Value::Unset };
        *self.variable_mut(name, state) = Variable { value, ..Variable::default() };
    }
}
