//! The interpreter's context, and the operations that all its parts share: scripts, branches, subshells and traps.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use brush_parser::ast;
use toolgate_domain::shell::{Shell, Shells, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::AnalysisContext;
use super::exec::environment::SetTests;
use super::exec::files::DiskChanges;
use super::exec::functions::Definitions;
use super::exec::prefix_assignments::PrefixAssignment;
use super::expand::globs::DotEntries;
use super::findings::Findings;
use super::limits::{Budget, Limit, MAX_LENGTH};
use super::reasons;
use super::state::{AbstractState, Environment, Flow, Status, Stream, Trap, join};
use super::syntax::Pieces;

pub(crate) struct Interpreter<'a> {
    pub(crate) context: AnalysisContext<'a>,
    pub(crate) budget: Budget,
    pub(crate) pieces: Pieces,
    pub(crate) findings: &'a mut Findings,
    pub(crate) changes: DiskChanges,
    pub(crate) definitions: Definitions,
    pub(crate) scope: Scope,
    /// The output of each command so far in the current pipeline stage or substitution.
    pub(crate) printed: Vec<Stream>,
    /// The side effects of expanding the current command's words.
    pub(crate) expansion: ExpansionEffects,
    /// Each script that the line hands to a shell, parsed once.
    scripts: HashMap<(Shell, String), Option<Rc<ast::Program>>>,
    /// The traps whose handlers are running. They are not triggered again meanwhile.
    running_traps: Vec<Trap>,
    /// The aliases that are being expanded.
    pub(crate) aliases: Vec<String>,
    /// The `NAME=value` prefixes of the commands that are running.
    pub(crate) prefix_assignments: Vec<PrefixAssignment>,
    /// The variables that arithmetic has assigned to.
    pub(crate) set_by_arithmetic: HashSet<String>,
    pub(crate) set_tests: SetTests,
    pub(crate) dot_entries: DotEntries,
    /// If the line itself started the current shell, as `sh -c` does: every shell that this one could have been.
    pub(crate) chosen_from: Option<Shells>,
    /// Inside a pipeline, the literal text that its stages have printed so far.
    pub(crate) piped_texts: Option<Vec<Word>>,
}

/// What encloses the current command.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope {
    pub(crate) loops: usize,
    pub(crate) can_return: bool,
    pub(crate) in_runner: bool,
    /// Whether another program runs it, so that the functions by which a host replaces programs do not apply.
    pub(crate) in_program: bool,
    /// The index of the command of which this is another spelling: `npm i` for `npm install`.
    pub(crate) spelling_of: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ExpansionEffects {
    pub(crate) ran_command: bool,
    /// Whether an error, such as a division by zero, may drop the rest of the line.
    pub(crate) may_abort: bool,
}

impl<'a> Interpreter<'a> {
    fn new(shell: Shell, context: AnalysisContext<'a>, findings: &'a mut Findings) -> Self {
        Self {
            context,
            budget: Budget::default(),
            pieces: Pieces::new(shell),
            findings,
            changes: DiskChanges::default(),
            definitions: Definitions::default(),
            scope: Scope::default(),
            printed: Vec::new(),
            expansion: ExpansionEffects::default(),
            scripts: HashMap::new(),
            running_traps: Vec::new(),
            aliases: Vec::new(),
            prefix_assignments: Vec::new(),
            set_by_arithmetic: HashSet::new(),
            set_tests: SetTests::default(),
            dot_entries: DotEntries::Skipped,
            chosen_from: None,
            piped_texts: None,
        }
    }

    /// Adds what `line` can do in `shell` to `findings`. Returns the limit that it exceeds, if any.
    pub(crate) fn analyse(
        line: &str,
        shell: Shell,
        context: AnalysisContext<'a>,
        findings: &'a mut Findings,
    ) -> Option<Limit> {
        let mut current = Interpreter::new(shell, context, &mut *findings);
        current.line(line);
        if current.dot_entries != DotEntries::WouldMatch || current.budget.exceeded.is_some() {
            return current.budget.exceeded;
        }
        let mut older = Self { dot_entries: DotEntries::Matched, ..Self::new(shell, context, findings) };
        older.line(line);
        older.budget.exceeded
    }

    fn line(&mut self, line: &str) {
        if line.len() > MAX_LENGTH {
            self.budget.exceed(Limit::Length);
        }
        let env = Environment { folder: self.context.folder.to_str().map(Rc::from), ..Environment::default() };
        let state = AbstractState { env: env.into(), ..AbstractState::default() };
        // Hosts cut a line at a NUL, drop the NUL, or refuse the line.
        let uncertainty = if line.contains(HOLE) { Uncertainty::Text } else { Uncertainty::None };
        let program = self.pieces.parse(line, &mut self.budget);
        self.subshell(state, |this, state| this.parsed(line, uncertainty, program.as_ref(), state));
        self.call_uncalled_functions();
        self.report_exposed_tests();
        for (shell, syntax, typed) in self.pieces.take_differences() {
            self.findings.unknown(&typed, reasons::Reason::other_shell(shell, syntax.describe()));
        }
    }

    /// Runs `text` in this shell, as `eval` does.
    pub(crate) fn script(&mut self, text: &Word, state: AbstractState) -> Vec<AbstractState> {
        self.budget.spend_text(text.text.len());
        let key = (self.shell(), text.text.clone());
        let parse = || self.pieces.parse(&text.text, &mut self.budget).map(Rc::new);
        let program = self.scripts.entry(key).or_insert_with(parse).clone();
        self.deeper(|this| this.parsed(&text.text, text.uncertainty, program.as_deref(), state))
    }

    fn parsed(
        &mut self,
        text: &str,
        uncertainty: Uncertainty,
        program: Option<&ast::Program>,
        state: AbstractState,
    ) -> Vec<AbstractState> {
        if uncertainty > Uncertainty::Number {
            self.findings.unknown(text, reasons::COMPUTED_SCRIPT);
        } else if program.is_none() && self.budget.exceeded.is_none() {
            self.findings.unknown(text, reasons::NOT_PARSED);
        }
        match program {
            Some(program) => self.program(program, state),
            None => vec![state.with_status(Status::Either)],
        }
    }

    pub(crate) fn program(&mut self, program: &ast::Program, state: AbstractState) -> Vec<AbstractState> {
        let mut states = vec![state.with_status(Status::Success)];
        let mut failed = Vec::new();
        for line in &program.complete_commands {
            states = self.list(line, states);
            // After an error bash goes on with the next line. zsh and dash leave the script, and ksh may do either.
            let is_aborted = |state: &AbstractState| state.flow == Flow::Abort;
            if !self.is_bash() && states.iter().any(is_aborted) {
                failed.extend(states.iter().filter(|it| is_aborted(it)).map(|it| it.clone().with_flow(Flow::Next)));
                failed = join(failed, &mut self.budget);
            }
            if matches!(self.shell(), Shell::Zsh | Shell::Dash) && !states.iter().all(is_aborted) {
                states.retain(|state| !is_aborted(state));
            }
            states.iter_mut().filter(|state| is_aborted(state)).for_each(|state| state.flow = Flow::Next);
        }
        states.extend(failed.into_iter().map(|state| state.with_status(Status::Failure)));
        states
    }

    /// Runs `step` on the states for which `enters` holds, and passes the others through. If there are none, the code
    /// is still analysed, so that no decision depends on its being unreachable.
    pub(crate) fn branch(
        &mut self,
        mut states: Vec<AbstractState>,
        enters: impl Fn(&AbstractState) -> bool,
        step: impl FnOnce(&mut Self, Vec<AbstractState>) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let enters = |state: &AbstractState| state.flow == Flow::Next && enters(state);
        if states.iter().all(enters) {
            return step(self, states);
        }
        let entering: Vec<AbstractState> = states.extract_if(.., |state| enters(state)).collect();
        if entering.is_empty() {
            step(self, states.iter().take(1).map(|state| state.clone().with_flow(Flow::Next)).collect());
        } else {
            states.extend(step(self, entering));
        }
        join(states, &mut self.budget)
    }

    /// Runs `step` for each state.
    pub(crate) fn each(
        &mut self,
        states: Vec<AbstractState>,
        mut step: impl FnMut(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let mut after = Vec::new();
        for state in states {
            if !self.budget.spend(1 + state.weight()) {
                break;
            }
            match after.is_empty() {
                true => after = step(self, state),
                false => after.extend(step(self, state)),
            }
        }
        join(after, &mut self.budget)
    }

    pub(crate) fn deeper(&mut self, step: impl FnOnce(&mut Self) -> Vec<AbstractState>) -> Vec<AbstractState> {
        if !self.budget.enter() {
            return Vec::new();
        }
        let states = step(self);
        self.budget.leave();
        states
    }

    /// Runs `body` in a subshell, and returns the states in which the subshell ends.
    pub(crate) fn subshell(
        &mut self,
        mut state: AbstractState,
        body: impl FnOnce(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        if state.env.setup.traps.iter().any(|trap| trap.only_on_exit) {
            state.setup_mut().traps.retain(|trap| !trap.only_on_exit);
        }
        let outer = self.scope;
        self.scope.loops = 0;
        let ends = body(self, state);
        for end in ends.iter().filter(|end| !end.env.setup.traps.is_empty()) {
            self.run_traps(end.clone().with_flow(Flow::Next));
        }
        self.scope = outer;
        ends
    }

    /// Runs `body` and returns its output. Exact text is kept only for a single command, since one of several could be
    /// skipped or repeated.
    pub(crate) fn capture(&mut self, is_one_command: bool, body: impl FnOnce(&mut Self)) -> Stream {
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

    /// Runs a command substitution, and returns its output.
    pub(crate) fn substitute(&mut self, program: &ast::Program, state: &AbstractState) -> Stream {
        let is_one_command = matches!(program.complete_commands.as_slice(), [list]
            if matches!(list.0.as_slice(), [ast::CompoundListItem(chain, _)]
                if chain.additional.is_empty() && matches!(chain.first.seq.as_slice(), [ast::Command::Simple(_)])));
        let effects = self.expansion;
        let stream = self.capture(is_one_command, |this| {
            this.deeper(|this| this.subshell(state.clone(), |this, state| this.program(program, state)));
        });
        self.expansion = ExpansionEffects { ran_command: true, ..effects };
        stream
    }

    /// A trap may run before any command. Returns `state`, and each state that a trap's handler can turn it into.
    pub(crate) fn run_traps(&mut self, state: AbstractState) -> Vec<AbstractState> {
        let mut states = vec![state.clone()];
        let (traps, earlier) = (&state.env.setup.traps, self.running_traps.len());
        self.budget.spend(traps.len() * earlier / 8);
        let fresh: Vec<Trap> = traps.iter().filter(|trap| !self.running_traps.contains(trap)).cloned().collect();
        self.running_traps.extend_from_slice(&fresh);
        for trap in &fresh {
            let after = self.script(&trap.script, state.clone());
            let changed = after.into_iter().filter(|it| !trap.only_on_exit && it.flow != Flow::Exit);
            states.extend(changed.map(|it| it.with_flow(Flow::Next)));
        }
        self.running_traps.truncate(earlier);
        join(states, &mut self.budget)
    }
}
