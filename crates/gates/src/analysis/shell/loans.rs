//! The assignments before a command, which lend it their values.

use std::rc::Rc;

use brush_parser::ast;

use super::builtins::keeps_assignments;
use super::commands::Call;
use super::interpreter::Interpreter;
use super::variables::assigned_name;
use super::world::{AbstractState, Value};

pub(super) struct PrefixAssignment {
    pub(super) name: Rc<str>,
    /// Whether `export`, `declare` or their kin named it meanwhile, after which bash may keep any of its values.
    pub(super) was_declared: bool,
}

impl Interpreter<'_> {
    /// Runs `step` with the assignments that stand before a command, which last only as long as it does.
    pub(super) fn with_assignments<'t>(
        &mut self,
        assignments: impl Iterator<Item = &'t ast::Assignment>,
        call: Call<'_>,
        mut world: AbstractState,
        step: impl FnOnce(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let mut hidden = Vec::new();
        for assignment in assignments {
            let name: Rc<str> = assigned_name(assignment).into();
            let before = world.shell.variables.get(&name).cloned();
            self.assignment(assignment, &mut world);
            let variable = self.variable_mut(&name, &mut world);
            variable.exported = true;
            // What is lent is one value, which hides all of an array.
            if std::mem::take(&mut variable.is_array) {
                variable.value = if assignment.append { Value::Unknown } else { variable.value.element(0) };
            }
            hidden.push((name, before, variable.clone()));
        }
        let earlier = self.loans.len();
        self.loans
            .extend(hidden.iter().map(|(name, ..)| PrefixAssignment { name: Rc::clone(name), was_declared: false }));
        let mut worlds = step(self, world);
        let loans = self.loans.split_off(earlier);
        if hidden.is_empty() {
            return worlds;
        }
        // Whether they outlast the command in these cases depends on the shell and its mode.
        let may_last = |world: &&AbstractState| {
            keeps_assignments(&call.name.text)
                || hidden.iter().any(|(name, _, given)| world.shell.variables.get(name) != Some(given))
        };
        let lasting: Vec<AbstractState> = worlds.iter().filter(may_last).cloned().collect();
        for world in &mut worlds {
            hidden.iter().rev().for_each(|(name, before, _)| world.restore(name, before.clone()));
        }
        worlds.extend(lasting);
        for PrefixAssignment { name, .. } in loans.iter().filter(|loan| loan.was_declared) {
            for world in &mut worlds {
                self.variable_mut(name, world).value = Value::Unknown;
                world.forget_hidden(name);
            }
        }
        worlds
    }
}
