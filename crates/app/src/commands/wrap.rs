//! `wrap`: as `exec`, for a host that hands over a whole script with the command line inside it.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;

use toolgate_adapters::environment;
use toolgate_adapters::hosts::{self, ReceivedScript};
use toolgate_adapters::store::TicketFiles;
use toolgate_domain::sandbox::{Sandbox, SandboxedCommand};
use toolgate_domain::{Confinement, Host, Places};
use toolgate_handlers::redeem;

use super::exec::{refuse, run_ticket};
use super::run::{CANNOT_START, NO_SANDBOX, is_sandbox_on, run_sandboxed, system_sandbox};
use super::{Exit, Pins, host_parser};

/// Run a host's script for one shell call, where the ticket in it says
#[derive(clap::Args)]
#[command(hide = true)]
pub(crate) struct Wrap {
    /// The host that wrote the script
    #[arg(value_parser = host_parser(hosts::all()))]
    host: Host,
    /// The script
    script: String,
    #[command(flatten)]
    pins: Pins,
}

impl Wrap {
    pub(crate) fn run(self) -> Exit {
        let places = Arc::new(environment::pinned_places(&self.pins.pins)?);
        let script = hosts::received_script(self.host, &self.script, &places).ok_or("this host sends no scripts")?;
        let Some(id) = &script.ticket else { return self.run_without_ticket(script, &places) };
        let (mut ticket, line) = match redeem(&TicketFiles::new(Arc::clone(&places)), id, None) {
            Ok(redeemed) => redeemed,
            Err(error) => return Ok(refuse(&error, NO_SANDBOX)),
        };
        if let Confinement::Inside { rights } = &mut ticket.confinement {
            rights.extend_from_slice(&script.rights);
        }
        let text = script.with_line(&line, matches!(ticket.confinement, Confinement::Outside { .. }));
        run_ticket(ticket, script.shell, vec!["-c".into(), text.into()], &places)
    }

    /// An agent's command that lost its ticket looks just like one that the user typed. So both are sandboxed.
    fn run_without_ticket(self, script: ReceivedScript, places: &Arc<Places>) -> Exit {
        let ReceivedScript { is_exempt, shell: program, project_root, rights, .. } = script;
        let arguments = vec!["-c".into(), self.script.into()];
        if is_exempt || !is_sandbox_on(&project_root, places) || system_sandbox().probe().is_err() {
            return Ok(refuse(&Command::new(program).args(arguments).exec(), CANNOT_START));
        }
        let (host, grants) = (Some(self.host.name().to_owned()), rights.into_iter().collect());
        run_sandboxed(&SandboxedCommand { program, arguments, project_root, agent: None, host, grants }, places)
    }
}
