//! The user's global file: which one it is, and creating it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toolgate_domain::{Layer, Places};

use super::document::{self, Parsed};
use super::edit::{PolicyEditError, PolicyText};
use super::{NEW_FILE, locations};
use crate::stored_file;

/// Why [`init`] wrote nothing.
#[derive(Debug, thiserror::Error)]
pub enum InitError {
    /// toolgate's global file has rules already, or is broken.
    #[error("{} exists and is left as it is; to build on the starter, give it \"extends\": [\"starter\"]", .0.display())]
    Exists(PathBuf),
    /// pi-permission-system's file holds the policy, and the starter would change its answers.
    #[error(
        "your policy is {}, and the starter would change its answers; to protect secrets and add guardrails, give that file \"extends\": [\"secrets\", \"guardrails\"]",
        .0.display()
    )]
    WouldOverride(PathBuf),
    /// A file that has only settings could not be given its `extends`.
    #[error(transparent)]
    Uneditable(#[from] PolicyEditError),
    /// The disk refused.
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
}

/// Writes a global file that extends the starter, where that changes no answer, and says where it is.
pub fn init(places: &Places) -> Result<PathBuf, InitError> {
    let [predecessors, path] = locations::global_files(places);
    let has_rules = |file: &Parsed| file.is_policy() || file.file.broken;
    let existing = document::read(&path, Layer::Global);
    if existing.as_ref().is_some_and(has_rules) {
        return Err(InitError::Exists(path));
    }
    if document::read(&predecessors, Layer::Global).as_ref().is_some_and(has_rules) {
        return Err(InitError::WouldOverride(predecessors));
    }
    if existing.is_some() {
        PolicyText::open(&path, Layer::Global)?.save(&[])?;
        return Ok(path);
    }
    match stored_file::create(&path, NEW_FILE.as_bytes()) {
        Ok(()) => Ok(path),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && path.exists() => Err(InitError::Exists(path)),
        Err(cause) => Err(InitError::Unwritable { path, cause }),
    }
}

/// The global file in which a new rule has the last word: the later one that is a policy, or else toolgate's own,
/// which may not exist.
pub fn own_global_file(places: &Places) -> PathBuf {
    let has_rules =
        |path: &Path| document::read(path, Layer::Global).is_some_and(|it| it.is_policy() || it.file.broken);
    let [predecessors, ours] = locations::global_files(places);
    if !has_rules(&ours) && has_rules(&predecessors) { predecessors } else { ours }
}
