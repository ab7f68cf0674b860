//! A parent session's answer to a subagent that has no user of its own.
//!
//! The call goes through the same runner as the parent's own calls, with the subagent's asks added to it. Suppose that
//! the parent's policy allows `make *`. If the subagent asks about `make` only because no rule of its own covers it,
//! that allow answers. If the subagent has a rule that asks about `make deploy`, the user is asked, unless they have
//! already approved that command under that same rule.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use toolgate_domain::{
    AccessIntent, Answer, Approval, Basis, BlockingPool, CallFacts, Check, Decision, Evaluation, ForwardedAsk, Gate,
    GateDescriptor, GateError, GateHandlerSession, GatePipeline, GateResult, HandleForwardedAsk, HostDialog,
    NonDefaultAsk, Outcome, PolicyView, RunGates, Settlement, ToolCall, ToolCallContext, describe, surface,
};

use super::{AuthorizerChain, Refreshing};
use crate::unwind::catching_async;

/// Answers the asks that subagents forward.
pub struct ForwardedAskHandler {
    /// Joins a call with the session's facts.
    pub session: Arc<dyn GateHandlerSession>,
    /// The session's settings and approvals.
    pub policy: Arc<dyn PolicyView>,
    /// The gates of a tool call.
    pub tool_calls: Arc<dyn GatePipeline>,
    /// Judges, prompts and records.
    pub runner: Arc<dyn RunGates>,
    /// Where judging runs.
    pub pool: Arc<dyn BlockingPool>,
}

#[async_trait]
impl HandleForwardedAsk for ForwardedAskHandler {
    async fn answer(
        &self,
        call: ToolCall,
        facts: CallFacts,
        ask: ForwardedAsk,
        dialog: Arc<dyn HostDialog>,
    ) -> Result<Answer, GateError> {
        let (ask, policy) = (Arc::new(ask), Arc::clone(&self.policy));
        let pipeline = WithSubagentAsks { pipeline: self.tool_calls.clone(), policy: policy.clone(), ask: ask.clone() };
        let pipeline = Arc::new(Refreshing { session: Arc::clone(&self.session), pipeline: Arc::new(pipeline) });
        let (session, runner, gates) = (Arc::clone(&self.session), Arc::clone(&self.runner), Arc::clone(&pipeline));
        let evaluation = self.pool.run(move || runner.evaluate(Arc::new(session.begin_call(call, facts)?), &*gates));
        let settlement = catching_async(async {
            match evaluation.await? {
                Evaluation::Settled(settlement) => Ok(settlement),
                Evaluation::NeedsAnswer(pending) => {
                    let chain = AuthorizerChain::new(dialog, policy, Arc::clone(&self.pool), Some(ask)).await?;
                    self.runner.prompt(pending, pipeline, Some(Arc::new(chain))).await
                }
            }
        });
        Ok(reply(settlement.await?))
    }
}

fn reply(Settlement { outcome, verdict, answer }: Settlement) -> Answer {
    match (answer, outcome) {
        (Some(answer), _) => answer,
        (None, Outcome::Allow { .. }) => Answer::AuthorizerAllowed,
        (None, _) if verdict.decision() == Decision::Deny => {
            let denies = describe(verdict.at_least(Decision::Deny));
            Answer::AuthorizerDenied(Some(format!("the parent session's policy denies it:\n{denies}")))
        }
        // The call changed while its prompt was open, so the yes was not for what would now run.
        (None, _) => Answer::Unanswered,
    }
}

/// The parent's gates, and an ask for each of the subagent's that the parent's approvals do not answer.
struct WithSubagentAsks {
    pipeline: Arc<dyn GatePipeline>,
    policy: Arc<dyn PolicyView>,
    ask: Arc<ForwardedAsk>,
}

impl GatePipeline for WithSubagentAsks {
    fn gates(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError> {
        let mut gates = self.pipeline.gates(call)?;
        let mut intents = HashMap::<_, Vec<_>>::new();
        for gate in &gates {
            if let GateResult::Check(about) | GateResult::Decided(about, _) = gate {
                intents.entry(&about.value).or_default().push(&about.intent);
            }
        }
        let approvals = self.policy.approvals(call);
        let mut open = Vec::new();
        for ask in &self.ask.non_default_asks {
            // Thousands of values may be covered by the same approvals, and the answer depends on nothing else.
            let mut is_answered_by = HashMap::new();
            for value in &ask.values {
                // The parent's own reading of that part of the call says which of its approvals cover it.
                let intents = intents.get(value).into_iter().flatten();
                let covering: Vec<_> = intents.flat_map(|intent| approvals.covering(call, intent)).collect();
                let key: Vec<_> = covering.iter().map(Arc::as_ptr).collect();
                if !*is_answered_by.entry(key).or_insert_with(|| is_answered(ask, &covering)) {
                    open.push(as_gate_result(ask, value));
                }
            }
        }
        gates.extend(open);
        Ok(gates)
    }
}

/// Whether each rule behind `ask` was answered by one of `approvals`.
fn is_answered(ask: &NonDefaultAsk, approvals: &[Arc<Approval>]) -> bool {
    let is_overridden = |rule| approvals.iter().any(|approval| ask.overridable_by.is_overridden(rule, approval));
    !ask.asks.is_empty() && ask.asks.iter().all(is_overridden)
}

fn as_gate_result(ask: &NonDefaultAsk, value: &str) -> GateResult {
    let surface = ask.asks.first().map_or(surface::FALLBACK, |rule| &rule.surface).to_owned();
    let intent = AccessIntent::Value { surface: surface.clone(), values: vec![value.to_owned()] };
    let check = Check::new(Decision::Ask, Basis::Rule, surface);
    GateResult::Decided(GateDescriptor::new(Gate::Tool, intent, value), Box::new(check))
}
