//! The port through which policy files are fetched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::text::sha256;
use crate::trust::Pin;
use crate::{Diagnostic, PolicyFile, Repository};

/// One parsed file, with the bytes that it was parsed from.
#[derive(Debug, Clone)]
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
    /// The preset or the file that `from` names in its `extends`. It has the layer and the base folder of `from`.
    fn extended(&self, name: &str, from: &PolicyFile) -> Result<Arc<LoadedFile>, Diagnostic>;

    /// The user's global files.
    fn global_files(&self) -> Vec<Arc<LoadedFile>>;

    /// Whether `file` is toolgate's own global file, and not its predecessor's or one that the user named.
    fn is_own_global_file(&self, file: &PolicyFile) -> bool;

    /// Whether the user named one file to use in place of both the global files and the project's.
    fn replaces_project_files(&self) -> bool;

    /// The user's own files for an agent.
    fn agent_files(&self, agent: &str) -> Vec<Arc<LoadedFile>>;

    /// The project files in `folder` itself: those of `agent`, or with `None` those for every agent.
    fn project_files(&self, folder: &Path, agent: Option<&str>) -> Vec<Arc<LoadedFile>>;

    /// The agents that have a project file in `folder` itself.
    fn project_agents(&self, folder: &Path) -> BTreeSet<String>;

    /// The administrator's file, if there is one.
    fn admin_file(&self) -> Option<Arc<LoadedFile>>;

    /// The file or folder by which the user could change what lies at `path`, if there is one. Root has none.
    fn writable_part(&self, path: &Path) -> Option<PathBuf>;

    /// The user's home folder as the system's accounts have it, which no variable moves.
    fn account_home(&self) -> Option<PathBuf>;

    /// The repository round `folder`.
    fn repository(&self, folder: &Path) -> Option<Repository>;

    /// What `file` would hold if this were its text.
    fn parse_as(&self, file: &PolicyFile, text: &str) -> PolicyFile;

    /// What the user has trusted in `folder`, if anything. An error is the message about a damaged record.
    fn trusted_pins(&self, folder: &Path) -> Result<Option<Vec<Pin>>, String>;
}

impl LoadedFile {
    /// A file that has no bytes, such as a preset.
    pub fn built_in(file: PolicyFile) -> Self {
        Self { file: file.into(), faults: Vec::new(), has_permission: true, bytes: Vec::new(), digest: OnceLock::new() }
    }

    /// Whether it is a policy, and does not only hold settings.
    pub(super) fn is_policy(&self) -> bool {
        self.has_permission || self.file.extends.is_some()
    }

    /// A broken copy, with these faults added.
    pub(super) fn with_faults(&self, faults: Vec<Arc<Diagnostic>>) -> Self {
        let mut copy = self.clone();
        Arc::make_mut(&mut copy.file).broken = true;
        copy.faults.extend(faults);
        copy
    }

    pub(super) fn digest(&self) -> &str {
        self.digest.get_or_init(|| sha256(&self.bytes))
    }

    /// Names the very bytes that the rules were read from. A preset is part of toolgate, and needs no pin.
    pub(super) fn pin(&self) -> Option<Pin> {
        /// A hook reads the trust record on every call.
        const MAX_RECORDED_BYTES: usize = 256 << 10;
        let text = str::from_utf8(&self.bytes).ok().filter(|text| text.len() <= MAX_RECORDED_BYTES);
        Some(Pin { path: self.file.path()?.into(), digest: self.digest().to_owned(), text: text.map(str::to_owned) })
    }
}
