//! The vocabulary of tuning a policy: past calls, edits to a policy file, and what each use case reports.

mod edit;
mod history;
mod import;
mod lint;
mod replay;
mod review;

pub use edit::*;
pub use history::*;
pub use import::*;
pub use lint::*;
pub use replay::*;
pub use review::*;

/// Why a command cannot go on, in the user's words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TuningError(pub String);
