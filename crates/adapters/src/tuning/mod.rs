//! The files, formats and output of `log`, `suggest`, `diff`, `lint`, `test` and `import`.

mod calls;
mod document;
mod entries;
pub mod import;
mod moment;
mod progress;
pub mod render;
mod written;

use std::fmt::Display;
use std::path::Path;

use toolgate_domain::tuning::TuningError;

pub use calls::{CallFile, expectations};
pub use document::PolicyText;
pub use entries::{Entries, LogHistory};
pub use moment::parse_moment;
pub use written::{starter, written_policy};

/// What is said of a file or a line in another encoding.
pub(crate) const NOT_UTF8: &str = "is not UTF-8 text; save it as UTF-8";

fn cannot(verb: &str, path: &Path, cause: impl Display) -> TuningError {
    TuningError(format!("cannot {verb} {}: {cause}", path.display()))
}
