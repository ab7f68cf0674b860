//! The files, formats and output of `log`, `suggest`, `diff`, `lint`, `test` and `import`.

mod calls;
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
pub use entries::{Entries, LogHistory};
pub use moment::parse_moment;
pub use written::written_policy;

fn cannot(verb: &str, path: &Path, cause: impl Display) -> TuningError {
    TuningError(format!("cannot {verb} {}: {cause}", path.display()))
}
