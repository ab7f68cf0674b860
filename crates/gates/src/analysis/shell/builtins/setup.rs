//! The builtins that change what later commands mean: options, traps and aliases.

use std::rc::Rc;

use toolgate_domain::shell::{Shell, Word};

use super::{Flags, either};
use crate::analysis::programs::HARMLESS_SHELL_OPTIONS;
use crate::analysis::shell::exec::commands::Call;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Status, Trap, Value};

/// Options of bash that change neither what runs nor what a word means, whether they are on or off.
const HARMLESS_IN_BASH: &str = "checkhash checkjobs checkwinsize cmdhist emacs errtrace expand_aliases failglob \
    functrace gnu_errfmt hashall histappend history huponexit ignoreeof inherit_errexit lithist nolog notify progcomp \
    shift_verbose vi xpg_echo";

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
                    '-' | 'a' | 'e' | 'n' | 'u' | 'v' | 'C' | 'E' => continue,
                    'x' => Word::known("xtrace"),
                    'f' if self.shell() != Shell::Zsh => Word::known("noglob"),
                    'b' | 'h' | 'm' | 'T' if self.is_bash() => continue,
                    _ if !self.is_bash() => Word::known(format!("-{letter}")),
                    'B' => Word::known("braceexpand"),
                    'H' => Word::known("histexpand"),
                    'k' => Word::known("keyword"),
                    'P' => Word::known("physical"),
                    _ => Word::known(format!("-{letter}")),
                };
                self.set_option(&name, word.text.starts_with('-'), &mut state);
            }
        }
        // Alone, `set +` lists the variables in zsh. Other shells differ on what `set -` keeps.
        if !self.is_bash() && call.arguments().iter().any(|it| matches!(&*it.text, "-" | "+")) {
            self.differs(call.typed, "a lone `-` or `+`");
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

    /// An option is either modelled or known to be harmless. Any other makes the line unknown.
    fn set_option(&mut self, name: &Word, is_on: bool, state: &mut AbstractState) {
        let is_listed = |names: &str| names.split_ascii_whitespace().any(|it| it == name.text);
        self.set_tests.are_exposed |= is_on && name.text == "xtrace";
        let (is_bash, is_current_bash) = (self.is_bash(), self.shell() == Shell::Bash);
        let mut options = state.env.setup.options;
        *match name.text.as_str() {
            "noglob" => &mut options.noglob,
            "dotglob" if is_bash => &mut options.dotglob,
            "extglob" if is_bash => &mut options.extglob,
            "nocaseglob" if is_bash => &mut options.nocaseglob,
            "nullglob" if is_bash => &mut options.nullglob,
            "physical" if is_bash => &mut options.physical,
            "globstar" if is_current_bash => &mut options.globstar,
            "lastpipe" if is_current_bash => &mut options.lastpipe,
            // Without a name, `set -o` only prints the options.
            "" => return,
            _ if is_listed(HARMLESS_SHELL_OPTIONS) || (is_bash && is_listed(HARMLESS_IN_BASH)) => return,
            // These only restore the default.
            "braceexpand" | "globskipdots" | "interactive_comments" if is_bash && is_on => return,
            "histexpand" | "keyword" | "nocasematch" | "posix" if is_bash && !is_on => return,
            _ => return self.findings.unknown(&name.text, reasons::SHELL_OPTION),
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
            self.findings.unknown(call.typed, reasons::REBINDS_NAME);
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
