//! The skill-read gate. Some hosts load a skill by reading its files, so such a read is checked against the skill's rule.

use toolgate_domain::{AccessIntent, Gate, GateDescriptor, GateResult, surface};

use crate::analysis::effects::CallEffects;
use crate::context::GateContext;

pub(crate) fn gate(effects: &CallEffects, context: &GateContext<'_>) -> Vec<GateResult> {
    let reads = effects.accesses.iter().filter(|access| access.mode.checks_path && access.mode.direction.reads());
    let files: Vec<_> = reads.filter_map(|access| access.resolved()).collect();
    if files.is_empty() {
        return Vec::new();
    }
    let skills = context.inputs.skills();
    let read = skills.iter().filter(|skill| {
        let folder = context.resolve_place(&skill.path);
        files.iter().any(|file| file.starts_with(&folder))
    });
    read.map(|skill| descriptor(Gate::SkillRead, &skill.name).into()).collect()
}

pub(crate) fn descriptor(gate: Gate, skill: &str) -> GateDescriptor {
    let intent = AccessIntent::Value { surface: surface::SKILL.to_owned(), values: vec![skill.to_owned()] };
    GateDescriptor::new(gate, intent, skill)
}
