//! The one-shot hooks of Claude Code, Codex and Gemini CLI, OpenCode's calls, and approval by code.
//!
//! Each host's module turns its payload into an event and an outcome into its answer. The three share no answer
//! format: a host that is sent another's deny runs the tool.

mod approve;
mod claude;
mod codex;
mod event;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gemini;
mod gemini_paths;
mod gemini_shell;
mod input;
pub mod opencode;
mod patch;
mod process;
mod prompter;
mod registration;
mod search;
mod settle;
#[cfg(test)]
mod tests;

pub use crate::store::CodeFiles;
pub use approve::{NoPerson, TerminalApprover};
pub use opencode::plugin as opencode_plugin;
pub use process::run;
pub use registration::{Registration, registrations};
pub use settle::Handlers;
