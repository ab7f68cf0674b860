//! The builtins that fill variables from their input or their arguments.

use toolgate_domain::shell::{Uncertainty, Word};

use super::{Flags, either};
use crate::analysis::shell::commands::Call;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::variables::Named;
use crate::analysis::shell::world::{AbstractState, Stream, Value, one_of};

impl Interpreter<'_> {
    pub(super) fn read(&mut self, call: Call<'_>, mut world: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "adinNptu");
        if let Some(list) = flags.value('a') {
            self.fill_list(list, Value::Unknown, &mut world);
            return either(world);
        }
        let reply = [Word::known("REPLY")];
        let names = if flags.operands.is_empty() { &reply[..] } else { flags.operands };
        let keeps_whole = self.separators(&world).is_some_and(|it| it.trim().is_empty());
        let lines = match whole_lines(&flags, "dr", &world) {
            Some(lines) if names.len() == 1 && keeps_whole => lines,
            _ => vec![Word::unknown(Uncertainty::Text)],
        };
        let fill = |line: Word| {
            let mut world = world.clone();
            names.iter().for_each(|name| self.assign_named(name, one_of(line.clone()), &mut world));
            either(world)
        };
        lines.into_iter().flat_map(fill).collect()
    }

    pub(super) fn mapfile(&mut self, call: Call<'_>, mut world: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "dnOsuCc");
        if flags.has('C') {
            self.findings.unknown(call.typed, "this builtin can run other commands");
        }
        let lines = whole_lines(&flags, "dnst", &world).filter(|lines| lines.iter().all(|line| line.names.is_some()));
        let list = lines.map_or(Value::Unknown, |lines| Value::List(lines.into()));
        self.fill_list(flags.operands.first().unwrap_or(&Word::known("MAPFILE")), list, &mut world);
        either(world)
    }

    fn fill_list(&mut self, name: &Word, list: Value, world: &mut AbstractState) {
        match self.variable_named(name, world) {
            Named::Variable(name) => self.assign_list(&name, list, false, world),
            Named::Unknown => world.tamper(),
            Named::Element(_) | Named::Invalid => {}
        }
    }

    /// `printf -v NAME`, `wait -p NAME` and `getopts LETTERS NAME`.
    pub(super) fn set_by_name(&mut self, call: Call<'_>, mut world: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "vp");
        let mut names: Vec<&Word> = flags.value('v').or(flags.value('p')).into_iter().collect();
        match (call.name.text.as_str(), flags.operands) {
            ("getopts", [_, name, ..]) => {
                names.push(name);
                self.store("OPTARG", Value::Unknown, &mut world);
                self.store("OPTIND", Value::number(), &mut world);
            }
            // `%n` sets the variable that its argument names.
            ("printf", [format, rest @ ..]) if format.text.contains("%n") => names.extend(rest),
            _ => {}
        }
        for name in names {
            self.assign_named(name, Word::unknown(Uncertainty::Text), &mut world);
        }
        either(world)
    }
}

/// What each line of the input is like, if that is known and the options leave the lines whole.
fn whole_lines(flags: &Flags<'_>, harmless: &str, world: &AbstractState) -> Option<Vec<Word>> {
    let is_whole =
        flags.has_only(harmless) && flags.value('d').is_none_or(|end| matches!(end.text.as_str(), "" | "\n"));
    match &world.input {
        Stream::Lines(lines) if is_whole && !lines.is_empty() => Some(lines.to_vec()),
        _ => None,
    }
}
