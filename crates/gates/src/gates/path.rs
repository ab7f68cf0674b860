//! What every file access meets, wherever it lands and whichever tool makes it.

use toolgate_domain::{Gate, GateResult, PathRules};

use super::self_protection::SelfProtection;
use crate::scene::Scene;
use crate::survey::Survey;

pub(crate) fn gate(survey: &Survey, scene: &Scene<'_>, protection: &SelfProtection) -> Vec<GateResult> {
    let accesses = survey.accesses.iter().filter(|access| access.manner.meets_path);
    let rules = accesses.map(|access| access.descriptor(Gate::Path, PathRules::EveryAccess));
    rules.chain(protection.objections(survey, scene)).map(GateResult::Check).collect()
}
