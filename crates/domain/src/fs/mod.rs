//! Paths, trees of files, and the port to the disk.

mod file_system;
mod memory;
mod path;
mod places;
mod tree;

pub use file_system::{EntryKind, FileSystem, FileSystemError, WalkOptions, WalkStep, follow_links};
pub use memory::MemoryFileSystem;
pub use path::{Direction, PathSpellings, below, normalise};
pub use places::Places;
pub use tree::{EntryTest, Glob, GlobSyntax, Tree, TreeFilter, TreeFolders};
