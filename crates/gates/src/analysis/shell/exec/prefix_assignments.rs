//! Prefix assignments: the `NAME=value` in `NAME=value command`, which applies to that command alone.

use std::rc::Rc;

use brush_parser::ast;
use toolgate_domain::shell::Shell;

use super::commands::Call;
use super::variables::assigned_name;
use crate::analysis::shell::builtins::keeps_assignments;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Value};

pub(crate) struct PrefixAssignment {
    pub(crate) name: Rc<str>,
    /// Whether `export`, `declare` or the like named it during the command. Bash may then keep any of its values.
    pub(crate) was_declared: bool,
}

impl Interpreter<'_> {
    /// Runs `step` with the assignments exported, and then restores the variables.
    pub(crate) fn with_assignments<'t>(
        &mut self,
        assignments: impl Iterator<Item = &'t ast::Assignment>,
        call: Call<'_>,
        mut state: AbstractState,
        step: impl FnOnce(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let mut shadowed = Vec::new();
        for assignment in assignments {
            let name: Rc<str> = assigned_name(assignment).into();
            let before = state.env.variables.get(&name).cloned();
            if !self.is_bash() && (assignment.append || matches!(assignment.value, ast::AssignmentValue::Array(_))) {
                self.differs(&name, "`+=` or a list before a command");
            }
            self.assignment(assignment, &mut state);
            let variable = self.variable_mut(&name, &mut state);
            variable.exported = true;
            // A prefix assignment is a scalar, and shadows the whole of an array.
            if std::mem::take(&mut variable.is_array) {
                variable.value = if assignment.append { Value::Unknown } else { variable.value.element(0) };
            }
            shadowed.push((name, before, variable.clone()));
        }
        let earlier = self.prefix_assignments.len();
        self.prefix_assignments
            .extend(shadowed.iter().map(|(name, ..)| PrefixAssignment { name: Rc::clone(name), was_declared: false }));
        let mut states = step(self, state);
        let prefix_assignments = self.prefix_assignments.split_off(earlier);
        if shadowed.is_empty() {
            return states;
        }
        // After a special builtin, or if the command changed them, some shells keep the values.
        let may_last = |state: &&AbstractState| {
            keeps_assignments(&call.name.text)
                || (self.shell() != Shell::Bash && state.env.setup.functions.contains_key(&call.name.text))
                || shadowed.iter().any(|(name, _, given)| state.env.variables.get(name) != Some(given))
        };
        let lasting: Vec<AbstractState> = states.iter().filter(may_last).cloned().collect();
        for state in &mut states {
            shadowed.iter().rev().for_each(|(name, before, _)| state.restore(name, before.clone()));
        }
        states.extend(lasting);
        for PrefixAssignment { name, .. } in prefix_assignments.iter().filter(|prefix| prefix.was_declared) {
            for state in &mut states {
                self.variable_mut(name, state).value = Value::Unknown;
                state.forget_shadowed(name);
            }
        }
        states
    }
}
