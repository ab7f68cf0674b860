//! Task runners, and programs that run a command in an environment or a terminal that they set up.

use toolgate_domain::shell::{ArgumentKind, Word};

use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::{Property, Role};
use crate::analysis::programs::words::derived;
use crate::analysis::programs::{FileUse, Invocation, effects, hijacks};

/// An operand `NAME=VALUE` overrides the makefile's variable, and make expands it.
pub(super) fn make(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    for word in args.operand_words() {
        let Some((name, value)) = word.text.split_once('=') else { continue };
        let (name, value) = (name.trim_end_matches([':', '+', '?', ' ']), derived(word, value));
        // A recipe pastes the value into a line of shell.
        let is_code = word.text.contains(['$', '`', ';', '|', '&', '>', '\n']) || name.ends_with('!');
        if is_code || name.starts_with('.') || hijacks(name, &value, true, args.program) {
            invocation.hijacked_by = Some(name.to_owned());
        }
        invocation.files.push(FileUse::new(value, Role::Guess));
    }
    invocation
}

/// Takes the command that follows `--` out of the operands. Without `--` it starts at operand `otherwise`.
pub(super) fn take_command(args: &mut ParsedArgs<'_>, otherwise: usize) {
    let first = args.operands.iter().position(|operand| operand.after_double_dash).unwrap_or(otherwise);
    let Some(start) = args.operands.get(first).map(|operand| operand.at) else { return };
    args.operands.truncate(first);
    args.kinds[start..].fill(ArgumentKind::Operand);
    args.command = Some(start);
}

/// `mise exec node@22 -- npm test`, `dotenv npm test` and `dotenv run npm test`.
pub(super) fn after_dashes(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_own = |word: &&Word| word.text == "run" || word.text.contains('@');
    let own = args.operand_words().take_while(is_own).count();
    take_command(args, own);
    effects::of(args)
}

/// All that follows `--command` is the command.
pub(super) fn nix(args: &mut ParsedArgs<'_>) -> Invocation {
    if let Some(option) = args.words.iter().position(|word| matches!(&*word.text, "-c" | "--command")) {
        args.operands.retain(|operand| operand.at < option);
        args.command = Some(option + 1).filter(|start| *start < args.words.len());
    }
    effects::of(args)
}

/// Keys that are sent, a chain of commands, `#(…)` in a format, and most other commands can run anything.
pub(super) fn tmux(args: &mut ParsedArgs<'_>) -> Invocation {
    // One word is a line of shell, and several are a command as they stand.
    if args.command.is_some_and(|start| start + 1 == args.words.len()) {
        args.entry = args.entry.with(Property::JoinsCommand);
    }
    let mut invocation = effects::of(args);
    let is_listed = args.entry.has_properties() || args.entry.lists_operands();
    let does_more = |word: &Word| word.text.ends_with(';') || word.text.contains("#(");
    if !is_listed || args.words.iter().any(does_more) {
        invocation.unknown = Some("what it makes a terminal run is not known".into());
    }
    invocation
}
