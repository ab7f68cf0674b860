//! The external-directory gate: one decision for each access outside the project, for file tools and the shell alike.

use std::path::Path;

use toolgate_domain::{Bypass, Gate, GateResult, PathRules, Rule, below, surface, wildcard};

use crate::analysis::effects::CallEffects;
use crate::analysis::file_access::FileAccess;
use crate::context::GateContext;

pub(crate) fn gate(effects: &CallEffects, context: &GateContext<'_>) -> Vec<GateResult> {
    let crossing = effects.accesses.iter().filter(|access| access.crosses_boundary(context));
    crossing
        .map(|access| match applies(access, context) {
            true => access.descriptor(Gate::ExternalDirectory, PathRules::Boundary).into(),
            false => GateResult::Bypass(Bypass { surface: surface::EXTERNAL, value: access.shown.clone() }),
        })
        .collect()
}

/// Whether the `external_directory` rules apply. The read tools may read the host's own files, such as its skills,
/// unless a specific rule denies that.
pub(crate) fn applies(access: &FileAccess, context: &GateContext<'_>) -> bool {
    let is_denied = |rule: Rule| !rule.is_catch_all() && rule.action == toolgate_domain::Decision::Deny;
    let is_own = access.mode.by_read_tool && access.resolved().is_some_and(|path| is_infrastructure(path, context));
    access.crosses_boundary(context)
        && (!is_own || context.check(&access.intent(PathRules::Boundary)).rule.is_some_and(is_denied))
}

fn is_infrastructure(path: &Path, context: &GateContext<'_>) -> bool {
    context.infrastructure().iter().any(|place| match below(path, place) {
        Some(rest) => !is_private(rest),
        None => {
            let name = Path::new(path.file_name().unwrap_or_default());
            wildcard::matches(&place.to_string_lossy(), &path.to_string_lossy()) && !is_private(name)
        }
    })
}

/// Extensions keep credentials and logs beside their code.
fn is_private(path: &Path) -> bool {
    path.iter().any(|name| name == "auth.json" || name == "logs") || path.extension().is_some_and(|it| it == "log")
}
