//! Finds what a shell command line can run and which files it can touch, by abstract interpretation.
//!
//! Nothing is run. The interpreter takes every branch, and keeps one *abstract state* (variables, working folder, exit
//! status) for each way of reaching a command. Text that cannot be known, such as a program's output, is a *hole* in a
//! word. For `f=a; make || f=b; cat "$f" "$(date)"`:
//!
//! | After | States | Recorded |
//! | --- | --- | --- |
//! | `f=a` | `{f=a}` | |
//! | `make` | `{f=a, success}`, `{f=a, failure}` | `make` |
//! | `\|\| f=b` | `{f=a}`, `{f=b}` | |
//! | `cat …` | the same | `date`, `cat a …` and `cat b …`; reads of `a`, `b` and an unknown file |
//!
//! Where branches meet, equal states are *joined*. If too many remain, or a loop keeps making new ones, they are
//! *widened*: the values in which they differ become unknown.
//!
//! `syntax` parses, `expand` turns words into arguments, `exec` follows commands, and `builtins` has the commands that
//! the shell runs itself. What any other program does with its arguments comes from the program table.
//! `dialects` says where zsh, dash, ksh and bash 3.2 agree with bash.

mod analysis;
mod builtins;
mod dialects;
mod exec;
mod expand;
mod findings;
mod interpreter;
mod limits;
mod reasons;
mod state;
mod syntax;

pub use analysis::{Access, Analysis, AnalysisContext, Target, UnknownCommand, VariableRead};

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
///     replaced_programs: &[],
///     disk: &MemoryFileSystem::default(),
///     shells: Default::default(),
/// };
/// let analysis = analyse("tool=make; for goal in {a,b}.o; do $tool $goal; done", context);
/// let commands: Vec<Vec<&str>> = analysis.commands.iter().map(|command| command.words().collect()).collect();
/// assert_eq!(commands, [["make", "a.o"], ["make", "b.o"]]);
/// ```
pub fn analyse(line: &str, context: AnalysisContext<'_>) -> Analysis {
    let mut findings = findings::Findings::default();
    let limit =
        context.shells.iter().find_map(|shell| interpreter::Interpreter::analyse(line, shell, context, &mut findings));
    findings.finish(limit.map(|limit| limit.to_string()))
}
