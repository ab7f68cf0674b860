//! The handlers of host events, with every role mocked.

use std::sync::Arc;

use pollster::block_on;
use toolgate_domain::*;
use toolgate_handlers::{AgentPrepHandler, PermissionGateHandler};

fn session() -> Arc<MockGateHandlerSession> {
    let mut session = MockGateHandlerSession::new();
    let context = Arc::new(HostContext::new(Host::Other, "/app"));
    session.expect_begin_call().returning(move |call, _| Ok(ToolCallContext::new(call, context.clone())));
    session.expect_set_active_agent().withf(|_, skills| skills.len() == 2).return_const(());
    session.expect_refresh().once().return_const(());
    Arc::new(session)
}

/// A handler that knows only `bash`, and must report one gate error.
fn failing_handler(runner: MockRunGates) -> PermissionGateHandler {
    let mut registry = MockToolRegistry::new();
    registry.expect_is_registered().returning(|tool| tool == "bash");
    let mut reporter = MockDecisionReporter::new();
    reporter.expect_log().withf(|_, entry| entry.resolution == Some(Resolution::GateError)).once().return_const(());
    reporter.expect_emit().withf(|_, event| event.resolution == Resolution::GateError).once().return_const(());
    PermissionGateHandler {
        session: session(),
        policy: Arc::new(MockPolicyView::new()),
        codes: None,
        tickets: None,
        pool: Arc::new(CurrentThread),
        registry: Arc::new(registry),
        tool_calls: Arc::new(MockGatePipeline::new()),
        skill_input: Arc::new(MockGatePipeline::new()),
        runner: Arc::new(runner),
        reporter: Arc::new(reporter),
    }
}

fn blocked(cause: &str) -> Outcome {
    Outcome::block(format!("toolgate blocked this call because it could not judge it: {cause}"))
}

#[test]
fn an_unregistered_tool_is_blocked_before_any_gate() {
    let handler = failing_handler(MockRunGates::new());
    let outcome = block_on(handler.tool_call(ToolCall::new("ghost", Request::Bookkeeping), CallFacts::default()));
    assert_eq!(outcome, blocked("the host has no tool named \"ghost\""));
}

#[test]
fn a_panic_in_a_gate_blocks_the_call() {
    let mut runner = MockRunGates::new();
    runner.expect_evaluate().returning(|_, _| panic!("out of range"));
    let handler = failing_handler(runner);
    let outcome = block_on(handler.tool_call(ToolCall::shell("ls"), CallFacts::default()));
    assert_eq!(outcome, blocked("internal error: out of range"));
}

#[test]
fn a_failed_prompt_blocks_the_call() {
    let mut runner = MockRunGates::new();
    runner
        .expect_evaluate()
        .returning(|call, _| Ok(Evaluation::NeedsAnswer(PendingCall { call, verdict: Verdict::default() })));
    runner.expect_prompt().returning(|_, _, _| Err(GateError::Prompt("the host hung up".into())));
    let outcome = block_on(failing_handler(runner).tool_call(ToolCall::shell("ls"), CallFacts::default()));
    assert_eq!(outcome, blocked("the prompt failed: the host hung up"));
}

#[test]
fn wholly_denied_tools_and_skills_are_hidden() {
    let tool = |name: &str, active, targets: &[&str]| RegisteredTool {
        name: name.into(),
        active,
        mcp_targets: targets.iter().map(|&target| target.into()).collect(),
    };
    let mut registry = MockToolRegistry::new();
    registry.expect_tools().return_const(vec![
        tool("read", true, &[]),
        tool("Write", true, &[]),
        tool("edit", false, &[]),
        tool("powershell", true, &[]),
        tool("mcp__db__drop", true, &["db:drop"]),
        tool("mcp__db__query", true, &["db:query"]),
    ]);
    let file = PolicyFile::new(Layer::Global, None)
        .with("*", [("*", Decision::Ask)])
        .with("mcp", [("db:drop", Decision::Deny)])
        .with("skill", [("deploy", Decision::Deny)]);
    let file =
        ["write", "edit", "bash"].into_iter().fold(file, |file, surface| file.with(surface, [("*", Decision::Deny)]));
    let (disk, places) = (Arc::new(MemoryFileSystem::default()), Arc::new(Places::under("/home/me")));
    let policy = Arc::new(Policy::new([file].into_iter().collect(), "/app".as_ref(), places, disk));
    let mut view = MockPolicyView::new();
    view.expect_active_policy().returning(move || Ok(policy.clone()));
    let handler = AgentPrepHandler { session: session(), policy: Arc::new(view), registry: Arc::new(registry) };

    let loaded = ["deploy", "review"].map(|name| Skill { name: name.into(), path: format!("/skills/{name}").into() });
    let tools = ["Write", "powershell", "mcp__db__drop"].map(String::from).into();
    assert_eq!(handler.prepare(None, loaded.into()), Ok(Hidden { tools, skills: vec!["deploy".into()] }));
}
