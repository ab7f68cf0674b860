//! The one cycle of judging, prompting and recording that every call goes through.
//!
//! ```text
//! evaluate ── needs nobody ─────────────────────────────────────────────▶ report
//!    └─ asks ─▶ wait for its turn ─▶ judge again ─▶ prompt ─▶ record ─▶ judge again ─▶ report
//! ```

mod ending;
mod report;

use std::sync::Arc;

use async_trait::async_trait;
use toolgate_domain::{
    Answer, Approval, BlockingPool, Breadth, CurrentThread, Decision, DecisionReporter, Evaluation, GateError,
    GatePipeline, GatePrompter, GateResult, Lifetime, PendingCall, PermissionResolver, Prompt, RunGates,
    SessionApprovalRecorder, Settlement, ToolCallContext, Verdict,
};
use tracing::{Instrument, debug_span};

use ending::Ending;
use report::Report;

use crate::analysis::programs::ProgramTable;
use crate::checks::check_all;

const NOBODY_TO_ASK: &str = "Nobody can be asked in this session. Tell the user what you need.";

/// Acts on what the gates found: it checks, logs, prompts, emits and records.
///
/// Every gate is checked before anything is asked, so a deny blocks with no prompt and all of a call's asks share one.
#[derive(Clone)]
pub struct GateRunner {
    resolver: Arc<dyn PermissionResolver>,
    recorder: Arc<dyn SessionApprovalRecorder>,
    prompter: Arc<dyn GatePrompter>,
    reporter: Arc<dyn DecisionReporter>,
    pool: Arc<dyn BlockingPool>,
}

impl GateRunner {
    /// A runner over these roles. After a wait it judges on whichever thread polls it.
    pub fn new(
        resolver: Arc<dyn PermissionResolver>,
        recorder: Arc<dyn SessionApprovalRecorder>,
        prompter: Arc<dyn GatePrompter>,
        reporter: Arc<dyn DecisionReporter>,
    ) -> Self {
        Self { resolver, recorder, prompter, reporter, pool: Arc::new(CurrentThread) }
    }

    /// Does the blocking parts of [prompting](RunGates::prompt) in `pool`.
    pub fn with_pool(self, pool: Arc<dyn BlockingPool>) -> Self {
        Self { pool, ..self }
    }

    /// Checks every gate, with a resolver alone.
    pub fn check_with(resolver: &dyn PermissionResolver, call: &ToolCallContext, gates: Vec<GateResult>) -> Verdict {
        check_all(&|intent| resolver.resolve(call, intent), call, gates)
    }

    fn report<'a>(&'a self, call: &'a ToolCallContext) -> Report<'a> {
        Report { reporter: &*self.reporter, call }
    }

    /// Ends the call by the policy, unless the verdict asks.
    fn settle_unless_it_asks(&self, call: Arc<ToolCallContext>, verdict: Verdict) -> Evaluation<Settlement> {
        if (least_that_asks(&call)..=Decision::Ask).contains(&verdict.decision()) {
            return Evaluation::NeedsAnswer(PendingCall { call, verdict });
        }
        let ending = Ending::by_policy(&verdict);
        Evaluation::Settled(self.end(&call, verdict, ending, None))
    }

    /// Records the answer. A yes holds only if the call still asks for nothing more than the prompt showed.
    fn conclude(
        &self,
        PendingCall { call, verdict }: PendingCall,
        prompt: &Prompt,
        answer: Answer,
        pipeline: &dyn GatePipeline,
    ) -> Result<Settlement, GateError> {
        self.record(&call, prompt, &answer);
        if answer.is_yes() {
            let now = self.check(&call, pipeline)?;
            if let Some(ending) = Ending::if_changed(prompt, &now, least_that_asks(&call)) {
                return Ok(self.end(&call, now, ending, None));
            }
        }
        let ending = Ending::by_answer(prompt, &answer);
        Ok(self.end(&call, verdict, ending, Some(answer)))
    }

    fn record(&self, call: &ToolCallContext, prompt: &Prompt, answer: &Answer) {
        // A subagent keeps its own approvals, and its parent only those that are for every agent.
        let (approvals, lifetime) = match (answer, &call.forwarded_from) {
            (Answer::Remember(lifetime), None) => (Approval::to_keep(&prompt.approvals, *lifetime), *lifetime),
            (Answer::RememberAllEdits, None) => (Vec::from_iter(prompt.all_edits.clone()), Lifetime::Session),
            (Answer::RememberForEveryAgent, Some(_)) => (prompt.approvals.clone(), Lifetime::Session),
            _ => return,
        };
        let _span = debug_span!("record", ?lifetime).entered();
        if let Err(error) = self.recorder.record(&call.call, &approvals, lifetime) {
            tracing::warn!(%error, "cannot store an approval");
            self.reporter
                .warn(&format!("Your approval was not stored, so it lasts only until the agent exits: {error}"));
        }
    }

    fn end(&self, call: &ToolCallContext, verdict: Verdict, ending: Ending, answer: Option<Answer>) -> Settlement {
        if let Some(resolution) = ending.resolution {
            let _span = debug_span!("report", resolution = resolution.name()).entered();
            self.report(call).ending(&verdict, resolution, ending.detail);
        }
        Settlement { outcome: ending.outcome, verdict, answer }
    }
}

#[async_trait]
impl RunGates for GateRunner {
    fn check(&self, call: &ToolCallContext, pipeline: &dyn GatePipeline) -> Result<Verdict, GateError> {
        let gates = debug_span!("gates").in_scope(|| pipeline.gates(call))?;
        let _span = debug_span!("check", parts = gates.len()).entered();
        Ok(Self::check_with(&*self.resolver, call, gates))
    }

    fn evaluate(
        &self,
        call: Arc<ToolCallContext>,
        pipeline: &dyn GatePipeline,
    ) -> Result<Evaluation<Settlement>, GateError> {
        let verdict = self.check(&call, pipeline)?;
        self.report(&call).bypasses(&verdict);
        Ok(self.settle_unless_it_asks(call, verdict))
    }

    async fn prompt(
        &self,
        mut pending: PendingCall,
        pipeline: Arc<dyn GatePipeline>,
        prompter: Option<Arc<dyn GatePrompter>>,
    ) -> Result<Settlement, GateError> {
        let prompter = prompter.unwrap_or_else(|| Arc::clone(&self.prompter));
        let can_ask = prompter.can_ask();
        if can_ask && prompter.has_queue() {
            prompter.wait_turn().instrument(debug_span!("wait_turn")).await;
            let (runner, call, pipeline) = (self.clone(), pending.call, Arc::clone(&pipeline));
            let judged_again = self.pool.run(move || {
                let verdict = runner.check(&call, &*pipeline)?;
                Ok(runner.settle_unless_it_asks(call, verdict))
            });
            pending = match judged_again.await? {
                Evaluation::Settled(settlement) => return Ok(settlement),
                Evaluation::NeedsAnswer(pending) => pending,
            };
        }

        let runner = self.clone();
        let announced = self.pool.run(move || {
            if can_ask {
                runner.report(&pending.call).waiting(&pending.verdict);
            }
            let mut asks: Vec<_> =
                pending.verdict.at_least(least_that_asks(&pending.call)).into_iter().cloned().collect();
            // Only now, because most calls never prompt and this reads much of the table of programs.
            let breadth = Breadth::new(&ProgramTable);
            asks.iter_mut().for_each(|ask| breadth.narrow(ask, &pending.call));
            Ok((Prompt::new(asks).offering(pending.verdict.all_edits.as_deref().cloned(), &pending.call.call), pending))
        });
        let (prompt, pending) = announced.await?;
        let answer = match can_ask {
            true => prompter.ask(&pending.call, &prompt).instrument(debug_span!("ask")).await?,
            false => Answer::Unavailable(NOBODY_TO_ASK.to_owned()),
        };

        let runner = self.clone();
        self.pool.run(move || runner.conclude(pending, &prompt, answer, &*pipeline)).await
    }
}

/// A defer asks unless the host's own permissions will decide. They never see a subagent's forwarded call.
fn least_that_asks(call: &ToolCallContext) -> Decision {
    let can_defer = call.session.host.can_defer() && call.forwarded_from.is_none();
    if can_defer { Decision::Ask } else { Decision::Defer }
}
