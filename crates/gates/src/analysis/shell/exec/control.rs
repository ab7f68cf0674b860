//! Compound commands: branches, loops and tests.

use brush_parser::ast::{self, BinaryPredicate, CaseItemPostAction, CompoundCommand, ExtendedTestExpr, UnaryPredicate};
use toolgate_domain::shell::{Uncertainty, Word};

use super::lists::split_by_status;
use crate::analysis::shell::dialects::builtins::is_number;
use crate::analysis::shell::interpreter::{ExpansionEffects, Interpreter};
use crate::analysis::shell::state::{AbstractState, Flow, Status, join, one_of, widen};

/// How many iterations of an unbounded loop are followed exactly before its states are widened.
const EXACT_ROUNDS: usize = 3;

impl Interpreter<'_> {
    pub(crate) fn command(&mut self, command: &ast::Command, state: AbstractState) -> Vec<AbstractState> {
        match command {
            ast::Command::Simple(simple) if state.env.setup.traps.is_empty() => self.simple(simple, state),
            ast::Command::Simple(simple) => {
                let states = self.run_traps(state);
                self.each(states, |this, state| this.simple(simple, state))
            }
            ast::Command::Compound(compound, redirects) => self.compound(compound, redirects.as_ref(), state),
            ast::Command::Function(function) => vec![self.define(function, state)],
            // The scanner wraps `[[ … ]]` in braces, so its redirects belong to those.
            ast::Command::ExtendedTest(test, _) => self.catching_expansion_errors(state, |this, mut state| {
                this.test(&test.expr, &mut state);
                vec![state.with_status(Status::Either)]
            }),
        }
    }

    /// Runs `step`, and adds the state in which an error in one of its expansions drops the rest of the line.
    pub(crate) fn catching_expansion_errors(
        &mut self,
        state: AbstractState,
        step: impl FnOnce(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let outer = std::mem::take(&mut self.expansion);
        let before = state.clone();
        let mut states = step(self, state);
        let ExpansionEffects { may_abort, .. } = std::mem::replace(&mut self.expansion, outer);
        if may_abort {
            states.push(before.with_flow(Flow::Abort));
        }
        states
    }

    pub(crate) fn compound(
        &mut self,
        compound: &CompoundCommand,
        redirects: Option<&ast::RedirectList>,
        state: AbstractState,
    ) -> Vec<AbstractState> {
        let redirects = redirects.iter().flat_map(|list| &list.0);
        self.deeper(|this| {
            this.catching_expansion_errors(state, |this, state| {
                this.redirected(redirects, state, |this, state| this.compound_body(compound, state.sharing_input()))
            })
        })
    }

    fn compound_body(&mut self, compound: &CompoundCommand, mut state: AbstractState) -> Vec<AbstractState> {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, vec![state]),
            CompoundCommand::Subshell(subshell) => {
                self.subshell(state.clone(), |this, state| this.list(&subshell.list, vec![state]));
                vec![state.with_status(Status::Either)]
            }
            CompoundCommand::Coprocess(coprocess) => {
                let input = Default::default();
                self.subshell(AbstractState { input, ..state.clone() }, |this, state| {
                    this.command(&coprocess.body, state)
                });
                vec![state.with_status(Status::Either)]
            }
            CompoundCommand::Arithmetic(command) => {
                self.expand_text(&command.expr.value, &mut state);
                // Here an error is only a failure.
                self.expansion.may_abort = false;
                vec![state.with_status(Status::Either)]
            }
            CompoundCommand::IfClause(clause) => self.if_clause(clause, state),
            CompoundCommand::CaseClause(clause) => self.case_clause(clause, state),
            CompoundCommand::ForClause(clause) => self.for_clause(clause, state),
            CompoundCommand::WhileClause(clause) => self.while_clause(clause, Status::Success, state),
            CompoundCommand::UntilClause(clause) => self.while_clause(clause, Status::Failure, state),
            // The scanner puts all three expressions in the initializer.
            CompoundCommand::ArithmeticForClause(clause) => self.run_loop(|this, ended| {
                let expressions = clause.initializer.as_ref().map_or("", |it| &it.value);
                this.fixpoint(vec![state], |this, mut states| {
                    for state in &mut states {
                        this.expand_text(expressions, state);
                    }
                    this.expansion.may_abort = false;
                    ended.extend(states.iter().cloned());
                    this.round(&clause.body.list, states, ended)
                });
            }),
        }
    }

    fn if_clause(&mut self, clause: &ast::IfClauseCommand, state: AbstractState) -> Vec<AbstractState> {
        let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
        let mut ended = Vec::new();
        let mut undecided = vec![state];
        let mut is_dead = false;
        for (condition, body) in [(Some(&clause.condition), &clause.then)].into_iter().chain(others) {
            let tested = match condition {
                Some(condition) => split_by_status(self.list(condition, undecided)),
                None => undecided.into_iter().map(|state| state.with_status(Status::Success)).collect(),
            };
            let spare = tested.first().map(|state| state.clone().with_flow(Flow::Next));
            let taken;
            (undecided, taken) =
                tested.into_iter().partition(|it| it.flow == Flow::Next && it.status == Status::Failure);
            if taken.is_empty() {
                self.list(body, spare.iter().cloned().collect());
            } else {
                ended.extend(self.list(body, taken).into_iter().filter(|_| !is_dead));
            }
            if undecided.is_empty() {
                is_dead = true;
                undecided.extend(spare);
            }
        }
        ended.extend(undecided.into_iter().filter(|_| !is_dead).map(|state| state.with_status(Status::Success)));
        ended
    }

    fn case_clause(&mut self, clause: &ast::CaseClauseCommand, mut state: AbstractState) -> Vec<AbstractState> {
        self.expand_text(&clause.value.value, &mut state);
        let mut testing = vec![state];
        let (mut falling, mut ended) = (Vec::new(), Vec::new());
        let mut always_matches = false;
        for item in &clause.cases {
            for state in &mut testing {
                for pattern in &item.patterns {
                    self.expand_text(&pattern.value, state);
                }
            }
            falling.extend(testing.iter().map(|state| state.clone().with_status(Status::Success)));
            let entering = join(std::mem::take(&mut falling), &mut self.budget);
            let after = match &item.cmd {
                Some(body) => self.list(body, entering),
                None => entering,
            };
            match item.post_action {
                CaseItemPostAction::ExitCase => {
                    always_matches |= item.patterns.iter().any(|pattern| pattern.value == "*");
                    ended.extend(after);
                }
                CaseItemPostAction::UnconditionallyExecuteNextCaseItem => falling = after,
                CaseItemPostAction::ContinueEvaluatingCases => {
                    testing.extend(after.iter().filter(|state| state.flow == Flow::Next).cloned());
                    testing = join(testing, &mut self.budget);
                    ended.extend(after);
                }
            }
        }
        let unmatched = testing.into_iter().filter(|_| !always_matches).map(|state| state.with_status(Status::Success));
        ended.into_iter().chain(falling).chain(unmatched).collect()
    }

    fn for_clause(&mut self, clause: &ast::ForClauseCommand, mut state: AbstractState) -> Vec<AbstractState> {
        let mut items = Vec::new();
        for word in clause.values.iter().flatten() {
            self.expand(&word.value, &mut state, &mut items);
        }
        self.run_loop(|this, ended| {
            // The syntax tree does not distinguish `for x` from `for x in` with no words.
            if clause.values.is_none() {
                items = state.env.arguments.elements();
                ended.push(state.clone());
            }
            if items.is_empty() {
                let mut dead = state.clone();
                this.bind(&clause.variable_name, Word::default(), &mut dead);
                this.list(&clause.body.list, vec![dead]);
            }
            let mut states = vec![state];
            for item in items {
                let mut round = |this: &mut Self, mut states: Vec<AbstractState>, item: &Word| {
                    for state in &mut states {
                        this.bind(&clause.variable_name, item.clone(), state);
                    }
                    let states = join(states, &mut this.budget);
                    this.round(&clause.body.list, states, ended)
                };
                states = match item.uncertainty {
                    Uncertainty::Words | Uncertainty::Number => {
                        let item = one_of(item);
                        this.fixpoint(states, |this, states| round(this, states, &item))
                    }
                    _ => round(this, states, &item),
                };
            }
            ended.extend(states);
        })
    }

    fn while_clause(
        &mut self,
        clause: &ast::WhileOrUntilClauseCommand,
        goes_on: Status,
        state: AbstractState,
    ) -> Vec<AbstractState> {
        let ast::WhileOrUntilClauseCommand(condition, body, _) = clause;
        self.run_loop(|this, ended| {
            this.fixpoint(vec![state], |this, states| {
                let tested = split_by_status(this.list(condition, states));
                let (entering, mut leaving): (Vec<_>, Vec<_>) =
                    tested.into_iter().partition(|it| it.flow == Flow::Next && it.status == goes_on);
                if entering.is_empty() {
                    this.list(&body.list, leaving.iter().take(1).map(|it| it.clone().with_flow(Flow::Next)).collect());
                }
                let continued: Vec<AbstractState> = leaving.extract_if(.., |it| it.flow == Flow::Continue(1)).collect();
                ended.extend(leaving);
                let mut again = this.round(&body.list, entering, ended);
                again.extend(continued.into_iter().map(|state| state.with_flow(Flow::Next)));
                // What follows a loop that never ends is judged too.
                if ended.is_empty() {
                    ended.extend(again.iter().take(1).map(|state| state.clone().with_flow(Flow::Exit)));
                }
                again
            });
        })
    }

    /// Runs a loop. `run` collects the states that leave it, and this resolves their `break` and `continue`.
    fn run_loop(&mut self, run: impl FnOnce(&mut Self, &mut Vec<AbstractState>)) -> Vec<AbstractState> {
        let mut ended = Vec::new();
        self.scope.loops += 1;
        run(self, &mut ended);
        self.scope.loops -= 1;
        for state in &mut ended {
            state.status = Status::Either;
            state.flow = match state.flow {
                Flow::Break(1) => Flow::Next,
                Flow::Break(loops) => Flow::Break(loops - 1),
                Flow::Continue(loops) => Flow::Continue(loops - 1),
                flow => flow,
            };
        }
        ended
    }

    /// Runs a loop's body once, and returns the states that start another iteration.
    fn round(
        &mut self,
        body: &ast::CompoundList,
        states: Vec<AbstractState>,
        ended: &mut Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let mut after = self.list(body, states);
        ended.extend(after.extract_if(.., |state| !matches!(state.flow, Flow::Next | Flow::Continue(1))));
        after.into_iter().map(|state| state.with_flow(Flow::Next)).collect()
    }

    /// Every state that any number of iterations can reach. In `x=a; while ok; do x=$x.; done`, these are `x=a`, `x=a.`
    /// and so on, until widening makes `x` unknown and an iteration adds nothing new.
    pub(crate) fn fixpoint(
        &mut self,
        start: Vec<AbstractState>,
        mut round: impl FnMut(&mut Self, Vec<AbstractState>) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let neutral = |states: Vec<AbstractState>| states.into_iter().map(|state| state.with_status(Status::Either));
        let mut seen = join(neutral(start).collect(), &mut self.budget);
        let mut fresh = seen.clone();
        let mut rounds = 0;
        while !fresh.is_empty() && self.budget.spend(1) {
            rounds += 1;
            let all = seen.iter().cloned().chain(neutral(round(self, fresh))).collect();
            let all = if rounds < EXACT_ROUNDS { join(all, &mut self.budget) } else { widen(all, &mut self.budget) };
            fresh = all.iter().filter(|state| !seen.contains(state)).cloned().collect();
            seen = all;
        }
        seen
    }

    fn test(&mut self, test: &ExtendedTestExpr, state: &mut AbstractState) {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                    pending.extend([&**right, &**left])
                }
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => pending.push(inner),
                ExtendedTestExpr::UnaryTest(predicate, operand) => self.unary_test(predicate, operand, state),
                ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                    self.binary_test(predicate, left, state);
                    self.binary_test(predicate, right, state);
                }
            }
        }
    }

    fn unary_test(&mut self, predicate: &UnaryPredicate, operand: &ast::Word, state: &mut AbstractState) {
        use UnaryPredicate as P;
        let is_set_test = matches!(predicate, P::StringHasZeroLength | P::StringHasNonZeroLength);
        let word = self.testing_if(is_set_test, &operand.value, |this| this.expand_text(&operand.value, state));
        let typed = self.typed(&operand.value);
        match predicate {
            P::ShellVariableIsSetAndAssigned | P::ShellVariableIsSetAndNameRef => {
                drop(self.variable_named(&word, state))
            }
            P::FdIsOpenTerminal if !self.is_bash() && !is_number(&word) => self.differs(&typed, "this operand of `-t`"),
            P::FdIsOpenTerminal | P::ShellOptionEnabled | P::StringHasZeroLength | P::StringHasNonZeroLength => {}
            _ => self.record_stat(&word, &typed, state),
        }
    }

    fn binary_test(&mut self, predicate: &BinaryPredicate, operand: &ast::Word, state: &mut AbstractState) {
        use BinaryPredicate as P;
        let (word, typed) = (self.expand_text(&operand.value, state), self.typed(&operand.value));
        match predicate {
            P::FilesReferToSameDeviceAndInodeNumbers
            | P::LeftFileIsNewerOrExistsWhenRightDoesNot
            | P::LeftFileIsOlderOrDoesNotExistWhenRightDoes => self.record_stat(&word, &typed, state),
            P::ArithmeticEqualTo
            | P::ArithmeticNotEqualTo
            | P::ArithmeticLessThan
            | P::ArithmeticLessThanOrEqualTo
            | P::ArithmeticGreaterThan
            | P::ArithmeticGreaterThanOrEqualTo => {
                self.evaluate(&word, &typed, state);
            }
            _ => {}
        }
    }
}
