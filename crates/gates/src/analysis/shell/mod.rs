//! Finds what a line of bash can run and touch.
//!
//! The line is interpreted, not run. Every branch is taken, and whatever cannot be known is a hole in a word. Builtins
//! are followed here; what other programs do with their words comes from the table of programs.

mod analysis;
mod arithmetic;
mod braces;
mod builtins;
mod commands;
mod control;
mod external;
mod fields;
mod files;
mod findings;
mod functions;
mod globs;
mod interpreter;
mod limits;
mod loans;
mod parameters;
mod pattern;
mod redirects;
mod syntax;
mod variables;
mod words;
mod world;

pub use analysis::{Access, Analysis, AnalysisContext, Cause, Target, UnknownCommand, Usage};

/// Analyses `line` without running any of it.
///
/// ```
/// use std::path::Path;
/// use toolgate_domain::{MemoryFileSystem, Places, Settings};
/// use toolgate_gates::shell::{AnalysisContext, analyse};
///
/// let surroundings = AnalysisContext {
///     folder: Path::new("/home/me/app"),
///     places: &Places::under("/home/me"),
///     settings: &Settings::default(),
///     disk: &MemoryFileSystem::default(),
/// };
/// let analysis = analyse("tool=make; for goal in {a,b}.o; do $tool $goal; done", surroundings);
/// let commands: Vec<Vec<&str>> = analysis.commands.iter().map(|command| command.words().collect()).collect();
/// assert_eq!(commands, [["make", "a.o"], ["make", "b.o"]]);
/// ```
pub fn analyse(line: &str, surroundings: AnalysisContext<'_>) -> Analysis {
    interpreter::Interpreter::new(surroundings).analyse(line)
}
