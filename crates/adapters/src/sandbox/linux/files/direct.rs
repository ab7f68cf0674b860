//! The two commonest opens, made in one step: reading an ordinary file, and creating one.
//!
//! The name is judged as the caller gave it, and then opened with links forbidden, so the file is the one at that very
//! name. `None` leaves a call to the usual three steps, which follow links and note refusals.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fcntl_setfl, fstat, openat2};
use rustix::io::Errno;
use toolgate_domain::sandbox::{Operation, Permit};
use toolgate_domain::{below, normalise};

use super::super::request::Outcome;
use super::resolve::Given;
use super::{Caller, fifo, reads, reply, reply_with_mode};

/// In these, the name does not decide: it matters whose terminal, process or file it is.
const SPECIAL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/etc"];

/// Where a regular file may be read, so may a named pipe, and a folder may be listed.
pub(super) fn read(caller: Caller<'_>, given: &Given, flags: OFlags) -> Option<Outcome> {
    let path = plain_path(given).filter(|path| caller.would_permit(Operation::Read, path) == Some(Permit::Plain))?;
    // The kind of file is not known yet, and a named pipe must not block the worker.
    let harmless = flags | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = match openat2(CWD, &path, harmless, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Err(Errno::NOENT) => return Some(Err(Errno::NOENT)),
        opened => opened.ok()?,
    };
    match FileType::from_raw_mode(fstat(&file).ok()?.st_mode) {
        FileType::RegularFile | FileType::Directory | FileType::Fifo if flags.contains(OFlags::NONBLOCK) => {}
        FileType::RegularFile | FileType::Directory => fcntl_setfl(&file, flags).ok()?,
        // A writer that was waiting has already met this end, so it must not be closed.
        FileType::Fifo => return Some(Ok(fifo::await_writer(file, flags))),
        // A device outside `/dev` is closed again, and gets the checks for devices.
        _ => return None,
    }
    Some(Ok(reply(file, flags)))
}

/// The project's lock must be held.
pub(super) fn create(caller: Caller<'_>, given: &Given, flags: OFlags, mode: u32) -> Option<Outcome> {
    let path = plain_path(given)?;
    let is_plain = |operation| caller.would_permit(operation, &path) == Some(Permit::Plain);
    if !is_plain(Operation::Create) || (reads(flags) && !is_plain(Operation::Read)) {
        return None;
    }
    let exclusive = flags | OFlags::EXCL | OFlags::CLOEXEC;
    let file = openat2(CWD, &path, exclusive, caller.masked(mode).ok()?, ResolveFlags::NO_SYMLINKS).ok()?;
    Some(Ok(reply_with_mode(file, flags, mode)))
}

/// The normal form of a path that ends in a name and has no `..`, whose meaning would depend on the disk.
fn plain_path(given: &Given) -> Option<PathBuf> {
    let Given::Path(path, _) = given else { return None };
    let mut names = path.as_os_str().as_bytes().rsplit(|&byte| byte == b'/');
    let is_plain = !matches!(names.next()?, b"" | b"." | b"..") && names.all(|name| name != b"..");
    let path = is_plain.then(|| normalise(path))?;
    SPECIAL_FOLDERS.iter().all(|folder| below(&path, folder.as_ref()).is_none()).then_some(path)
}
