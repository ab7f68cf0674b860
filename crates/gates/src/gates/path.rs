//! The path gate: the `path` rules and self-protection, which apply to every file, whichever tool touches it.

use toolgate_domain::{Gate, GateResult, PathRules};

use super::self_protection::SelfProtection;
use crate::analysis::effects::CallEffects;
use crate::context::GateContext;

pub(crate) fn gate(effects: &CallEffects, context: &GateContext<'_>, protection: &SelfProtection) -> Vec<GateResult> {
    let accesses = effects.accesses.iter().filter(|access| access.mode.checks_path);
    let rules = accesses.map(|access| access.descriptor(Gate::Path, PathRules::EveryAccess));
    rules.chain(protection.objections(effects, context)).map(GateResult::Check).collect()
}
