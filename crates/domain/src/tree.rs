use std::path::PathBuf;

use crate::WalkOptions;

/// The files below a folder that one command or search reaches.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Tree {
    /// The folder: absolute, with links unresolved.
    pub root: PathBuf,
    /// What the walk itself leaves out.
    pub walk: WalkOptions,
    /// Whether names that start with a dot are left out.
    pub skips_hidden: bool,
    /// Whether a link in the tree is opened, so that its target is what is touched.
    pub opens_links: bool,
    /// The command's own filters, in the order given.
    pub filters: Vec<TreeFilter>,
    /// How this command leaves a file out, with `{}` for the file's name, such as `--exclude='{}'`.
    pub leave_out: Option<&'static str>,
}

/// One include or exclude of a command.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TreeFilter {
    /// A shell glob.
    pub glob: String,
    /// Whether what matches is kept, rather than left out.
    pub includes: bool,
}
