//! Checks an import on the engine, with one call for each restriction.

use std::sync::Arc;

use toolgate_domain::tuning::{NewRule, PastCall, TuningError};
use toolgate_domain::{Basis, Decision, FileTool, Layer, PolicyFile, PolicyFiles, Request, ToolCall, surface};

use crate::tuning::Tuning;
use crate::tuning::draft::Edited;
use crate::tuning::replay::{Judgement, Replay};

/// Fails if `result` is looser than the host's rules alone, or lifts a restriction of `base`.
pub(super) fn verify(
    tuning: Tuning<'_>,
    source: &[(String, Vec<NewRule>)],
    base: Arc<Edited>,
    result: Arc<Edited>,
) -> Result<(), TuningError> {
    let mut alone = PolicyFile::new(Layer::Global, None);
    for (surface, rules) in source {
        alone = alone.with(surface, rules.iter().map(|rule| (&*rule.pattern, rule.action)));
    }
    let own: Vec<NewRule> = base.stack(tuning.project).rules().map(NewRule::from).collect();
    let mut alone = Replay::new(tuning, Arc::new(PolicyFiles::from_iter([alone])))?;
    let (mut base, mut result) = (Replay::new(tuning, base)?, Replay::new(tuning, result)?);
    for rule in source.iter().flat_map(|(_, rules)| rules).chain(&own) {
        let past = PastCall::new(call_matching(rule, "x"), tuning.project);
        let least = restriction(&alone.judge(&past), true).max(restriction(&base.judge(&past), false));
        let decision = result.judge(&past).decision();
        if decision < least {
            return Err(TuningError(format!(
                "the rules cannot be merged into this policy: `{}` would get {decision} instead of {least}; import them \
                 into a new file with --policy, and merge the two yourself",
                past.call.text(),
            )));
        }
    }
    Ok(())
}

/// The strictest answer that a rule gave for certain. A catch-all's ask counts only if that is to be kept.
fn restriction(judgement: &Judgement, keeps_catch_all: bool) -> Decision {
    let checks = judgement.objections().map(|finding| &finding.check);
    let kept = checks.filter(|check| {
        let is_specific = check.rule.as_ref().is_some_and(|rule| rule.is_restriction());
        check.decision == Decision::Deny
            || (check.basis == Basis::Rule && check.decision.restricts() && (is_specific || keeps_catch_all))
    });
    kept.map(|check| check.decision).max().unwrap_or(Decision::Allow)
}

/// A call that the rule is about, with `filler` for each star.
pub(super) fn call_matching(rule: &NewRule, filler: &str) -> ToolCall {
    let text = rule.pattern.replace('*', filler).replace('?', "x");
    let request = match &*rule.surface {
        surface::BASH => return ToolCall::shell(text),
        surface::PATH_WRITE | surface::EXTERNAL_WRITE => return ToolCall::file(FileTool::Write, text),
        name if surface::takes_paths(name) => {
            return ToolCall::file(FileTool::named(name).unwrap_or(FileTool::Read), text);
        }
        surface::MCP => Request::Mcp { targets: vec![text, "mcp_call".to_owned()], paths: Vec::new() },
        surface::SKILL => Request::Skill(text),
        surface::TASK => Request::Task(text),
        surface::WEBFETCH if text.contains("://") => Request::WebFetch(vec![text]),
        surface::WEBFETCH => Request::WebFetch(vec![format!("https://{text}/")]),
        _ => Request::Other { paths: Vec::new() },
    };
    ToolCall::new(rule.surface.replace(['*', '?'], "x"), request)
}
