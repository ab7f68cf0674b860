//! The handlers of host events, with every role mocked.

use std::sync::Arc;

use pollster::block_on;
use toolgate_domain::*;
use toolgate_handlers::{AgentPrepHandler, PermissionGateHandler};

fn session() -> Arc<MockGateHandlerSession> {
    let mut session = MockGateHandlerSession::new();
    let context = Arc::new(HostContext::new(Host::Other, "/app"));
    session.expect_begin_call().returning(move |call, _| Ok(ToolCallContext::new(call, context.clone())));
    session.expect_set_active_agent().return_const(());
    Arc::new(session)
}

fn refreshed_once() -> Arc<MockSessionLifecycle> {
    let mut lifecycle = MockSessionLifecycle::new();
    lifecycle.expect_refresh().once().return_const(());
    Arc::new(lifecycle)
}

/// A handler that knows only `bash`, and must report one gate error.
fn failing_handler(tool_calls: MockGatePipeline, runner: MockRunGates) -> PermissionGateHandler {
    let mut registry = MockToolRegistry::new();
    registry.expect_is_registered().returning(|tool| tool == "bash");
    let mut reporter = MockDecisionReporter::new();
    reporter.expect_log().withf(|_, entry| entry.resolution == Some(Resolution::GateError)).once().return_const(());
    reporter.expect_emit().withf(|_, event| event.resolution == Resolution::GateError).once().return_const(());
    PermissionGateHandler {
        session: session(),
        lifecycle: refreshed_once(),
        registry: Arc::new(registry),
        tool_calls: Arc::new(tool_calls),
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
    let handler = failing_handler(MockGatePipeline::new(), MockRunGates::new());
    let outcome = block_on(handler.tool_call(ToolCall::new("ghost", Request::Bookkeeping), CallFacts::default()));
    assert_eq!(outcome, blocked("the host has no tool named \"ghost\""));
}

#[test]
fn a_panic_in_a_gate_blocks_the_call() {
    let mut pipeline = MockGatePipeline::new();
    pipeline.expect_gates().returning(|_| panic!("out of range"));
    let handler = failing_handler(pipeline, MockRunGates::new());
    let outcome = block_on(handler.tool_call(ToolCall::shell("ls"), CallFacts::default()));
    assert_eq!(outcome, blocked("internal error: out of range"));
}

#[test]
fn a_failed_prompt_blocks_the_call() {
    let (mut pipeline, mut runner) = (MockGatePipeline::new(), MockRunGates::new());
    pipeline.expect_gates().returning(|_| Ok(vec![GateResult::NotApplicable]));
    runner.expect_run().returning(|_, _, _| Err(GateError::Prompt("the host hung up".into())));
    let outcome = block_on(failing_handler(pipeline, runner).tool_call(ToolCall::shell("ls"), CallFacts::default()));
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
    let mut resolver = MockPermissionResolver::new();
    resolver.expect_resolve().returning(|_, intent| {
        let name = match intent {
            AccessIntent::WholeSurface(surface) => surface.as_str(),
            AccessIntent::Value { values, .. } => &values[0],
            _ => "",
        };
        let is_denied = ["write", "edit", "bash", "db:drop", "deploy"].contains(&name);
        Check::new(if is_denied { Decision::Deny } else { Decision::Ask }, Basis::Rule, "*")
    });
    let (mut skills, mut inputs) = (MockSkillRecorder::new(), MockToolCallGateInputs::new());
    skills.expect_set_skills().withf(|skills| skills.len() == 2).once().return_const(());
    inputs.expect_settings().returning(|_| Arc::default());
    let handler = AgentPrepHandler {
        session: session(),
        lifecycle: refreshed_once(),
        skills: Arc::new(skills),
        inputs: Arc::new(inputs),
        resolver: Arc::new(resolver),
        registry: Arc::new(registry),
    };

    let loaded = ["deploy", "review"].map(|name| Skill { name: name.into(), path: format!("/skills/{name}").into() });
    let tools = ["Write", "powershell", "mcp__db__drop"].map(String::from).into();
    assert_eq!(handler.prepare(None, loaded.into()), Ok(Hidden { tools, skills: vec!["deploy".into()] }));
}
