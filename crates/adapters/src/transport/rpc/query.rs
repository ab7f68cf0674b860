//! `policy/check` and `policy/tool`, by which other extensions query the policy. Nobody is asked, and nothing is logged.

use serde_json::{Value, json};
use toolgate_domain::{AccessIntent, Basis, CallFacts, Check, Decision, Gate, surface};

use super::messages::{Reply, RpcError};
use super::session::Session;
use super::wire::{AgentStart, Call, CheckQuery, Tool, ToolQuery};
use crate::mcp;

/// What the gates would say of `value` on a surface. With no value, the surface's catch-all answers.
pub(super) fn check(session: &Session, query: &CheckQuery) -> Reply {
    let Some(value) = query.value.as_deref().filter(|value| !value.is_empty()) else {
        return Ok(result(&query.surface, &catch_all(session, &query.surface)?));
    };
    let name = query.surface.to_lowercase();
    let (tool, field, gate) = match name.as_str() {
        surface::PATH => ("edit", "path", Some(Gate::Path)),
        surface::PATH_READ => ("read", "path", Some(Gate::Path)),
        surface::PATH_WRITE => ("write", "path", Some(Gate::Path)),
        surface::EXTERNAL => ("edit", "path", Some(Gate::ExternalDirectory)),
        surface::EXTERNAL_READ => ("read", "path", Some(Gate::ExternalDirectory)),
        surface::EXTERNAL_WRITE => ("write", "path", Some(Gate::ExternalDirectory)),
        surface::BASH => (surface::BASH, "command", None),
        surface::MCP => (surface::MCP, "tool", None),
        surface::SKILL | surface::TASK => (name.as_str(), "name", None),
        surface::WEBFETCH => (surface::WEBFETCH, "url", None),
        file_tool if surface::takes_paths(file_tool) => (file_tool, "path", None),
        _ => (query.surface.as_str(), "value", None),
    };
    let call = session.read_call(&Call::of(tool, &json!({ field: value })));
    let verdict = session.handlers.checks.check(call, CallFacts::default())?;
    let findings = verdict.at_least(Decision::Allow);
    let strictest = findings.iter().find(|finding| gate.is_none_or(|gate| finding.about.gate == gate));
    let silence = Check::new(Decision::Allow, Basis::Silent, name.clone());
    Ok(result(&query.surface, strictest.map_or(&silence, |finding| &finding.check)))
}

pub(super) fn tool(session: &Session, ToolQuery { tool }: ToolQuery) -> Reply {
    let state = catch_all(session, &tool)?.decision.without_host().name();
    let tools = Some(vec![Tool { name: tool, active: None, server: None }]);
    let hidden = session.prepare(AgentStart {
        agent: session.start.context(&session.backend.places).agent,
        tools,
        skills: Vec::new(),
    })?;
    Ok(json!({ "state": state, "fullyDenied": hidden["tools"] != json!([]) }))
}

fn catch_all(session: &Session, tool: &str) -> Result<Check, RpcError> {
    let intent = match mcp::targets_of_name(tool, &session.mcp_servers()) {
        Some(values) => AccessIntent::Value { surface: surface::MCP.to_owned(), values },
        None => AccessIntent::Value { surface: tool.to_lowercase(), values: vec!["*".to_owned()] },
    };
    let policy = session.handlers.policy.active_policy()?;
    Ok(policy.check_rules(&intent))
}

fn result(asked: &str, check: &Check) -> Value {
    let consulted = surface::both_directions(&check.surface).unwrap_or(&check.surface);
    let source = match (&check.basis, consulted) {
        (Basis::Approval, _) => "session",
        (Basis::Fallback | Basis::Silent, _) => "default",
        (_, surface::BASH | surface::MCP | surface::SKILL) => consulted,
        (_, surface::PATH | surface::EXTERNAL) => "special",
        _ => "tool",
    };
    json!({
        "toolName": asked,
        "state": check.decision.without_host().name(),
        "matchedPattern": check.rule.as_ref().map(|rule| &*rule.pattern),
        "reason": check.rule.as_ref().and_then(|rule| rule.reason.as_deref()),
        "source": source,
        "origin": check.origin_name(),
    })
}
