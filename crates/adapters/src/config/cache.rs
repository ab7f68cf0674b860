//! Parses a file again only when its bytes change. Times and sizes would miss a quick edit.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use toolgate_domain::loading::LoadedFile;
use toolgate_domain::{Diagnostic, Layer, PolicyFile, sync};

use super::content::{self, MAX_BYTES};
use super::document::{self, Parsed};
use super::locations;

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
        let loaded = self.load(content::read(known, path)?, path, layer, locations::base_of(path, layer));
        (!layer.is_agent_scoped() || loaded.has_permission || loaded.file.broken).then_some(loaded)
    }

    /// The file at `path`, which `from` extends. Its relative patterns start where those of `from` do.
    pub(super) fn read_extended(&self, path: &Path, from: &PolicyFile) -> Option<Arc<LoadedFile>> {
        Some(self.load(content::read(path.parent()?, path)?, path, from.layer(), from.base.as_deref()))
    }

    fn load(
        &self,
        read: Result<Vec<u8>, Diagnostic>,
        path: &Path,
        layer: Layer,
        base: Option<&Path>,
    ) -> Arc<LoadedFile> {
        let bytes = match read {
            Ok(bytes) => bytes,
            Err(fault) => return document::unreadable(fault, layer, path).loaded_from(Vec::new()),
        };
        let mut kept = sync::lock(&self.0);
        let is_this_file =
            |it: &LoadedFile| (it.file.layer(), it.file.path(), it.file.base.as_deref()) == (layer, Some(path), base);
        if let Some(unchanged) = kept.iter().find(|it| is_this_file(it) && it.bytes == bytes) {
            return Arc::clone(unchanged);
        }
        let mut parsed = document::decode(&bytes, layer, path);
        parsed.file.base = base.map(Path::to_path_buf);
        let loaded = parsed.loaded_from(bytes);
        kept.retain(|it| !is_this_file(it));
        kept.push_back(Arc::clone(&loaded));
        while kept.len() > MAX_FILES || kept.iter().map(|it| it.bytes.len() as u64).sum::<u64>() > MAX_CACHED_BYTES {
            kept.pop_front();
        }
        loaded
    }
}
