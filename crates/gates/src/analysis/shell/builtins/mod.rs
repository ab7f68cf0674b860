//! The commands that bash runs itself.

mod conditions;
mod declarations;
mod flags;
mod folders;
mod input;
mod setup;

use std::rc::Rc;

use toolgate_domain::Direction;
use toolgate_domain::shell::{RuleRequirement, Uncertainty, Word};

use super::exec::commands::Call;
use super::exec::files::descriptor;
use super::expand::fields::append;
use super::interpreter::Interpreter;
use super::state::{AbstractState, Flow, Status, Stream, Value};
use super::{Cause, Usage};
use crate::analysis::shell::reasons;
pub(crate) use flags::Flags;

type Builtin<'a> = fn(&mut Interpreter<'a>, Call<'_>, AbstractState) -> Vec<AbstractState>;

/// Whether the interpreter models `name` as a builtin.
pub(super) fn is_bash_builtin(name: &str) -> bool {
    Interpreter::builtin_named(name).is_some()
}

/// Whether the builtin takes `name=value` as an assignment, which is not split.
pub(super) fn is_declaration(name: &str) -> bool {
    matches!(name, "declare" | "export" | "local" | "readonly" | "typeset")
}

/// Whether the builtin treats an argument the same in any position.
pub(super) fn takes_only_text(name: &str) -> bool {
    is_declaration(name) || matches!(name, "echo" | "printf" | ":")
}

/// Whether it is one of POSIX's special builtins, after which prefix assignments stay set.
pub(super) fn keeps_assignments(name: &str) -> bool {
    const SPECIAL: [&str; 15] = [
        ":", ".", "break", "continue", "eval", "exec", "export", "readonly", "return", "set", "shift", "source",
        "times", "trap", "unset",
    ];
    SPECIAL.contains(&name)
}

impl<'a> Interpreter<'a> {
    fn builtin_named(name: &str) -> Option<Builtin<'a>> {
        Some(match name {
            ":" | "true" => |_, _, state| vec![state.with_status(Status::Success)],
            "false" => |_, _, state| vec![state.with_status(Status::Failure)],
            "[" | "test" => Self::test_builtin,
            "." | "source" => Self::source,
            "alias" | "hash" => Self::bind_names,
            "break" | "continue" => Self::leave_loop,
            // The last two are zsh's.
            "builtin" | "command" | "exec" | "noglob" | "nocorrect" => Self::wrapper,
            "cd" => Self::cd,
            "compgen" | "complete" | "enable" | "fc" => Self::unsupported,
            "declare" | "export" | "local" | "readonly" | "typeset" => Self::declare,
            "dirs" | "popd" | "pushd" => Self::folder_stack,
            "disown" | "echo" | "pwd" | "type" | "ulimit" | "umask" | "unalias" => |_, _, state| either(state),
            "eval" => Self::eval,
            "exit" | "return" => Self::exit,
            "getopts" | "printf" | "wait" => Self::set_by_name,
            "jobs" => Self::wrapper,
            "let" => Self::arithmetic,
            "mapfile" | "readarray" => Self::mapfile,
            "read" => Self::read,
            "set" => Self::set,
            "shift" => Self::shift,
            "shopt" => Self::shopt,
            "trap" => Self::trap,
            "unset" => Self::unset,
            _ => return None,
        })
    }

    /// Runs `call` if it is a builtin.
    pub(super) fn builtin(&mut self, call: Call<'_>, state: &AbstractState) -> Option<Vec<AbstractState>> {
        // Without `-x`, `jobs` runs nothing and is judged as a program.
        let name = call.name.literal().filter(|it| *it != "jobs" || Flags::read(call.arguments(), "").has('x'))?;
        let run = Self::builtin_named(name)?;
        let needs_rule = match name {
            "." | "source" | "compgen" | "complete" | "enable" | "fc" | "echo" | "printf" | "pwd" | "type" => true,
            "set" => call.arguments().is_empty(),
            _ => is_declaration(name) && declarations::prints(call),
        };
        if is_declaration(name) || (name == "set" && needs_rule) {
            self.read_by_builtin(call, needs_rule, state);
        }
        self.record_builtin(
            call,
            if needs_rule { RuleRequirement::Ordinary } else { RuleRequirement::NoRuleNeeded },
            state,
        );
        let is_silent = matches!(name, ":" | "true" | "false" | "[" | "test" | "read" | "break" | "continue" | "exit")
            || matches!(name, "builtin" | "command" | "exec" | "eval" | "return" | "shift" | "unset")
            || (!needs_rule && (is_declaration(name) || (name == "cd" && !call.typed.contains(['-', '$']))));
        match state.env.folder.as_deref() {
            Some(folder) if name == "pwd" && call.arguments().is_empty() && !state.env.setup.options.physical => {
                self.printed.push(Stream::Text(Rc::new(Word::known(folder))));
            }
            _ => self.printed.extend((!is_silent).then_some(Stream::Unknown)),
        }
        // An error inside a builtin only makes it fail, while one in expanding its arguments aborts the line.
        let may_abort = std::mem::take(&mut self.expansion.may_abort);
        let mut states = run(self, call, state.clone());
        if self.expansion.may_abort {
            states.push(state.clone().with_status(Status::Failure));
        }
        self.expansion.may_abort |= may_abort;
        Some(states)
    }

    /// A sourced file is judged as a read, and its content is not. Text from a here-document is analysed as a script.
    fn source(&mut self, call: Call<'_>, state: AbstractState) -> Vec<AbstractState> {
        let Some(script) = Flags::read(call.arguments(), "p").operands.first() else { return either(state) };
        match (descriptor(&script.text), &state.input) {
            (Some("0"), Stream::Text(text)) => return self.script(&Rc::clone(text), state.sharing_input()),
            (Some(_), _) => self.findings.unknown(call.typed, reasons::PIPED_SCRIPT),
            (None, _) => {
                let typed = call.typed_argument(0).unwrap_or(&script.text);
                self.record_access(script, typed, Usage::Content(Direction::Read), Cause::Purpose, &state);
            }
        }
        for word in &call.arguments()[1..] {
            self.record_access(word, &word.text, Usage::Content(Direction::Both), Cause::Guess, &state);
        }
        either(state)
    }

    fn wrapper(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "a");
        let is_exec = call.name.text == "exec";
        if flags.has('v') || flags.has('V') {
            self.printed.push(Stream::Unknown);
            return either(state);
        }
        if flags.operands.is_empty() {
            self.changes.has_reopened_streams |= is_exec;
            return either(state);
        }
        // git and busybox choose what to do by the name that `-a` gives them.
        if flags.has('c') || flags.has('a') {
            state.assign_unknown_variable();
        }
        self.inner_call(call, flags.operands, |this, inner| match is_exec {
            true => {
                this.external(inner, &state);
                vec![state.with_flow(Flow::Exit)]
            }
            false => {
                this.check_command(inner, &state);
                this.run_without_functions(inner, state)
            }
        })
    }

    fn eval(&mut self, call: Call<'_>, state: AbstractState) -> Vec<AbstractState> {
        let mut text = Word::default();
        for word in
            call.arguments().iter().skip(usize::from(call.arguments().first().is_some_and(|it| it.text == "--")))
        {
            text.text.extend((!text.text.is_empty()).then_some(' '));
            append(&mut text, word);
        }
        self.script(&text, state.sharing_input())
    }

    fn unsupported(&mut self, call: Call<'_>, state: AbstractState) -> Vec<AbstractState> {
        let only_lists = call.name.text == "compgen"
            && call.arguments().iter().all(|it| it.literal().is_some_and(|it| !it.contains(['C', 'F', 'W'])));
        if !only_lists && !call.arguments().is_empty() || call.name.text == "fc" {
            self.findings.unknown(call.typed, reasons::RUNS_COMMANDS);
        }
        either(state)
    }

    fn leave_loop(&mut self, call: Call<'_>, state: AbstractState) -> Vec<AbstractState> {
        let loops = self.scope.loops;
        let count = call.arguments().first().map_or(Some(1), |it| it.text.parse::<usize>().ok().filter(|&it| it > 0));
        let leave = if call.name.text == "break" { Flow::Break } else { Flow::Continue };
        let flows: Vec<Flow> = match count {
            _ if loops == 0 => vec![Flow::Next],
            Some(count) => vec![leave(count.min(loops))],
            None => (1..=loops).map(leave).chain([Flow::Break(loops), Flow::Next]).collect(),
        };
        flows.into_iter().map(|flow| state.clone().with_flow(flow).with_status(Status::Either)).collect()
    }

    fn exit(&mut self, call: Call<'_>, state: AbstractState) -> Vec<AbstractState> {
        let state = state.with_status(Status::Either);
        let flow = match call.name.text.as_str() {
            "exit" => Flow::Exit,
            _ if self.scope.can_return => Flow::Return,
            _ => Flow::Next,
        };
        // With too many arguments it fails, and drops the rest of the line.
        let may_fail =
            call.arguments().len() > 1 || call.arguments().iter().any(|it| it.uncertainty == Uncertainty::Words);
        self.expansion.may_abort |= may_fail;
        vec![state.with_flow(flow)]
    }

    fn arithmetic(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        for expression in call.arguments() {
            self.evaluate(expression, call.typed, &mut state);
        }
        either(state)
    }

    fn shift(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let count = call.arguments().first().map_or(Some(1), |it| it.text.parse::<usize>().ok());
        let words = state.env.arguments.elements();
        self.budget.spend(words.iter().map(|word| 1 + word.text.len() / 64).sum());
        let open = words.iter().position(|word| word.uncertainty == Uncertainty::Words);
        state.env_mut().arguments = match (count, open) {
            (Some(count), None) if count > words.len() => return vec![state.with_status(Status::Failure)],
            (Some(count), _) if count <= open.unwrap_or(count) => Value::List(words[count..].into()),
            (Some(_), Some(0)) if words.len() == 1 => Value::List(words.into()),
            _ => Value::Unknown,
        };
        either(state)
    }
}

fn either(state: AbstractState) -> Vec<AbstractState> {
    vec![state.with_status(Status::Either)]
}
