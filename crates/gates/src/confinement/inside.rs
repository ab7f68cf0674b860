//! A call that runs in the sandbox: the asks that the kernel's enforcement makes unnecessary, and the rights that the
//! call is given.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use toolgate_domain::shell::ShellCommand;
use toolgate_domain::{
    AccessIntent, Basis, Check, Confinement, Decision, Direction, Finding, PathIntent, PathRules, PathSpellings,
    PathTarget, Right, surface,
};

use super::line::{Line, is_default_defer};
use super::requests;
use crate::context::GateContext;

/// A placeholder name for a file or a program, which no specific rule matches.
const NO_NAME: &str = "-";

pub(super) fn adjust(findings: &mut Vec<Finding>, line: &Line<'_>) -> Confinement {
    let mut rights = rights_of_named(findings, line);
    for finding in findings.iter_mut().filter(|finding| is_contained(finding, line.context)) {
        finding.check = Check::new(Decision::Allow, Basis::Sandboxed, finding.check.surface.clone());
        (finding.about.grant, finding.about.note, finding.about.advice) = (None, None, None);
    }
    rights.extend(requests::add_findings(findings, line));
    let mut seen = HashSet::new();
    rights.retain(|right| seen.insert(right.clone()));
    Confinement::Inside { rights }
}

/// Whether this part asks or defers only over something that the sandbox enforces when the command runs.
fn is_contained(Finding { about, check }: &Finding, context: &GateContext<'_>) -> bool {
    let is_open = matches!(check.decision, Decision::Defer | Decision::Ask);
    if !is_open || !matches!(check.basis, Basis::Rule | Basis::Fallback | Basis::Unknown) {
        return false;
    }
    // A catch-all that asks would ask about a known value too, so it is not the unknown that makes it ask.
    let would_pass = |intent: AccessIntent| {
        let check = context.check(&intent);
        check.decision == Decision::Allow || is_default_defer(&check)
    };
    match &about.intent {
        AccessIntent::Path(PathIntent { target: PathTarget::Unknown, rules: PathRules::Boundary, .. }) => true,
        AccessIntent::Path(PathIntent { target: PathTarget::Unknown, rules, direction }) => {
            would_pass(named(&context.root.join(NO_NAME), *rules, *direction))
        }
        AccessIntent::Path(PathIntent { rules: PathRules::Boundary, .. }) => false,
        AccessIntent::Path(_) | AccessIntent::Command(_) => is_default_defer(check),
        AccessIntent::Variable(None) => true,
        // The sandbox does not protect the project's own files, so a command that could meet a rule on `bash` still asks.
        AccessIntent::UnknownCommand => {
            let could_meet_rule = check.asks.iter().any(|ask| ask.surface == surface::BASH && ask.pattern != "*");
            let any_command = ShellCommand { program: NO_NAME.to_owned(), ..ShellCommand::default() };
            !check.asks.is_empty() && !could_meet_rule && would_pass(AccessIntent::Command(Arc::new(any_command)))
        }
        _ => false,
    }
}

fn named(path: &Path, rules: PathRules, direction: Direction) -> AccessIntent {
    let target = PathTarget::Named(PathSpellings::new(path, path.to_path_buf()));
    AccessIntent::Path(PathIntent { rules, target, direction })
}

/// The rights to what the call names, which it has if it is let through.
///
/// A right also opens what the presets restrict, so a restricted file gets one only if somebody was asked about that
/// file. `stat ~/.ssh/key` is merely deferred, as it reads no content, and must not open the key to the rest of its line.
fn rights_of_named(findings: &[Finding], line: &Line<'_>) -> Vec<Right> {
    let is_asked =
        |check: &Check| check.decision == Decision::Ask || matches!(check.basis, Basis::Approval | Basis::Yolo);
    let is_unrestricted = |path: &Path, direction| {
        let policy = line.context.inputs.policy(line.context.call);
        let check = |path: &Path| policy.check_rules(&named(path, PathRules::EveryAccess, direction));
        [check(path), check(&path.join(NO_NAME))]
            .iter()
            .all(|it| it.decision <= Decision::Defer && it.basis != Basis::Yolo)
    };
    let mut protected = HashSet::new();
    let mut rights = Vec::new();
    for Finding { about, check } in findings.iter().filter(|finding| !finding.check.is_silent()) {
        match &about.intent {
            AccessIntent::Variable(Some(name)) if is_asked(check) => rights.push(Right::Variable(name.clone())),
            AccessIntent::SelfProtection => _ = protected.insert(&about.value),
            AccessIntent::Path(PathIntent { target, rules, direction }) => {
                let Some(path) = target.spellings().map(|path| &path.resolved) else { continue };
                let is_given = match rules {
                    PathRules::EveryAccess | PathRules::Use if is_asked(check) => true,
                    PathRules::Tool(_) | PathRules::WriteVeto => false,
                    // The sandbox follows the allow rules by itself.
                    _ if (check.decision, &check.basis) == (Decision::Allow, &Basis::Rule) => false,
                    _ => is_unrestricted(path, *direction),
                };
                rights.extend(is_given.then(|| Right::Path(path.clone(), *direction)));
            }
            _ => {}
        }
    }
    let changes = line.effects.accesses.iter().filter(|it| it.mode.direction.writes() && protected.contains(&it.shown));
    rights.extend(changes.filter_map(|it| Some(Right::Path(it.resolved()?.to_path_buf(), it.mode.direction))));
    rights
}
