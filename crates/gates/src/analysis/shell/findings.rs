//! Builds an [`Analysis`]. A command that is reached in several states is stored once.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use toolgate_domain::shell::ShellCommand;
use toolgate_domain::wildcard::HOLE;

use super::reasons::Reason;
use super::{Access, Analysis, Cause, Target, UnknownCommand, Usage, VariableRead};
use crate::analysis::repeats::without_repeats;

const MAX_SHOWN: usize = 500;

#[derive(Default)]
pub(crate) struct Findings {
    analysis: Analysis,
    indexes: HashMap<Arc<ShellCommand>, usize>,
    /// The index of each command in the order of execution, with repeats.
    occurrences: Vec<usize>,
    pipelines: HashSet<Vec<Vec<usize>>>,
    unknowns: HashSet<UnknownCommand>,
}

impl Findings {
    /// Records a command, and returns its index in [`Analysis::commands`].
    pub(crate) fn command(&mut self, command: ShellCommand) -> usize {
        let commands = &mut self.analysis.commands;
        let index = *self.indexes.entry(Arc::new(command)).or_insert_with_key(|command| {
            commands.push(Arc::clone(command));
            commands.len() - 1
        });
        self.occurrences.push(index);
        index
    }

    pub(crate) fn command_at(&self, index: usize) -> Option<Arc<ShellCommand>> {
        self.analysis.commands.get(index).cloned()
    }

    /// How many commands have been recorded so far, with repeats.
    pub(crate) fn position(&self) -> usize {
        self.occurrences.len()
    }

    /// Records a pipeline by the [`position`](Self::position) before and after each of its stages.
    pub(crate) fn pipeline(&mut self, bounds: &[usize]) {
        let stages = bounds.windows(2).map(|pair| without_repeats(self.occurrences[pair[0]..pair[1]].to_vec()));
        let stages: Vec<Vec<usize>> = stages.collect();
        if !self.pipelines.contains(&stages) {
            let commands =
                |stage: &Vec<usize>| stage.iter().map(|&at| Arc::clone(&self.analysis.commands[at])).collect();
            self.analysis.pipelines.push(stages.iter().map(commands).collect());
            self.pipelines.insert(stages);
        }
    }

    pub(crate) fn access(&mut self, access: Access) {
        self.analysis.accesses.push(access);
    }

    pub(crate) fn access_count(&self) -> usize {
        self.analysis.accesses.len()
    }

    /// Marks the accesses after the first `count` as another machine's, of which only the names of files count.
    pub(crate) fn mark_remote_after(&mut self, count: usize) {
        for access in self.analysis.accesses.split_off(count) {
            let path = match access.target {
                _ if access.usage == Usage::Metadata || access.cause == Cause::WorkingFolder => continue,
                Target::Path(path) => path,
                Target::Tree(tree) => tree.root.clone(),
                Target::Unknown(_) => continue,
            };
            self.access(Access { target: Target::Path(path), cause: Cause::Remote, ..access });
        }
    }

    pub(crate) fn unknown(&mut self, typed: &str, Reason { why, help }: Reason) {
        let unknown = UnknownCommand { typed: shown(typed), why, help };
        if self.unknowns.insert(unknown.clone()) {
            self.analysis.unknowns.push(unknown);
        }
    }

    pub(crate) fn variable(&mut self, read: VariableRead) {
        self.analysis.variables.push(read);
    }

    pub(crate) fn finish(self, over_limit: Option<String>) -> Analysis {
        let Analysis { commands, pipelines, accesses, unknowns, variables, .. } = self.analysis;
        Analysis {
            commands,
            pipelines,
            accesses: without_repeats(accesses),
            unknowns,
            variables: without_repeats(variables),
            over_limit,
        }
    }
}

/// Text for a message: an ellipsis replaces each hole, and the end of a long text.
pub(crate) fn shown(text: &str) -> String {
    let (start, rest) = text.split_at(text.floor_char_boundary(MAX_SHOWN));
    start.replace(HOLE, "…") + if rest.is_empty() { "" } else { "…" }
}
