//! Lists, `&&` and `||`, and pipelines.

use brush_parser::ast;
use toolgate_domain::shell::{RuleRequirement, Shell, ShellCommand};

use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Flow, Status, Stream};

impl Interpreter<'_> {
    pub(crate) fn list(&mut self, list: &ast::CompoundList, mut states: Vec<AbstractState>) -> Vec<AbstractState> {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            self.budget.spend(1);
            states = self.branch(
                states,
                |_| true,
                |this, states| match separator {
                    ast::SeparatorOperator::Sequence => this.chain(chain, states),
                    ast::SeparatorOperator::Async => this.each(states, |this, state| {
                        let detached = AbstractState { input: Stream::Unknown, ..state.clone() };
                        this.subshell(detached, |this, state| this.chain(chain, vec![state]));
                        vec![state.with_status(Status::Success)]
                    }),
                },
            );
        }
        states
    }

    fn chain(&mut self, chain: &ast::AndOrList, states: Vec<AbstractState>) -> Vec<AbstractState> {
        let mut states = self.pipeline(&chain.first, states);
        for link in &chain.additional {
            let (wanted, pipeline) = match link {
                ast::AndOr::And(pipeline) => (Status::Success, pipeline),
                ast::AndOr::Or(pipeline) => (Status::Failure, pipeline),
            };
            states = self.branch(
                split_by_status(states),
                |it| it.status == wanted,
                |this, states| this.pipeline(pipeline, states),
            );
        }
        states
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, states: Vec<AbstractState>) -> Vec<AbstractState> {
        if pipeline.timed.is_some() {
            let (typed, program) = ("time".to_owned(), "time".to_owned());
            self.findings.command(ShellCommand {
                typed,
                program,
                requirement: RuleRequirement::NoRuleNeeded,
                ..ShellCommand::default()
            });
        }
        let mut states = self.each(states, |this, state| match pipeline.seq.as_slice() {
            [] => vec![state.with_status(Status::Either)],
            [command] => this.command(command, state),
            stages => {
                let outer = this.piped_texts.replace(Vec::new());
                let states = this.stages(stages, state);
                this.piped_texts = outer;
                states
            }
        });
        for state in states.iter_mut().filter(|state| pipeline.bang && state.flow == Flow::Next) {
            state.status = match state.status {
                Status::Success => Status::Failure,
                Status::Failure => Status::Success,
                Status::Either => Status::Either,
            };
        }
        states
    }

    fn stages(&mut self, stages: &[ast::Command], state: AbstractState) -> Vec<AbstractState> {
        let mut bounds = vec![self.findings.position()];
        let mut stream = state.input.clone();
        let mut last = Vec::new();
        let (loops, in_shell) = (self.scope.loops, matches!(self.shell(), Shell::Zsh | Shell::Ksh));
        for (at, stage) in stages.iter().enumerate() {
            let piped = AbstractState { input: stream, ..state.clone() };
            stream = self.capture(false, |this| {
                last = this.subshell(piped, |this, state| {
                    this.scope.loops = if in_shell && at + 1 == stages.len() { loops } else { 0 };
                    this.command(stage, state)
                })
            });
            bounds.push(self.findings.position());
        }
        self.budget.spend(self.findings.position() - bounds[0]);
        self.findings.pipeline(&bounds);
        self.printed.push(stream);
        last.retain(|_| state.env.setup.options.lastpipe || in_shell);
        for after in &mut last {
            after.input = state.input.clone();
        }
        last.push(state);
        last.into_iter().map(|state| state.with_status(Status::Either)).collect()
    }
}

/// Splits each state whose exit status is unknown into a success and a failure.
pub(crate) fn split_by_status(mut states: Vec<AbstractState>) -> Vec<AbstractState> {
    for at in 0..states.len() {
        if states[at].status == Status::Either && states[at].flow == Flow::Next {
            states[at].status = Status::Success;
            states.push(states[at].clone().with_status(Status::Failure));
        }
    }
    states
}
