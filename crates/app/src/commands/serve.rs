//! `toolgate serve`.

use std::process::ExitCode;
use std::sync::Arc;

use toolgate::{Engine, EngineBuilder};
use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::environment;
use toolgate_adapters::store::ApprovalFiles;
use toolgate_adapters::transport::rpc::{Backend, Handlers, Roles, serve_standard_streams};
use toolgate_handlers::trust::TrustHandler;

use super::{Exit, Pins};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Answer an agent over JSON-RPC on standard input and output
    ///
    /// Pi's extension and OpenCode's plugin run this. docs/protocol.md says how any other agent can.
    Serve(Pins),
}

impl Command {
    pub(crate) fn run(self) -> Exit {
        let Self::Serve(Pins { pins }) = self;
        let places = Arc::new(environment::pinned_places(&pins)?);
        let policies = Arc::new(PolicyLoader::new(Arc::clone(&places)));
        serve_standard_streams(Backend {
            places: Arc::clone(&places),
            approvals: ApprovalFiles::new(Arc::clone(&places)),
            trust: Arc::new(TrustHandler::new(policies.clone())),
            assemble: Box::new(move |Roles { host, registry, events, pool }| {
                let builder = EngineBuilder::new(Arc::clone(&places)).stored_approvals().review_log().debug_log();
                let Engine { calls, checks, forwarded, agents, lifecycle, policy, .. } = builder
                    .policies(policies.clone())
                    .host_rules(host)
                    .registry(registry)
                    .reporter(events)
                    .pool(pool)
                    .build();
                Handlers { calls, checks, forwarded, agents, lifecycle, policy }
            }),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
