//! Finds what a line of bash can run and touch.

mod analysis;

pub use analysis::{Access, Analysis, Cause, Surroundings, Target, UnknownCommand, Usage};

/// Analyses `line` without running any of it.
pub fn analyse(line: &str, _surroundings: Surroundings<'_>) -> Analysis {
    let unknown = UnknownCommand { typed: line.to_owned(), why: "it is not understood".into() };
    Analysis { unknowns: vec![unknown], ..Analysis::default() }
}
