use std::process::ExitCode;
use std::sync::Arc;

use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::log::ReviewLog;
use toolgate_adapters::store::ApprovalFiles;
use toolgate_adapters::transport::rpc::{Backend, Handlers, Roles, serve_standard_streams};
use toolgate_handlers::trust::TrustHandler;

use super::{Exit, places};
use crate::wiring::{Engine, Parts};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Answer an agent over JSON-RPC on standard input and output
    ///
    /// Pi's extension and OpenCode's plugin run this. docs/protocol.md says how any other agent can.
    Serve,
}

impl Command {
    pub(crate) fn run(self) -> Exit {
        let places = places()?;
        let policies = Arc::new(PolicyLoader::new(Arc::clone(&places)));
        let approvals = Arc::new(ApprovalFiles::new(Arc::clone(&places)));
        serve_standard_streams(Backend {
            places: Arc::clone(&places),
            approvals: Arc::clone(&approvals),
            trust: Arc::new(TrustHandler::new(policies.clone())),
            assemble: Box::new(move |Roles { prompter, registry, events }| {
                let parts = Parts::new(&places, policies.clone());
                let parts = Parts { store: Some(approvals.clone()), prompter: Some(prompter), registry, ..parts };
                let Engine { calls, agents, lifecycle, policy, .. } =
                    parts.assemble(|policy| events.logging_to(ReviewLog::new(Arc::clone(&places), policy)));
                Handlers { checks: calls.clone(), calls, agents, lifecycle, policy }
            }),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
