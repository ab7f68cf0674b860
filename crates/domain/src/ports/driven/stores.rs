//! What outlives a process: policy files, approvals, asks that wait under a code, and the sandbox's tickets.

use std::path::{Path, PathBuf};

use crate::{Approval, HostContext, Lifetime, PendingAsk, PolicyFiles, Ticket};

/// Finds and reads policy files.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PolicySource: Send + Sync {
    /// The files in force now for `agent` in a project. What cannot be read comes back as a fault.
    #[allow(clippy::needless_lifetimes, reason = "mockall needs a reference inside an Option to have a named lifetime")]
    fn load<'a>(&self, project_root: &Path, agent: Option<&'a str>) -> PolicyFiles;
}

impl PolicySource for PolicyFiles {
    fn load(&self, _project_root: &Path, _agent: Option<&str>) -> PolicyFiles {
        self.clone()
    }
}

/// Why something could not be stored or read back.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The disk refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried, as a verb: `write`, `lock`, `remove`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's error message.
        cause: String,
    },
    /// A file does not hold what toolgate wrote. It is not written to until somebody removes it.
    #[error("{} is damaged and grants nothing ({cause}); remove it to start afresh", path.display())]
    Damaged {
        /// The damaged file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// An approval is for a session that the host has not named.
    #[error("the session has no id")]
    NoSessionId,
    /// An approval would cover everything, as an empty command prefix does.
    #[error("the approval would cover everything")]
    Unbounded,
    /// No stored approval has this id.
    #[error("no approval has the id {0}; `toolgate grants --all` lists them")]
    UnknownId(String),
    /// A project's policy has this error, so it cannot be trusted.
    #[error("a broken file cannot be trusted: {0}")]
    BrokenPolicy(String),
}

impl StoreError {
    /// The error for an `action` on `path` that failed.
    pub fn io(action: &'static str, path: &Path, cause: impl ToString) -> Self {
        Self::Io { action, path: path.to_path_buf(), cause: cause.to_string() }
    }
}

/// Keeps approvals beyond the life of one process.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait ApprovalStore: Send + Sync {
    /// The approvals of this session and its project. What cannot be read grants nothing.
    fn load(&self, session: &HostContext) -> Vec<Approval>;

    /// Adds the approvals that were given for the call with this text, which shows which of their words are secrets.
    fn add(
        &self,
        session: &HostContext,
        call: &str,
        approvals: &[Approval],
        lifetime: Lifetime,
    ) -> Result<(), StoreError>;

    /// Drops the approvals that were for this session only.
    fn end_session(&self, session: &HostContext);
}

/// Keeps the asks that wait for the user under a code, and each yes for once that waits for the agent's retry. Both
/// expire after [`PendingAsk::LIFE`].
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait PendingAsks: Send + Sync {
    /// Stores an ask under its [code](PendingAsk::code), without its secrets. Its `asks` quote the call, so if that has a
    /// secret, `rules` is stored in their place.
    fn add(&self, ask: &PendingAsk, rules: &str) -> Result<(), StoreError>;

    /// The ask with this code, unless it has expired.
    fn find(&self, code: &str) -> Result<Option<PendingAsk>, StoreError>;

    /// Every ask that waits, oldest first.
    fn waiting(&self) -> Vec<PendingAsk>;

    /// Drops the ask with this code.
    fn close(&self, code: &str);

    /// Notes that the user said no, so that no rule is suggested for the call.
    fn refuse(&self, ask: &PendingAsk) -> Result<(), StoreError>;

    /// Logs that the user said yes to `ask`, for `lifetime`. The approval itself is stored elsewhere.
    fn log_remembered(&self, ask: &PendingAsk, lifetime: Lifetime);

    /// Stores a yes for once.
    fn approve_once(&self, ask: &PendingAsk) -> Result<(), StoreError>;

    /// Whether the call with this fingerprint has a yes for once.
    fn is_approved(&self, fingerprint: &str) -> Result<bool, StoreError>;

    /// The asks whose yes for once has not been used.
    fn approved(&self) -> Vec<PendingAsk>;

    /// Removes a yes for once, and says whether there was one. If several processes try at once, only one finds it.
    fn take_approval(&self, fingerprint: &str) -> Result<bool, StoreError>;
}

/// Keeps the sandbox's tickets, from the decision on a call until its wrapper starts. They expire after [`Ticket::LIFE`].
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait Tickets: Send + Sync {
    /// Stores a ticket, and returns its id: letters and digits that nobody can guess.
    fn issue(&self, ticket: &Ticket) -> Result<String, StoreError>;

    /// The ticket with this id, unless it has expired.
    fn find(&self, id: &str) -> Result<Option<Ticket>, StoreError>;

    /// Removes a ticket, and says whether it was there. If several processes try at once, only one finds it.
    fn remove(&self, id: &str) -> Result<bool, StoreError>;
}
