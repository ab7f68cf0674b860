//! The user's global file: which one it is, and creating it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toolgate_domain::{Layer, Places};

use super::document::{self, Parsed};
use super::edit::{PolicyEditError, PolicyText};
use super::{STARTER, locations};
use crate::stored_file;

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

/// The global file in which a new rule has the last word: the later one that has a `permission`, or else toolgate's
/// own, which may not exist. Giving that one a `permission` takes the starter policy out of force.
pub fn own_global_file(places: &Places) -> PathBuf {
    let has_rules =
        |path: &Path| document::read(path, Layer::Global).is_some_and(|it| it.has_permission || it.file.broken);
    let [predecessors, ours] = locations::global_files(places);
    if !has_rules(&ours) && has_rules(&predecessors) { predecessors } else { ours }
}
