//! Functions that the line defines.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use brush_parser::ast;
use toolgate_domain::shell::RuleRequirement;

use super::commands::Call;
use super::interpreter::{Interpreter, Scope};
use super::world::{AbstractState, Flow, Function, Status, Value};

#[derive(Default)]
pub(super) struct Definitions {
    all: Vec<Definition>,
    /// The place of each node's definition, so that a loop defines the same function each time. Every tree lives as
    /// long as the analysis, so no address comes twice.
    places: HashMap<*const ast::FunctionDefinition, usize>,
}

struct Definition {
    function: Rc<ast::FunctionDefinition>,
    /// Where it was defined, until it is called.
    uncalled_in: Option<AbstractState>,
    is_running: bool,
}

impl Interpreter<'_> {
    pub(super) fn define(&mut self, function: &ast::FunctionDefinition, mut world: AbstractState) -> AbstractState {
        let Definitions { all, places } = &mut self.definitions;
        let definition = *places.entry(function).or_insert(all.len());
        let name = &function.fname.value;
        let exported = world.shell.setup.functions.get(name).is_some_and(|earlier| earlier.exported);
        world.setup_mut().functions.insert(name.clone(), Function { definition, exported });
        if definition == all.len() {
            self.budget.spend(8 * world.weight());
            all.push(Definition {
                function: Rc::new(function.clone()),
                uncalled_in: Some(world.clone()),
                is_running: false,
            });
        }
        world.with_status(Status::Success)
    }

    pub(super) fn call_function(
        &mut self,
        function: Function,
        call: Call<'_>,
        world: AbstractState,
    ) -> Vec<AbstractState> {
        self.note_builtin(call, RuleRequirement::NoRuleNeeded, &world);
        if self.definitions.all[function.definition].is_running {
            self.findings.unknown(call.typed, "the function calls itself");
            return vec![world.with_status(Status::Either)];
        }
        self.run_function(function.definition, Value::List(call.arguments().into()), world)
    }

    /// A function that the line never calls may be called by a later line, or by bash itself.
    pub(super) fn call_uncalled_functions(&mut self) {
        let mut place = 0;
        while let Some(definition) = self.definitions.all.get_mut(place) {
            if let Some(world) = definition.uncalled_in.take() {
                self.subshell(world, |this, world| this.run_function(place, Value::Unknown, world));
            }
            place += 1;
        }
    }

    fn run_function(&mut self, place: usize, arguments: Value, mut world: AbstractState) -> Vec<AbstractState> {
        let definition = &mut self.definitions.all[place];
        (definition.uncalled_in, definition.is_running) = (None, true);
        let function = Rc::clone(&definition.function);
        let outer_arguments = std::mem::replace(&mut world.shell_mut().arguments, arguments);
        world.shell_mut().frames.push(BTreeMap::new());
        let outer = self.scope;
        self.scope = Scope { loops: 0, can_return: true, ..outer };
        let mut worlds = self.compound(&function.body.0, function.body.1.as_ref(), world);
        self.scope = outer;
        self.definitions.all[place].is_running = false;
        for world in &mut worlds {
            world.shell_mut().arguments = outer_arguments.clone();
            for (name, hidden) in world.shell_mut().frames.pop().unwrap_or_default() {
                world.restore(&name, hidden);
            }
            if world.flow == Flow::Return {
                world.flow = Flow::Next;
            }
        }
        worlds
    }
}
