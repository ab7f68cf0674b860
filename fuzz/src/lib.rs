//! What the fuzz targets share: toolgate over a small project in memory. No input is ever run.

use std::sync::{Arc, LazyLock};

use toolgate_adapters::config;
use toolgate_domain::{
    CallFacts, Decision, GateHandlerSession, GatePipeline, Host, HostContext, MemoryFileSystem, PermissionSession,
    Places, PolicyFile, PolicyFiles, ToolCall,
};
use toolgate_gates::{GateRunner, ToolCallPipeline};

/// The engine under the starter policy.
pub static STARTER: LazyLock<Engine> =
    LazyLock::new(|| Engine::under(config::PolicyLoader::new(Places::under("/home/me").into()).starter()));

/// One session and its pipeline.
pub struct Engine {
    session: Arc<PermissionSession>,
    pipeline: ToolCallPipeline,
}

impl Engine {
    /// A session under `policy` alone.
    pub fn new(policy: PolicyFile) -> Self {
        Self::under(PolicyFiles::from_iter([policy]))
    }

    fn under(policies: PolicyFiles) -> Self {
        let disk = MemoryFileSystem::default()
            .file("/home/me/app/.env")
            .file("/home/me/app/src/a.rs")
            .link("/home/me/app/key", "../.ssh/id_rsa")
            .link("/home/me/app/loop", "loop");
        let (disk, places) = (Arc::new(disk), Arc::new(Places::under("/home/me")));
        let policies = Arc::new(policies);
        let session = Arc::new(PermissionSession::new(policies, disk.clone(), places.clone()));
        session.activate(HostContext::new(Host::Other, "/home/me/app"));
        Self { pipeline: ToolCallPipeline::new(session.clone(), session.clone(), disk, places), session }
    }

    /// The decision on `call`. An error blocks it.
    pub fn decide(&self, call: ToolCall) -> Decision {
        let Ok(call) = self.session.begin_call(call, CallFacts::default()) else { return Decision::Deny };
        let gates = self.pipeline.gates(&call);
        gates.map_or(Decision::Deny, |gates| GateRunner::check_with(&*self.session, &call, gates).decision())
    }
}

/// `text` as one word of a shell line.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Checks that no script hides an `effect` that follows it after a blank line.
pub fn check_script(command: &str, script: &str, effect: &str) {
    let decide = |script: &str| STARTER.decide(ToolCall::shell(format!("{command} {}", quoted(script))));
    if decide(script) == Decision::Allow {
        assert_ne!(decide(&format!("{script}\n\n{effect}")), Decision::Allow);
    }
}
