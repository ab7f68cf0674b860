use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use toolgate_domain::{
    AccessIntent, Answer, Approval, Basis, Decision, DecisionEvent, DecisionReporter, Finding, GateDescriptor,
    GateError, GatePipeline, GatePrompter, GateResult, Grant, Outcome, PermissionResolver, Prompt, Resolution,
    ReviewEntry, RunGates, SessionApprovalRecorder, ToolCallContext, Verdict, describe, surface,
};

const NO_WAY_ROUND: &str = "Do not look for another way to do the same thing. If it is needed, tell the user.";
const CHANGED: &str = "The policy or the files changed while the call waited for approval";
const NOBODY_TO_ASK: &str = "Nobody can be asked in this session. Tell the user what you need.";

/// Settles what the gates found: check, log, prompt, emit and record.
///
/// Every gate is checked before anything is asked, so a deny blocks with no prompt and all asks share one.
pub struct GateRunner {
    resolver: Arc<dyn PermissionResolver>,
    recorder: Arc<dyn SessionApprovalRecorder>,
    prompter: Arc<dyn GatePrompter>,
    reporter: Arc<dyn DecisionReporter>,
}

/// How a call ends.
struct Settlement {
    resolution: Resolution,
    outcome: Outcome,
    detail: Option<String>,
}

impl GateRunner {
    /// A runner over these roles.
    pub fn new(
        resolver: Arc<dyn PermissionResolver>,
        recorder: Arc<dyn SessionApprovalRecorder>,
        prompter: Arc<dyn GatePrompter>,
        reporter: Arc<dyn DecisionReporter>,
    ) -> Self {
        Self { resolver, recorder, prompter, reporter }
    }

    /// Checks every gate, with a resolver alone.
    pub fn check_with(resolver: &dyn PermissionResolver, call: &ToolCallContext, gates: Vec<GateResult>) -> Verdict {
        let mut verdict = Verdict { findings: Vec::with_capacity(gates.len()), bypasses: Vec::new() };
        for gate in gates {
            match gate {
                GateResult::NotApplicable => {}
                GateResult::Bypass(bypass) => verdict.bypasses.push(bypass),
                GateResult::Check(about) => {
                    let check = resolver.resolve(call, &about.intent);
                    let grant = Grant::offer(call, &about.intent, &check, about.grant);
                    verdict.findings.push(Finding { about: GateDescriptor { grant, ..about }, check });
                }
            }
        }
        verdict
    }

    async fn prompt(
        &self,
        call: &ToolCallContext,
        verdict: &Verdict,
    ) -> Result<Result<Settlement, Outcome>, GateError> {
        let asks = verdict.at_least(least_that_asks(call));
        let approvals = merged(asks.iter().filter_map(|ask| ask.approval()));
        let listed = describe(asks.iter().copied());
        let prompt = Prompt { asks: asks.into_iter().cloned().collect(), approvals };
        let answer = match self.prompter.can_ask() {
            true => {
                self.log(call, verdict, None, None);
                self.prompter.ask(call, &prompt).await?
            }
            false => Answer::Unavailable(NOBODY_TO_ASK.to_owned()),
        };
        let allow =
            |resolution| Settlement { resolution, outcome: Outcome::Allow { explicitly_allowed: true }, detail: None };
        let block = |resolution, lead: &str, detail: Option<String>, advice: &str, stop| {
            let said = detail.as_ref().map(|reason| format!("Reason: {reason}\n")).unwrap_or_default();
            Settlement {
                resolution,
                outcome: Outcome::Block { reason: format!("{lead}\n{listed}\n{said}{advice}"), stop },
                detail,
            }
        };
        Ok(Ok(match answer {
            Answer::Once => allow(Resolution::UserApproved),
            Answer::Remember(lifetime) => {
                self.recorder.record(&prompt.approvals, lifetime);
                allow(Resolution::UserApprovedForSession)
            }
            Answer::AuthorizerAllowed => allow(Resolution::AuthorizerAllowed),
            Answer::Refused { reason, stop } => {
                block(Resolution::UserDenied, "The user refused this call:", reason, NO_WAY_ROUND, stop)
            }
            Answer::AuthorizerDenied(reason) => block(
                Resolution::AuthorizerDenied,
                "The user's authorizer refused this call:",
                reason,
                NO_WAY_ROUND,
                false,
            ),
            Answer::Unanswered => block(
                Resolution::PromptUnanswered,
                "toolgate asked about this call and got no answer:",
                None,
                NO_WAY_ROUND,
                false,
            ),
            Answer::Unavailable(advice) => block(
                Resolution::ConfirmationUnavailable,
                "toolgate needs the user's approval for this call:",
                None,
                &advice,
                false,
            ),
            Answer::LeftToHost(addition) => {
                return Ok(Err(Outcome::Ask(format!("toolgate asks:\n{listed}\n{addition}"))));
            }
        }))
    }

    fn log(&self, call: &ToolCallContext, verdict: &Verdict, resolution: Option<Resolution>, detail: Option<String>) {
        let findings = verdict.at_least(Decision::Allow).into_iter().cloned().collect();
        self.reporter.log(call, &ReviewEntry { resolution, decision: verdict.decision(), findings, detail });
    }

    fn report_bypasses(&self, call: &ToolCallContext, verdict: &Verdict) {
        let resolution = Resolution::InfrastructureAutoAllowed;
        for bypass in &verdict.bypasses {
            let value = bypass.value.clone();
            if bypass.logged {
                let detail = Some(value.clone());
                let entry = ReviewEntry {
                    resolution: Some(resolution),
                    decision: Decision::Allow,
                    findings: Vec::new(),
                    detail,
                };
                self.reporter.log(call, &entry);
            }
            if bypass.emitted {
                let surface = bypass.surface.to_owned();
                self.reporter.emit(
                    call,
                    &DecisionEvent { surface, value, resolution, origin: "builtin", matched_pattern: None },
                );
            }
        }
    }

    fn emit(&self, call: &ToolCallContext, verdict: &Verdict, settled: Resolution) {
        for Finding { about, check } in verdict.non_silent() {
            let resolution = match check.decision {
                Decision::Allow => allowed_by(&check.basis),
                // A deny came first, so this was never put to anybody.
                Decision::Defer | Decision::Ask if settled == Resolution::PolicyDeny => continue,
                Decision::Defer if call.session.host.can_defer() => Resolution::Deferred,
                _ => settled,
            };
            self.reporter.emit(
                call,
                &DecisionEvent {
                    surface: surface::both_directions(&check.surface).unwrap_or(&check.surface).to_owned(),
                    value: about.value.clone(),
                    resolution,
                    origin: check.origin_name(),
                    matched_pattern: check.rule.as_ref().map(|rule| rule.pattern.to_string()),
                },
            );
        }
    }
}

#[async_trait]
impl RunGates for GateRunner {
    fn check(&self, call: &ToolCallContext, gates: Vec<GateResult>) -> Verdict {
        Self::check_with(&*self.resolver, call, gates)
    }

    async fn run(
        &self,
        call: &ToolCallContext,
        gates: Vec<GateResult>,
        pipeline: Arc<dyn GatePipeline>,
    ) -> Result<Outcome, GateError> {
        let asks = |verdict: &Verdict| (least_that_asks(call)..=Decision::Ask).contains(&verdict.decision());
        let mut verdict = self.check(call, gates);
        self.report_bypasses(call, &verdict);
        if asks(&verdict) && self.prompter.can_ask() {
            self.prompter.wait_turn().await;
            verdict = self.check(call, verdict.findings.into_iter().map(|finding| finding.about.into()).collect());
        }
        let settlement = match asks(&verdict) {
            true => match self.prompt(call, &verdict).await? {
                Ok(yes @ Settlement { outcome: Outcome::Allow { .. }, .. }) => {
                    let now = self.check(call, pipeline.gates(call)?);
                    match overtaken(&verdict, &now, least_that_asks(call)) {
                        Some(block) => {
                            verdict = now;
                            block
                        }
                        None => yes,
                    }
                }
                Ok(settlement) => settlement,
                Err(left_to_host) => return Ok(left_to_host),
            },
            false => by_policy(&verdict),
        };
        self.log(call, &verdict, Some(settlement.resolution), settlement.detail);
        self.emit(call, &verdict, settlement.resolution);
        Ok(settlement.outcome)
    }
}

/// A defer asks where the host has no permissions of its own.
fn least_that_asks(call: &ToolCallContext) -> Decision {
    if call.session.host.can_defer() { Decision::Ask } else { Decision::Defer }
}

fn by_policy(verdict: &Verdict) -> Settlement {
    match verdict.decision() {
        Decision::Allow => {
            let mut lifted = verdict.non_silent().map(|finding| allowed_by(&finding.check.basis));
            let resolution = lifted.find(|&it| it != Resolution::PolicyAllow).unwrap_or(Resolution::PolicyAllow);
            Settlement {
                resolution,
                outcome: Outcome::Allow { explicitly_allowed: verdict.is_explicitly_allowed() },
                detail: None,
            }
        }
        Decision::Defer => Settlement { resolution: Resolution::Deferred, outcome: Outcome::Defer, detail: None },
        Decision::Ask | Decision::Deny => {
            let denies = verdict.at_least(Decision::Deny);
            let detail = denies.iter().find_map(|deny| Some(deny.check.rule.as_ref()?.reason.as_ref()?.to_string()));
            let reason = format!("toolgate denied this call:\n{}\n{NO_WAY_ROUND}", describe(denies));
            Settlement { resolution: Resolution::PolicyDeny, outcome: Outcome::block(reason), detail }
        }
    }
}

/// The block for a call that was approved as `asked`, if it is `now` denied or asks something that nobody was shown.
fn overtaken(asked: &Verdict, now: &Verdict, least: Decision) -> Option<Settlement> {
    if now.decision() == Decision::Deny {
        return Some(by_policy(now));
    }
    let mut answered = HashMap::<_, Vec<_>>::new();
    for ask in asked.at_least(least) {
        answered.entry(&ask.about.value).or_default().push(ask);
    }
    let mut unseen = now.at_least(least);
    unseen.retain(|new| !answered.get(&new.about.value).into_iter().flatten().any(|old| answers(old, new)));
    if unseen.is_empty() {
        return None;
    }
    let reason = format!("{CHANGED}, and this was not asked:\n{}\nRepeat the call to ask again.", describe(unseen));
    let detail = Some(CHANGED.to_owned());
    Some(Settlement { resolution: Resolution::PromptUnanswered, outcome: Outcome::block(reason), detail })
}

/// Whether a yes to `old` is a yes to `new`, which has the same value.
fn answers(old: &Finding, new: &Finding) -> bool {
    let is_same_file = !matches!(new.about.intent, AccessIntent::Path(_)) || old.about.intent == new.about.intent;
    let has_no_new_ask = match new.check.asks.is_empty() {
        true => old.check.basis == new.check.basis,
        false => new.check.asks.iter().all(|ask| old.check.asks.contains(ask)),
    };
    is_same_file && has_no_new_ask
}

fn allowed_by(basis: &Basis) -> Resolution {
    match basis {
        Basis::Approval => Resolution::SessionApproved,
        Basis::Yolo => Resolution::AutoApproved,
        _ => Resolution::PolicyAllow,
    }
}

/// Keeps one approval for each grant, so that the prompt shows each pattern once.
fn merged(offers: impl Iterator<Item = Approval>) -> Vec<Approval> {
    let (mut approvals, mut indices) = (Vec::<Approval>::new(), HashMap::new());
    for new in offers {
        let index = *indices.entry(new.grant.clone()).or_insert(approvals.len());
        match approvals.get_mut(index) {
            Some(approval) => {
                let added: Vec<_> = new.lifts.into_iter().filter(|ask| !approval.lifts.contains(ask)).collect();
                approval.lifts.extend(added);
            }
            None => approvals.push(new),
        }
    }
    approvals
}
