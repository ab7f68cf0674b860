//! Puts the variables that a call takes from the environment to the `env` surface.

use std::path::Path;

use toolgate_domain::{AccessIntent, Gate, GateDescriptor, GateResult};

use crate::analysis::effects::CallEffects;
use crate::analysis::file_access::FileAccess;
use crate::analysis::shell::VariableRead;

pub(crate) fn gate(effects: &CallEffects) -> Vec<GateResult> {
    let any = |typed: &str| {
        GateDescriptor::new(Gate::Tool, AccessIntent::Variable(None), typed)
            .noting("it can show any variable")
            .advising("name the ones that you need, as in `printenv NAME`")
    };
    let variables = effects.analyses.iter().flat_map(|analysis| &analysis.variables).map(|read| match read {
        VariableRead::Named(name) => {
            GateDescriptor::new(Gate::Tool, AccessIntent::Variable(Some(name.clone())), format!("${name}"))
        }
        VariableRead::Any(typed) => any(typed),
    });
    // One is enough, where a glob names the file of every process.
    let file = effects.accesses.iter().find(|access| reads_environment_file(access));
    variables.chain(file.map(|access| any(&access.shown))).map(GateResult::Check).collect()
}

/// Linux shows a process's environment as `/proc/PID/environ` and `/proc/PID/task/TID/environ`.
fn reads_environment_file(access: &FileAccess) -> bool {
    let Some(below) = access.resolved().and_then(|path| path.strip_prefix("/proc").ok()) else { return false };
    let is_process = |name: &str| name.ends_with("self") || name.bytes().all(|byte| byte.is_ascii_digit());
    let holds_one = |folder: &Path| folder.iter().all(|name| name == "task" || name.to_str().is_some_and(is_process));
    access.mode.checks_path && (below.ends_with("environ") || (access.mode.tree.is_some() && holds_one(below)))
}
