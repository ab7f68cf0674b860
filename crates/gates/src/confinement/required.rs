//! A call that would not run in the sandbox, although the administrator requires it.

use std::sync::Arc;

use toolgate_domain::shell::ShellCommand;
use toolgate_domain::{AccessIntent, Basis, Confinement, Finding, Gate, GateDescriptor, restriction_matches};

use super::line::{Line, Question};
use super::requests;
use crate::analysis::effects::CallEffects;
use crate::context::GateContext;

/// An ask that a person must answer each time, so that no rule or lasting approval of the user's gets round the
/// requirement. `line` is the call, if it would leave a sandbox that works.
pub(super) fn question(
    confinement: &Confinement,
    line: Option<Line<'_>>,
    effects: &CallEffects,
    context: &GateContext<'_>,
) -> Option<Finding> {
    let policy = context.inputs.policy(context.call);
    if matches!(confinement, Confinement::Inside { .. }) || !policy.files().requires_sandbox() {
        return None;
    }
    // Only the administrator's own list counts here, and the user's rules decide about what is on it.
    let is_listed =
        |command: &ShellCommand| policy.settings().sandbox_outside.iter().any(|it| restriction_matches(it, command));
    let may_leave = |line: &Line<'_>| {
        !line.has_unknowns()
            && !line.commands().any(|command| requests::asks_to_leave(command))
            && line.work().all(|command| is_listed(command))
    };
    if line.as_ref().is_some_and(may_leave) {
        return None;
    }
    let intent =
        effects.commands().next().map_or(AccessIntent::UnknownCommand, |it| AccessIntent::Command(Arc::clone(it)));
    let about = GateDescriptor::new(Gate::Sandbox, intent, context.call.call.text());
    let about = about.noting("your administrator requires the sandbox, so this is asked each time");
    Some(Question { about, basis: Basis::Outside, lasting: None }.into_finding(&[]))
}
