//! The risks of a command that its words alone do not show: they depend on where its paths lead, or on the other
//! commands of the line.

mod confirmations;
mod downloads;
mod outside;

use std::sync::Arc;

use toolgate_domain::shell::Remembered;

use crate::analysis::shell::Analysis;
use crate::context::GateContext;

pub(super) fn add_to_commands(analysis: &mut Analysis, context: &GateContext<'_>) {
    let mut risks = outside::find(analysis, context);
    risks.extend(downloads::find(analysis));
    risks.extend(confirmations::find(analysis));
    for (index, risk) in risks {
        let command = Arc::make_mut(&mut analysis.commands[index]);
        // A glob gives one risk for each of its files, and a few say enough.
        if command.risks.len() < 64 && !command.risks.contains(&risk) {
            command.risks.push(risk);
        }
        if command.remembered != Remembered::Line {
            command.remembered = Remembered::Words;
        }
    }
}
