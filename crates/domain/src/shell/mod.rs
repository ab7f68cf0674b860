//! A command as rules see it, once the shell's part is done.

mod command;
mod word;

pub use command::{Argument, ArgumentKind, FileOperand, OptionUse, Remembered, ShellCommand, Standing, vouched_name};
pub use word::{Names, Uncertainty, Word};
