//! External programs: the files that they use, their output, and the commands that they run.

use std::path::Path;
use std::rc::Rc;

use toolgate_domain::shell::{
    FileOperand, OptionUse, Remembered, RuleRequirement, ShellCommand, Shells, Uncertainty, Word,
};
use toolgate_domain::wildcard::HOLE;

use super::commands::{Call, Expanded, doubled};
use super::files::absolute;
use crate::analysis::programs::{self, Feed, Inner, Invocation, Output, Runs};
use crate::analysis::shell::expand::fields::append;
use crate::analysis::shell::interpreter::{Interpreter, Scope};
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Environment, Folder, Setup, Stream, Value, Variable, one_of};
use crate::analysis::shell::{Access, Cause, Target, Usage};

impl Interpreter<'_> {
    pub(crate) fn external(&mut self, call: Call<'_>, state: &AbstractState) {
        let name = call.name.literal();
        let mut invocation = self.describe(call);
        self.consult_git(call, &mut invocation, state);
        self.pass_known_input(&mut invocation, state);
        invocation.check_hosts(
            &call.name.text,
            call.arguments(),
            state.env.folder.as_deref().map(Path::new),
            self.context.disk,
        );
        let mut command = call.to_command(&mut invocation);
        command.hijacked_by = command.hijacked_by.or_else(|| self.hijacking_variable(&call.name.text, state));
        command.spelling_of = self.scope.spelling_of.and_then(|index| self.findings.command_at(index));
        // A hijacked wrapper may be any program, so it is no longer transparent.
        let is_genuine = command.hijacked_by.is_none();
        if !is_genuine {
            let values = state.env.variables.iter().filter_map(|(name, it)| Some((&**name, it.value.words().first()?)));
            invocation.inner.extend(programs::helpers(values, &call.name.text, call.arguments()));
        }
        command.requirement = match command.requirement {
            RuleRequirement::Privileged => RuleRequirement::Privileged,
            _ if self.scope.in_runner => RuleRequirement::NoRuleNeeded,
            requirement if is_genuine => requirement,
            _ => RuleRequirement::Ordinary,
        };
        self.bind_approval_to_folder(&mut command, state);
        invocation.files.retain(|file| !file.unless_piped || state.input == Stream::Unknown);
        let folder = invocation.enters.iter().fold(state.env.folder.clone(), entered);
        let accesses = self.program_accesses(call, &invocation, &folder, &mut command);
        self.read_by_program(call, &invocation, state);
        let makes_links = command.base_name() == "ln";
        let inner_state = (!invocation.inner.is_empty()).then(|| self.inner_state(&command, &folder, state));

        let index = match name {
            Some(_) => Some(self.record(command)),
            None => {
                self.findings.unknown(call.typed, reasons::COMPUTED_NAME);
                None
            }
        };
        if let Some(index) = index {
            self.record_respellings(std::mem::take(&mut invocation.respellings), index, &folder);
        }
        for access in accesses {
            self.changes.note(&access, makes_links);
            self.findings.access(Access { command: index, ..access });
        }
        if let Some(why) = invocation.unknown.take() {
            self.findings.unknown(call.typed, reasons::Reason::of_program(why));
        }
        for (inner, state) in invocation.inner.iter().zip(inner_state.iter().cycle()) {
            let earlier = self.findings.access_count();
            self.inner(inner, call, index, state.clone());
            if inner.remote {
                self.findings.mark_remote_after(earlier);
            }
        }
        let is_transparent = invocation.requirement == RuleRequirement::NoRuleNeeded && inner_state.is_some();
        let printed = match (&invocation.output, &state.input) {
            (Output::Unknown, _) if is_transparent && is_genuine => return,
            (Output::Names(listings), _) => Stream::Lines(listings.iter().map(|it| self.listed(it, &folder)).collect()),
            (Output::InputLines, Stream::Lines(_)) => state.input.clone(),
            (Output::InputNumbers, Stream::Lines(lines)) if lines.iter().all(|it| it.names.is_none()) => {
                state.input.clone()
            }
            (Output::RefName, _) => Stream::Lines([Word::unknown(Uncertainty::Name)].into()),
            (Output::Text(text), _) => Stream::Text(text.clone().into()),
            (Output::Number, _) => Stream::Lines([Word::unknown(Uncertainty::Number)].into()),
            _ if is_genuine && let Some(known) = self.known_output(call, state) => known,
            _ => Stream::Unknown,
        };
        self.printed.push(printed);
    }

    /// Records the other spellings of the command at `index`, which restrictions also match.
    pub(crate) fn record_respellings(&mut self, respellings: Vec<Vec<Word>>, index: usize, folder: &Folder) {
        for expanded in respellings.into_iter().map(Expanded::of) {
            let Some((call, original)) = expanded.call().zip(self.findings.command_at(index)) else { continue };
            let mut invocation = self.describe(call);
            let mut command = call.to_command(&mut invocation);
            self.program_accesses(call, &invocation, folder, &mut command);
            let (typed, entered) = (original.typed.clone(), original.entered.clone());
            let (requirement, remembered) = (
                RuleRequirement::NoRuleNeeded,
                if original.remembered == Remembered::Line { Remembered::Line } else { command.remembered },
            );
            self.record(ShellCommand {
                typed,
                entered,
                requirement,
                remembered,
                spelling_of: Some(original),
                ..command
            });
        }
    }

    /// A variable that the line has set and that can make `program` run other code, such as `PATH`.
    pub(super) fn hijacking_variable(&mut self, program: &str, state: &AbstractState) -> Option<String> {
        let size = |it: &Variable| 1 + it.value.words().first().map_or(0, |word| word.text.len() / 256);
        self.budget.spend(state.env.variables.values().map(size).sum::<usize>() / 4);
        let mut set = state.env.variables.iter().filter(|(name, it)| it.value != Value::Unset || &***name == "PATH");
        // To zsh `path` is `PATH`. To bash it is an everyday name, so it counts only where it leads to such a program.
        let holds_program = |folder: &Word| {
            let folder = folder.literal().and_then(|it| absolute(it, &state.env.folder));
            folder.is_some_and(|it| !program.contains('/') && self.context.disk.exists(&it.join(program)))
        };
        let found = set.find(|(name, variable)| match &***name {
            "path" => variable.value.words().iter().take(64).any(holds_program),
            name => programs::hijacks(name, &variable.value.word(), variable.exported, program),
        });
        found
            .map(|(name, _)| name.to_string())
            .or_else(|| state.env.has_unknown_assignment.then(|| "an unknown variable".to_owned()))
    }

    /// The files that a program uses. Also marks the arguments of `command` that name them.
    fn program_accesses(
        &mut self,
        call: Call<'_>,
        invocation: &Invocation,
        folder: &Folder,
        command: &mut ShellCommand,
    ) -> Vec<Access> {
        let mut accesses = Vec::new();
        for file in &invocation.files {
            let found = self.accesses(file, file.argument.and_then(|at| call.typed_argument(at)), folder);
            let argument = file.argument.and_then(|at| command.arguments.get_mut(at));
            if let Some(argument) = argument.filter(|it| it.file.is_none() && it.word.literal().is_some()) {
                let path = match found.first().map(|access| &access.target) {
                    Some(Target::Path(path)) => Some(path.clone()),
                    Some(Target::Tree(tree)) => Some(tree.root.clone()),
                    _ => None,
                };
                let direction = Some(file.usage.direction()).filter(|_| file.cause != Cause::Guess);
                argument.file =
                    path.map(|path| FileOperand { path, follows_link: file.usage != Usage::Remove, direction });
            }
            accesses.extend(found);
        }
        accesses.extend(invocation.folder_use.map(|direction| {
            Access {
                target: folder
                    .as_deref()
                    .map_or_else(|| Target::Unknown("the working folder".to_owned()), |it| Target::Path(it.into())),
                usage: Usage::Content(direction),
                cause: Cause::WorkingFolder,
                command: None,
            }
        }));
        accesses
    }

    /// The state in which the commands that `command` wraps start.
    fn inner_state(&mut self, command: &ShellCommand, folder: &Folder, state: &AbstractState) -> AbstractState {
        let mut state = state.clone();
        if *folder != state.env.folder {
            let resolved = folder.as_deref().and_then(|it| self.context.disk.resolve(Path::new(it)).ok());
            state.env_mut().folder = resolved.and_then(|it| it.to_str().map(Rc::from));
        }
        let is = |option: &OptionUse, name| option.spellings.iter().any(|it| it == name);
        let has = |name| command.options.iter().any(|option| is(option, name));
        let clears = match command.base_name() {
            "env" => has("-i") || has("-u") || command.words().any(|word| word == "-"),
            _ => command.requirement == RuleRequirement::Privileged,
        };
        if clears {
            if command.requirement != RuleRequirement::Privileged {
                self.variable_mut("HOME", &mut state);
            }
            state.env_mut().variables.values_mut().for_each(|variable| variable.exported = false);
        }
        state
    }

    fn inner(&mut self, inner: &Inner, call: Call<'_>, index: Option<usize>, mut state: AbstractState) {
        for (name, value) in &inner.environment {
            // Bash takes such a variable for a function.
            if name.starts_with("BASH_FUNC_") {
                self.findings.unknown(call.typed, reasons::EXPORTED_FUNCTION);
            }
            if name.contains(HOLE) {
                state.assign_unknown_variable();
            }
            state.env_mut().variables.remove(name.as_str());
            self.assign(name, value.clone().into(), &mut state);
            self.variable_mut(name, &mut state).exported = true;
        }
        let feeds = inner.feed.as_ref().map(|feed| (feed, self.fed_words(feed, &state)));
        let may_have_no_items = matches!(state.input, Stream::Lines(_)) && runs_without_items(inner, call);
        if inner.elsewhere {
            state.env_mut().folder = None;
        }
        // A runner may not pass its standard input on.
        if inner.in_runner && state.input == Stream::Piped {
            state.input = Stream::Unknown;
        }
        let outer = self.scope;
        let (in_runner, spelling_of) = (outer.in_runner || inner.in_runner, index.filter(|_| inner.is_meant));
        self.scope = Scope { in_runner, spelling_of, in_program: true, ..Scope::default() };
        let shells = self.shells_started_by(&call.name.text, inner.remote);
        match feeds {
            None => self.run_inner(&inner.runs, call, shells, state),
            Some((feed, words)) => {
                state.input = Stream::Unknown;
                // With a placeholder, each kind of name makes a command of its own.
                let two = doubled(&words);
                let mut batches: Vec<&[Word]> = match feed.placeholder {
                    Some(_) => words.chunks(1).collect(),
                    None => vec![words.as_slice(), two.as_slice()],
                };
                batches.dedup();
                if may_have_no_items && feed.placeholder.is_none() {
                    batches.push(&[]);
                }
                let printed = self.capture(false, |this| {
                    for words in batches {
                        this.run_inner(
                            &fed(&inner.runs, feed.placeholder.as_deref(), words),
                            call,
                            shells,
                            state.clone(),
                        );
                        if this.budget.exceeded.is_some() {
                            break;
                        }
                    }
                });
                self.printed.push(printed);
            }
        }
        self.scope = outer;
    }

    fn fed_words(&mut self, feed: &Feed, state: &AbstractState) -> Vec<Word> {
        match (&feed.names, &state.input) {
            (Some(listings), _) if !listings.is_empty() => {
                listings.iter().map(|it| self.listed(it, &state.env.folder)).collect()
            }
            (None, Stream::Lines(lines)) if !lines.is_empty() => lines.to_vec(),
            _ => vec![Word::unknown(Uncertainty::Words)],
        }
    }

    fn run_inner(&mut self, runs: &Runs, outer: Call<'_>, shells: Shells, state: AbstractState) {
        match (runs, state.input.clone()) {
            (Runs::Words(words), _) => drop(self.inner_call(outer, words, |this, call| {
                // A program such as `test` does what the builtin of its name does.
                match this.hijacking_variable(&call.name.text, &state) {
                    None => drop(this.run_without_functions(call, state)),
                    Some(_) => this.external(call, &state),
                }
                Vec::new()
            })),
            (Runs::Script { text, parameters }, _) => {
                let name = parameters.first().map_or(Value::Unknown, |first| one_of(first.clone()).into());
                let arguments = match parameters.as_slice() {
                    [first, rest @ ..] if first.uncertainty != Uncertainty::Words => Value::List(rest.into()),
                    [] | [_] => Value::List(parameters.as_slice().into()),
                    _ => Value::Unknown,
                };
                self.new_shell(text, shells, name, arguments, state.sharing_input());
            }
            (Runs::Input, Stream::Text(text)) => {
                self.new_shell(&text, shells, Value::Unknown, Value::Unknown, state.sharing_input())
            }
            (Runs::Input, _) => {
                self.findings.unknown(outer.typed, reasons::PIPED_SCRIPT);
                self.printed.push(Stream::Unknown);
            }
        }
    }

    /// Runs `text` in a child shell, once for each of the `shells` that it may be.
    fn new_shell(&mut self, text: &Word, shells: Shells, name: Value, arguments: Value, state: AbstractState) {
        self.budget.spend(32 * state.weight());
        let mut variables = state.env.variables.clone();
        variables.retain(|name, _| !matches!(&**name, "IFS" | "PWD"));
        for variable in variables.values_mut() {
            // One that the line did not export may have been exported before.
            let is_kept =
                variable.exported && !variable.attributes.reference && !matches!(variable.value, Value::List(_));
            variable.value = if is_kept { variable.value.clone() } else { Value::Unknown };
            variable.attributes = Default::default();
        }
        let outer = &state.env.setup;
        let functions = outer.functions.iter().filter(|(_, it)| it.exported).map(|(name, it)| (name.clone(), *it));
        let setup = Setup { functions: functions.collect(), options: outer.options.inherited(), ..Setup::default() };
        let (folder, has_unknown_assignment) = (state.env.folder.clone(), state.env.has_unknown_assignment);
        let env = Environment {
            folder,
            variables,
            has_unknown_assignment,
            arguments,
            name,
            setup: setup.into(),
            ..Environment::default()
        };
        let state = AbstractState { env: env.into(), input: state.input, ..AbstractState::default() };
        let prefix_assignments = std::mem::take(&mut self.prefix_assignments);
        let (outer_shell, outer_choice) = (self.shell(), self.chosen_from.replace(shells));
        // An `sh` inside an `sh` is the same shell, which keeps nesting from multiplying the work.
        let shells = if outer_choice == Some(shells) { outer_shell.into() } else { shells };
        let printed = self.capture(false, |this| {
            for shell in shells.iter() {
                this.pieces.shell = shell;
                let mut state = state.clone();
                if !this.is_bash() {
                    state.setup_mut().functions.clear();
                    state.setup_mut().options = Default::default();
                }
                let inherited = state.env.variables.iter().filter(|(name, _)| !matches!(&***name, "OLDPWD" | "OPTIND"));
                inherited.filter(|(_, it)| it.exported).for_each(|(name, it)| this.check_assignment(name, &it.value));
                this.subshell(state, |this, state| this.script(text, state));
            }
        });
        (self.pieces.shell, self.chosen_from) = (outer_shell, outer_choice);
        self.prefix_assignments = prefix_assignments;
        self.printed.push(printed);
    }
}

fn entered(folder: Folder, path: &Word) -> Folder {
    absolute(path.literal()?, &folder)?.to_str().map(Rc::from)
}

/// GNU xargs runs its command once even if its input is empty.
fn runs_without_items(inner: &Inner, outer: Call<'_>) -> bool {
    let inner_words = if let Runs::Words(words) = &inner.runs { words.len() } else { 0 };
    let mut own_words = outer.arguments().iter().rev().skip(inner_words);
    inner.feed.as_ref().is_some_and(|feed| feed.names.is_none())
        && !own_words.any(|word| matches!(word.text.as_str(), "-r" | "-0r" | "-r0" | "--no-run-if-empty"))
}

/// The command that runs when `names` replace `placeholder` or, without one, are appended.
fn fed(runs: &Runs, placeholder: Option<&str>, names: &[Word]) -> Runs {
    let placed = placeholder.filter(|it| !it.is_empty()).zip(names.first().cloned().map(one_of));
    let fill = |word: &Word| match &placed {
        Some((placeholder, name)) if word.text.contains(placeholder) => {
            let mut filled = Word { text: String::new(), ..word.clone() };
            for (at, piece) in word.text.split(placeholder).enumerate() {
                if at > 0 {
                    append(&mut filled, name);
                }
                filled.text.push_str(piece);
            }
            filled
        }
        _ => word.clone(),
    };
    let fill_all =
        |words: &[Word]| words.iter().map(fill).chain(names.iter().filter(|_| placed.is_none()).cloned()).collect();
    match runs {
        Runs::Words(words) => Runs::Words(fill_all(words)),
        Runs::Script { text, parameters } => Runs::Script { text: fill(text), parameters: fill_all(parameters) },
        Runs::Input => Runs::Input,
    }
}
