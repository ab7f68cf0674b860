//! Judges calls with `toolgate-domain` and `toolgate-gates` alone: no disk, no runtime, no prompt.
//!
//! Run it with `cargo run -p toolgate-gates --example embed`.

use std::error::Error;
use std::io::Write;
use std::sync::Arc;

use toolgate_domain::Decision::{Allow, Ask, Deny};
use toolgate_domain::{
    CallFacts, FileTool, GateHandlerSession, GatePipeline, Host, HostContext, Layer, MemoryFileSystem,
    PermissionSession, Places, PolicyFile, PolicyFiles, ToolCall,
};
use toolgate_gates::{GateRunner, ToolCallPipeline};

fn main() -> Result<(), Box<dyn Error>> {
    let policy = PolicyFile::new(Layer::Global, None)
        .with("*", [("*", Ask)])
        .with("read", [("*", Allow)])
        .with("path", [("*.env", Deny)])
        .with("bash", [("git status *", Allow), ("cat *", Allow)]);
    let disk = Arc::new(MemoryFileSystem::default().file("/home/me/app/.env").link("/home/me/app/settings", ".env"));
    let places = Arc::new(Places::under("/home/me"));

    let policies = Arc::new(PolicyFiles::from_iter([policy]));
    let session = Arc::new(PermissionSession::new(policies, disk.clone(), places.clone()));
    let pipeline = ToolCallPipeline::new(session.clone(), session.clone(), disk, places);
    session.activate(HostContext::new(Host::Other, "/home/me/app"));

    let calls = [
        (ToolCall::shell("git status --short"), Allow),
        (ToolCall::shell("git status && cat settings"), Deny),
        (ToolCall::file(FileTool::Read, "../notes.txt"), Ask),
    ];
    for (call, expected) in calls {
        let call = session.begin_call(call, CallFacts::default())?;
        let verdict = GateRunner::check_with(&*session, &call, pipeline.gates(&call)?);
        writeln!(std::io::stdout(), "{:5} {}", verdict.decision(), call.call.text())?;
        assert_eq!(verdict.decision(), expected);
    }
    Ok(())
}

#[test]
fn the_example_gets_the_decisions_that_it_expects() -> Result<(), Box<dyn Error>> {
    main()
}
