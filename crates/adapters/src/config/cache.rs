//! Parses a file again only when its bytes change. Times and sizes would miss a quick edit.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use toolgate_domain::trust::Pin;
use toolgate_domain::{Diagnostic, Layer, PolicyFile};

use super::document::{self, MAX_BYTES, Parsed};
use super::locations;
use toolgate_domain::text::sha256;

const MAX_FILES: usize = 32;
const MAX_CACHED_BYTES: u64 = 2 * MAX_BYTES;

/// One file, ready to be put in force.
#[derive(Debug)]
pub(super) struct Loaded {
    pub(super) file: Arc<PolicyFile>,
    pub(super) faults: Vec<Arc<Diagnostic>>,
    pub(super) has_permission: bool,
    bytes: Vec<u8>,
    digest: OnceLock<String>,
}

impl Loaded {
    pub(super) fn new(parsed: Parsed, bytes: Vec<u8>) -> Arc<Self> {
        let faults = parsed.faults.into_iter().map(Arc::new).collect();
        let (file, has_permission) = (Arc::new(parsed.file), parsed.has_permission);
        Arc::new(Self { file, faults, has_permission, bytes, digest: OnceLock::new() })
    }

    /// Names the very bytes that the rules were read from.
    pub(super) fn pin(&self) -> Pin {
        let digest = self.digest.get_or_init(|| sha256(&self.bytes)).clone();
        Pin { path: self.file.path().map(Path::to_path_buf).unwrap_or_default(), digest }
    }
}

/// The files that were parsed last, oldest first.
#[derive(Debug, Default)]
pub(super) struct Cache(Mutex<VecDeque<Arc<Loaded>>>);

impl Cache {
    /// The file at `path`, below the folder `known`, as it is now. `None` if it is not there, or is the file of an
    /// agent that has no policy.
    pub(super) fn read(&self, known: &Path, path: &Path, layer: Layer) -> Option<Arc<Loaded>> {
        let loaded = match locations::content(known, path)? {
            Ok(bytes) => self.parsed(bytes, path, layer),
            Err(mistake) => Loaded::new(document::unreadable(mistake, layer, path), Vec::new()),
        };
        (layer < Layer::Agent || loaded.has_permission || loaded.file.broken).then_some(loaded)
    }

    fn parsed(&self, bytes: Vec<u8>, path: &Path, layer: Layer) -> Arc<Loaded> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_this_file = |it: &Loaded| it.file.layer() == layer && it.file.path() == Some(path);
        if let Some(unchanged) = kept.iter().find(|it| is_this_file(it) && it.bytes == bytes) {
            return Arc::clone(unchanged);
        }
        let loaded = Loaded::new(document::decode(&bytes, layer, path), bytes);
        kept.retain(|it| !is_this_file(it));
        kept.push_back(Arc::clone(&loaded));
        while kept.len() > MAX_FILES || kept.iter().map(|it| it.bytes.len() as u64).sum::<u64>() > MAX_CACHED_BYTES {
            kept.pop_front();
        }
        loaded
    }
}
