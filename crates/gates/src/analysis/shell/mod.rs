//! Finds what a line of bash can run and record_access.
//!
//! The line is interpreted, not run. Every branch is taken, and whatever cannot be known is a hole in a word. Builtins
//! are followed here; what other programs do with their words comes from the table of programs.

mod analysis;
mod builtins;
mod exec;
mod expand;
mod findings;
mod interpreter;
mod limits;
mod state;
mod syntax;

pub use analysis::{Access, Analysis, AnalysisContext, Target, UnknownCommand};

pub use crate::analysis::usage::{Cause, Usage};

/// Analyses `line` without running any of it.
///
/// ```
/// use std::path::Path;
/// use toolgate_domain::{MemoryFileSystem, Places, Settings};
/// use toolgate_gates::shell::{AnalysisContext, analyse};
///
/// let context = AnalysisContext {
///     folder: Path::new("/home/me/app"),
///     places: &Places::under("/home/me"),
///     settings: &Settings::default(),
///     disk: &MemoryFileSystem::default(),
/// };
/// let analysis = analyse("tool=make; for goal in {a,b}.o; do $tool $goal; done", context);
/// let commands: Vec<Vec<&str>> = analysis.commands.iter().map(|command| command.words().collect()).collect();
/// assert_eq!(commands, [["make", "a.o"], ["make", "b.o"]]);
/// ```
pub fn analyse(line: &str, context: AnalysisContext<'_>) -> Analysis {
    interpreter::Interpreter::new(context).analyse(line)
}
