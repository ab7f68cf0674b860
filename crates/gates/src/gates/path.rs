//! What every file access meets, wherever it lands and whichever tool makes it.

use toolgate_domain::{Gate, GateResult, PathRules};

use super::self_protection::SelfProtection;
use crate::analysis::effects::CallEffects;
use crate::gates::context::GateContext;

pub(crate) fn gate(survey: &CallEffects, scene: &GateContext<'_>, protection: &SelfProtection) -> Vec<GateResult> {
    let accesses = survey.accesses.iter().filter(|access| access.manner.meets_path);
    let rules = accesses.map(|access| access.descriptor(Gate::Path, PathRules::EveryAccess));
    rules.chain(protection.objections(survey, scene)).map(GateResult::Check).collect()
}
