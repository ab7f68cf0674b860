//! A simple command after expansion, with the role of each argument.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Risk, Word};
use crate::Direction;

/// One command that can run. It carries what is known of its program's syntax, so rules need no table of programs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct ShellCommand {
    /// Its words as typed, joined by single spaces, without assignments and redirects.
    pub typed: String,
    /// The program's name or path. A command whose name is unknown is not a `ShellCommand`.
    pub program: String,
    /// The words after the program, in order.
    pub arguments: Vec<Argument>,
    /// The first argument whose text is unknown, as it was typed.
    pub unknown_argument: Option<String>,
    /// Every option among the arguments, global ones included, with clusters taken apart.
    pub options: Vec<OptionUse>,
    /// The typed command, if this is a normalised spelling that exists for restrictions to match: `pip3 list` for `pip
    /// list`. A later allow of either spelling overrides the restriction.
    pub spelling_of: Option<Arc<ShellCommand>>,
    /// Whether it needs an allow.
    pub requirement: RuleRequirement,
    /// The variable or option that can make it run other code, such as `PATH`. Specific allows then do not apply.
    pub hijacked_by: Option<String>,
    /// How much of it an approval remembers.
    pub remembered: Remembered,
    /// The absolute folder in which it runs, if the line has changed folder and an approval would store its exact
    /// words.
    pub entered: Option<String>,
    /// What it does that cannot be undone or taken back.
    pub risks: Vec<Risk>,
    /// The hosts that its words tell it to contact, in lower case and without a port.
    pub hosts: Vec<Word>,
}

/// One word after the program.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Argument {
    /// Its text after expansion.
    pub word: Word,
    /// The role that it has for the program.
    pub kind: ArgumentKind,
    /// The file that the whole word names, if it names one.
    pub file: Option<FileOperand>,
}

/// The role that an argument has for its program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ArgumentKind {
    /// A subcommand, such as `push`.
    Subcommand,
    /// An operand. If its text is unknown, it may turn out to be an option.
    Operand,
    /// An operand that cannot be an option, as after `--`.
    PlainOperand,
    /// An operand, or the value of the unknown option before it.
    OperandOrValue,
    /// An option, a cluster of them, or `--`.
    Option,
    /// The value of the option before it.
    OptionValue,
    /// An option before the subcommand, or its value, that an allow rule may skip.
    HarmlessGlobal,
    /// Any other option before the subcommand, or its value.
    Global,
}

/// The file that an argument names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileOperand {
    /// Absolute, with links unresolved.
    pub path: PathBuf,
    /// False where the program acts on a link itself, as `rm` does.
    pub follows_link: bool,
    /// What the program does to it, if that is known.
    pub direction: Option<Direction>,
}

/// One option of a command.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct OptionUse {
    /// Every spelling of the option, hyphens included: `-r`, `-R` and `--recursive`.
    pub spellings: Vec<Cow<'static, str>>,
    /// Its value, if it is known to take one.
    pub value: Option<Word>,
}

/// Whether a command needs an allow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum RuleRequirement {
    /// It needs an allow.
    #[default]
    Ordinary,
    /// It needs no allow, but specific rules still apply: a builtin that changes only the shell, a function of this
    /// line, a transparent wrapper, or the command inside a runner.
    NoRuleNeeded,
    /// Only a rule that names it can allow it, as for `sudo`.
    Privileged,
}

/// How much of a command an approval remembers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Remembered {
    /// The program and this many arguments, harmless global options aside, followed by anything.
    Prefix(usize),
    /// Its exact words: a destructive command, or an interpreter whose code is among them.
    Words,
    /// The exact line, because the words do not say what will happen, as when code comes on standard input.
    #[default]
    Line,
}

/// Folders in which a program is the one that its bare name means.
const SYSTEM_FOLDERS: [&str; 7] =
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt/homebrew/bin"];

/// A program's bare name if it lies in a system folder, and otherwise its path as written.
pub fn allowed_name(program: &str) -> &str {
    match program.rsplit_once('/') {
        Some((folder, name)) if SYSTEM_FOLDERS.contains(&folder) => name,
        _ => program,
    }
}

impl ShellCommand {
    /// The program's name without its folder.
    pub fn base_name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or_default()
    }

    /// The name that an allow must match: the bare name in a system folder, and otherwise the path as written.
    pub fn allowed_name(&self) -> &str {
        allowed_name(&self.program)
    }

    /// The arguments without harmless global options.
    pub fn plain_arguments(&self) -> impl Iterator<Item = &Argument> + Clone {
        self.arguments.iter().filter(|argument| argument.kind != ArgumentKind::HarmlessGlobal)
    }

    /// Whether every word is known.
    pub fn is_literal(&self) -> bool {
        self.arguments.iter().all(|argument| argument.word.literal().is_some())
    }

    /// The program and its arguments, one string each.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.program.as_str()).chain(self.arguments.iter().map(|argument| argument.word.text.as_str()))
    }
}
