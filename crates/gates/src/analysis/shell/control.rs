//! Compound commands: branches, loops and tests.

use brush_parser::ast::{self, BinaryPredicate, CaseItemPostAction, CompoundCommand, ExtendedTestExpr, UnaryPredicate};
use toolgate_domain::shell::{Uncertainty, Word};

use super::interpreter::{ExpansionEffects, Interpreter, decided};
use super::world::{AbstractState, Flow, Status, one_of, settle, widen};

/// How many rounds of an open-ended loop are followed exactly, before what still changes becomes unknown.
const EXACT_ROUNDS: usize = 3;

impl Interpreter<'_> {
    pub(super) fn command(&mut self, command: &ast::Command, world: AbstractState) -> Vec<AbstractState> {
        match command {
            ast::Command::Simple(simple) if world.shell.setup.traps.is_empty() => self.simple(simple, world),
            ast::Command::Simple(simple) => {
                let worlds = self.spring_traps(world);
                self.each(worlds, |this, world| this.simple(simple, world))
            }
            ast::Command::Compound(compound, redirects) => self.compound(compound, redirects.as_ref(), world),
            ast::Command::Function(function) => vec![self.define(function, world)],
            // The outline puts it in braces, which get its redirects.
            ast::Command::ExtendedTest(test, _) => self.expanding(world, |this, mut world| {
                this.test(&test.expr, &mut world);
                vec![world.with_status(Status::Either)]
            }),
        }
    }

    /// Runs `step`, and adds the world in which an error in one of its expansions drops the rest of the line.
    pub(super) fn expanding(
        &mut self,
        world: AbstractState,
        step: impl FnOnce(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let outer = std::mem::take(&mut self.expansion);
        let before = world.clone();
        let mut worlds = step(self, world);
        let ExpansionEffects { may_abort, .. } = std::mem::replace(&mut self.expansion, outer);
        if may_abort {
            worlds.push(before.with_flow(Flow::Abort));
        }
        worlds
    }

    pub(super) fn compound(
        &mut self,
        compound: &CompoundCommand,
        redirects: Option<&ast::RedirectList>,
        world: AbstractState,
    ) -> Vec<AbstractState> {
        let redirects = redirects.iter().flat_map(|list| &list.0);
        self.deeper(|this| {
            this.expanding(world, |this, world| {
                this.redirected(redirects, world, |this, world| this.compound_body(compound, world.sharing_input()))
            })
        })
    }

    fn compound_body(&mut self, compound: &CompoundCommand, mut world: AbstractState) -> Vec<AbstractState> {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, vec![world]),
            CompoundCommand::Subshell(subshell) => {
                self.subshell(world.clone(), |this, world| this.list(&subshell.list, vec![world]));
                vec![world.with_status(Status::Either)]
            }
            CompoundCommand::Coprocess(coprocess) => {
                let input = Default::default();
                self.subshell(AbstractState { input, ..world.clone() }, |this, world| {
                    this.command(&coprocess.body, world)
                });
                vec![world.with_status(Status::Either)]
            }
            CompoundCommand::Arithmetic(command) => {
                self.expand_text(&command.expr.value, &mut world);
                // Here an error is only a failure.
                self.expansion.may_abort = false;
                vec![world.with_status(Status::Either)]
            }
            CompoundCommand::IfClause(clause) => self.if_clause(clause, world),
            CompoundCommand::CaseClause(clause) => self.case_clause(clause, world),
            CompoundCommand::ForClause(clause) => self.for_clause(clause, world),
            CompoundCommand::WhileClause(clause) => self.while_clause(clause, Status::Success, world),
            CompoundCommand::UntilClause(clause) => self.while_clause(clause, Status::Failure, world),
            // The outline has all three expressions in the first.
            CompoundCommand::ArithmeticForClause(clause) => self.looping(|this, ended| {
                let expressions = clause.initializer.as_ref().map_or("", |it| &it.value);
                this.repeat(vec![world], |this, mut worlds| {
                    for world in &mut worlds {
                        this.expand_text(expressions, world);
                    }
                    this.expansion.may_abort = false;
                    ended.extend(worlds.iter().cloned());
                    this.round(&clause.body.list, worlds, ended)
                });
            }),
        }
    }

    fn if_clause(&mut self, clause: &ast::IfClauseCommand, world: AbstractState) -> Vec<AbstractState> {
        let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
        let mut ended = Vec::new();
        let mut undecided = vec![world];
        let mut is_dead = false;
        for (condition, body) in [(Some(&clause.condition), &clause.then)].into_iter().chain(others) {
            let tested = match condition {
                Some(condition) => decided(self.list(condition, undecided)),
                None => undecided.into_iter().map(|world| world.with_status(Status::Success)).collect(),
            };
            let spare = tested.first().map(|world| world.clone().with_flow(Flow::Next));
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
        ended.extend(undecided.into_iter().filter(|_| !is_dead).map(|world| world.with_status(Status::Success)));
        ended
    }

    fn case_clause(&mut self, clause: &ast::CaseClauseCommand, mut world: AbstractState) -> Vec<AbstractState> {
        self.expand_text(&clause.value.value, &mut world);
        let mut testing = vec![world];
        let (mut falling, mut ended) = (Vec::new(), Vec::new());
        let mut always_matches = false;
        for item in &clause.cases {
            for world in &mut testing {
                for pattern in &item.patterns {
                    self.expand_text(&pattern.value, world);
                }
            }
            falling.extend(testing.iter().map(|world| world.clone().with_status(Status::Success)));
            let entering = settle(std::mem::take(&mut falling), &mut self.budget);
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
                    testing.extend(after.iter().filter(|world| world.flow == Flow::Next).cloned());
                    testing = settle(testing, &mut self.budget);
                    ended.extend(after);
                }
            }
        }
        let unmatched = testing.into_iter().filter(|_| !always_matches).map(|world| world.with_status(Status::Success));
        ended.into_iter().chain(falling).chain(unmatched).collect()
    }

    fn for_clause(&mut self, clause: &ast::ForClauseCommand, mut world: AbstractState) -> Vec<AbstractState> {
        let mut items = Vec::new();
        for word in clause.values.iter().flatten() {
            self.expand(&word.value, &mut world, &mut items);
        }
        self.looping(|this, ended| {
            // The tree does not tell `for x` from `for x in` with no words.
            if clause.values.is_none() {
                items = world.shell.arguments.elements();
                ended.push(world.clone());
            }
            if items.is_empty() {
                let mut dead = world.clone();
                this.bind(&clause.variable_name, Word::default(), &mut dead);
                this.list(&clause.body.list, vec![dead]);
            }
            let mut worlds = vec![world];
            for item in items {
                let mut round = |this: &mut Self, mut worlds: Vec<AbstractState>, item: &Word| {
                    for world in &mut worlds {
                        this.bind(&clause.variable_name, item.clone(), world);
                    }
                    let worlds = settle(worlds, &mut this.budget);
                    this.round(&clause.body.list, worlds, ended)
                };
                worlds = match item.uncertainty {
                    Uncertainty::Words | Uncertainty::Number => {
                        let item = one_of(item);
                        this.repeat(worlds, |this, worlds| round(this, worlds, &item))
                    }
                    _ => round(this, worlds, &item),
                };
            }
            ended.extend(worlds);
        })
    }

    fn while_clause(
        &mut self,
        clause: &ast::WhileOrUntilClauseCommand,
        goes_on: Status,
        world: AbstractState,
    ) -> Vec<AbstractState> {
        let ast::WhileOrUntilClauseCommand(condition, body, _) = clause;
        self.looping(|this, ended| {
            this.repeat(vec![world], |this, worlds| {
                let tested = decided(this.list(condition, worlds));
                let (entering, mut leaving): (Vec<_>, Vec<_>) =
                    tested.into_iter().partition(|it| it.flow == Flow::Next && it.status == goes_on);
                if entering.is_empty() {
                    this.list(&body.list, leaving.iter().take(1).map(|it| it.clone().with_flow(Flow::Next)).collect());
                }
                let continued: Vec<AbstractState> = leaving.extract_if(.., |it| it.flow == Flow::Continue(1)).collect();
                ended.extend(leaving);
                let mut again = this.round(&body.list, entering, ended);
                again.extend(continued.into_iter().map(|world| world.with_flow(Flow::Next)));
                // What follows a loop that never ends is judged too.
                if ended.is_empty() {
                    ended.extend(again.iter().take(1).map(|world| world.clone().with_flow(Flow::Exit)));
                }
                again
            });
        })
    }

    /// Runs a loop, which gathers the worlds that leave it.
    fn looping(&mut self, run: impl FnOnce(&mut Self, &mut Vec<AbstractState>)) -> Vec<AbstractState> {
        let mut ended = Vec::new();
        self.scope.loops += 1;
        run(self, &mut ended);
        self.scope.loops -= 1;
        for world in &mut ended {
            world.status = Status::Either;
            world.flow = match world.flow {
                Flow::Break(1) => Flow::Next,
                Flow::Break(loops) => Flow::Break(loops - 1),
                Flow::Continue(loops) => Flow::Continue(loops - 1),
                flow => flow,
            };
        }
        ended
    }

    /// Runs a loop's body once, and gives the worlds that go round again.
    fn round(
        &mut self,
        body: &ast::CompoundList,
        worlds: Vec<AbstractState>,
        ended: &mut Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let mut after = self.list(body, worlds);
        ended.extend(after.extract_if(.., |world| !matches!(world.flow, Flow::Next | Flow::Continue(1))));
        after.into_iter().map(|world| world.with_flow(Flow::Next)).collect()
    }

    /// Every world that any number of rounds can lead to.
    pub(super) fn repeat(
        &mut self,
        start: Vec<AbstractState>,
        mut round: impl FnMut(&mut Self, Vec<AbstractState>) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let neutral = |worlds: Vec<AbstractState>| worlds.into_iter().map(|world| world.with_status(Status::Either));
        let mut seen = settle(neutral(start).collect(), &mut self.budget);
        let mut fresh = seen.clone();
        let mut rounds = 0;
        while !fresh.is_empty() && self.budget.spend(1) {
            rounds += 1;
            let all = seen.iter().cloned().chain(neutral(round(self, fresh))).collect();
            let all = if rounds < EXACT_ROUNDS { settle(all, &mut self.budget) } else { widen(all, &mut self.budget) };
            fresh = all.iter().filter(|world| !seen.contains(world)).cloned().collect();
            seen = all;
        }
        seen
    }

    fn test(&mut self, test: &ExtendedTestExpr, world: &mut AbstractState) {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                    pending.extend([&**right, &**left])
                }
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => pending.push(inner),
                ExtendedTestExpr::UnaryTest(predicate, operand) => self.unary_test(predicate, operand, world),
                ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                    self.binary_test(predicate, left, world);
                    self.binary_test(predicate, right, world);
                }
            }
        }
    }

    fn unary_test(&mut self, predicate: &UnaryPredicate, operand: &ast::Word, world: &mut AbstractState) {
        use UnaryPredicate as P;
        let (word, typed) = (self.expand_text(&operand.value, world), self.typed(&operand.value));
        match predicate {
            P::ShellVariableIsSetAndAssigned | P::ShellVariableIsSetAndNameRef => {
                drop(self.variable_named(&word, world))
            }
            P::FdIsOpenTerminal | P::ShellOptionEnabled | P::StringHasZeroLength | P::StringHasNonZeroLength => {}
            _ => self.look_at(&word, &typed, world),
        }
    }

    fn binary_test(&mut self, predicate: &BinaryPredicate, operand: &ast::Word, world: &mut AbstractState) {
        use BinaryPredicate as P;
        let (word, typed) = (self.expand_text(&operand.value, world), self.typed(&operand.value));
        match predicate {
            P::FilesReferToSameDeviceAndInodeNumbers
            | P::LeftFileIsNewerOrExistsWhenRightDoesNot
            | P::LeftFileIsOlderOrDoesNotExistWhenRightDoes => self.look_at(&word, &typed, world),
            P::ArithmeticEqualTo
            | P::ArithmeticNotEqualTo
            | P::ArithmeticLessThan
            | P::ArithmeticLessThanOrEqualTo
            | P::ArithmeticGreaterThan
            | P::ArithmeticGreaterThanOrEqualTo => {
                self.evaluate(&word, &typed, world);
            }
            _ => {}
        }
    }
}
