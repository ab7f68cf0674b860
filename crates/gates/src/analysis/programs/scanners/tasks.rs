//! Task runners, and programs that run a command in an environment or a terminal of their making.

use toolgate_domain::shell::{ArgumentKind, Word};

use crate::analysis::programs::reading::Reading;
use crate::analysis::programs::table::{Role, Trait};
use crate::analysis::programs::words::derived;
use crate::analysis::programs::{FileUse, Invocation, effects, hijacks};

/// An operand `NAME=VALUE` overrides the makefile's variable, and make expands it.
pub(super) fn make(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    for word in reading.operand_words() {
        let Some((name, value)) = word.text.split_once('=') else { continue };
        let (name, value) = (name.trim_end_matches([':', '+', '?', ' ']), derived(word, value));
        // A recipe pastes the value into a line of shell.
        let is_code = word.text.contains(['$', '`', ';', '|', '&', '>', '\n']) || name.ends_with('!');
        if is_code || name.starts_with('.') || hijacks(name, &value, reading.program) {
            invocation.hijacked_by = Some(name.to_owned());
        }
        invocation.files.push(FileUse::new(value, Role::Guess));
    }
    invocation
}

/// Takes the command that follows `--` out of the operands. Without `--` it is those from the `otherwise`th on.
pub(super) fn take_command(reading: &mut Reading<'_>, otherwise: usize) {
    let first = reading.operands.iter().position(|operand| operand.is_marked_off).unwrap_or(otherwise);
    let Some(start) = reading.operands.get(first).map(|operand| operand.at) else { return };
    reading.operands.truncate(first);
    reading.kinds[start..].fill(ArgumentKind::Operand);
    reading.command = Some(start);
}

/// `mise exec node@22 -- npm test`, `dotenv npm test` and `dotenv run npm test`.
pub(super) fn after_dashes(reading: &mut Reading<'_>) -> Invocation {
    let is_own = |word: &&Word| word.text == "run" || word.text.contains('@');
    let own = reading.operand_words().take_while(is_own).count();
    take_command(reading, own);
    effects::of(reading)
}

/// All that follows `--command` is the command.
pub(super) fn nix(reading: &mut Reading<'_>) -> Invocation {
    if let Some(option) = reading.words.iter().position(|word| matches!(&*word.text, "-c" | "--command")) {
        reading.operands.retain(|operand| operand.at < option);
        reading.command = Some(option + 1).filter(|start| *start < reading.words.len());
    }
    effects::of(reading)
}

/// Keys that are sent, a chain of commands, `#(…)` in a format, and most other commands can run anything.
pub(super) fn tmux(reading: &mut Reading<'_>) -> Invocation {
    // One word is a line of shell, and several are a command as they stand.
    if reading.command.is_some_and(|start| start + 1 == reading.words.len()) {
        reading.entry = reading.entry.with(Trait::Joins);
    }
    let mut invocation = effects::of(reading);
    let is_listed = reading.entry.traits != 0 || !reading.entry.operands.is_empty();
    let does_more = |word: &Word| word.text.ends_with(';') || word.text.contains("#(");
    if !is_listed || reading.words.iter().any(does_more) {
        invocation.unknown = Some("what it makes a terminal run is not known".into());
    }
    invocation
}
