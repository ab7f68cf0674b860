//! The `toolgate` binary: its arguments and commands. They get their engine from this crate's library.
//!
//! ```sh
//! toolgate check 'cat .env'   # what the policy decides, and by which rule
//! toolgate install claude     # or pi, codex, gemini, opencode
//! toolgate doctor             # is every agent guarded?
//! ```

mod cli;
mod commands;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use toolgate_adapters::terminal;

/// The exit status for a command that could not do its work, which is also clap's for bad arguments.
const MISUSE: u8 = 2;

fn main() -> ExitCode {
    // A hook runs before every tool call, so clap builds only its arguments and not the whole command line.
    if std::env::args_os().nth(1).is_some_and(|command| command == "hook") {
        return commands::hook::Hook::run_alone();
    }
    if std::env::args_os().nth(1).is_some_and(|command| command == commands::run::SUPERVISE) {
        return commands::run::supervise();
    }
    cli::Cli::from_arguments().run().unwrap_or_else(|failure| {
        // A reader that has seen enough, as `head` has, needs no message.
        if failure.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
            let _ = writeln!(io::stderr(), "toolgate: {}", terminal::visible_lines(&failure.to_string()));
        }
        ExitCode::from(MISUSE)
    })
}
