//! The port through which policy files are fetched.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::text::sha256;
use crate::trust::Pin;
use crate::{Diagnostic, PolicyFile};

/// One parsed file, with the bytes that it was parsed from.
#[derive(Debug)]
pub struct LoadedFile {
    /// Its rules and settings, as far as they could be read.
    pub file: Arc<PolicyFile>,
    /// What is wrong with it.
    pub faults: Vec<Arc<Diagnostic>>,
    /// Whether it has a `permission`, even an empty one.
    pub has_permission: bool,
    /// Its content.
    pub bytes: Vec<u8>,
    /// The hash of `bytes`, once it has been needed.
    pub digest: OnceLock<String>,
}

/// Fetches policy files and trust records. Each list of files is in the order in which they apply, and a file that
/// cannot be read comes back broken.
pub trait PolicyFinder {
    /// The built-in policy.
    fn starter(&self) -> Arc<LoadedFile>;

    /// The user's global files.
    fn global_files(&self) -> Vec<Arc<LoadedFile>>;

    /// Whether the user named one file to use in place of both the global files and the project's.
    fn replaces_project_files(&self) -> bool;

    /// The user's own files for an agent.
    fn agent_files(&self, agent: &str) -> Vec<Arc<LoadedFile>>;

    /// The project files in `folder` itself: those of `agent`, or with `None` those for every agent.
    fn project_files(&self, folder: &Path, agent: Option<&str>) -> Vec<Arc<LoadedFile>>;

    /// The agents that have a project file in `folder` itself.
    fn project_agents(&self, folder: &Path) -> BTreeSet<String>;

    /// What the user has trusted in `folder`, if anything. An error is the message about a damaged record.
    fn trusted_pins(&self, folder: &Path) -> Result<Option<Vec<Pin>>, String>;
}

impl LoadedFile {
    /// Names the very bytes that the rules were read from.
    pub(super) fn pin(&self) -> Pin {
        let digest = self.digest.get_or_init(|| sha256(&self.bytes)).clone();
        Pin { path: self.file.path().map(Path::to_path_buf).unwrap_or_default(), digest }
    }
}
