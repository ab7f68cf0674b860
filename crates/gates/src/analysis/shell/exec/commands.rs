//! Simple commands: expands their words, and runs the alias, function, builtin or program that they name.

use std::ops::Range;

use brush_parser::ast::{self, AssignmentValue, CommandPrefixOrSuffixItem as Item};
use toolgate_domain::shell::{Argument, ArgumentKind, Remembered, RuleRequirement, ShellCommand, Uncertainty, Word};

use super::variables::assigned_name;
use crate::analysis::programs::{self, Invocation, is_list};
use crate::analysis::shell::builtins::{is_declaration, takes_only_text};
use crate::analysis::shell::expand::words::value_start;
use crate::analysis::shell::findings::shown;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::limits::COMMAND_STEPS;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Status, Value};
use crate::analysis::shell::syntax::name_length;

/// A command's words after expansion.
#[derive(Default)]
pub(crate) struct Expanded {
    words: Vec<Word>,
    typed: String,
    origins: Vec<Origin>,
    /// The index ranges of words that may expand to nothing: a list of files, or a number that a command prints.
    optional: Vec<Range<usize>>,
}

/// Where a word came from.
#[derive(Clone)]
pub(crate) struct Origin {
    /// Its range in the typed text, counted from the end so that it is also valid for an inner command, as in `env ls`.
    from_end: Range<usize>,
    /// The value of `name=(…)` as an argument of `declare` or a similar builtin.
    pub(crate) list: Option<Value>,
}

impl Expanded {
    /// A command that the analysis built, rather than one that was typed.
    pub(crate) fn of(words: Vec<Word>) -> Self {
        let typed = words.iter().map(Word::to_string).collect::<Vec<_>>().join(" ");
        Self { words, typed, ..Self::default() }
    }

    /// The command with each list of files empty or doubled. That shifts the other arguments' roles: if `ls` prints
    /// nothing, `grep -r x $(ls)` searches the whole folder.
    fn variants(&self) -> impl Iterator<Item = Self> {
        let without = move |ranges: &[Range<usize>]| {
            let is_kept =
                |at: &usize| ranges.get(ranges.partition_point(|it| it.end <= *at)).is_none_or(|it| !it.contains(at));
            Self::of((0..self.words.len()).filter(is_kept).map(|at| self.words[at].clone()).collect())
        };
        let all = (self.optional.len() > 1).then(|| without(&self.optional));
        let more = self.words.iter().any(is_list).then(|| Self::of(doubled(&self.words)));
        self.optional.chunks(1).map(without).chain(all).chain(more)
    }

    pub(crate) fn call(&self) -> Option<Call<'_>> {
        Some(Call { name: self.words.first()?, words: &self.words, typed: &self.typed, origins: &self.origins })
    }
}

/// The words, with each list of files repeated.
pub(crate) fn doubled(words: &[Word]) -> Vec<Word> {
    words.iter().flat_map(|word| std::iter::repeat_n(word, 1 + usize::from(is_list(word)))).cloned().collect()
}

/// Whether `word` may expand to no argument at all.
fn is_optional(word: &Word, typed: &str) -> bool {
    let is_sure = || typed.contains('"') || typed.starts_with("$((") || matches!(typed, "$$" | "$?" | "$#");
    let is_one_word = matches!(word.uncertainty, Uncertainty::Number | Uncertainty::Name);
    is_list(word) || (is_one_word && word.text.bytes().all(|it| it == 0) && !is_sure())
}

/// A name and its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Call<'c> {
    pub(crate) name: &'c Word,
    words: &'c [Word],
    pub(crate) typed: &'c str,
    origins: &'c [Origin],
}

impl<'c> Call<'c> {
    pub(crate) fn arguments(self) -> &'c [Word] {
        &self.words[1..]
    }

    pub(crate) fn origin(self, argument: usize) -> Option<&'c Origin> {
        self.origins.get(argument + 1)
    }

    /// An argument as it was typed.
    pub(crate) fn typed_argument(self, argument: usize) -> Option<&'c str> {
        let from_end = &self.origin(argument)?.from_end;
        self.typed.get(self.typed.len().checked_sub(from_end.end)?..self.typed.len() - from_end.start)
    }

    /// The inner command that `words` form, if they are this command's last words and were typed separately.
    pub(crate) fn tail(self, words: &[Word]) -> Option<Self> {
        let at = self.words.len().checked_sub(words.len()).filter(|&at| at > 0 && self.words[at..] == *words)?;
        let from_end = &self.origins.get(at).filter(|it| it.from_end != self.origins[at - 1].from_end)?.from_end;
        let typed = self.typed.get(self.typed.len().checked_sub(from_end.end)?..)?;
        Some(Self { name: &self.words[at], words: &self.words[at..], typed, origins: &self.origins[at..] })
    }

    /// The command as rules see it.
    pub(crate) fn to_command(self, invocation: &mut Invocation) -> ShellCommand {
        let kinds = invocation.kinds.iter().copied().chain(std::iter::repeat(ArgumentKind::Operand));
        let argument = |(word, kind): (&Word, _)| Argument { word: word.clone(), kind, file: None };
        let unknown = self.arguments().iter().position(|word| word.literal().is_none());
        ShellCommand {
            typed: self.typed.to_owned(),
            unknown_argument: unknown.map(|at| shown(self.typed_argument(at).unwrap_or(&self.arguments()[at].text))),
            program: self.name.text.clone(),
            arguments: self.arguments().iter().zip(kinds).map(argument).collect(),
            options: std::mem::take(&mut invocation.options),
            spelling_of: None,
            requirement: invocation.requirement,
            hijacked_by: invocation.hijacked_by.take(),
            remembered: invocation.remembered,
            entered: None,
            risks: std::mem::take(&mut invocation.risks),
            hosts: std::mem::take(&mut invocation.hosts),
        }
    }
}

impl Interpreter<'_> {
    pub(crate) fn simple(&mut self, command: &ast::SimpleCommand, state: AbstractState) -> Vec<AbstractState> {
        let prefix = command.prefix.as_ref().map_or(&[][..], |prefix| &prefix.0);
        let suffix = command.suffix.as_ref().map_or(&[][..], |suffix| &suffix.0);
        let redirects = prefix.iter().chain(suffix).filter_map(|item| match item {
            Item::IoRedirect(redirect) => Some(redirect),
            _ => None,
        });
        let assignments = prefix.iter().filter_map(|item| match item {
            Item::AssignmentWord(assignment, _) => Some(assignment),
            _ => None,
        });
        self.catching_expansion_errors(state, |this, mut state| {
            let Some(name) = &command.word_or_name else {
                return this.only_assignments(assignments, redirects, state);
            };
            let expanded = this.expand_command(&name.value, suffix, &mut state);
            let Some(call) = expanded.call() else { return this.only_assignments(assignments, redirects, state) };
            this.redirected(redirects, state, |this, state| {
                this.with_assignments(assignments, call, state, |this, state| {
                    let mut states = this.alias(&name.value, call, &state);
                    let before = (!expanded.optional.is_empty()).then(|| state.clone());
                    states.append(&mut this.run(call, state));
                    if let Some(state) = before
                        && (!takes_only_text(&call.name.text)
                            || state.env.setup.functions.contains_key(&call.name.text))
                    {
                        for variant in expanded.variants() {
                            if !this.budget.spend(variant.words.len() + variant.typed.len() / 64) {
                                break;
                            }
                            states.extend(variant.call().map(|call| this.run(call, state.clone())).unwrap_or_default());
                        }
                    }
                    states
                })
            })
        })
    }

    fn only_assignments<'t>(
        &mut self,
        assignments: impl Iterator<Item = &'t ast::Assignment>,
        redirects: impl Iterator<Item = &'t ast::IoRedirect>,
        mut state: AbstractState,
    ) -> Vec<AbstractState> {
        assignments.for_each(|assignment| self.assignment(assignment, &mut state));
        self.redirected(redirects, state, |this, state| {
            vec![state.with_status(if this.expansion.ran_command { Status::Either } else { Status::Success })]
        })
    }

    fn expand_command(&mut self, name: &str, suffix: &[Item], state: &mut AbstractState) -> Expanded {
        let items = suffix.iter().filter_map(|item| match item {
            Item::Word(word) => Some((word.value.as_str(), None)),
            Item::AssignmentWord(assignment, word) => Some((word.value.as_str(), Some(assignment))),
            // The outline has no process substitutions.
            Item::IoRedirect(_) | Item::ProcessSubstitution(..) => None,
        });
        let count = 1 + suffix.len();
        let (words, origins) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut expanded = Expanded { words, origins, typed: String::with_capacity(128), optional: Vec::new() };
        let Expanded { words, typed, origins, optional } = &mut expanded;
        let only_tests = self.only_tests_for_values(name, items.clone().map(|(outline, _)| outline), state);
        for (outline, assignment) in [(name, None)].into_iter().chain(items) {
            let mut list = None;
            // bash refuses `echo a=(b)`, and zsh takes it for a glob with a qualifier.
            if !is_declaration(name) && assignment.is_some_and(|it| matches!(it.value, AssignmentValue::Array(_))) {
                let typed = self.typed(outline);
                self.findings.unknown(&typed, reasons::NOT_PARSED);
            }
            match assignment.filter(|_| is_declaration(name)).map(|it| (it, &it.value)) {
                Some((assignment, AssignmentValue::Array(elements))) => {
                    let is_associative = words.iter().any(|it| it.text.starts_with('-') && it.text.contains('A'));
                    list = Some(self.array(elements, !is_associative, state));
                    let text =
                        format!("{}{}=(\0)", assigned_name(assignment), if assignment.append { "+" } else { "" });
                    words.push(Word { text, uncertainty: Uncertainty::Text, names: None });
                }
                Some(_) => match self.expand_braces(outline) {
                    Some(alternatives) if alternatives.len() > 1 => self.expand(outline, state, words),
                    _ => words.push(self.expand_assignment(outline, value_start(outline).unwrap_or(0), state)),
                },
                None => self.testing_if(only_tests, outline, |this| this.expand(outline, state, words)),
            }
            typed.extend((!typed.is_empty()).then_some(' '));
            let start = typed.len();
            typed.push_str(&self.typed(outline));
            let made = origins.len()..words.len();
            if !made.is_empty() && words[made.clone()].iter().all(|word| is_optional(word, &typed[start..])) {
                optional.push(made.clone());
            }
            // Which of a glob's matches comes first depends on the locale.
            if start == 0 && made.len() > 1 && outline.contains(['*', '?']) && !outline.contains('$') {
                self.findings.unknown(typed, reasons::COMPUTED_NAME);
            }
            origins.resize(words.len(), Origin { from_end: start..typed.len(), list });
        }
        for origin in origins {
            origin.from_end = typed.len() - origin.from_end.end..typed.len() - origin.from_end.start;
        }

        // To bash, `a[1 + 1]=x` is one word, and the command comes after it.
        let subscript = name.get(name_length(name)..).filter(|rest| rest.len() < name.len() && rest.starts_with('['));
        if subscript.is_some_and(|it| it.matches('[').count() > it.matches(']').count()) {
            self.findings.unknown(typed, reasons::NOT_PARSED);
        }
        expanded
    }

    /// Runs the command with its alias expanded. The caller also runs it without, since shells differ on this.
    fn alias(&mut self, name: &str, call: Call<'_>, state: &AbstractState) -> Vec<AbstractState> {
        let text = state.env.setup.aliases.get(name).filter(|_| !self.aliases.iter().any(|it| it == name));
        let Some((text, rest)) = text.zip(call.typed.strip_prefix(name)) else { return Vec::new() };
        if text.ends_with([' ', '\t']) {
            self.findings.unknown(call.typed, reasons::CHAINED_ALIAS);
        }
        self.aliases.push(name.to_owned());
        let states = self.script(&Word::known([text, rest].concat()), state.clone());
        self.aliases.pop();
        states
    }

    fn run(&mut self, call: Call<'_>, state: AbstractState) -> Vec<AbstractState> {
        match state.env.setup.functions.get(&call.name.text) {
            Some(&function) => self.call_function(function, call, state),
            None => {
                self.check_command(call, &state);
                self.run_without_functions(call, state)
            }
        }
    }

    pub(crate) fn run_without_functions(&mut self, call: Call<'_>, state: AbstractState) -> Vec<AbstractState> {
        self.note_piped_text(call, &state);
        self.builtin(call, &state).unwrap_or_else(|| {
            self.external(call, &state);
            self.after_program(state)
        })
    }

    /// Runs `step` for the command that `words` form, which `outer` wraps.
    pub(crate) fn inner_call(
        &mut self,
        outer: Call<'_>,
        words: &[Word],
        step: impl FnOnce(&mut Self, Call<'_>) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        self.budget.spend(words.iter().map(|word| 1 + word.text.len() / 64).sum());
        self.deeper(|this| match outer.tail(words) {
            Some(call) => step(this, call),
            None => Expanded::of(words.to_vec()).call().map(|call| step(this, call)).unwrap_or_default(),
        })
    }

    /// Records a builtin or a function call. Variables such as `PATH` cannot hijack these.
    pub(crate) fn record_builtin(
        &mut self,
        call: Call<'_>,
        requirement: RuleRequirement,
        state: &AbstractState,
    ) -> usize {
        let mut invocation = self.describe(call);
        let requirement = if self.scope.in_runner { RuleRequirement::NoRuleNeeded } else { requirement };
        let mut command = ShellCommand { requirement, hijacked_by: None, ..call.to_command(&mut invocation) };
        self.bind_approval_to_folder(&mut command, state);
        let index = self.record(command);
        self.record_respellings(invocation.respellings, index, &state.env.folder);
        index
    }

    /// In another folder, the same words would remove or run other files, so an approval must know where they ran.
    pub(crate) fn bind_approval_to_folder(&self, command: &mut ShellCommand, state: &AbstractState) {
        if command.remembered == Remembered::Words && self.has_moved(state) {
            command.entered = state.env.folder.as_deref().map(str::to_owned);
            command.remembered = if command.entered.is_some() { Remembered::Words } else { Remembered::Line };
        }
    }

    /// Looks `call` up in the program table. The cost grows with the options, since each unknown one adds a parse.
    pub(crate) fn describe(&mut self, call: Call<'_>) -> Invocation {
        let words = call.arguments();
        let replaced = if self.scope.in_program { &[] } else { self.context.replaced_programs };
        let options = words.iter().filter(|word| word.text.starts_with('-') || word.could_be_option()).count();
        match self.budget.spend(2 * options + options.min(16) * words.len() / 2 + options.pow(2) / 16) {
            true => programs::describe(call.name.literal().unwrap_or_default(), words, self.context.settings, replaced),
            false => Invocation::default(),
        }
    }

    pub(crate) fn record(&mut self, command: ShellCommand) -> usize {
        self.budget.spend(COMMAND_STEPS);
        self.findings.command(command)
    }
}
