//! The real disk, behind [`FileSystem`].

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use rustix::io::Errno;
use toolgate_domain::{EntryKind, FileSystem, FileSystemError, GitState, WalkOptions, WalkStep};

use crate::git::GitFiles;

/// The disk as it is at each question.
#[derive(Debug, Clone, Copy, Default)]
pub struct Disk;

fn kind_of(file_type: FileType) -> EntryKind {
    match file_type {
        _ if file_type.is_file() => EntryKind::File,
        _ if file_type.is_dir() => EntryKind::Folder,
        _ if file_type.is_symlink() => EntryKind::Link,
        _ => EntryKind::Special,
    }
}

fn unreadable(path: &Path, error: &io::Error) -> FileSystemError {
    FileSystemError::Unreadable { path: path.to_path_buf(), cause: error.to_string() }
}

/// Whether the agent's own attempt to open the path would fail in the same way.
fn is_out_of_reach(error: &io::Error) -> bool {
    use ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound, PermissionDenied};
    matches!(error.kind(), NotFound | NotADirectory | PermissionDenied | InvalidFilename | InvalidInput)
        || Errno::from_io_error(error) == Some(Errno::LOOP)
}

/// macOS opens `.ENV` as `.env`, so the part of a path that exists must get the letter case that is stored.
fn with_stored_case(path: PathBuf) -> PathBuf {
    if !cfg!(target_os = "macos") {
        return path;
    }
    let stored = path.ancestors().find_map(|existing| {
        let mut stored = fs::canonicalize(existing).ok()?;
        stored.extend(path.strip_prefix(existing).ok()?);
        Some(stored)
    });
    stored.unwrap_or(path)
}

impl FileSystem for Disk {
    fn kind(&self, path: &Path) -> Result<Option<EntryKind>, FileSystemError> {
        match fs::symlink_metadata(path) {
            Ok(metadata) => Ok(Some(kind_of(metadata.file_type()))),
            Err(error) if is_out_of_reach(&error) => Ok(None),
            Err(error) => Err(unreadable(path, &error)),
        }
    }

    fn link_target(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        fs::read_link(path).map_err(|error| unreadable(path, &error))
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, EntryKind)> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some((entry.file_name(), kind_of(entry.file_type().ok()?)))).collect()
    }

    fn walk(&self, root: &Path, options: WalkOptions, visit: &mut dyn FnMut(&Path, EntryKind) -> WalkStep) {
        let mut builder = ignore::WalkBuilder::new(root);
        builder.standard_filters(false).parents(options.git_ignore || options.dot_ignore).ignore(options.dot_ignore);
        builder.git_ignore(options.git_ignore).git_exclude(options.git_ignore).git_global(options.git_ignore);
        let mut ignores = builder.build_matchers().pop().filter(|_| options.git_ignore || options.dot_ignore);
        let mut entered_links = HashSet::default();
        let mut pending = vec![(root.to_path_buf(), 0)];
        while let Some((mut path, depth)) = pending.pop() {
            if options.max_depth.is_some_and(|most| depth >= most) {
                continue;
            }
            for (name, kind) in self.list(&path) {
                let is_hidden = options.skip_hidden && name.as_encoded_bytes().starts_with(b".");
                path.push(name);
                let is_ignored = ignores.as_mut().map_or(is_hidden, |ignores| {
                    let rule = ignores.matched(path.strip_prefix(root).unwrap_or(&path), kind == EntryKind::Folder);
                    rule.is_ignore() || (is_hidden && !rule.is_whitelist())
                });
                match if is_ignored { WalkStep::Skip } else { visit(&path, kind) } {
                    WalkStep::Stop => return,
                    WalkStep::Skip => {}
                    WalkStep::Continue => {
                        // Entering each link's target once ends every loop.
                        let enters_link = kind == EntryKind::Link
                            && options.follow_links
                            && fs::canonicalize(&path)
                                .is_ok_and(|target| target.is_dir() && entered_links.insert(target));
                        if kind == EntryKind::Folder || enters_link {
                            pending.push((path.clone(), depth + 1));
                        }
                    }
                }
                path.pop();
            }
        }
    }

    fn git(&self) -> &dyn GitState {
        &GitFiles
    }

    fn resolve_from(&self, folder: &Path, path: &Path) -> Result<PathBuf, FileSystemError> {
        toolgate_domain::follow_links(self, folder, path).map(with_stored_case)
    }
}

/// The disk, asked about each name once until it is told to [forget](Self::forget). Calls that were all made before
/// the first was judged can share one.
#[derive(Debug, Default)]
pub struct RememberingDisk {
    kinds: Mutex<HashMap<OsString, Option<EntryKind>>>,
}

impl RememberingDisk {
    /// Makes the next question go to the disk.
    pub fn forget(&self) {
        self.kinds().clear();
    }

    fn kinds(&self) -> MutexGuard<'_, HashMap<OsString, Option<EntryKind>>> {
        self.kinds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FileSystem for RememberingDisk {
    fn kind(&self, path: &Path) -> Result<Option<EntryKind>, FileSystemError> {
        /// Bounds the memory of a long run.
        const MAX_NAMES: usize = 50_000;
        let mut kinds = self.kinds();
        if let Some(&kind) = kinds.get(path.as_os_str()) {
            return Ok(kind);
        }
        if kinds.len() == MAX_NAMES {
            kinds.clear();
        }
        Disk.kind(path).inspect(|&kind| _ = kinds.insert(path.into(), kind))
    }

    fn link_target(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        Disk.link_target(path)
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, EntryKind)> {
        Disk.list(folder)
    }

    fn walk(&self, root: &Path, options: WalkOptions, visit: &mut dyn FnMut(&Path, EntryKind) -> WalkStep) {
        Disk.walk(root, options, visit);
    }

    fn git(&self) -> &dyn GitState {
        &GitFiles
    }

    fn resolve_from(&self, folder: &Path, path: &Path) -> Result<PathBuf, FileSystemError> {
        toolgate_domain::follow_links(self, folder, path).map(with_stored_case)
    }
}
