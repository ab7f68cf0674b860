//! What the sandbox refused, and which refusals are worth reporting.

use std::path::PathBuf;

use crate::{
    AccessIntent, Basis, Check, Decision, Direction, Finding, Gate, GateDescriptor, PathIntent, PathRules,
    PathSpellings, PathTarget, Resolution, ReviewEntry, surface,
};

/// How many different refusals of one command are kept, counting probes and the others separately.
const MAX_KEPT: usize = 100;

/// One thing that a command tried and was not allowed to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// What it tried to use.
    pub subject: Subject,
    /// The rule that refused it, or the reason in plain words.
    pub reason: String,
    /// Whether a grant of the subject would let it through. False for a deny of the user's.
    pub can_be_granted: bool,
    /// Whether programs try this as a matter of course and do without, as with optional settings in the home folder.
    pub is_probe: bool,
}

/// What a command was refused.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A file or folder, resolved.
    Path(PathBuf, Direction),
    /// A connection, as the `network` surface names it: `HOST:PORT` or `unix:PATH`.
    Host(String),
    /// Listening at `ADDRESS:PORT`, where other machines could connect.
    Listen(String),
    /// A variable that the command line names.
    Variable(String),
    /// A process outside the project's sandboxes.
    Process(i32),
}

impl Refusal {
    /// A refusal that a grant would lift.
    pub fn new(subject: Subject, reason: impl Into<String>) -> Self {
        Self { subject, reason: reason.into(), can_be_granted: true, is_probe: false }
    }

    /// A refusal that no grant lifts.
    pub fn firm(subject: Subject, reason: impl Into<String>) -> Self {
        Self { can_be_granted: false, ..Self::new(subject, reason) }
    }

    fn finding(&self) -> Finding {
        let on = |surface: &'static str, value: &String| {
            (surface, AccessIntent::Value { surface: surface.into(), values: vec![value.clone()] }, value.clone())
        };
        let (surface, intent, value) = match &self.subject {
            Subject::Path(path, direction) => {
                let target = PathTarget::Named(PathSpellings { resolved: path.clone(), unresolved: None });
                let intent =
                    AccessIntent::Path(PathIntent { rules: PathRules::EveryAccess, target, direction: *direction });
                (
                    if direction.writes() { surface::PATH_WRITE } else { surface::PATH_READ },
                    intent,
                    path.display().to_string(),
                )
            }
            Subject::Host(name) | Subject::Listen(name) => on(surface::NETWORK, name),
            Subject::Variable(name) => on(surface::ENV, name),
            Subject::Process(pid) => on("process", &pid.to_string()),
        };
        let decision = if self.can_be_granted { Decision::Ask } else { Decision::Deny };
        Finding {
            about: GateDescriptor::new(Gate::Tool, intent, value),
            check: Check::new(decision, Basis::Rule, surface),
        }
    }
}

/// The entry of the review log for one command's refusals. Each is a finding that asks, or denies if no grant lifts it.
pub fn review_entry(refusals: &[Refusal]) -> ReviewEntry {
    let mut findings: Vec<Finding> = refusals.iter().map(Refusal::finding).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.check.decision));
    let decision = findings.first().map_or(Decision::Ask, |finding| finding.check.decision);
    let detail = refusals.first().map(|refusal| refusal.reason.clone());
    ReviewEntry { resolution: Some(Resolution::SandboxRefused), decision, findings, detail }
}

/// The refusals of one command, without repeats and in bounded memory.
#[derive(Debug, Default)]
pub struct Refusals {
    probes: Vec<Refusal>,
    others: Vec<Refusal>,
}

impl Refusals {
    /// Keeps `refusal`, unless its subject is already there.
    pub fn add(&mut self, refusal: Refusal) {
        let kept = if refusal.is_probe { &mut self.probes } else { &mut self.others };
        if kept.len() < MAX_KEPT && kept.iter().all(|known| known.subject != refusal.subject) {
            kept.push(refusal);
        }
    }

    /// The refusals to report for a command that has ended. Probes come last, and only if it failed.
    pub fn worth_telling(mut self, has_succeeded: bool) -> Vec<Refusal> {
        if !has_succeeded {
            self.others.append(&mut self.probes);
        }
        self.others
    }
}
