//! Paths, trees of files, and the port to the disk.

mod file_system;
mod memory;
mod path;
mod tree;
mod walk;

pub use file_system::{FileSystem, FileSystemError, MAX_LINKS, follow_links, follow_links_to_parent};
pub use memory::MemoryFileSystem;
pub(crate) use path::is_normal;
pub use path::{Direction, PathSpellings, below, normalise};
pub use tree::{EntryTest, Glob, GlobSyntax, Tree, TreeFilter, TreeFolders};
pub use walk::{EntryKind, IgnoreDialect, IgnoreMatch, IgnoreRules, Tracking, WalkOptions};
