//! The user's global file: which one it is, and creating it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toolgate_domain::{Layer, Places, PolicyFile};

use super::document::{self, Parsed};
use super::edit::{PolicyEditError, PolicyText};
use super::{NEW_FILE, Preset, locations};
use crate::stored_file;

const STARTER: &str = "starter";

/// Why [`init`] wrote nothing.
#[derive(Debug, thiserror::Error)]
pub enum InitError {
    /// toolgate's global file has rules already, or is broken.
    #[error("{path} exists and is left as it is; to build on the {1} preset, put \"{1}\" in its \"extends\"", path = .0.display())]
    Exists(PathBuf, &'static str),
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

/// Writes a global file that extends `preset`, and says where it is. A policy that the user already has is left alone,
/// except that a file which extends just the starter can be moved to a preset that builds on it.
pub fn init(places: &Places, preset: &'static Preset) -> Result<PathBuf, InitError> {
    let [predecessors, path] = locations::global_files(places);
    let has_rules = |file: &Parsed| file.is_policy() || file.file.broken;
    let extends_only_starter =
        |file: &PolicyFile| matches!(file.extends.as_deref(), Some([only]) if only.name == STARTER);
    let existing = document::read(&path, Layer::Global);
    let is_upgrade = extends_only_starter(&preset.file(Layer::Global))
        && existing.as_ref().is_some_and(|it| !it.file.broken && extends_only_starter(&it.file));
    if existing.as_ref().is_some_and(has_rules) && !is_upgrade {
        return Err(InitError::Exists(path, preset.name()));
    }
    if !is_upgrade && document::read(&predecessors, Layer::Global).as_ref().is_some_and(has_rules) {
        return Err(InitError::WouldOverride(predecessors));
    }
    if existing.is_some() {
        PolicyText::open(&path, Layer::Global)?.extending(preset.name())?.save(&[])?;
        return Ok(path);
    }
    match stored_file::create(&path, new_file(preset.name()).as_bytes()) {
        Ok(()) => Ok(path),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && path.exists() => {
            Err(InitError::Exists(path, preset.name()))
        }
        Err(cause) => Err(InitError::Unwritable { path, cause }),
    }
}

/// [`NEW_FILE`] for any preset. The comment that describes the starter is kept only for the starter.
fn new_file(preset: &str) -> String {
    let lines = NEW_FILE.split_inclusive('\n').filter(|line| preset == STARTER || !line.contains("// The starter"));
    lines
        .collect::<String>()
        .replace("It improves", if preset == STARTER { "It improves" } else { "This preset improves" })
        .replace(STARTER, preset)
}

/// The global file to add a rule to, so that the rule wins: the last one that holds a policy, or else toolgate's own,
/// which may not exist yet.
pub fn own_global_file(places: &Places) -> PathBuf {
    let has_rules =
        |path: &Path| document::read(path, Layer::Global).is_some_and(|it| it.is_policy() || it.file.broken);
    let [predecessors, ours] = locations::global_files(places);
    if !has_rules(&ours) && has_rules(&predecessors) { predecessors } else { ours }
}
