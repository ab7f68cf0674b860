//! Decisions on lines that are never run, over a disk in memory.

use std::sync::Arc;

use toolgate_domain::Decision::{Allow, Ask, Deny};
use toolgate_domain::*;
use toolgate_gates::{GateRunner, ToolCallPipeline};

pub(crate) const ROOT: &str = "/home/me/app";

pub(crate) struct Judge {
    session: Arc<PermissionSession>,
    pipeline: ToolCallPipeline,
}

pub(crate) fn disk() -> MemoryFileSystem {
    let files = ["app/.env", "app/README.md", "app/src/main.rs", "app/build/out", "other/notes", ".ssh/key"];
    let disk = files.iter().fold(MemoryFileSystem::default(), |disk, name| disk.file(format!("/home/me/{name}")));
    disk.link("/home/me/app/settings", ".env")
}

impl Judge {
    pub(crate) fn denylist() -> Self {
        let bash = [("*", Allow), ("rm *", Deny), ("git push *", Deny), ("npm publish *", Ask), ("curl * | sh", Deny)];
        Self::new(PolicyFile::new(Layer::Global, None).with("*", [("*", Allow)]).with("bash", bash))
    }

    pub(crate) fn allowlist() -> Self {
        let allowed = ["cat *", "echo *", "ls *", "grep *", "find *", "sed *", "git status *", "npm test *"];
        let policy = PolicyFile::new(Layer::Global, None).with("*", [("*", Ask)]).with("read", [("*", Allow)]);
        Self::new(policy.with("bash", allowed.map(|pattern| (pattern, Allow)).into_iter().chain([("rm -rf *", Deny)])))
    }

    fn new(policy: PolicyFile) -> Self {
        let policy =
            policy.with("path", [("*.env", Deny), ("~/.ssh/*", Deny)]).with("external_directory", [("*", Ask)]);
        let (disk, places) = (Arc::new(disk()), Arc::new(Places::under("/home/me")));
        let policies = Arc::new(PolicyFiles::from_iter([policy]));
        let session = Arc::new(PermissionSession::new(policies, disk.clone(), places.clone()));
        session.activate(HostContext::new(Host::Other, ROOT));
        Self { pipeline: ToolCallPipeline::new(session.clone(), session.clone(), disk, places), session }
    }

    pub(crate) fn decide(&self, line: &str) -> Decision {
        let call = self.session.begin_call(ToolCall::shell(line), CallFacts::default()).unwrap();
        GateRunner::check_with(&*self.session, &call, self.pipeline.gates(&call).unwrap()).decision()
    }
}
