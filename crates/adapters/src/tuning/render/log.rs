//! The output of `log`.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::SystemTime;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use toolgate_domain::tuning::{Record, Summary};
use toolgate_domain::{Decision, Resolution};

use super::{CALL_WIDTH, Printer, counted, percent, torn_note};
use crate::terminal::{excerpt, visible, write_json};

fn local(time: SystemTime) -> String {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);
    Timestamp::try_from(time).map(|time| ZONE.to_datetime(time).strftime("%F %T").to_string()).unwrap_or_default()
}

/// How a call ended, where its decision does not say it all.
fn ending(resolution: Resolution) -> Option<&'static str> {
    Some(match resolution {
        Resolution::PolicyAllow
        | Resolution::PolicyDeny
        | Resolution::Deferred
        | Resolution::InfrastructureAutoAllowed => return None,
        Resolution::SessionApproved => "approved earlier",
        Resolution::UserApproved => "approved",
        Resolution::UserApprovedForSession => "approved for the session",
        Resolution::UserApprovedAlways => "approved always",
        Resolution::UserDenied => "refused",
        Resolution::AutoApproved => "yoloMode",
        Resolution::ConfirmationUnavailable => "blocked, nobody to ask",
        Resolution::GateError => "blocked by an error",
        Resolution::AuthorizerAllowed => "approved by an authorizer",
        Resolution::AuthorizerDenied => "refused by an authorizer",
        Resolution::PromptUnanswered => "unanswered",
        Resolution::SandboxRefused => "sandbox refused",
    })
}

impl Printer<'_> {
    /// One entry of the log. As JSON, it is the `line` that the log holds.
    pub fn entry(&mut self, record: &Record, line: &str) -> io::Result<()> {
        if self.json {
            return write_json(&mut self.output, serde_json::from_str::<&RawValue>(line)?);
        }
        let (style, outcome) = (self.style, record.outcome());
        let place = format!("{} {}", record.past.host.name(), self.path(&record.past.project));
        let ending = record.resolution.and_then(ending).map(|ending| format!("  ({ending})")).unwrap_or_default();
        let call = excerpt(&record.past.call.text(), CALL_WIDTH);
        let decision = style.decision(outcome, format!("{outcome:5}"));
        writeln!(self.output, "{} {decision} {}  {call}{ending}", style.dim(local(record.time)), style.dim(place))?;
        let mut reasons: Vec<String> = Vec::new();
        for finding in record.findings.iter().filter(|finding| finding.decision != Decision::Allow) {
            let rule = match finding.pattern.as_deref().filter(|pattern| *pattern != "*") {
                Some(pattern) => format!("{} \"{pattern}\": {}", finding.surface, finding.decision),
                None => format!("{}: {}", finding.surface, finding.decision),
            };
            let reason = format!("{} ({rule})", finding.cause.as_ref().unwrap_or(&finding.value));
            reasons.extend(Some(reason).filter(|reason| !reasons.contains(reason)));
        }
        let mut reasons = reasons.iter().take(3).chain(&record.detail);
        reasons.try_for_each(|reason| writeln!(self.output, "{:26}{}", "", style.dim(excerpt(reason, CALL_WIDTH))))
    }

    /// Says on standard error what a listing has left out.
    pub fn listing_notes(&mut self, is_empty: bool, torn: u64) -> io::Result<()> {
        self.flush()?;
        if is_empty && !self.json {
            writeln!(io::stderr(), "No decisions in the log match.")?;
        }
        if torn > 0 { writeln!(io::stderr(), "{}", torn_note(torn)) } else { Ok(()) }
    }

    /// The counts of `log --summary`.
    pub fn summary(&mut self, summary: &Summary, torn: u64) -> io::Result<()> {
        let Summary { decisions, answers, prompts, causes, deferred_causes, period } = summary;
        let calls: u64 = decisions.values().sum();
        if self.json {
            let stamp = |time| Timestamp::try_from(time).ok().map(|time| time.to_string());
            let decisions: Map<_, _> =
                decisions.iter().map(|(it, count)| (it.name().to_owned(), json!(count))).collect();
            let listed = |causes: &[(String, u64)]| -> Value {
                causes.iter().map(|(cause, count)| json!({ "cause": cause, "count": count })).collect()
            };
            return self.value(&json!({
                "calls": calls, "decisions": decisions, "answers": answers, "prompts": prompts,
                "causes": listed(causes), "deferredCauses": listed(deferred_causes),
                "first": period.and_then(|it| stamp(it.0)), "last": period.and_then(|it| stamp(it.1)), "torn": torn,
            }));
        }
        let period = period.map(|(first, last)| format!(" from {} to {}", local(first), local(last)));
        writeln!(self.output, "{}{}", self.style.bold(counted(calls, "call")), period.unwrap_or_default())?;
        for (&decision, &count) in decisions {
            let name = match decision {
                Decision::Allow => "allowed",
                Decision::Defer => "left to the host",
                Decision::Ask => "asked",
                Decision::Deny => "denied",
            };
            writeln!(self.output, "{count:9} {:>6}  {}", percent(count, calls), self.style.decision(decision, name))?;
        }
        writeln!(self.output, "toolgate put {} to you.", counted(*prompts, "question"))?;
        if !answers.is_empty() {
            writeln!(self.output, "\n{}", self.style.bold("How the asks ended"))?;
            answers
                .iter()
                .try_for_each(|(name, count)| writeln!(self.output, "{count:9}  {}", name.replace('_', " ")))?;
        }
        let lists =
            [("What prompts most", causes), ("What is left to the host most, which may ask too", deferred_causes)];
        for (title, causes) in lists.iter().filter(|(_, causes)| !causes.is_empty()) {
            writeln!(self.output, "\n{}", self.style.bold(title))?;
            causes.iter().try_for_each(|(cause, count)| writeln!(self.output, "{count:9}  {}", visible(cause)))?;
        }
        if !causes.is_empty() || !deferred_causes.is_empty() {
            writeln!(self.output, "\n`toolgate suggest` proposes rules for these.")?;
        }
        self.gaps(Default::default(), torn)
    }
}
