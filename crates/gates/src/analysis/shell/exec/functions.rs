//! Functions that the line defines.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use brush_parser::ast;
use toolgate_domain::shell::{RuleRequirement, Shell};

use super::commands::Call;
use crate::analysis::shell::interpreter::{Interpreter, Scope};
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Flow, Function, Status, Value};

#[derive(Default)]
pub(crate) struct Definitions {
    all: Vec<Definition>,
    /// The index of each syntax node's definition, so that a loop defines the same function each time. Every tree lives
    /// as long as the analysis, so no address is reused.
    places: HashMap<*const ast::FunctionDefinition, usize>,
}

struct Definition {
    function: Rc<ast::FunctionDefinition>,
    /// The state in which it was defined. `None` once it has been called.
    uncalled_in: Option<AbstractState>,
    is_running: bool,
    shell: Shell,
}

impl Interpreter<'_> {
    pub(crate) fn define(&mut self, function: &ast::FunctionDefinition, mut state: AbstractState) -> AbstractState {
        self.check_function(&function.fname.value);
        let shell = self.shell();
        let Definitions { all, places } = &mut self.definitions;
        let definition = *places.entry(function).or_insert(all.len());
        let name = &function.fname.value;
        let exported = state.env.setup.functions.get(name).is_some_and(|earlier| earlier.exported);
        state.setup_mut().functions.insert(name.clone(), Function { definition, exported });
        if definition == all.len() {
            self.budget.spend(8 * state.weight());
            all.push(Definition {
                function: Rc::new(function.clone()),
                uncalled_in: Some(state.clone()),
                is_running: false,
                shell,
            });
        }
        state.with_status(Status::Success)
    }

    pub(crate) fn call_function(
        &mut self,
        function: Function,
        call: Call<'_>,
        state: AbstractState,
    ) -> Vec<AbstractState> {
        self.record_builtin(call, RuleRequirement::NoRuleNeeded, &state);
        if self.definitions.all[function.definition].is_running {
            self.findings.unknown(call.typed, reasons::RECURSION);
            return vec![state.with_status(Status::Either)];
        }
        self.run_function(function.definition, Value::List(call.arguments().into()), state)
    }

    /// A function that the line never calls may be called by a later line, or by bash itself.
    pub(crate) fn call_uncalled_functions(&mut self) {
        let mut index = 0;
        while let Some(definition) = self.definitions.all.get_mut(index) {
            if let Some(state) = definition.uncalled_in.take() {
                self.pieces.shell = definition.shell;
                self.subshell(state, |this, state| this.run_function(index, Value::Unknown, state));
            }
            index += 1;
        }
    }

    fn run_function(&mut self, index: usize, arguments: Value, mut state: AbstractState) -> Vec<AbstractState> {
        let definition = &mut self.definitions.all[index];
        (definition.uncalled_in, definition.is_running) = (None, true);
        let function = Rc::clone(&definition.function);
        let outer_arguments = std::mem::replace(&mut state.env_mut().arguments, arguments);
        state.env_mut().frames.push(BTreeMap::new());
        let outer = self.scope;
        self.scope = Scope { loops: 0, can_return: true, ..outer };
        let mut states = self.compound(&function.body.0, function.body.1.as_ref(), state);
        self.scope = outer;
        self.definitions.all[index].is_running = false;
        for state in &mut states {
            state.env_mut().arguments = outer_arguments.clone();
            for (name, shadowed) in state.env_mut().frames.pop().unwrap_or_default() {
                state.restore(&name, shadowed);
            }
            if state.flow == Flow::Return {
                state.flow = Flow::Next;
            }
        }
        states
    }
}
