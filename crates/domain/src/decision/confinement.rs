//! Where a shell call runs when the sandbox is on, and the ticket that carries this to the wrapper.

use std::path::PathBuf;
use std::time::Duration;

use crate::{Host, Right};

/// Where a shell call runs, if it runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Confinement {
    /// In the sandbox.
    Inside {
        /// The extra rights of this call.
        rights: Vec<Right>,
    },
    /// Outside the sandbox, with the user's own rights.
    Outside {
        /// The folders to take off its `PATH`, because a sandboxed process could still put a program in one.
        unsafe_folders: Vec<PathBuf>,
    },
    /// As if there were no sandbox, because none can be used here, for this reason.
    Unavailable(String),
}

/// What the wrapper needs to run one call that has been judged. It is stored under a random id, which is all that the
/// host is given. The id is good for one run of that line, so knowing it gives no right to any other command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ticket {
    /// The SHA-256 of the line.
    pub digest: String,
    /// The line itself, if the host cannot pass it to the wrapper.
    pub line: Option<String>,
    /// The folder in which the agent started.
    pub project_root: PathBuf,
    /// The agent whose policy applies.
    pub agent: Option<String>,
    /// The host whose own denies apply.
    pub host: Host,
    /// Where it runs, and with which rights.
    pub confinement: Confinement,
}

impl Ticket {
    /// How long a ticket is good for. It is issued before the host's own dialog opens, so a person must have time to
    /// answer that.
    pub const LIFE: Duration = Duration::from_mins(30);
}
