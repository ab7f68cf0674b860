//! `HEAD` and the names of refs.

use std::fs;

use toolgate_domain::{Checkout, GitError, Head};

use super::{error, read};

const MAX_HEAD_BYTES: u64 = 8 * 1024;
const MAX_PACKED_BYTES: u64 = 64 * 1024 * 1024;
const MAX_LOOSE_REFS: usize = 100_000;

pub(super) fn head(checkout: &Checkout) -> Result<Head, GitError> {
    reject_reftable(checkout)?;
    let path = checkout.git_folder.join("HEAD");
    let text = String::from_utf8(read(&path, MAX_HEAD_BYTES)?.unwrap_or_default()).map_err(|it| error(&path, it))?;
    let text = text.trim_ascii_end();
    let is_valid_name = |name: &str| {
        let is_forbidden = |it: char| it.is_ascii_control() || " ~^:?*[\\".contains(it);
        !name.contains(is_forbidden) && !name.contains("..") && name.split('/').all(|part| !part.is_empty())
    };
    let is_hash = matches!(text.len(), 40 | 64) && text.bytes().all(|it| it.is_ascii_hexdigit());
    match text.strip_prefix("ref: refs/heads/") {
        Some(name) if is_valid_name(name) => Ok(Head::Branch(name.to_owned())),
        // Very old versions of git made `HEAD` a link to the branch's file.
        None if is_hash && !path.is_symlink() => Ok(Head::Detached),
        _ => Err(error(&path, "it names neither a branch nor a commit")),
    }
}

pub(super) fn names(checkout: &Checkout) -> Result<Vec<String>, GitError> {
    reject_reftable(checkout)?;
    let common = &checkout.common_folder;
    let packed = read(&common.join("packed-refs"), MAX_PACKED_BYTES)?.unwrap_or_default();
    let packed = String::from_utf8_lossy(&packed);
    let packed = packed.lines().filter_map(|line| line.split_once(' ')).filter(|(_, name)| name.starts_with("refs/"));
    let mut names: Vec<_> = packed.map(|(_, name)| name.to_owned()).collect();

    let (mut pending, mut count) = (vec!["refs".to_owned()], 0);
    while let Some(folder) = pending.pop() {
        let path = common.join(&folder);
        for entry in fs::read_dir(&path).map_err(|it| error(&path, it))?.flatten() {
            count += 1;
            if count > MAX_LOOSE_REFS {
                return Err(error(&path, format!("the limit is {MAX_LOOSE_REFS} loose refs")));
            }
            let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
            if entry.file_type().is_ok_and(|it| it.is_dir()) { pending.push(name) } else { names.push(name) }
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}

/// In that format `HEAD` and `refs` are only placeholders.
fn reject_reftable(checkout: &Checkout) -> Result<(), GitError> {
    let tables = checkout.common_folder.join("reftable");
    if tables.exists() { Err(error(&tables, "toolgate does not read the reftable format")) } else { Ok(()) }
}
