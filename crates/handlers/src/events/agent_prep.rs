use std::sync::Arc;

use toolgate_domain::{
    AccessIntent, CallFacts, Decision, GateError, GateHandlerSession, Hidden, PermissionResolver, PrepareAgent,
    RegisteredTool, Request, SessionLifecycle, Settings, Skill, SkillRecorder, ToolCall, ToolCallGateInputs,
    ToolRegistry, surface,
};

use crate::unwind::catching;

/// Hides the tools and skills that are wholly denied. Hiding saves the model a refusal; the gates do the enforcing.
pub struct AgentPrepHandler {
    /// Names the active agent.
    pub session: Arc<dyn GateHandlerSession>,
    /// Brings the policy up to date.
    pub lifecycle: Arc<dyn SessionLifecycle>,
    /// Learns the skills, for the skill-read gate.
    pub skills: Arc<dyn SkillRecorder>,
    /// Knows which tools are shells.
    pub inputs: Arc<dyn ToolCallGateInputs>,
    /// Says what is denied.
    pub resolver: Arc<dyn PermissionResolver>,
    /// The host's tools.
    pub registry: Arc<dyn ToolRegistry>,
}

impl PrepareAgent for AgentPrepHandler {
    fn prepare(&self, agent: Option<String>, skills: Vec<Skill>) -> Result<Hidden, GateError> {
        catching(|| {
            self.lifecycle.refresh();
            self.session.set_active_agent(agent);
            let skill_names: Vec<String> = skills.iter().map(|skill| skill.name.clone()).collect();
            self.skills.set_skills(skills);

            let no_call = self.session.begin_call(ToolCall::new("", Request::Bookkeeping), CallFacts::default())?;
            let settings = self.inputs.settings(&no_call);
            let is_denied = |intent: &AccessIntent| self.resolver.resolve(&no_call, intent).decision == Decision::Deny;
            let tools = self.registry.tools().into_iter().filter(|tool| tool.active);
            Ok(Hidden {
                tools: tools
                    .filter(|tool| needs(tool, &settings).iter().any(is_denied))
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
