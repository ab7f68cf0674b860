//! Reads the bytes of a policy file.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toolgate_domain::Diagnostic;

use crate::stored_file;

/// The most bytes of a policy file or an agent's file.
pub const MAX_BYTES: u64 = 4 << 20;

/// The bytes of the file at `path`, or `None` if it is not there.
///
/// The names below the folder `known` are checked one by one. A dangling link among them is an error, since there were
/// rules behind it. In a folder that has no policy, as most have not, this also takes just one system call.
pub(super) fn read(known: &Path, path: &Path) -> Option<Result<Vec<u8>, Diagnostic>> {
    let (mut reached, rest) = path.strip_prefix(known).map_or((PathBuf::new(), path), |rest| (known.into(), rest));
    for name in rest {
        reached.push(name);
        match fs::symlink_metadata(&reached) {
            Err(error) if is_absence(&error) => return None,
            Err(error) => return Some(Err(cannot_read(&error))),
            Ok(entry) if entry.is_symlink() && fs::metadata(&reached).is_err_and(|error| is_absence(&error)) => {
                let problem =
                    format!("the link {} leads nowhere", crate::terminal::visible(&reached.to_string_lossy()));
                return Some(Err(Diagnostic::new(problem, "restore its target, or remove it")));
            }
            Ok(_) => {}
        }
    }
    stored_file::read(path, MAX_BYTES).map_err(|error| cannot_read(&error)).transpose()
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}

fn cannot_read(error: &io::Error) -> Diagnostic {
    let help = match error.kind() {
        ErrorKind::FileTooLarge => "make it smaller",
        ErrorKind::PermissionDenied => "make it and the folders above it readable to you",
        _ => "replace it with an ordinary file, or remove it",
    };
    Diagnostic::new(format!("the file cannot be read: {error}"), help)
}
