//! The JSON form of the answers of `check`.

use std::path::Path;

use serde::Serialize;
use toolgate_domain::{Decision, Finding, Remedy, Rule, Verdict};

/// The answer to one call, as JSON.
#[derive(Debug, Serialize)]
pub struct Answer<'a> {
    decision: &'static str,
    /// Whether the ask is a defer, which a host with permissions of its own would decide.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deferred: bool,
    /// Whether the call runs in the sandbox, if it runs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    sandboxed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<Vec<FindingJson<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<RemedyJson<'a>>,
}

#[derive(Debug, Serialize)]
struct FindingJson<'a> {
    gate: &'static str,
    action: &'static str,
    value: &'a str,
    decision: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deferred: bool,
    reason: String,
    rule: Option<RuleJson<'a>>,
}

#[derive(Debug, Serialize)]
struct RuleJson<'a> {
    surface: &'a str,
    pattern: &'a str,
    action: &'static str,
    layer: &'static str,
    file: Option<String>,
    line: u32,
}

#[derive(Debug, Serialize)]
struct RemedyJson<'a> {
    remove: Vec<RuleJson<'a>>,
    add: Vec<AdditionJson<'a>>,
    /// Whether `toolgate init` must create the file first.
    init: bool,
    trust: bool,
    remaining: Vec<FindingJson<'a>>,
}

#[derive(Debug, Serialize)]
struct AdditionJson<'a> {
    surface: &'a str,
    pattern: &'a str,
    file: String,
}

impl<'a> Answer<'a> {
    /// The decision, and for an ask or a deny its first reason.
    pub fn brief(verdict: &Verdict) -> Self {
        let decision = verdict.decision();
        let deciding =
            verdict.non_silent().find(|finding| decision != Decision::Allow && finding.check.decision == decision);
        Self {
            decision: decision.without_host().name(),
            deferred: decision == Decision::Defer,
            sandboxed: verdict.is_sandboxed(),
            reason: deciding.map(Finding::to_string),
            findings: None,
            remedy: None,
        }
    }

    /// As [`Self::brief`], with every finding.
    pub fn full(verdict: &'a Verdict) -> Self {
        Self {
            findings: Some(super::report::rows(verdict).into_iter().map(FindingJson::of).collect()),
            ..Self::brief(verdict)
        }
    }

    /// The deny for a call that could not be read or judged.
    pub fn refusal(cause: impl ToString) -> Self {
        Self {
            decision: Decision::Deny.name(),
            deferred: false,
            sandboxed: false,
            reason: Some(cause.to_string()),
            findings: None,
            remedy: None,
        }
    }

    /// Adds what would allow the call. `own_file` is the user's policy file.
    pub fn with_remedy(self, remedy: &'a Remedy, own_file: &Path) -> Self {
        let add = remedy.additions.iter().map(|addition| AdditionJson {
            surface: &addition.surface,
            pattern: &addition.pattern,
            file: addition.file.as_deref().unwrap_or(own_file).display().to_string(),
        });
        let remedy = RemedyJson {
            remove: remedy.removals.iter().map(RuleJson::of).collect(),
            add: add.collect(),
            init: remedy.additions.iter().any(|it| it.file.is_none())
                || remedy.removals.iter().any(|it| it.origin.file.is_none()),
            trust: remedy.needs_trust,
            remaining: remedy.obstacles.iter().map(FindingJson::of).collect(),
        };
        Self { remedy: (self.decision != Decision::Allow.name()).then_some(remedy), ..self }
    }

    /// Writes the answer as one line.
    pub fn write_line(&self, output: &mut impl std::io::Write) -> std::io::Result<()> {
        crate::terminal::write_json(output, self)
    }
}

impl<'a> FindingJson<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self {
            gate: finding.about.gate.name(),
            action: finding.verb(),
            value: &finding.about.value,
            decision: finding.check.decision.without_host().name(),
            deferred: finding.check.decision == Decision::Defer,
            reason: finding.explain(),
            rule: finding.check.rule.as_ref().map(RuleJson::of),
        }
    }
}

impl<'a> RuleJson<'a> {
    fn of(rule: &'a Rule) -> Self {
        Self {
            surface: &rule.surface,
            pattern: &rule.pattern,
            action: rule.action.name(),
            layer: rule.origin.layer.name(),
            file: rule.origin.file.as_ref().map(|file| file.display().to_string()),
            line: rule.origin.line,
        }
    }
}
