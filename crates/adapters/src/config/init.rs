//! Writes the starter policy out for editing.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use toolgate_domain::tuning::TuningError;
use toolgate_domain::{Layer, Places};

use super::{Parsed, STARTER, document, locations};
use crate::stored_file;
use crate::tuning::PolicyText;

/// Why [`init`] wrote nothing.
#[derive(Debug, thiserror::Error)]
pub enum InitError {
    /// toolgate's global file has rules already, or is broken.
    #[error("{} exists and is left as it is; `toolgate init --print` shows the starter policy to copy from", .0.display())]
    Exists(PathBuf),
    /// The starter's rules would come after those of pi-permission-system's file, and override them.
    #[error(
        "your policy is {}, and the starter's rules would override it; edit that file, or copy from `toolgate init --print`",
        .0.display()
    )]
    WouldOverride(PathBuf),
    /// A file that has only settings could not be given the rules.
    #[error(transparent)]
    Uneditable(#[from] TuningError),
    /// The disk refused.
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable {
        /// The file.
        path: PathBuf,
        /// The system's words.
        cause: io::Error,
    },
}

/// Makes the starter policy the user's global file, where that changes no answer, and says where it is.
pub fn init(places: &Places) -> Result<PathBuf, InitError> {
    let [predecessors, path] = locations::global_files(places);
    let has_rules = |file: &Parsed| file.has_permission || file.file.broken;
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
    match stored_file::create(&path, STARTER.as_bytes()) {
        Ok(()) => Ok(path),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && path.exists() => Err(InitError::Exists(path)),
        Err(cause) => Err(InitError::Unwritable { path, cause }),
    }
}
