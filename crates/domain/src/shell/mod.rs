//! Shells, and commands as rules see them: after expansion, with unknown text marked.

mod command;
mod dialect;
mod risk;
mod word;

pub use command::{
    Argument, ArgumentKind, FileOperand, OptionUse, Remembered, RuleRequirement, ShellCommand, allowed_name,
};
pub use dialect::{Shell, Shells, UnknownShell};
pub use risk::{Risk, RiskKind};
pub use word::{Names, Uncertainty, Word};
