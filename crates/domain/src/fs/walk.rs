//! The entries that a program meets when it walks a tree, what it leaves out, and the port that reads ignore files.

use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

/// What a name on the disk is, with no link followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EntryKind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symbolic link.
    Link,
    /// A device, a socket or a FIFO.
    Special,
}

/// How a program walks a tree. The default leaves out nothing and follows no link.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct WalkOptions {
    /// Leave out what `.gitignore` and git's other ignore files name.
    pub git_ignore: bool,
    /// Leave out what `.ignore` and the program's own ignore files name.
    pub dot_ignore: bool,
    /// Which program reads those files.
    pub dialect: IgnoreDialect,
    /// Leave out names that start with a dot, unless an ignore file lets them in with `!`.
    pub skip_hidden: bool,
    /// Enter folders through links.
    pub follow_links: bool,
    /// How deep to go. The root's own entries are at depth 1.
    pub max_depth: Option<usize>,
}

impl WalkOptions {
    /// The walk of a git command over these files.
    pub fn git(files: Tracking, git_ignore: bool) -> Self {
        Self { dialect: IgnoreDialect::Git(files), git_ignore, ..Self::default() }
    }
}

/// Programs differ in the ignore files that they read, and in how they read a line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum IgnoreDialect {
    /// ripgrep, whose own file is `.rgignore`.
    #[default]
    Ripgrep,
    /// fd, which reads lines as ripgrep does. Its own file is `.fdignore`.
    Fd,
    /// git, which has no braces and never ignores a tracked file.
    Git(Tracking),
}

/// The files that a git command looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tracking {
    /// Those in the index, as for `git grep`.
    Tracked,
    /// Those that are not in it, as for `git clean`.
    Untracked,
    /// Both, as for `git add`.
    Both,
}

/// What ignore files say about one entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IgnoreMatch {
    /// Nothing.
    None,
    /// The program surely leaves it out.
    Ignored,
    /// A line with `!` may let it in, even if it is hidden.
    Excepted,
}

/// The ignore rules in force in one folder. Where they are uncertain, they ignore nothing.
pub trait IgnoreRules {
    /// The answer for `path`, an entry of this folder.
    fn test(&self, path: &Path, is_folder: bool) -> IgnoreMatch;

    /// The rules in force in `folder`, an entry of this one, which holds `entries`.
    fn enter(self: Rc<Self>, folder: &Path, entries: &[(OsString, EntryKind)]) -> Rc<dyn IgnoreRules>;
}
