//! The files, formats and output of `log`, `suggest`, `diff`, `lint`, `test` and `import`.

mod calls;
mod described_files;
mod entries;
pub mod import;
mod moment;
mod progress;
pub mod render;
mod written;

pub use calls::{CallFile, TestFile, read_tests};
pub use entries::{Entries, LogHistory};
pub use moment::parse_moment;
pub use written::written_policy;
