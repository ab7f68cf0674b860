//! The builtins that change what later commands mean: options, traps and aliases.

use std::rc::Rc;

use toolgate_domain::shell::Word;

use super::{Flags, either};
use crate::analysis::shell::exec::commands::Call;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Status, Trap, Value};

/// Options that change what runs or what a word means, in ways that the interpreter does not model.
const UNSUPPORTED: [&str; 8] =
    ["autocd", "cdable_vars", "execfail", "extdebug", "histexpand", "keyword", "localvar_inherit", "nocasematch"];

impl Interpreter<'_> {
    pub(super) fn set(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let mut rest = call.arguments();
        let mut replaces = false;
        while let [word, after @ ..] = rest
            && !replaces
            && let Some(letters) = word.literal().and_then(|text| text.strip_prefix(['-', '+']))
        {
            rest = after;
            replaces = letters == "-" || (letters.is_empty() && !rest.is_empty());
            for letter in letters.chars() {
                let name = match letter {
                    'o' => rest.split_off_first().cloned().unwrap_or_default(),
                    'f' => Word::known("noglob"),
                    'B' => Word::known("braceexpand"),
                    'H' => Word::known("histexpand"),
                    'k' => Word::known("keyword"),
                    'P' => Word::known("physical"),
                    _ => continue,
                };
                self.set_option(&name, word.text.starts_with('-'), &mut state);
            }
        }
        if let Some(first) = rest.first().filter(|first| !replaces && first.could_be_option()) {
            self.set_option(first, true, &mut state);
        }
        if replaces || !rest.is_empty() {
            state.env_mut().arguments = Value::List(rest.into());
        }
        either(state)
    }

    pub(super) fn shopt(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "");
        for name in flags.operands.iter().filter(|name| flags.has('s') != flags.has('u') || name.literal().is_none()) {
            self.set_option(name, flags.has('s'), &mut state);
        }
        either(state)
    }

    fn set_option(&mut self, name: &Word, is_on: bool, state: &mut AbstractState) {
        let is_unsupported = match name.literal() {
            None => true,
            Some("braceexpand" | "globskipdots" | "interactive_comments") => !is_on,
            Some(name) => is_on && UNSUPPORTED.contains(&name),
        };
        if is_unsupported {
            return self.findings.unknown(&name.text, "this option changes how bash reads commands");
        }
        let mut options = state.env.setup.options;
        *match name.text.as_str() {
            "dotglob" => &mut options.dotglob,
            "extglob" => &mut options.extglob,
            "globstar" => &mut options.globstar,
            "lastpipe" => &mut options.lastpipe,
            "nocaseglob" => &mut options.nocaseglob,
            "noglob" => &mut options.noglob,
            "nullglob" => &mut options.nullglob,
            "physical" => &mut options.physical,
            _ => return,
        } = is_on;
        state.setup_mut().options = options;
    }

    /// A trap is judged even if it is replaced or reset later.
    pub(super) fn trap(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "");
        if let [script, signals @ ..] = flags.operands
            && flags.has_only("")
            && script.text != "-"
            && (!signals.is_empty() || script.literal().is_none())
        {
            let only_on_exit = signals.iter().all(|it| it.text == "0" || it.text.eq_ignore_ascii_case("exit"));
            let trap = Trap { script: Rc::new(script.clone()), only_on_exit };
            if !state.env.setup.traps.contains(&trap) {
                state.setup_mut().traps.push(trap);
                self.run_traps(state.clone());
            }
        }
        either(state)
    }

    /// `alias NAME=TEXT` and `hash -p PATH NAME`.
    pub(super) fn bind_names(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), if call.name.text == "hash" { "p" } else { "" });
        if flags.has('p') && call.name.text == "hash" || flags.operands.iter().any(|word| word.literal().is_none()) {
            self.findings.unknown(call.typed, "it changes what a name runs");
        }
        for (name, text) in flags.operands.iter().filter_map(|word| word.literal()?.split_once('=')) {
            self.budget.spend(state.weight());
            // The text is judged here too, since a later line may use the alias.
            self.subshell(state.clone(), |this, state| this.script(&Word::known(text), state));
            state.setup_mut().aliases.insert(name.to_owned(), text.into());
        }
        vec![state.with_status(Status::Either)]
    }
}
