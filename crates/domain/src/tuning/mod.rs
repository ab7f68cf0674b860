//! The vocabulary of tuning a policy: past calls, edits to a policy file, and what each use case reports.

mod edit;
mod history;
mod import;
mod lint;
mod replay;
mod review;

pub use edit::{Edit, NewRule, PolicyDocument};
pub use history::{History, Past, PastCall, Record, RecordedFinding};
pub use import::{Fate, Import, ImportNote, Translation};
pub use lint::{Lint, Repeat, Severity, WrittenPolicy};
pub use replay::{Change, Coverage, Differences, Engine, Expectation, Suggestion, Suggestions, TestResult, Withheld};
pub use review::{LogFilter, Summary};

/// Why a command cannot go on, in the user's words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TuningError(pub String);
