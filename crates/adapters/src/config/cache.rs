//! Parses a file again only when its bytes change. Times and sizes would miss a quick edit.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use toolgate_domain::loading::LoadedFile;
use toolgate_domain::{Layer, sync};

use super::content::{self, MAX_BYTES};
use super::document::{self, Parsed};

const MAX_FILES: usize = 32;
const MAX_CACHED_BYTES: u64 = 2 * MAX_BYTES;

impl Parsed {
    pub(super) fn loaded_from(self, bytes: Vec<u8>) -> Arc<LoadedFile> {
        let faults = self.faults.into_iter().map(Arc::new).collect();
        let (file, has_permission) = (Arc::new(self.file), self.has_permission);
        Arc::new(LoadedFile { file, faults, has_permission, bytes, digest: OnceLock::new() })
    }
}

/// The files that were parsed last, oldest first.
#[derive(Debug, Default)]
pub(super) struct Cache(Mutex<VecDeque<Arc<LoadedFile>>>);

impl Cache {
    /// The file at `path`, below the folder `known`, as it is now. `None` if it is not there, or is the file of an
    /// agent that has no policy.
    pub(super) fn read(&self, known: &Path, path: &Path, layer: Layer) -> Option<Arc<LoadedFile>> {
        let loaded = match content::read(known, path)? {
            Ok(bytes) => self.parsed(bytes, path, layer),
            Err(fault) => document::unreadable(fault, layer, path).loaded_from(Vec::new()),
        };
        (!layer.is_agent_scoped() || loaded.has_permission || loaded.file.broken).then_some(loaded)
    }

    fn parsed(&self, bytes: Vec<u8>, path: &Path, layer: Layer) -> Arc<LoadedFile> {
        let mut kept = sync::lock(&self.0);
        let is_this_file = |it: &LoadedFile| it.file.layer() == layer && it.file.path() == Some(path);
        if let Some(unchanged) = kept.iter().find(|it| is_this_file(it) && it.bytes == bytes) {
            return Arc::clone(unchanged);
        }
        let loaded = document::decode(&bytes, layer, path).loaded_from(bytes);
        kept.retain(|it| !is_this_file(it));
        kept.push_back(Arc::clone(&loaded));
        while kept.len() > MAX_FILES || kept.iter().map(|it| it.bytes.len() as u64).sum::<u64>() > MAX_CACHED_BYTES {
            kept.pop_front();
        }
        loaded
    }
}
