//! The files that Gemini CLI's tools may open for a path. They try several corrections of a mistyped path.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use toolgate_domain::{EntryKind, FileRequest, FileSystem, normalise};

use crate::hosts::tool_input::{Malformed, within_limit};

/// How often a path can be percent-decoded on its way to the disk.
const DECODINGS: usize = 3;

/// How many names are looked at for a file that `replace` may have meant.
const MAX_ENTRIES: usize = 100_000;

/// `file` as given, without a leading `@`, and percent-decoded. NUL characters are dropped from each.
pub(super) fn readings(file: &FileRequest, folder: &Path) -> Vec<FileRequest> {
    let mut paths = Vec::new();
    for path in with_and_without_mention(&file.path) {
        let mut absolute = normalise(&folder.join(&path)).to_string_lossy().into_owned();
        paths.push(path);
        for _ in 0..DECODINGS {
            match percent_decode_str(&absolute).decode_utf8() {
                Ok(decoded) if decoded != absolute => absolute = decoded.into_owned(),
                _ => break,
            }
            paths.push(absolute.clone());
        }
    }
    paths.into_iter().map(|path| FileRequest { path, ..file.clone() }).collect()
}

fn with_and_without_mention(path: &str) -> Vec<String> {
    let path = path.replace('\0', "");
    let bare = path.strip_prefix('@').map(|rest| rest.trim_start_matches(['/', '\\']).to_owned());
    [path].into_iter().chain(bare.filter(|bare| !bare.is_empty())).collect()
}

/// Finds the names on the disk that a path matches when letter case is ignored.
pub(super) struct AnyCase<'a> {
    folder: &'a Path,
    disk: &'a dyn FileSystem,
    /// The names in each folder that has been listed, by their lower case.
    listings: HashMap<PathBuf, HashMap<String, Vec<OsString>>>,
}

impl<'a> AnyCase<'a> {
    pub(super) fn new(folder: &'a Path, disk: &'a dyn FileSystem) -> Self {
        Self { folder, disk, listings: HashMap::new() }
    }

    /// `path` as given, and each other spelling of it that exists.
    pub(super) fn spellings(&mut self, path: &str) -> Result<Vec<String>, Malformed> {
        let given = normalise(&self.folder.join(path));
        let start = if given.starts_with(self.folder) { self.folder } else { Path::new("/") };
        let mut found = vec![start.to_path_buf()];
        for name in given.strip_prefix(start).unwrap_or(&given) {
            let name = name.to_string_lossy().to_lowercase();
            found = found.into_iter().flat_map(|folder| self.entries_named(folder, &name)).collect();
            within_limit(found.len(), "paths")?;
        }
        let others = found.iter().filter(|it| **it != given).map(|it| it.to_string_lossy().into_owned());
        Ok([path.to_owned()].into_iter().chain(others).collect())
    }

    fn entries_named(&mut self, folder: PathBuf, lower_case: &str) -> Vec<PathBuf> {
        let listing = self.listings.entry(folder.clone()).or_insert_with(|| {
            let mut listing = HashMap::<_, Vec<_>>::new();
            for (name, _) in self.disk.list(&folder) {
                listing.entry(name.to_string_lossy().to_lowercase()).or_default().push(name);
            }
            listing
        });
        listing.get(lower_case).into_iter().flatten().map(|name| folder.join(name)).collect()
    }
}

/// Where a relative path names nothing, `replace` edits a file anywhere in the project whose path ends that way.
pub(super) fn corrections(
    file: &FileRequest,
    folder: &Path,
    disk: &dyn FileSystem,
) -> Result<Vec<FileRequest>, Malformed> {
    let endings = with_and_without_mention(&file.path);
    let is_there = |path: &str| {
        !path.contains('%') && disk.resolve(&normalise(&folder.join(path))).is_ok_and(|path| disk.exists(&path))
    };
    if file.path.starts_with('/') || is_there(&endings[0]) {
        return Ok(Vec::new());
    }
    let (mut found, mut entries) = (Vec::new(), 0);
    let mut pending = vec![folder.to_path_buf()];
    while let Some(folder) = pending.pop().filter(|_| entries <= MAX_ENTRIES) {
        for (name, kind) in disk.list(&folder) {
            let path = folder.join(name);
            let is_meant = |ending: &String| {
                path.file_name() == Path::new(ending).file_name() && path.to_string_lossy().ends_with(ending.as_str())
            };
            if kind == EntryKind::Folder {
                pending.push(path);
            } else if endings.iter().any(is_meant) {
                found.push(FileRequest::new(file.tool, path.to_string_lossy()));
            }
            entries += 1;
        }
    }
    if entries > MAX_ENTRIES {
        return Err(format!(
            "`file_path` names no file, and a search for it is over the limit of {MAX_ENTRIES} names; give the absolute path"
        ));
    }
    Ok(found)
}
