//! How and why a file is used. The program table and the shell interpreter both report in these terms.

use std::borrow::Cow;

use toolgate_domain::Direction;

/// What is done to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    /// Only its existence or metadata is looked at.
    Metadata,
    /// Its content or mode is read or written.
    Content(Direction),
    /// It is removed, moved away or replaced. For a link, this affects the link and not its target.
    Remove,
}

impl Usage {
    pub(crate) fn direction(self) -> Direction {
        match self {
            Self::Metadata => Direction::Read,
            Self::Content(direction) => direction,
            Self::Remove => Direction::Write,
        }
    }
}

/// Why a file is used. This decides whether a write also needs an allow on the `write` surface.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Cause {
    /// It is the program's normal job, as with the operands of `cp`.
    Purpose,
    /// The shell opens it for a redirect.
    Redirect,
    /// An option with these spellings, or a script, makes a read-only program write: `sort -o FILE`.
    WritingOption(Vec<Cow<'static, str>>),
    /// An argument of an unknown program looks like a path.
    Guess,
    /// A program loads it and does not print it, as `ssh -i` does a key.
    Loaded,
    /// A string in inline code, as in `python -c`, is its path.
    Mentioned,
    /// A command in a container or on another machine uses it. Only its name can meet a rule.
    Remote,
    /// It is the folder in which the command runs.
    WorkingFolder,
}
