//! The gates and shell analysis of toolgate.

mod programs;
pub mod shell;
mod trees;
