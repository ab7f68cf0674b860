//! What is assumed of a program that the table does not describe, from conventions that most programs follow.

use toolgate_domain::Direction;
use toolgate_domain::shell::{ArgumentKind, Word};

use super::parsed_args::ParsedArgs;
use super::table::{self, Entry, Property};
use super::words::{assignment, base_name, is_name};
use super::{Inner, Invocation, Runs, inline_code};
use crate::analysis::usage::{Cause, Usage};

/// Options that hand a program a credential to load.
const LOADING_OPTIONS: &str = "--env-file --envfile --env_file --dotenv --kubeconfig --cert --cert-file --certfile \
    --key --key-file --keyfile --private-key --private-key-file --identity-file --cacert --ca-cert --ca-file --cafile \
    --client-cert --client-key --tls-cert --tls-key --tls-cert-file --tls-key-file --tlsCertificateKeyFile --tlsCAFile \
    --ssl-cert --ssl-key --ssl-ca --ssl-certfile --ssl-keyfile --credentials --credentials-file --cred-file \
    --password-file --passphrase-file --token-file --vault-password-file --vault-pass-file --secret-file --keystore \
    -keystore --ks --var-file -var-file --userconfig --netrc-file --defaults-file --defaults-extra-file --ssh-key";

/// Treats a guessed file as loaded, and not printed, if it is the value of an option such as `--env-file`.
pub(super) fn mark_loaded_files(words: &[Word], invocation: &mut Invocation) {
    let is_loading =
        |option: &str| option.starts_with('-') && LOADING_OPTIONS.split_ascii_whitespace().any(|it| it == option);
    let mut guesses = invocation
        .files
        .iter_mut()
        .filter(|file| file.cause == Cause::Guess && file.path.literal().is_some())
        .peekable();
    if guesses.peek().is_none() {
        return;
    }
    let attached = words.iter().filter_map(|word| word.text.split_once('='));
    let (loaded, others): (Vec<_>, Vec<_>) = attached.take(64).partition(|(option, _)| is_loading(option));
    for file in guesses {
        let is_value_in = |options: &[(&str, &str)]| options.iter().any(|(_, value)| *value == file.path.text);
        let is_loaded = match file.argument {
            Some(at) => at > 0 && is_loading(&words[at - 1].text),
            None => is_value_in(&loaded) && !is_value_in(&others) && words.len() <= 64,
        };
        // The shell leaves the tilde of `--key=~/id` alone, which only a guess allows for.
        if is_loaded && !file.path.text.starts_with('~') {
            (file.cause, file.usage) = (Cause::Loaded, Usage::Content(Direction::Read));
        }
    }
}

/// Notes what the code given to a framework's console names, as in `rails runner CODE` and `artisan tinker`.
pub(super) fn add_console_code(words: &[Word], invocation: &mut Invocation) {
    let is_console = |word: &Word| matches!(&*word.text, "runner" | "shell" | "shell_plus" | "tinker" | "eval");
    let Some(console) = words.iter().take(2).position(is_console) else { return };
    for code in words[console..].iter().filter(|word| word.text.contains(['(', '['])) {
        inline_code::add_effects(&code.text, invocation);
    }
}

/// Programs whose operands name a command in order to look it up.
const MANUALS: [&str; 9] = ["man", "tldr", "info", "help", "cheat", "whatis", "whereis", "apropos", "explain"];
/// The frameworks' own programs, which development environments pass commands to.
const FRAMEWORKS: [&str; 4] = ["artisan", "drush", "rails", "wp"];

/// The command that an unknown program may pass on, as in `microk8s kubectl delete` and `ddev artisan db:wipe`.
///
/// Only a name that is unlikely to be an ordinary subcommand counts: a program with subcommands and risks of its own.
fn passed_command(args: &ParsedArgs<'_>) -> Option<Inner> {
    if args.program_entry != Entry::default() || MANUALS.contains(&args.program) {
        return None;
    }
    let is_tool = |name: &str| {
        let has_subcommands = table::program(name).is_some_and(|entry| entry.is(Property::Subcommands));
        FRAMEWORKS.contains(&name) || (has_subcommands && table::risky_forms(name).next().is_some())
    };
    let is_operand = |at: &usize| matches!(args.kinds[*at], ArgumentKind::Operand | ArgumentKind::PlainOperand);
    let first_operand = (0..args.words.len()).find(is_operand).unwrap_or(args.words.len());
    let start = args.words.iter().take((first_operand + 1).min(8)).position(|word| is_tool(&word.text))?;
    let (name, rest) = args.words[start..].split_first()?;
    let rest = &rest[usize::from(rest.first()?.text == "--")..];
    let words = std::iter::once(name).chain(rest).cloned().collect();
    Some(Inner { in_runner: true, remote: true, ..Inner::new(Runs::Words(words)) })
}

/// The commands that may follow `PROGRAM run` or `PROGRAM exec`, as in `heroku run rails db:drop`. They meet only
/// restrictions.
///
/// The command may be the first operand, follow `--`, or be a known program after a name such as a container's.
pub(super) fn commands_after_run(args: &ParsedArgs<'_>) -> Vec<Inner> {
    if let Some(command) = passed_command(args) {
        return vec![command];
    }
    let (entry, words) = (args.entry, args.words);
    let is_operand = |at: &usize| {
        use ArgumentKind::{Operand, OperandOrValue, PlainOperand, Subcommand};
        matches!(args.kinds[*at], Subcommand | Operand | OperandOrValue | PlainOperand)
    };
    let is_described = entry.lists_operands()
        || entry.is(Property::Task)
        || entry.is(Property::Runner)
        || entry.is(Property::Interpreter)
        || !entry.alias_of.is_empty();
    let verb = (0..words.len()).filter(is_operand).take(3).find(|&at| matches!(&*words[at].text, "run" | "exec"));
    let Some(verb) = verb.filter(|_| !is_described && entry.options == Default::default()) else { return Vec::new() };
    let is_known =
        |name: &str| table::program(base_name(name)).is_some() || table::risky_forms(base_name(name)).next().is_some();
    let starts = (verb + 1..words.len())
        .filter(is_operand)
        .filter(|&at| assignment(&words[at]).is_none() || words[at].text.contains(' '));
    let mut commands = Vec::new();
    let mut is_first = true;
    for at in starts.take(4) {
        let word = &words[at];
        let (name, is_line) = word.text.split_once(' ').map_or((&*word.text, false), |(name, _)| (name, true));
        let is_sure = is_first || words[at - 1].text == "--";
        is_first &= args.kinds[at] == ArgumentKind::OperandOrValue;
        let runs = match word.literal() {
            // Several words in one may as well be a prompt, so they are split but not parsed as shell.
            Some(line) if is_line && is_known(name) && !is_english(name) => {
                line.split_whitespace().map(Word::known).collect()
            }
            Some(_) if !is_line && (is_known(name) || (is_sure && is_name(word))) => words[at..].to_vec(),
            _ => continue,
        };
        commands.push(Inner { in_runner: true, remote: true, ..Inner::new(Runs::Words(runs)) });
        if is_known(name) && args.kinds[at] != ArgumentKind::OperandOrValue {
            break;
        }
    }
    commands
}

/// Whether a program's name is more likely the first word of a sentence.
fn is_english(name: &str) -> bool {
    ["at", "batch", "find", "install", "make", "parallel", "patch", "sort", "split", "test", "watch"].contains(&name)
}
