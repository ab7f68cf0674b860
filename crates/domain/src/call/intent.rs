//! The questions that the gates put to the policy.

use std::sync::Arc;

use crate::shell::ShellCommand;
use crate::{Direction, FileTool, PathSpellings};

/// One question for the policy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AccessIntent {
    /// A value on a surface. Where there are several, the last rule that matches any of them wins.
    Value {
        /// The surface, in lower case.
        surface: String,
        /// The values, the most exact first.
        values: Vec<String>,
    },
    /// A bookkeeping tool, by its name in lower case. The fallback does not apply.
    Bookkeeping(String),
    /// A URL to fetch.
    Url {
        /// The host name in the URL.
        host: String,
        /// The whole URL, normalised.
        url: String,
    },
    /// A file, against one set of rules.
    Path(PathIntent),
    /// An analysed command.
    Command(Arc<ShellCommand>),
    /// The commands of each stage of a pipeline, for patterns that hold `|`.
    Pipeline(Vec<Vec<Arc<ShellCommand>>>),
    /// An environment variable whose value is read. `None` stands for the whole environment, or for a name that is not
    /// known. The fallback does not apply.
    Variable(Option<String>),
    /// A command that could be any command, and touch any file.
    UnknownCommand,
    /// A surface as a whole. It is denied if the policy denies every value on it.
    WholeSurface(String),
    /// A change to toolgate itself or to how a host calls it.
    SelfProtection,
    /// An agent answering a question that was meant for its user.
    SelfApproval,
    /// Input past one of toolgate's limits.
    OverLimit,
    /// A call that cannot be read.
    Malformed,
}

/// A question about a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathIntent {
    /// The set of rules that is consulted.
    pub rules: PathRules,
    /// The file that is accessed.
    pub target: PathTarget,
    /// Whether the file is read, written or both.
    pub direction: Direction,
}

/// The sets of rules that a file can meet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PathRules {
    /// The rules that apply whichever tool makes the access: `path`, and the specific asks and denies of `read`, or of
    /// `write` and `edit`.
    EveryAccess,
    /// The same rules, for a file that a program loads and does not print, as `ssh -i` does a key. A rule can give
    /// that [a milder action](crate::Rule::on_use).
    Use,
    /// `external_directory`.
    Boundary,
    /// Every rule on a file tool's surface, catch-alls and allows included.
    Tool(FileTool),
    /// Only `"write": "deny"`, which also stops an allowed command whose purpose is to write, such as `cp`.
    WriteVeto,
}

/// Which file an intent is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PathTarget {
    /// One that the call names.
    Named(PathSpellings),
    /// One that lies in a tree that the call reaches. The answer is at most an ask.
    InTree(PathSpellings),
    /// It could be any. The answer is at most an ask.
    Unknown,
}

impl PathTarget {
    /// The file's names, if it is known.
    pub fn spellings(&self) -> Option<&PathSpellings> {
        match self {
            Self::Named(path) | Self::InTree(path) => Some(path),
            Self::Unknown => None,
        }
    }
}
