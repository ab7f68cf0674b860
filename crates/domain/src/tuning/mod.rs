//! The vocabulary of tuning a policy: past calls, edits to a policy file, and what each use case reports.

mod edit;
mod error;
mod history;
mod import;
mod lint;
mod prompts;
mod replay;
mod review;

pub use edit::{Edit, NewRule, PolicyDocument, RuleAddition};
pub use error::TuningError;
pub use history::{Attention, History, Past, PastCall, Record, RecordedFinding};
pub use import::{Fate, Import, ImportNote, Translation};
pub use lint::{Lint, Repeat, Severity, WrittenPolicy};
pub use prompts::Prompts;
pub use replay::{Change, Coverage, Differences, Engine, Expectation, Suggestion, Suggestions, TestResult, Withheld};
pub use review::{LogFilter, Summary};
