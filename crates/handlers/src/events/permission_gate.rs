//! A tool call, or a skill that the user typed, from its arrival to its outcome.

use std::sync::Arc;

use async_trait::async_trait;
use toolgate_domain::{
    AskRoute, BlockingPool, CallFacts, CheckCall, Decision, DecisionEvent, DecisionReporter, Evaluation, GateError,
    GateHandlerSession, GatePipeline, GatePrompter, GateResult, HandleCall, Outcome, PendingAsks, PendingCall,
    PolicyView, Resolution, ReviewEntry, RunGates, Source, Tickets, ToolCall, ToolCallContext, ToolRegistry, Verdict,
};
use tracing::{Instrument, Span, debug_span};

use crate::prompting::{AuthorizerChain, CodePrompter, Refreshing};
use crate::tickets::with_ticket;
use crate::unwind::{catching, catching_async};

/// Handles tool calls and typed skills. Any error or panic on the way blocks the call.
pub struct PermissionGateHandler {
    /// Joins a call with the session's facts.
    pub session: Arc<dyn GateHandlerSession>,
    /// The settings, which name the user's authorizers.
    pub policy: Arc<dyn PolicyView>,
    /// The host's tools.
    pub registry: Arc<dyn ToolRegistry>,
    /// The gates of a tool call.
    pub tool_calls: Arc<dyn GatePipeline>,
    /// The gate of a typed skill.
    pub skill_input: Arc<dyn GatePipeline>,
    /// Judges, prompts and records.
    pub runner: Arc<dyn RunGates>,
    /// Reports the calls that fail before the runner has reported them.
    pub reporter: Arc<dyn DecisionReporter>,
    /// The approval codes, if calls can be approved by code.
    pub codes: Option<Arc<dyn PendingAsks>>,
    /// The sandbox's tickets, if the host can wrap commands.
    pub tickets: Option<Arc<dyn Tickets>>,
    /// Runs the blocking work of prompting.
    pub pool: Arc<dyn BlockingPool>,
}

impl PermissionGateHandler {
    fn pipeline(&self, source: Source) -> &Arc<dyn GatePipeline> {
        match source {
            Source::ToolCall => &self.tool_calls,
            Source::SkillInput => &self.skill_input,
        }
    }

    /// `None` if `pipeline` declines to walk a tree.
    fn try_evaluate(
        &self,
        call: ToolCall,
        facts: CallFacts,
        source: Source,
        pipeline: &dyn GatePipeline,
    ) -> Option<Evaluation<Outcome>> {
        let begun = catching(|| {
            self.session.refresh();
            self.session.begin_call(call, facts)
        });
        let call = match begun {
            Ok(mut call) => {
                call.source = source;
                Arc::new(call)
            }
            Err(error) => return Some(Evaluation::Settled(blocked_by(&error))),
        };
        let _span = span_of(&call).entered();
        let evaluation = catching(|| {
            if source == Source::ToolCall && !self.registry.is_registered(&call.call.tool) {
                return Err(GateError::Unregistered(call.call.tool.clone()));
            }
            self.runner.evaluate(Arc::clone(&call), pipeline)
        });
        Some(match evaluation {
            Ok(Evaluation::Settled(settlement)) => {
                Evaluation::Settled(with_ticket(settlement, &call, self.tickets.as_deref()))
            }
            Ok(Evaluation::NeedsAnswer(pending)) => Evaluation::NeedsAnswer(pending),
            Err(GateError::NeedsWalk) => return None,
            Err(error) => {
                report_error(&*self.reporter, &call, &error);
                Evaluation::Settled(blocked_by(&error))
            }
        })
    }

    /// The prompter that follows `route`, or `None` for the runner's own.
    async fn prompter(&self, route: AskRoute) -> Result<Option<Arc<dyn GatePrompter>>, GateError> {
        let pool = Arc::clone(&self.pool);
        Ok(match (route, self.codes.clone()) {
            (AskRoute::SessionPrompter, _) | (AskRoute::Code(_), None) => None,
            (AskRoute::Code(route), Some(codes)) => Some(Arc::new(CodePrompter { codes, pool, route })),
            (AskRoute::Dialog(dialog), _) => {
                Some(Arc::new(AuthorizerChain::new(dialog, Arc::clone(&self.policy), pool, None).await?))
            }
        })
    }
}

#[async_trait]
impl HandleCall for PermissionGateHandler {
    fn evaluate(&self, call: ToolCall, facts: CallFacts, source: Source) -> Evaluation<Outcome> {
        let evaluation = self.try_evaluate(call, facts, source, &**self.pipeline(source));
        evaluation.unwrap_or_else(|| Evaluation::Settled(blocked_by(&GateError::NeedsWalk)))
    }

    fn evaluate_if_quick(&self, call: ToolCall, facts: CallFacts, source: Source) -> Option<Evaluation<Outcome>> {
        self.try_evaluate(call, facts, source, &WithoutWalks(&**self.pipeline(source)))
    }

    async fn prompt(&self, pending: PendingCall, route: AskRoute) -> Outcome {
        let call = Arc::clone(&pending.call);
        let pipeline = Refreshing { session: self.session.clone(), pipeline: self.pipeline(call.source).clone() };
        let prompting = async {
            let settlement = self.runner.prompt(pending, Arc::new(pipeline), self.prompter(route).await?).await?;
            let (call, tickets) = (Arc::clone(&call), self.tickets.clone());
            self.pool.run(move || Ok(with_ticket(settlement, &call, tickets.as_deref()))).await
        };
        match catching_async(prompting).instrument(span_of(&call)).await {
            Ok(outcome) => outcome,
            Err(error) => {
                let (outcome, reporter) = (blocked_by(&error), Arc::clone(&self.reporter));
                let reporting = self.pool.run(move || {
                    report_error(&*reporter, &call, &error);
                    Ok(())
                });
                reporting.await.unwrap_or_else(|error| tracing::warn!(%error, "cannot report a failed call"));
                outcome
            }
        }
    }
}

impl CheckCall for PermissionGateHandler {
    fn check(&self, call: ToolCall, facts: CallFacts) -> Result<Verdict, GateError> {
        catching(|| {
            let call = self.session.begin_call(call, facts)?;
            span_of(&call).in_scope(|| self.runner.check(&call, &*self.tool_calls))
        })
    }

    fn refresh(&self) {
        self.session.refresh();
    }
}

struct WithoutWalks<'a>(&'a dyn GatePipeline);

impl GatePipeline for WithoutWalks<'_> {
    fn gates(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError> {
        self.0.gates_without_walks(call)
    }
}

/// The request id leads to the call's entry in the review log. The call's text may hold a secret, so it is left out.
fn span_of(call: &ToolCallContext) -> Span {
    debug_span!("call", request = call.request_id, host = call.session.host.name(), tool = call.call.tool)
}

fn report_error(reporter: &dyn DecisionReporter, call: &ToolCallContext, error: &GateError) {
    let (resolution, detail) = (Resolution::GateError, Some(error.to_string()));
    let entry = ReviewEntry { resolution: Some(resolution), decision: Decision::Deny, findings: Vec::new(), detail };
    let (surface, value) = (call.call.tool.clone(), call.call.text().into_owned());
    let event = DecisionEvent { surface, value, resolution, origin: "fail-closed", matched_pattern: None };
    // The reporter may be what failed. The call is blocked either way.
    let reported = catching(|| {
        reporter.log(call, &entry);
        reporter.emit(call, &event);
        Ok(())
    });
    tracing::warn!(is_reported = reported.is_ok(), "the call could not be judged");
}

fn blocked_by(error: &GateError) -> Outcome {
    Outcome::block(format!("toolgate blocked this call because it could not judge it: {error}"))
}
