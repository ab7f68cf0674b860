//! `toolgate hook`: one process for each event of a host, and the dialog of `toolgate approve`.

mod approve;
mod dispatch;
mod process;

pub use approve::{NoPerson, TerminalApprover};
pub use dispatch::Handlers;
pub use process::{HookOptions, run};
