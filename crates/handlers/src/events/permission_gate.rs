use std::sync::Arc;

use async_trait::async_trait;
use toolgate_domain::{
    CallFacts, CheckCall, Decision, DecisionEvent, DecisionReporter, GateError, GateHandlerSession, GatePipeline,
    HandleCall, Outcome, Request, Resolution, ReviewEntry, RunGates, SessionLifecycle, Source, ToolCall,
    ToolCallContext, ToolRegistry, Verdict, surface,
};

use crate::unwind::{catching, catching_async};

/// Handles tool calls and what the user types. Any error or panic on the way blocks the call.
pub struct PermissionGateHandler {
    /// Joins a call with the session's facts.
    pub session: Arc<dyn GateHandlerSession>,
    /// Brings the policy up to date.
    pub lifecycle: Arc<dyn SessionLifecycle>,
    /// The host's tools.
    pub registry: Arc<dyn ToolRegistry>,
    /// The gates of a tool call.
    pub tool_calls: Arc<dyn GatePipeline>,
    /// The gate of `/skill:name`.
    pub skill_input: Arc<dyn GatePipeline>,
    /// Settles what either finds.
    pub runner: Arc<dyn RunGates>,
    /// Hears of the calls that never get as far as the runner's own reports.
    pub reporter: Arc<dyn DecisionReporter>,
}

impl PermissionGateHandler {
    async fn settle(&self, call: ToolCall, facts: CallFacts, source: Source) -> Outcome {
        let begun = catching(|| {
            self.lifecycle.refresh();
            self.session.begin_call(call, facts)
        });
        let call = match begun {
            Ok(call) => ToolCallContext { source, ..call },
            Err(error) => return blocked_by(&error),
        };
        let settled = catching_async(async {
            let pipeline = match source {
                Source::SkillInput => &self.skill_input,
                Source::ToolCall if self.registry.is_registered(&call.call.tool) => &self.tool_calls,
                Source::ToolCall => return Err(GateError::Unregistered(call.call.tool.clone())),
            };
            self.runner.run(&call, pipeline.gates(&call)?, Arc::clone(pipeline)).await
        });
        settled.await.unwrap_or_else(|error| {
            // The reporter may be what failed. The call is blocked either way.
            let _ = catching(|| {
                self.report(&call, &error);
                Ok(())
            });
            blocked_by(&error)
        })
    }

    fn report(&self, call: &ToolCallContext, error: &GateError) {
        let resolution = Resolution::GateError;
        let detail = Some(error.to_string());
        self.reporter.log(
            call,
            &ReviewEntry { resolution: Some(resolution), decision: Decision::Deny, findings: Vec::new(), detail },
        );
        self.reporter.emit(
            call,
            &DecisionEvent {
                surface: call.call.tool.clone(),
                value: call.call.text().into_owned(),
                resolution,
                origin: "fail-closed",
                matched_pattern: None,
            },
        );
    }
}

fn blocked_by(error: &GateError) -> Outcome {
    Outcome::block(format!("toolgate blocked this call because it could not judge it: {error}"))
}

#[async_trait]
impl HandleCall for PermissionGateHandler {
    async fn tool_call(&self, call: ToolCall, facts: CallFacts) -> Outcome {
        self.settle(call, facts, Source::ToolCall).await
    }

    async fn input(&self, text: &str, facts: CallFacts) -> Outcome {
        // As Pi reads it: at the very start, up to the first plain space.
        match text.strip_prefix("/skill:").and_then(|rest| rest.split(' ').next()) {
            Some(name) => {
                let call = ToolCall::new(surface::SKILL, Request::Skill(name.to_owned()));
                self.settle(call, facts, Source::SkillInput).await
            }
            None => Outcome::Allow { explicitly_allowed: false },
        }
    }
}

impl CheckCall for PermissionGateHandler {
    fn check(&self, call: ToolCall, facts: CallFacts) -> Result<Verdict, GateError> {
        catching(|| {
            let call = self.session.begin_call(call, facts)?;
            Ok(self.runner.check(&call, self.tool_calls.gates(&call)?))
        })
    }

    fn refresh(&self) {
        self.lifecycle.refresh();
    }
}
