//! Scripts, lists, pipelines and subshells.

use std::collections::HashMap;
use std::rc::Rc;

use brush_parser::ast;
use toolgate_domain::shell::{RuleRequirement, ShellCommand, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::files::DiskChanges;
use super::findings::Findings;
use super::functions::Definitions;
use super::limits::{Budget, Limit, MAX_LENGTH};
use super::loans::PrefixAssignment;
use super::syntax::Pieces;
use super::world::{AbstractState, Flow, Shell, Status, Stream, Trap, settle};
use super::{Analysis, AnalysisContext};

pub(super) struct Interpreter<'a> {
    pub(super) surroundings: AnalysisContext<'a>,
    pub(super) budget: Budget,
    pub(super) pieces: Pieces,
    pub(super) findings: Findings,
    pub(super) changes: DiskChanges,
    pub(super) definitions: Definitions,
    pub(super) scope: Scope,
    /// What the commands since the start of this stage or substitution print.
    pub(super) printed: Vec<Stream>,
    /// What the expansions of the command at hand have met.
    pub(super) expansion: ExpansionEffects,
    /// Each script that the line hands to a shell, parsed once.
    scripts: HashMap<String, Option<Rc<ast::Program>>>,
    /// The traps that are being followed, and so do not spring again.
    sprung: Vec<Trap>,
    /// The aliases that are being expanded.
    pub(super) aliases: Vec<String>,
    /// The assignments before the commands that are under way.
    pub(super) loans: Vec<PrefixAssignment>,
}

/// Where the command at hand stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    pub(super) loops: usize,
    pub(super) can_return: bool,
    pub(super) in_runner: bool,
    /// The place of the command that is short for this one.
    pub(super) meant_by: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ExpansionEffects {
    pub(super) ran_command: bool,
    /// Whether an error, such as a division by zero, may drop the rest of the line.
    pub(super) may_abort: bool,
}

impl<'a> Interpreter<'a> {
    pub(super) fn new(surroundings: AnalysisContext<'a>) -> Self {
        Self {
            surroundings,
            budget: Budget::default(),
            pieces: Pieces::default(),
            findings: Findings::default(),
            changes: DiskChanges::default(),
            definitions: Definitions::default(),
            scope: Scope::default(),
            printed: Vec::new(),
            expansion: ExpansionEffects::default(),
            scripts: HashMap::new(),
            sprung: Vec::new(),
            aliases: Vec::new(),
            loans: Vec::new(),
        }
    }

    pub(super) fn analyse(mut self, line: &str) -> Analysis {
        if line.len() > MAX_LENGTH {
            self.budget.exceed(Limit::Length);
        }
        let shell = Shell { folder: self.surroundings.folder.to_str().map(Rc::from), ..Shell::default() };
        let world = AbstractState { shell: shell.into(), ..AbstractState::default() };
        // Hosts cut a line at a NUL, drop the NUL, or refuse the line.
        let uncertainty = if line.contains(HOLE) { Uncertainty::Text } else { Uncertainty::None };
        let program = self.pieces.parse(line, &mut self.budget);
        self.subshell(world, |this, world| this.parsed(line, uncertainty, program.as_ref(), world));
        self.call_uncalled_functions();
        self.findings.finish(self.budget.exceeded.map(|limit| limit.to_string()))
    }

    /// Runs `text` in this shell, as `eval` does.
    pub(super) fn script(&mut self, text: &Word, world: AbstractState) -> Vec<AbstractState> {
        self.budget.spend_text(text.text.len());
        let parse = || self.pieces.parse(&text.text, &mut self.budget).map(Rc::new);
        let program = self.scripts.entry(text.text.clone()).or_insert_with(parse).clone();
        self.deeper(|this| this.parsed(&text.text, text.uncertainty, program.as_deref(), world))
    }

    fn parsed(
        &mut self,
        text: &str,
        uncertainty: Uncertainty,
        program: Option<&ast::Program>,
        world: AbstractState,
    ) -> Vec<AbstractState> {
        if uncertainty > Uncertainty::Number {
            self.findings.unknown(text, "part of the script is computed");
        } else if program.is_none() && self.budget.exceeded.is_none() {
            self.findings.unknown(text, "it does not parse as bash");
        }
        match program {
            Some(program) => self.program(program, world),
            None => vec![world.with_status(Status::Either)],
        }
    }

    pub(super) fn program(&mut self, program: &ast::Program, world: AbstractState) -> Vec<AbstractState> {
        let mut worlds = vec![world.with_status(Status::Success)];
        for line in &program.complete_commands {
            worlds = self.list(line, worlds);
            for world in worlds.iter_mut().filter(|world| world.flow == Flow::Abort) {
                world.flow = Flow::Next;
            }
        }
        worlds
    }

    /// Runs `step` for the worlds that `enter`, and passes the others on. If none enters, the code is judged all the
    /// same, so that no decision rests on its being dead.
    pub(super) fn branch(
        &mut self,
        mut worlds: Vec<AbstractState>,
        enters: impl Fn(&AbstractState) -> bool,
        step: impl FnOnce(&mut Self, Vec<AbstractState>) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let enters = |world: &AbstractState| world.flow == Flow::Next && enters(world);
        if worlds.iter().all(enters) {
            return step(self, worlds);
        }
        let entering: Vec<AbstractState> = worlds.extract_if(.., |world| enters(world)).collect();
        if entering.is_empty() {
            step(self, worlds.iter().take(1).map(|world| world.clone().with_flow(Flow::Next)).collect());
        } else {
            worlds.extend(step(self, entering));
        }
        settle(worlds, &mut self.budget)
    }

    /// Runs `step` for each world.
    pub(super) fn each(
        &mut self,
        worlds: Vec<AbstractState>,
        mut step: impl FnMut(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let mut after = Vec::new();
        for world in worlds {
            if !self.budget.spend(1 + world.weight()) {
                break;
            }
            match after.is_empty() {
                true => after = step(self, world),
                false => after.extend(step(self, world)),
            }
        }
        settle(after, &mut self.budget)
    }

    pub(super) fn deeper(&mut self, step: impl FnOnce(&mut Self) -> Vec<AbstractState>) -> Vec<AbstractState> {
        if !self.budget.enter() {
            return Vec::new();
        }
        let worlds = step(self);
        self.budget.leave();
        worlds
    }

    pub(super) fn list(&mut self, list: &ast::CompoundList, mut worlds: Vec<AbstractState>) -> Vec<AbstractState> {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            self.budget.spend(1);
            worlds = self.branch(
                worlds,
                |_| true,
                |this, worlds| match separator {
                    ast::SeparatorOperator::Sequence => this.chain(chain, worlds),
                    ast::SeparatorOperator::Async => this.each(worlds, |this, world| {
                        let detached = AbstractState { input: Stream::Unknown, ..world.clone() };
                        this.subshell(detached, |this, world| this.chain(chain, vec![world]));
                        vec![world.with_status(Status::Success)]
                    }),
                },
            );
        }
        worlds
    }

    fn chain(&mut self, chain: &ast::AndOrList, worlds: Vec<AbstractState>) -> Vec<AbstractState> {
        let mut worlds = self.pipeline(&chain.first, worlds);
        for link in &chain.additional {
            let (wanted, pipeline) = match link {
                ast::AndOr::And(pipeline) => (Status::Success, pipeline),
                ast::AndOr::Or(pipeline) => (Status::Failure, pipeline),
            };
            worlds =
                self.branch(decided(worlds), |it| it.status == wanted, |this, worlds| this.pipeline(pipeline, worlds));
        }
        worlds
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, worlds: Vec<AbstractState>) -> Vec<AbstractState> {
        if pipeline.timed.is_some() {
            let (typed, program) = ("time".to_owned(), "time".to_owned());
            self.findings.command(ShellCommand {
                typed,
                program,
                standing: RuleRequirement::NoRuleNeeded,
                ..ShellCommand::default()
            });
        }
        let mut worlds = self.each(worlds, |this, world| match pipeline.seq.as_slice() {
            [] => vec![world.with_status(Status::Either)],
            [command] => this.command(command, world),
            stages => this.stages(stages, world),
        });
        for world in worlds.iter_mut().filter(|world| pipeline.bang && world.flow == Flow::Next) {
            world.status = match world.status {
                Status::Success => Status::Failure,
                Status::Failure => Status::Success,
                Status::Either => Status::Either,
            };
        }
        worlds
    }

    fn stages(&mut self, stages: &[ast::Command], world: AbstractState) -> Vec<AbstractState> {
        let mut bounds = vec![self.findings.position()];
        let mut stream = world.input.clone();
        let mut last = Vec::new();
        for stage in stages {
            let piped = AbstractState { input: stream, ..world.clone() };
            stream = self.capture(false, |this| last = this.subshell(piped, |this, world| this.command(stage, world)));
            bounds.push(self.findings.position());
        }
        self.budget.spend(self.findings.position() - bounds[0]);
        self.findings.pipeline(&bounds);
        self.printed.push(stream);
        last.retain(|_| world.shell.setup.options.lastpipe);
        for after in &mut last {
            after.input = world.input.clone();
        }
        last.push(world);
        last.into_iter().map(|world| world.with_status(Status::Either)).collect()
    }

    /// Runs `body` in a copy of the shell, and gives the worlds in which that copy ends.
    pub(super) fn subshell(
        &mut self,
        mut world: AbstractState,
        body: impl FnOnce(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        if world.shell.setup.traps.iter().any(|trap| trap.only_on_exit) {
            world.setup_mut().traps.retain(|trap| !trap.only_on_exit);
        }
        let outer = self.scope;
        self.scope.loops = 0;
        let ends = body(self, world);
        for end in ends.iter().filter(|end| !end.shell.setup.traps.is_empty()) {
            self.spring_traps(end.clone().with_flow(Flow::Next));
        }
        self.scope = outer;
        ends
    }

    /// What `body` prints. Exact text counts only if `body` is one command, which cannot be skipped or repeated.
    pub(super) fn capture(&mut self, is_one_command: bool, body: impl FnOnce(&mut Self)) -> Stream {
        let outer = std::mem::take(&mut self.printed);
        body(self);
        let printed = std::mem::replace(&mut self.printed, outer);
        let mut lines: Vec<Word> = Vec::new();
        for stream in &printed {
            match stream {
                Stream::Text(_) if is_one_command && printed.len() == 1 => return stream.clone(),
                Stream::Lines(more) if self.budget.spend(more.len()) => lines.extend(more.iter().cloned()),
                _ => return Stream::Piped,
            }
        }
        lines.dedup();
        if lines.is_empty() { Stream::Piped } else { Stream::Lines(lines.into()) }
    }

    /// Runs a substitution, and gives what it prints.
    pub(super) fn substitute(&mut self, program: &ast::Program, world: &AbstractState) -> Stream {
        let is_one_command = matches!(program.complete_commands.as_slice(), [list]
            if matches!(list.0.as_slice(), [ast::CompoundListItem(chain, _)]
                if chain.additional.is_empty() && matches!(chain.first.seq.as_slice(), [ast::Command::Simple(_)])));
        let effects = self.expansion;
        let stream = self.capture(is_one_command, |this| {
            this.deeper(|this| this.subshell(world.clone(), |this, world| this.program(program, world)));
        });
        self.expansion = ExpansionEffects { ran_command: true, ..effects };
        stream
    }

    /// A trap may run before any command. Gives `world`, and each that a trap can turn it into.
    pub(super) fn spring_traps(&mut self, world: AbstractState) -> Vec<AbstractState> {
        let mut worlds = vec![world.clone()];
        let (traps, earlier) = (&world.shell.setup.traps, self.sprung.len());
        self.budget.spend(traps.len() * earlier / 8);
        let fresh: Vec<Trap> = traps.iter().filter(|trap| !self.sprung.contains(trap)).cloned().collect();
        self.sprung.extend_from_slice(&fresh);
        for trap in &fresh {
            let after = self.script(&trap.script, world.clone());
            let changed = after.into_iter().filter(|it| !trap.only_on_exit && it.flow != Flow::Exit);
            worlds.extend(changed.map(|it| it.with_flow(Flow::Next)));
        }
        self.sprung.truncate(earlier);
        settle(worlds, &mut self.budget)
    }
}

/// Splits each world whose status is open into a success and a failure.
pub(super) fn decided(mut worlds: Vec<AbstractState>) -> Vec<AbstractState> {
    for at in 0..worlds.len() {
        if worlds[at].status == Status::Either && worlds[at].flow == Flow::Next {
            worlds[at].status = Status::Success;
            worlds.push(worlds[at].clone().with_status(Status::Failure));
        }
    }
    worlds
}
