//! The builtins that fill variables from their input or their arguments.

use toolgate_domain::shell::{Uncertainty, Word};

use super::{Flags, either};
use crate::analysis::shell::exec::commands::Call;
use crate::analysis::shell::exec::variables::VariableRef;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Stream, Value, one_of};

impl Interpreter<'_> {
    pub(super) fn read(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "adinNptu");
        if let Some(list) = flags.value('a') {
            self.fill_list(list, Value::Unknown, &mut state);
            return either(state);
        }
        let reply = [Word::known("REPLY")];
        let names = if flags.operands.is_empty() { &reply[..] } else { flags.operands };
        let keeps_whole = self.separators(&state).is_some_and(|it| it.trim().is_empty());
        let lines = match whole_lines(&flags, "dr", &state) {
            Some(lines) if names.len() == 1 && keeps_whole => lines,
            _ => vec![Word::unknown(Uncertainty::Text)],
        };
        let fill = |line: Word| {
            let mut state = state.clone();
            names.iter().for_each(|name| self.assign_named(name, one_of(line.clone()), &mut state));
            either(state)
        };
        lines.into_iter().flat_map(fill).collect()
    }

    pub(super) fn mapfile(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "dnOsuCc");
        if flags.has('C') {
            self.findings.unknown(call.typed, reasons::RUNS_COMMANDS);
        }
        let lines = whole_lines(&flags, "dnst", &state).filter(|lines| lines.iter().all(|line| line.names.is_some()));
        let list = lines.map_or(Value::Unknown, |lines| Value::List(lines.into()));
        self.fill_list(flags.operands.first().unwrap_or(&Word::known("MAPFILE")), list, &mut state);
        either(state)
    }

    fn fill_list(&mut self, name: &Word, list: Value, state: &mut AbstractState) {
        match self.variable_named(name, state) {
            VariableRef::Variable(name) => self.assign_list(&name, list, false, state),
            VariableRef::Unknown => state.assign_unknown_variable(),
            VariableRef::Element(_) | VariableRef::Invalid => {}
        }
    }

    /// `printf -v NAME`, `wait -p NAME` and `getopts LETTERS NAME`.
    pub(super) fn set_by_name(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "vp");
        let mut names: Vec<&Word> = flags.value('v').or(flags.value('p')).into_iter().collect();
        match (call.name.text.as_str(), flags.operands) {
            ("getopts", [_, name, ..]) => {
                names.push(name);
                self.store("OPTARG", Value::Unknown, &mut state);
                self.store("OPTIND", Value::number(), &mut state);
            }
            // `%n` sets the variable that its argument names.
            ("printf", [format, rest @ ..]) if format.text.contains("%n") => names.extend(rest),
            _ => {}
        }
        for name in names {
            self.assign_named(name, Word::unknown(Uncertainty::Text), &mut state);
        }
        either(state)
    }
}

/// The possible lines of standard input, if they are known and the options leave each line whole.
fn whole_lines(flags: &Flags<'_>, harmless: &str, state: &AbstractState) -> Option<Vec<Word>> {
    let is_whole =
        flags.has_only(harmless) && flags.value('d').is_none_or(|end| matches!(end.text.as_str(), "" | "\n"));
    match &state.input {
        Stream::Lines(lines) if is_whole && !lines.is_empty() => Some(lines.to_vec()),
        _ => None,
    }
}
