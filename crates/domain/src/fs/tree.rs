//! The files that a recursive command reaches, described by a root and filters.

use std::path::PathBuf;

use crate::{EntryKind, WalkOptions};

/// The files below a folder that one command or search reaches.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Tree {
    /// The folder: absolute, with links unresolved.
    pub root: PathBuf,
    /// What the walk itself leaves out.
    pub walk: WalkOptions,
    /// Whether a link in the tree is opened, so that its target is what is touched.
    pub opens_links: bool,
    /// Whether a tracked file is passed over if it has not changed, as it is by `git add`.
    pub only_modified: bool,
    /// The command's own filters.
    pub filter: TreeFilter,
    /// What happens to a folder that passes the filters.
    pub folders: TreeFolders,
    /// How this command leaves a file out, with `{}` for the file's name, such as `--exclude='{}'`.
    pub leave_out: Option<&'static str>,
}

/// A command's own filters. The default leaves out nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct TreeFilter {
    /// Only entries that may pass this are reached.
    pub keep: Option<EntryTest>,
    /// Folders that surely pass this are not entered.
    pub prune: Option<EntryTest>,
    /// Entries that may pass this are reached even if they are hidden or ignored, as with ripgrep's `--glob`.
    pub admit: Option<EntryTest>,
}

/// What happens to a folder that passes a tree's filters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum TreeFolders {
    /// The walk only passes through it, as `grep -r` does.
    #[default]
    Passed,
    /// Its own name is printed too, as by `find`.
    Named,
    /// All that lies in it is reached, as when `find` hands it to `rm -r`.
    Whole,
}

/// A question about one entry of a tree. The answer is yes, no or perhaps.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum EntryTest {
    /// Its name matches.
    Name(Glob),
    /// Its path matches.
    Path {
        /// What stands before the path below the root, such as `./`.
        start: String,
        /// The pattern.
        glob: Glob,
    },
    /// It is of this kind.
    Kind(EntryKind),
    /// It lies at least this deep. The root's own entries are at depth 1.
    Depth(usize),
    /// The test fails.
    Not(Box<EntryTest>),
    /// Every test passes.
    All(Vec<EntryTest>),
    /// Some test passes.
    Any(Vec<EntryTest>),
    /// The last rule whose test passes gives the answer.
    LastMatch {
        /// Each rule's test and answer.
        rules: Vec<(EntryTest, bool)>,
        /// The answer if none passes.
        otherwise: bool,
    },
    /// A test that toolgate cannot answer, such as one of a file's size or age.
    Perhaps,
}

impl std::ops::Not for EntryTest {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Not(test) => *test,
            test => Self::Not(Box::new(test)),
        }
    }
}

/// A file name pattern.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Glob {
    /// The pattern as it was written.
    pub pattern: String,
    /// Its dialect.
    pub syntax: GlobSyntax,
    /// Whether letter case is ignored.
    pub ignores_case: bool,
}

/// The two dialects of file name patterns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum GlobSyntax {
    /// `fnmatch`, as `find` and `grep` use it: `*` crosses slashes, and braces are text.
    Posix,
    /// As ripgrep and `fd` read them: only `**` crosses slashes, and braces hold alternatives.
    Ripgrep,
}
