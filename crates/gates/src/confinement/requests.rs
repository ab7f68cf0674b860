//! An agent's request for rights that the sandbox has refused, and the rights that the user has kept from earlier ones.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;

use toolgate_domain::shell::{Argument, ShellCommand};
use toolgate_domain::{
    AccessIntent, AskKey, Basis, Check, Decision, Finding, Gate, GateDescriptor, OverridableBy, PathIntent, PathRules,
    PathSpellings, PathTarget, Policy, ProtectedPlaces, REQUEST_WORDS, Right, surface,
};

use super::line::{Line, Question};
use crate::context::GateContext;

const OUTSIDE: &str = "outside";
const USAGE: &str =
    "a request takes read=PATH, write=PATH, edit=PATH, host=HOST:PORT, variable=NAME or outside, with nothing computed";

/// The words of `command` that name what it asks for, if it is a request.
fn requested(command: &ShellCommand) -> &[Argument] {
    let is_request = command.words().take(REQUEST_WORDS.len()).eq(REQUEST_WORDS);
    if is_request { &command.arguments[REQUEST_WORDS.len() - 1..] } else { &[] }
}

pub(super) fn asks_to_leave(command: &ShellCommand) -> bool {
    requested(command).iter().any(|argument| argument.word.literal() == Some(OUTSIDE))
}

/// Adds a finding for each right that the line requests or that the user has kept for it, and returns those rights.
pub(super) fn add_findings(findings: &mut Vec<Finding>, line: &Line<'_>) -> Vec<Right> {
    let context = line.context;
    let mut wanted = Vec::new();
    for command in line.commands() {
        for argument in requested(command) {
            match argument.word.literal().and_then(Right::from_word).and_then(|right| resolved(right, context)) {
                Some(right) => wanted.push((right, true)),
                None => findings.push(Finding {
                    about: GateDescriptor::new(Gate::Sandbox, AccessIntent::Malformed, &command.typed).noting(USAGE),
                    check: Check::new(Decision::Deny, Basis::Malformed, surface::BASH),
                }),
            }
        }
    }
    // A filter that prints the whole environment would show a variable that was kept for the command before it.
    let shows_variables = findings.iter().any(|finding| finding.about.intent == AccessIntent::Variable(None));
    let command = line.only_command().filter(|_| !shows_variables);
    let mut approvals = line.exact_approvals(command);
    approvals.extend(line.approvals.of_values().iter().cloned());
    let kept = approvals.iter().flat_map(|approval| &approval.lifts).filter_map(AskKey::right);
    wanted.extend(kept.map(|right| (right, false)));

    let limits = LazyCell::new(|| Limits::new(context));
    let grant = LazyCell::new(|| line.exact_grant(command));
    let (mut rights, mut seen) = (Vec::new(), HashSet::new());
    for (right, is_requested) in wanted.into_iter().filter(|(right, _)| seen.insert(right.clone())) {
        let about = describe(&right, context);
        let lasting = match limits.on(&right) {
            Limit::None => Some((AskKey::of_sandbox(right.to_word()), grant.clone())),
            // A right that was kept lapses when a rule that forbids keeping it is added.
            Limit::EachTime | Limit::Denied(_) if !is_requested => continue,
            Limit::EachTime => None,
            Limit::Denied(check) => {
                findings.push(Finding { about, check: *check });
                continue;
            }
        };
        let finding = Question { about, basis: Basis::SandboxRequest, lasting }.into_finding(&approvals);
        findings.extend(is_requested.then_some(finding));
        rights.push(right);
    }
    rights
}

/// `right` with its path made absolute and its links followed, so that the prompt names the file that would be opened.
fn resolved(right: Right, context: &GateContext<'_>) -> Option<Right> {
    let Right::Path(path, direction) = right else { return Some(right) };
    let folder = context.call.session.project_root.join(context.call.starting_folder());
    let absolute = path.strip_prefix("~").map_or_else(|_| folder.join(&path), |rest| context.places.home.join(rest));
    Some(Right::Path(context.resolve(&absolute).ok()?, direction))
}

fn describe(right: &Right, context: &GateContext<'_>) -> GateDescriptor {
    let value = match right {
        Right::Path(path, _) => context.show(path),
        Right::Host(host) => host.clone(),
        Right::Variable(name) => format!("${name}"),
    };
    GateDescriptor::new(Gate::Sandbox, intent(right, PathRules::EveryAccess), value)
}

fn intent(right: &Right, rules: PathRules) -> AccessIntent {
    match right {
        Right::Path(path, direction) => {
            let target = PathTarget::Named(PathSpellings::new(path, path.clone()));
            AccessIntent::Path(PathIntent { rules, target, direction: *direction })
        }
        Right::Host(host) => {
            let without_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
            let values = [Some(host.as_str()), without_port.map(|(name, _)| name)];
            let values = values.into_iter().flatten().map(str::to_owned).collect();
            AccessIntent::Value { surface: surface::NETWORK.to_owned(), values }
        }
        Right::Variable(name) => AccessIntent::Variable(Some(name.clone())),
    }
}

/// Why a requested right cannot be approved for good. A preset's restriction is no such reason, since opening a secret
/// is what a request is for.
struct Limits {
    without_presets: Policy,
    protected: ProtectedPlaces,
}

enum Limit {
    None,
    /// It is one of toolgate's own files, or an administrator's rule asks about it.
    EachTime,
    /// The user's own rule denies it.
    Denied(Box<Check>),
}

impl Limits {
    fn new(context: &GateContext<'_>) -> Self {
        let (inputs, call) = (context.inputs, context.call);
        Self {
            without_presets: inputs.policy(call).retaining(|rule| rule.origin.preset.is_none()),
            protected: ProtectedPlaces::new(context.places, &context.root, inputs.policy_files(call), context.disk),
        }
    }

    fn on(&self, right: &Right) -> Limit {
        let is_outside = |path: &Path| !path.starts_with(self.without_presets.project_root());
        let crosses = matches!(right, Right::Path(path, _) if is_outside(path));
        let rule_sets = [Some(PathRules::EveryAccess), crosses.then_some(PathRules::Boundary)].into_iter().flatten();
        let checks = rule_sets.map(|rules| self.without_presets.check_rules(&intent(right, rules)));
        let mut checks: Vec<_> = checks.filter(|check| check.basis != Basis::Fallback).collect();
        // A host's own deny comes out as a defer, but the sandbox would never lift it.
        let denies = |check: &Check| check.rule.as_ref().is_some_and(|rule| rule.action == Decision::Deny);
        if let Some(index) = checks.iter().position(denies) {
            return Limit::Denied(Box::new(Check { decision: Decision::Deny, ..checks.swap_remove(index) }));
        }
        let is_protected =
            matches!(right, Right::Path(path, direction) if direction.writes() && self.protected.contains(path));
        let needs_person =
            |check: &Check| check.decision != Decision::Allow && check.overridable_by() == OverridableBy::User;
        if is_protected || checks.iter().any(needs_person) { Limit::EachTime } else { Limit::None }
    }
}
