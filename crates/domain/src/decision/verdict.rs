//! Everything that was found in a call, and what the host is to do with it.

use std::fmt;

use crate::text::truncate;
use crate::{AccessIntent, Approval, Basis, Bypass, Check, Confinement, Decision, Gate, GateDescriptor};

/// How much of a value a message quotes. It need not repeat a script that its reader wrote.
const MAX_SHOWN_CHARS: usize = 200;

/// One part of a call, with the policy's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// What was checked.
    pub about: GateDescriptor,
    /// What the policy said about it.
    pub check: Check,
}

impl Finding {
    /// What a yes for the session or for always would record.
    pub fn approval(&self) -> Option<Approval> {
        let grant = self.about.grant.clone().filter(|_| !self.check.asks.is_empty())?;
        Some(Approval { grant, lifts: self.check.asks.to_vec() })
    }

    /// What would happen, as a verb: `run`, `read`, `fetch`.
    pub fn verb(&self) -> &'static str {
        match &self.about.intent {
            AccessIntent::Command(_)
            | AccessIntent::Pipeline(_)
            | AccessIntent::UnknownCommand
            | AccessIntent::SelfApproval => "run",
            AccessIntent::Path(path) => path.direction.verb(),
            AccessIntent::Url { .. } => "fetch",
            AccessIntent::Variable(_) => "read",
            AccessIntent::SelfProtection => "use",
            AccessIntent::OverLimit | AccessIntent::Malformed => "call",
            AccessIntent::Value { .. } | AccessIntent::Bookkeeping(_) | AccessIntent::WholeSurface(_) => "use",
        }
    }

    /// Why, with any advice, as a phrase for whoever wrote the call.
    pub fn explain(&self) -> String {
        match self.advice() {
            Some(advice) => format!("{}; {advice}", self.explain_to_user()),
            None => self.explain_to_user(),
        }
    }

    /// How to write the call so that it need not ask.
    pub fn advice(&self) -> Option<&str> {
        let has_unknown_word =
            matches!(self.about.intent, AccessIntent::Command(_)) && self.explain_unknown().is_some();
        let advice = self.about.advice.as_deref().or(has_unknown_word.then_some("write its value out"));
        advice.filter(|_| self.check.decision != Decision::Allow)
    }

    /// Why, as a phrase for the person who is asked.
    pub fn explain_to_user(&self) -> String {
        let cause = self.explain_cause();
        match &self.about.note {
            Some(note) => format!("{cause}; {note}"),
            None => cause,
        }
    }

    /// The rule or the unknown that is behind the answer, without the note.
    pub fn explain_cause(&self) -> String {
        self.explain_unknown().unwrap_or_else(|| self.check.explain())
    }

    /// An unknown file or command could meet every restriction, so quoting one of them would mislead.
    fn explain_unknown(&self) -> Option<String> {
        (self.check.basis == Basis::Unknown && self.check.decision.restricts()).then_some(())?;
        Some(match &self.about.intent {
            AccessIntent::Path(_) => "which file this is cannot be known in advance, and some are restricted".into(),
            AccessIntent::UnknownCommand => "what this runs is not known, and could be something restricted".into(),
            AccessIntent::Variable(None) => "some variables are restricted".into(),
            AccessIntent::Command(command) => {
                let word = command.unknown_argument.as_ref()?;
                format!("`{word}` is not known until the line runs, so {}", self.check.explain())
            }
            _ => return None,
        })
    }

    /// Whether somebody allowed this on purpose, rather than by a catch-all for commands or a fallback.
    fn is_explicit_allow(&self) -> bool {
        match (&self.check.basis, &self.check.rule) {
            (Basis::Approval, _) => true,
            (Basis::Rule, Some(rule)) => !(rule.is_catch_all() && self.check.surface == crate::surface::BASH),
            (Basis::Unknown, Some(_)) => self.about.intent != AccessIntent::UnknownCommand,
            _ => false,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&line(self, &self.explain()))
    }
}

fn line(finding: &Finding, explanation: &str) -> String {
    format!("{} `{}`: {explanation}", finding.verb(), truncate(&finding.about.value, MAX_SHOWN_CHARS))
}

/// Everything that the gates found in a call, before anybody is asked.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Verdict {
    /// Each part that was checked.
    pub findings: Vec<Finding>,
    /// Each part that passed unchecked.
    pub bypasses: Vec<Bypass>,
    /// Where it runs, if it is a shell call and the sandbox is on.
    pub confinement: Option<Confinement>,
    /// If the call is a file tool's change, the approval of every edit in the project.
    pub all_edits: Option<Box<Approval>>,
}

impl Verdict {
    /// The strictest answer.
    pub fn decision(&self) -> Decision {
        self.findings.iter().map(|finding| finding.check.decision).max().unwrap_or(Decision::Allow)
    }

    /// The findings that needed a decision.
    pub fn non_silent(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.check.is_silent())
    }

    /// The findings that are at least as strict as `decision`, strictest first.
    pub fn at_least(&self, decision: Decision) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.non_silent().filter(|finding| finding.check.decision >= decision).collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.check.decision));
        findings
    }

    /// Whether the call runs in the sandbox, if it runs.
    pub fn is_sandboxed(&self) -> bool {
        matches!(self.confinement, Some(Confinement::Inside { .. })) && self.decision() != Decision::Deny
    }

    /// Whether the call is allowed by rules on named surfaces, with a specific rule for every command, or else is
    /// allowed in the sandbox. Only such a call may skip a host's own prompt.
    pub fn is_explicitly_allowed(&self) -> bool {
        let by_rules = || {
            self.non_silent().all(Finding::is_explicit_allow)
                && self.non_silent().any(|finding| finding.about.gate == Gate::Tool)
        };
        let by_sandbox = || self.is_sandboxed() && self.findings.iter().all(|it| it.check.basis != Basis::Yolo);
        self.decision() == Decision::Allow && (by_rules() || by_sandbox())
    }
}

/// Lists findings for the model, with their advice.
pub fn describe<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    list(findings, Finding::explain)
}

/// Lists findings for the person who is asked about them.
pub fn describe_to_user<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    list(findings, Finding::explain_to_user)
}

/// One finding a line and each once, up to a number that anybody will read.
fn list<'a>(findings: impl IntoIterator<Item = &'a Finding>, explain: fn(&Finding) -> String) -> String {
    const MAX_SHOWN: usize = 8;
    let mut lines: Vec<String> = Vec::new();
    let mut findings = findings.into_iter();
    for finding in findings.by_ref() {
        let line = match &finding.check.basis {
            Basis::Broken(_) => format!("- {}", finding.check.explain()),
            _ => format!("- {}", line(finding, &explain(finding))),
        };
        if !lines.contains(&line) {
            lines.push(line);
        }
        if lines.len() == MAX_SHOWN {
            break;
        }
    }
    match findings.count() {
        0 => {}
        more => lines.push(format!("- and {more} more")),
    }
    lines.join("\n")
}

/// What the host is to do with a call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// Run it.
    Allow {
        /// Whether the host may skip its own prompt. See [`Verdict::is_explicitly_allowed`].
        explicitly_allowed: bool,
    },
    /// The host's own permissions decide.
    Defer,
    /// The host is to ask in its own dialog, with this text.
    Ask(String),
    /// Do as `outcome` says, but if the call runs, run it only as `toolgate exec --ticket TICKET`. A session gets this
    /// only if its host has said that it [can wrap commands](crate::Wrapping).
    Wrapped {
        /// The id of the call's [`Ticket`](crate::Ticket).
        ticket: String,
        /// Whether the wrapper will run it in the sandbox. If not, the call has been let out.
        is_sandboxed: bool,
        /// An allow, a defer or an ask.
        outcome: Box<Outcome>,
    },
    /// Do not run it.
    Block {
        /// What to tell the model.
        reason: String,
        /// Whether the user also wants the agent's turn to end.
        stop: bool,
    },
}

impl Outcome {
    /// Blocks the call and lets the agent go on.
    pub fn block(reason: impl Into<String>) -> Self {
        Self::Block { reason: reason.into(), stop: false }
    }
}
