use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::disk::RememberingDisk;
use toolgate_adapters::log::ReviewLog;
use toolgate_adapters::store::ApprovalFiles;
use toolgate_adapters::transport::hook::{self, CodeFiles, Handlers, TerminalApprover};
use toolgate_domain::Choice;
use toolgate_handlers::ApproveHandler;

use super::{Exit, places};
use crate::wiring::Parts;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Approve a call that is waiting under a code
    ///
    /// Shows the call, and asks whether to approve it once, for the agent's session, or always in its project. It takes
    /// a person at a terminal.
    Approve {
        /// The code that the agent was given
        code: String,
    },
    /// Answer one hook event of Claude Code, Codex or Gemini CLI
    ///
    /// Reads the event on standard input, and answers in the host's form. `toolgate install` registers it.
    Hook {
        /// The host
        #[arg(value_parser = ["claude", "codex", "gemini"])]
        host: String,
        /// For gemini: a person is present, so ask in its dialog. Without one, an ask hangs Gemini CLI
        #[arg(long)]
        attended: bool,
    },
}

impl Command {
    pub(crate) fn run(self) -> Exit {
        match self {
            Self::Approve { code } => approve(&code),
            Self::Hook { host, attended } => {
                let arguments: Vec<OsString> =
                    [host.into()].into_iter().chain(attended.then(|| "--attended".into())).collect();
                Ok(hook(&arguments))
            }
        }
    }
}

/// `toolgate hook`, given the arguments after `hook`. It needs nothing of clap, and blocks on any failure.
pub(crate) fn hook(arguments: &[OsString]) -> ExitCode {
    hook::run(arguments, |places, prompter| {
        let parts = Parts {
            store: Some(Arc::new(ApprovalFiles::new(Arc::clone(&places)))),
            prompter: Some(prompter),
            disk: Arc::new(RememberingDisk::default()),
            ..Parts::new(&places, Arc::new(PolicyLoader::new(Arc::clone(&places))))
        };
        let engine = parts.assemble(|policy| Arc::new(ReviewLog::new(places, policy)));
        Handlers { calls: engine.calls.clone(), checks: engine.calls, lifecycle: engine.lifecycle }
    })
}

fn approve(code: &str) -> Exit {
    let (approver, places) = (TerminalApprover::open()?, places()?);
    let pending = Arc::new(CodeFiles::new(Arc::clone(&places)));
    let handler = ApproveHandler::new(pending, Arc::new(ApprovalFiles::new(places)), Arc::new(approver));
    let (message, status) = match handler.approve(code)? {
        Choice::Refuse => ("Not approved.", ExitCode::FAILURE),
        Choice::Once | Choice::Remember(_) => ("Approved. Tell the agent to try again.", ExitCode::SUCCESS),
    };
    writeln!(io::stdout(), "{message}")?;
    Ok(status)
}
