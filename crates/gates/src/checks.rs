//! Puts each gate's question to the policy.

use std::collections::HashSet;
use std::sync::Arc;

use toolgate_domain::{
    AccessIntent, AskKey, Check, Finding, GateDescriptor, GateResult, Grant, PathIntent, PathTarget, ToolCallContext,
    Verdict,
};

type Resolve<'a> = &'a dyn Fn(&AccessIntent) -> Check;

/// The verdict on `call`, whose gates gave these results.
pub(crate) fn check_all(resolve: Resolve<'_>, call: &ToolCallContext, gates: Vec<GateResult>) -> Verdict {
    let mut verdict = Verdict { findings: Vec::with_capacity(gates.len()), ..Verdict::default() };
    let mut checks = SharedChecks { resolve, unknowns: Vec::new(), lists: HashSet::new() };
    for gate in gates {
        match gate {
            GateResult::Bypass(bypass) => verdict.bypasses.push(bypass),
            // The first is about the call's own line. Any later one is about a command that the host runs on the side.
            GateResult::Confine(confinement) => _ = verdict.confinement.get_or_insert(confinement),
            GateResult::AllEdits(approval) => verdict.all_edits = Some(Box::new(approval)),
            GateResult::Decided(about, check) => verdict.findings.push(Finding { about, check: *check }),
            GateResult::Check(about) => {
                let check = checks.check(&about.intent);
                let grant = Grant::offer(call, &about.intent, &check, about.grant);
                verdict.findings.push(Finding { about: GateDescriptor { grant, ..about }, check });
            }
        }
    }
    verdict
}

/// Keeps a call's cost from growing with its unknowns times the policy's rules. An unknown path could meet every path
/// rule, and its check lists them all. A script may have thousands of such paths.
struct SharedChecks<'a> {
    resolve: Resolve<'a>,
    /// The answers to the few intents that say nothing but "unknown".
    unknowns: Vec<(AccessIntent, Check)>,
    lists: HashSet<Arc<[AskKey]>>,
}

impl SharedChecks<'_> {
    /// The check for `intent`. Checks whose lists of asks are equal get the same list.
    fn check(&mut self, intent: &AccessIntent) -> Check {
        let is_unknown = matches!(
            intent,
            AccessIntent::UnknownCommand
                | AccessIntent::Variable(None)
                | AccessIntent::Path(PathIntent { target: PathTarget::Unknown, .. })
        );
        if is_unknown && let Some((_, check)) = self.unknowns.iter().find(|(earlier, _)| earlier == intent) {
            return check.clone();
        }
        let mut check = (self.resolve)(intent);
        if !check.asks.is_empty() {
            match self.lists.get(&check.asks) {
                Some(list) => check.asks = Arc::clone(list),
                None => _ = self.lists.insert(Arc::clone(&check.asks)),
            }
        }
        self.unknowns.extend(is_unknown.then(|| (intent.clone(), check.clone())));
        check
    }
}
