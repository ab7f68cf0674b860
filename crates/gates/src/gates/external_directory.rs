//! The project's boundary: one decision for each access, for file tools and the shell alike.

use std::path::Path;

use toolgate_domain::{Bypass, Gate, GateResult, PathRules, Rule, below, surface, wildcard};

use crate::analysis::effects::CallEffects;
use crate::analysis::file_access::FileAccess;
use crate::gates::context::GateContext;

pub(crate) fn gate(survey: &CallEffects, scene: &GateContext<'_>) -> Vec<GateResult> {
    let crossing = survey.accesses.iter().filter(|access| access.crosses_boundary(scene));
    crossing
        .map(|access| match is_consulted(access, scene) {
            true => access.descriptor(Gate::ExternalDirectory, PathRules::Boundary).into(),
            false => GateResult::Bypass(Bypass {
                surface: surface::EXTERNAL,
                value: access.shown.clone(),
                logged: true,
                emitted: true,
            }),
        })
        .collect()
}

/// Whether the boundary's rules speak. The read tools may read the host's own files unless a specific rule denies.
pub(crate) fn is_consulted(access: &FileAccess, scene: &GateContext<'_>) -> bool {
    let is_denied = |rule: Rule| !rule.is_catch_all() && rule.action == toolgate_domain::Decision::Deny;
    let is_own = access.manner.by_read_tool && access.resolved().is_some_and(|path| is_infrastructure(path, scene));
    access.crosses_boundary(scene)
        && (!is_own || scene.check(&access.intent(PathRules::Boundary)).rule.is_some_and(is_denied))
}

fn is_infrastructure(path: &Path, scene: &GateContext<'_>) -> bool {
    scene.infrastructure().iter().any(|place| match below(path, place) {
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
