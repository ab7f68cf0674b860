//! One access to one file by a sandboxed command, and the ways in which it can be permitted.

use std::path::{Path, PathBuf};

use super::{Refusal, Subject, rules};
use crate::{Direction, EntryKind, Rule};

/// What is done to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// Listing the names in a folder.
    List,
    /// Reading content.
    Read,
    /// Changing content.
    Write,
    /// Changing the mode, owner, times or attributes.
    SetMetadata,
    /// Making a new entry.
    Create,
    /// Removing an entry, or moving it away.
    Remove,
}

impl Operation {
    pub(super) fn direction(self) -> Direction {
        if matches!(self, Self::List | Self::Read) { Direction::Read } else { Direction::Write }
    }
}

/// One access to one file.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// What is done.
    pub operation: Operation,
    /// The file, absolute and with no link on the way.
    pub path: &'a Path,
    /// What the file is, or is to be.
    pub kind: EntryKind,
    /// The names through which it was reached, if links were followed. Restrictions see these too.
    pub aliases: &'a [PathBuf],
    /// Whether a sandbox of this project wrote the file, or git has its content. Asked only about secret-like names.
    pub is_known: &'a dyn Fn() -> bool,
}

/// How a permitted access is to be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permit {
    /// As the command asked.
    Plain,
    /// As it asked. The name is secret-like, so the mechanism must remember that the sandbox wrote this file.
    SecretLike,
    /// The file may be created, but must stay empty: it is the configuration of a new repository.
    Empty,
    /// The `commondir` of a new worktree. It can redirect git, so the mechanism writes the content.
    CommonDir,
    /// The `.git` file of a worktree. It can redirect git, so the mechanism writes the content.
    WorktreeLink,
}

impl Access<'_> {
    pub(super) fn refusal(&self, reason: impl Into<String>) -> Refusal {
        Refusal::new(Subject::Path(self.path.to_path_buf(), self.operation.direction()), reason)
    }

    pub(super) fn refusal_by(&self, rule: &Rule) -> Refusal {
        Refusal { can_be_granted: !rules::is_firm(rule), ..self.refusal(rules::quote(rule)) }
    }
}
