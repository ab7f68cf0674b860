//! Why a command is unknown, and how to write the line so that it is known.

use std::borrow::Cow;

use toolgate_domain::shell::Shell;

pub(crate) struct Reason {
    pub(crate) why: Cow<'static, str>,
    pub(crate) help: &'static str,
}

impl Reason {
    const fn new(why: &'static str, help: &'static str) -> Self {
        Self { why: Cow::Borrowed(why), help }
    }

    /// A reason that the program table gives.
    pub(crate) fn of_program(why: Cow<'static, str>) -> Self {
        Self { why, help: "write its arguments out in full, or run the inner command directly" }
    }

    pub(crate) fn other_shell(shell: Shell, what: &str) -> Self {
        let why = format!("{shell} may run this line, and may not read {what} as current bash does");
        let help = match shell {
            Shell::Bash3 => "write it in plain POSIX syntax, and pass long text in a file",
            _ => "write it in plain POSIX syntax with `${name}` for variables, or run it with `bash -c`",
        };
        Self { why: why.into(), help }
    }
}

pub(crate) const COMPUTED_NAME: Reason =
    Reason::new("its name is computed", "write the program's name in place of its first word");
pub(crate) const NOT_PARSED: Reason = Reason::new("it does not parse as bash", "fix its syntax");
pub(crate) const CHAINED_ALIAS: Reason =
    Reason::new("the alias makes the next word an alias too", "write the command without the alias");
pub(crate) const EXPANDED_TWICE: Reason =
    Reason::new("bash expands a name after >& a second time", "write `> FILE 2>&1`");
pub(crate) const RECURSION: Reason = Reason::new("the function calls itself", "use a loop");
pub(crate) const REBINDS_NAME: Reason = Reason::new("it changes what a name runs", "call the program by its own name");
pub(crate) const COMPUTED_VARIABLE: Reason =
    Reason::new("a computed variable name can run commands", "write the variable's name");
pub(crate) const EXPORTED_FUNCTION: Reason =
    Reason::new("it defines a function for the shells that it starts", "define the function in the script itself");
pub(crate) const PIPED_SCRIPT: Reason =
    Reason::new("the shell reads its commands from a pipe or a file", "pass them with `-c` or in a here-document");
pub(crate) const PROMPT: Reason = Reason::new("a prompt can run commands", "use plain text in it");
pub(crate) const UNCERTAIN_SYNTAX: Reason =
    Reason::new("how bash reads it is not certain", "write it in a simpler form, with one command on each line");
pub(crate) const UNKNOWN_ARITHMETIC: Reason = Reason::new(
    "arithmetic on unknown text can run commands",
    "compute the number with `expr` or `awk`, or write it out",
);
pub(crate) const COMPUTED_SCRIPT: Reason =
    Reason::new("part of the script is computed", "pass the value as an argument, as in `sh -c 'cat \"$1\"' sh VALUE`");
pub(crate) const RUNS_COMMANDS: Reason =
    Reason::new("this builtin can run other commands", "run those commands directly");
pub(crate) const READ_ONLY_FUNCTION: Reason = Reason::new("a read-only function cannot be followed", "leave out `-r`");
pub(crate) const QUOTED_LIST: Reason =
    Reason::new("a quoted list is expanded again", "write the list without quotes around it");
pub(crate) const SHELL_OPTION: Reason =
    Reason::new("this option may change how the shell reads commands", "leave the option out");
pub(crate) const SPLIT_TEST: Reason = Reason::new(
    "an unknown operand of `test` could be `-v`, whose subscript can run commands",
    "put the operand in double quotes, after a written operator",
);
