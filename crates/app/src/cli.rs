//! The command line. Help, the man page and the completions all come from these definitions.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{Exit, check, exec, hook, install, policy, run, serve, tuning, wrap};

/// One allow, ask and deny policy for Pi, Claude Code, Codex, Gemini CLI and OpenCode
#[derive(Parser)]
#[command(name = "toolgate", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Run(run::Run),
    Exec(exec::Exec),
    Wrap(wrap::Wrap),
    #[command(flatten)]
    Install(install::Command),
    #[command(flatten)]
    Policy(policy::Command),
    #[command(flatten)]
    Tuning(tuning::Command),
    #[command(flatten)]
    Hook(hook::Command),
    #[command(flatten)]
    Serve(serve::Command),
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

impl Cli {
    pub(crate) fn run(self) -> Exit {
        match self.command {
            Command::Check(check) => check.run(),
            Command::Run(run) => run.run(),
            Command::Install(command) => command.run(),
            Command::Policy(command) => command.run(),
            Command::Tuning(command) => command.run(),
            Command::Hook(command) => command.run(),
            Command::Serve(command) => command.run(),
            Command::Exec(exec) => exec.run(),
            Command::Wrap(wrap) => wrap.run(),
            Command::Completions { shell } => {
                // clap_complete panics when it cannot write, so it is given a buffer.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "toolgate", &mut script);
                io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
            Command::Man => {
                write_man_page(&mut io::stdout().lock())?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// One page, with a section for each command.
fn write_man_page(output: &mut impl Write) -> io::Result<()> {
    let mut toolgate = Cli::command().disable_help_subcommand(true);
    toolgate.build();
    let page = clap_mangen::Man::new(toolgate.clone());
    page.render_title(output)?;
    page.render_name_section(output)?;
    page.render_synopsis_section(output)?;
    page.render_options_section(output)?;
    for command in toolgate.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
        page.render_synopsis_section(&mut text)?;
        page.render_description_section(&mut text)?;
        page.render_options_section(&mut text)?;
        writeln!(output, ".SH \"TOOLGATE {}\"", command.get_name().to_uppercase())?;
        for line in String::from_utf8_lossy(&text).lines() {
            writeln!(output, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    Ok(())
}
