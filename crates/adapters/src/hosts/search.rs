//! What a host's search tools reach.

use std::path::Path;

use toolgate_domain::{FileRequest, FileTool, Search};

/// A search of the content under `path`.
pub(super) fn grep(path: String, pattern: String, globs: Vec<String>, git_ignore: bool) -> FileRequest {
    FileRequest { tool: FileTool::Grep, path, search: Search { pattern, globs, git_ignore } }
}

/// A listing of the names that match `pattern` in `folder`. A pattern can lead out of its folder.
pub(super) fn find(folder: String, pattern: &str) -> FileRequest {
    let leaves = pattern.starts_with('/') || pattern.split('/').any(|part| part == "..");
    FileRequest::new(FileTool::Find, if leaves { glob_root(&folder, pattern) } else { folder })
}

/// The deepest folder that holds every match of `pattern`, or the file if `pattern` names just one.
pub(super) fn glob_root(folder: &str, pattern: &str) -> String {
    let Some(wildcard) = pattern.find(['*', '?', '[', '{', '(']) else {
        return Path::new(folder).join(pattern).to_string_lossy().into_owned();
    };
    let (fixed, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
    let mut root = Path::new(folder).join(fixed);
    root.extend(rest.split('/').filter(|part| *part == ".."));
    root.to_string_lossy().into_owned()
}

/// The globs of one of ripgrep's file types. An unknown type filters nothing.
pub(super) fn globs_of_type(name: &str) -> Vec<String> {
    let types = ignore::types::TypesBuilder::new().add_defaults().definitions();
    types.iter().find(|definition| definition.name() == name).map_or_else(Vec::new, |found| found.globs().to_vec())
}
