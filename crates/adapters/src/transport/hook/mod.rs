//! `toolgate hook`: one process for each event of a host, and the dialog of `toolgate approve`.

mod approve;
mod process;
mod settle;

pub use approve::{NoPerson, TerminalApprover};
pub use process::{HookOptions, run};
pub use settle::Handlers;
