//! The log entries and decision events of one call.

use toolgate_domain::{
    Decision, DecisionEvent, DecisionReporter, Finding, Resolution, ReviewEntry, ToolCallContext, Verdict, surface,
};

use super::ending::allowed_by;

pub(super) struct Report<'a> {
    pub reporter: &'a dyn DecisionReporter,
    pub call: &'a ToolCallContext,
}

impl Report<'_> {
    pub(super) fn bypasses(&self, verdict: &Verdict) {
        let resolution = Resolution::InfrastructureAutoAllowed;
        for bypass in &verdict.bypasses {
            self.log(&Verdict::default(), Some(resolution), Some(bypass.value.clone()));
            let (surface, value) = (bypass.surface.to_owned(), bypass.value.clone());
            self.emit(&DecisionEvent { surface, value, resolution, origin: "builtin", matched_pattern: None });
        }
    }

    /// The call is about to prompt.
    pub(super) fn waiting(&self, verdict: &Verdict) {
        self.log(verdict, None, None);
    }

    pub(super) fn ending(&self, verdict: &Verdict, of_call: Resolution, detail: Option<String>) {
        self.log(verdict, Some(of_call), detail);
        for Finding { about, check } in verdict.non_silent() {
            let resolution = match check.decision {
                Decision::Allow => allowed_by(&check.basis),
                // The call was denied, so nobody was asked about this finding.
                Decision::Defer | Decision::Ask if of_call == Resolution::PolicyDeny => continue,
                Decision::Defer if self.call.session.host.can_defer() => Resolution::Deferred,
                _ => of_call,
            };
            self.emit(&DecisionEvent {
                surface: surface::both_directions(&check.surface).unwrap_or(&check.surface).to_owned(),
                value: about.value.clone(),
                resolution,
                origin: check.origin_name(),
                matched_pattern: check.rule.as_ref().map(|rule| rule.pattern.to_string()),
            });
        }
    }

    /// A forwarded call is reported by the subagent that made it.
    fn is_ours(&self) -> bool {
        self.call.forwarded_from.is_none()
    }

    fn log(&self, verdict: &Verdict, resolution: Option<Resolution>, detail: Option<String>) {
        if self.is_ours() {
            let findings = verdict.at_least(Decision::Allow).into_iter().cloned().collect();
            self.reporter.log(self.call, &ReviewEntry { resolution, decision: verdict.decision(), findings, detail });
        }
    }

    fn emit(&self, event: &DecisionEvent) {
        if self.is_ours() {
            self.reporter.emit(self.call, event);
        }
    }
}
