//! Finds the commands whose own question is answered by a pipe, as in `yes yes | terraform apply`.

use std::collections::HashSet;

use toolgate_domain::shell::{Risk, RiskKind, ShellCommand};

use crate::analysis::shell::Analysis;

/// Each risk, with the index of its command.
pub(super) fn find(analysis: &Analysis) -> Vec<(usize, Risk)> {
    let later_stages = analysis.pipelines.iter().flat_map(|stages| stages.iter().skip(1).flatten());
    let answered: HashSet<_> = later_stages.filter(|command| asks_before_applying(command)).collect();
    let risky = analysis.commands.iter().enumerate().filter(|(_, command)| answered.contains(command));
    risky.map(|(index, _)| (index, Risk::new(RiskKind::DestroysData, ["apply", "-auto-approve"]))).collect()
}

fn asks_before_applying(command: &ShellCommand) -> bool {
    matches!(command.base_name(), "terraform" | "tofu" | "terragrunt") && command.words().any(|word| word == "apply")
}
