//! The start of an agent's run.

use std::sync::Arc;

use toolgate_domain::{
    AccessIntent, Decision, GateError, GateHandlerSession, Hidden, PolicyView, PrepareAgent, RegisteredTool, Settings,
    Skill, ToolRegistry, surface,
};

use crate::unwind::catching;

/// Hides the tools and skills that are wholly denied. Hiding saves the model a refusal; the gates do the enforcing.
pub struct AgentPrepHandler {
    /// Learns the active agent and its skills.
    pub session: Arc<dyn GateHandlerSession>,
    /// Says what is denied.
    pub policy: Arc<dyn PolicyView>,
    /// The host's tools.
    pub registry: Arc<dyn ToolRegistry>,
}

impl PrepareAgent for AgentPrepHandler {
    fn prepare(&self, agent: Option<String>, skills: Vec<Skill>) -> Result<Hidden, GateError> {
        catching(|| {
            let skill_names: Vec<String> = skills.iter().map(|skill| skill.name.clone()).collect();
            self.session.refresh();
            self.session.set_active_agent(agent, skills);

            let policy = self.policy.active_policy()?;
            let is_denied = |intent: &AccessIntent| policy.check_rules(intent).decision == Decision::Deny;
            let tools = self.registry.tools().into_iter().filter(|tool| tool.active);
            Ok(Hidden {
                tools: tools
                    .filter(|tool| needs(tool, policy.settings()).iter().any(is_denied))
                    .map(|tool| tool.name)
                    .collect(),
                skills: skill_names
                    .into_iter()
                    .filter(|name| is_denied(&value(surface::SKILL, vec![name.clone()])))
                    .collect(),
            })
        })
    }
}

/// The checks that every call of `tool` must pass.
fn needs(tool: &RegisteredTool, settings: &Settings) -> Vec<AccessIntent> {
    let name = tool.name.to_lowercase();
    if name == "powershell" || settings.shell_alias(&name).is_some() {
        vec![AccessIntent::WholeSurface(surface::BASH.to_owned()), AccessIntent::Bookkeeping(name)]
    } else if tool.mcp_targets.is_empty() {
        vec![AccessIntent::WholeSurface(name)]
    } else {
        vec![value(surface::MCP, tool.mcp_targets.clone())]
    }
}

fn value(surface: &str, values: Vec<String>) -> AccessIntent {
    AccessIntent::Value { surface: surface.to_owned(), values }
}
