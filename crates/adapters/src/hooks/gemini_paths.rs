//! The files that Gemini CLI's tools may open for a path. They forgive much of what a model gets wrong.

use std::path::Path;

use percent_encoding::percent_decode_str;
use toolgate_domain::{EntryKind, FileRequest, FileSystem, WalkOptions, WalkStep, normalise};

use super::input::Malformed;

/// How often a path can be percent-decoded on its way to the disk.
const DECODINGS: usize = 3;

/// How many names are looked at for a file that `replace` may have meant.
const MOST_ENTRIES: usize = 100_000;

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
    disk.walk(folder, WalkOptions::default(), &mut |path, kind| {
        let is_meant = |ending: &String| {
            path.file_name() == Path::new(ending).file_name() && path.to_string_lossy().ends_with(ending.as_str())
        };
        if kind != EntryKind::Folder && endings.iter().any(is_meant) {
            found.push(FileRequest::new(file.tool, path.to_string_lossy()));
        }
        entries += 1;
        if entries > MOST_ENTRIES { WalkStep::Stop } else { WalkStep::Continue }
    });
    if entries > MOST_ENTRIES {
        return Err(format!(
            "`file_path` names no file, and a search for it is over the limit of {MOST_ENTRIES} names; give the absolute path"
        ));
    }
    Ok(found)
}
