//! Reading a file of a skill meets that skill's rule, since Pi has no tool for loading one.

use toolgate_domain::{AccessIntent, Gate, GateDescriptor, GateResult, surface};

use crate::analysis::effects::CallEffects;
use crate::gates::context::GateContext;

pub(crate) fn gate(survey: &CallEffects, scene: &GateContext<'_>) -> Vec<GateResult> {
    let reads = survey.accesses.iter().filter(|access| access.manner.meets_path && access.manner.direction.reads());
    let files: Vec<_> = reads.filter_map(|access| access.resolved()).collect();
    if files.is_empty() {
        return Vec::new();
    }
    let skills = scene.inputs.skills();
    let read = skills.iter().filter(|skill| {
        let folder = scene.resolve_place(&skill.path);
        files.iter().any(|file| file.starts_with(&folder))
    });
    read.map(|skill| descriptor(Gate::SkillRead, &skill.name).into()).collect()
}

pub(crate) fn descriptor(gate: Gate, skill: &str) -> GateDescriptor {
    let intent = AccessIntent::Value { surface: surface::SKILL.to_owned(), values: vec![skill.to_owned()] };
    GateDescriptor::new(gate, intent, skill)
}
