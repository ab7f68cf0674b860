//! `exec`: the wrapper through which a host runs a shell call that has been judged.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use toolgate_adapters::store::TicketFiles;
use toolgate_adapters::{environment, terminal};
use toolgate_domain::sandbox::SandboxedCommand;
use toolgate_domain::{Confinement, Places, Ticket};
use toolgate_handlers::redeem;

use super::run::{CANNOT_START, NO_SANDBOX, run_sandboxed};
use super::{Exit, Pins};

/// Run a shell call that toolgate has judged, with the rights that it was given
///
/// Agents' hosts run this, with the ticket that toolgate gave them for the call. A ticket is good for one run of that
/// one line. Exits as the line does, or with 125 if it was not run.
#[derive(clap::Args)]
pub(crate) struct Exec {
    /// The call's ticket
    #[arg(long, value_name = "ID")]
    ticket: String,
    /// The shell that runs the line
    #[arg(long, value_name = "PROGRAM", default_value = "bash")]
    shell: OsString,
    /// The line, exactly as it was judged [default: the one stored with the ticket]
    #[arg(short = 'c', value_name = "LINE", allow_hyphen_values = true)]
    line: Option<String>,
    /// Shell text of the user's own to run before the line, such as aliases
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    before: Option<String>,
    #[command(flatten)]
    pins: Pins,
}

impl Exec {
    pub(crate) fn run(self) -> Exit {
        let places = Arc::new(environment::pinned_places(&self.pins.pins)?);
        match redeem(&TicketFiles::new(Arc::clone(&places)), &self.ticket, self.line.as_deref()) {
            Ok((ticket, line)) => {
                let script = self.before.map(|before| before + "\n").unwrap_or_default() + &line;
                run_ticket(ticket, self.shell, vec!["-c".into(), script.into()], &places)
            }
            Err(error) => Ok(refuse(&error, NO_SANDBOX)),
        }
    }
}

/// Runs `program`, the shell for a redeemed ticket's line, where the ticket says.
pub(crate) fn run_ticket(ticket: Ticket, program: OsString, arguments: Vec<OsString>, places: &Arc<Places>) -> Exit {
    let rights = match ticket.confinement {
        Confinement::Outside { unsafe_folders } => {
            let mut command = Command::new(program);
            if let Some(path) = env::var_os("PATH") {
                // An empty `PATH` would mean the current folder.
                let kept = env::join_paths(env::split_paths(&path).filter(|it| !unsafe_folders.contains(it)))?;
                command.env("PATH", if kept.is_empty() { "/usr/bin:/bin".into() } else { kept });
            }
            return Ok(refuse(&command.args(arguments).exec(), CANNOT_START));
        }
        Confinement::Inside { rights } => rights,
        Confinement::Unavailable(_) => Vec::new(),
    };
    let (project_root, host) = (super::project_root(Some(&ticket.project_root))?, Some(ticket.host.name().to_owned()));
    let grants = rights.into_iter().collect();
    run_sandboxed(&SandboxedCommand { program, arguments, project_root, agent: ticket.agent, host, grants }, places)
}

pub(super) fn refuse(cause: &dyn ToString, status: u8) -> ExitCode {
    // A closed standard error must not change the status.
    _ = writeln!(io::stderr(), "toolgate: {}", terminal::visible_lines(&cause.to_string()));
    ExitCode::from(status)
}
