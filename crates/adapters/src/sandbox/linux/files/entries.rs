//! Makes, removes, renames and links the entries of folders.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{
    AtFlags, Dir, FileType, OFlags, RenameFlags, linkat, lstat, mkdirat, mknodat, renameat_with, symlinkat, unlinkat,
};
use rustix::io::Errno;
use toolgate_domain::EntryKind;
use toolgate_domain::sandbox::{Access, Operation, Permit};

use super::super::calls::Name;
use super::super::request::{Outcome, Reply};
use super::resolve::{Given, Pinned, Target, own_descriptors};
use super::{Caller, git};

/// On this error, programs that link or move a file copy it instead.
const COPY_INSTEAD: Errno = Errno::XDEV;

pub(super) fn make_folder(caller: Caller<'_>, name: Name, mode: u32) -> Outcome {
    let given = caller.given_for_change(name)?;
    let _lock = caller.context.records.lock_for_change()?;
    let target = free_name(caller, &given)?;
    let (folder, name) = target.parent()?;
    caller.judge_new(&target, EntryKind::Folder)?;
    mkdirat(folder, name, caller.masked(mode)?).map(|()| Reply::Done)
}

/// Makes a named pipe or an empty file. Devices are refused, for root too.
pub(super) fn make_node(caller: Caller<'_>, name: Name, mode: u32) -> Outcome {
    let (file_type, kind) = match FileType::from_raw_mode(mode) {
        FileType::Fifo => (FileType::Fifo, EntryKind::Special),
        FileType::RegularFile | FileType::Unknown => (FileType::RegularFile, EntryKind::File),
        _ => return Err(Errno::PERM),
    };
    let given = caller.given_for_change(name)?;
    let _lock = caller.context.records.lock_for_change()?;
    let target = free_name(caller, &given)?;
    let (folder, name) = target.parent()?;
    let permit = caller.judge_new(&target, kind)?;
    mknodat(folder, name, file_type, caller.masked(mode)?, 0)?;
    remember(caller, &target.path, permit)
}

pub(super) fn symbolic_link(caller: Caller<'_>, text: u64, name: Name) -> Outcome {
    let (text, given) = (caller.request.read_string(text)?, caller.given_for_change(name)?);
    let _lock = caller.context.records.lock_for_change()?;
    let target = free_name(caller, &given)?;
    let (folder, name) = target.parent()?;
    let permit = caller.judge_new(&target, EntryKind::Link)?;
    symlinkat(text, folder, name)?;
    remember(caller, &target.path, permit)
}

pub(super) fn remove(caller: Caller<'_>, name: Name, flags: AtFlags) -> Outcome {
    let given = caller.given_for_change(name)?;
    let _lock = caller.context.records.lock_for_change()?;
    let target = entry(caller, &given)?;
    let kind = target.existing()?.kind();
    // The kind is a part of what is judged, and programs try `unlink` on a folder to learn that it is one.
    match (kind == EntryKind::Folder, flags.contains(AtFlags::REMOVEDIR)) {
        (true, false) => return Err(Errno::ISDIR),
        (false, true) => return Err(Errno::NOTDIR),
        // Programs remove each parent until one is not empty. That is not reported as a refusal.
        (true, true) if has_entries(target.existing()?) => return Err(Errno::NOTEMPTY),
        _ => caller.judge(Operation::Remove, &target, kind)?,
    };
    let (folder, name) = target.parent()?;
    unlinkat(folder, name, flags).map(|()| Reply::Done)
}

fn has_entries(folder: &Pinned) -> bool {
    // `.` and `..` are always there.
    folder
        .reopen(OFlags::DIRECTORY)
        .and_then(Dir::new)
        .is_ok_and(|entries| entries.map_while(Result::ok).nth(2).is_some())
}

/// A second name gives every right that the new name has, so the file must be readable and writable at its old one.
/// A secret-like file has no second name, under which a secret that the user later saves in it could be read.
pub(super) fn hard_link(caller: Caller<'_>, from: Name, to: Name) -> Outcome {
    let (from, to) = (caller.given(from)?, caller.given_for_change(to)?);
    let _lock = caller.context.records.lock_for_change()?;
    let (from, to) = (caller.resolve(&from)?, free_name(caller, &to)?);
    let (file, (folder, name)) = (from.existing()?, to.parent()?);
    caller.judge(Operation::Read, &from, file.kind())?;
    let is_known = || from.is_known(caller.context);
    let write = Access {
        operation: Operation::Write,
        path: &from.path,
        kind: file.kind(),
        aliases: &from.aliases,
        is_known: &is_known,
    };
    let is_plain = caller.context.policy.judge(&write) == Ok(Permit::Plain);
    let permit = if is_plain { caller.judge_new(&to, file.kind())? } else { return Err(COPY_INSTEAD) };
    if permit == Permit::SecretLike && file.stat.st_nlink > 0 {
        return Err(COPY_INSTEAD);
    }
    linkat(own_descriptors()?, file.number(), folder, name, AtFlags::SYMLINK_FOLLOW)?;
    remember(caller, &to.path, permit)
}

pub(super) fn rename(caller: Caller<'_>, from: Name, to: Name, flags: u32) -> Outcome {
    let known = RenameFlags::NOREPLACE | RenameFlags::EXCHANGE;
    let flags =
        Some(RenameFlags::from_bits_retain(flags)).filter(|flags| known.contains(*flags)).ok_or(Errno::INVAL)?;
    let (from, to) = (caller.given_for_change(from)?, caller.given_for_change(to)?);
    let _lock = caller.context.records.lock_exclusively()?;
    let (from, to) = (entry(caller, &from)?, entry(caller, &to)?);
    let ((from_folder, from_name), (to_folder, to_name)) = (from.parent()?, to.parent()?);
    from.existing()?;
    if flags.is_empty() && caller.context.policy.is_git_config_update(&from.path, &to.path) {
        return git::replace_config(caller, &from, &to);
    }
    let mut arrivals = Vec::new();
    match &to.file {
        Some(_) if flags.contains(RenameFlags::NOREPLACE) => return Err(Errno::EXIST),
        Some(_) if flags.contains(RenameFlags::EXCHANGE) => judge_move(caller, &to, &from.path, &mut arrivals)?,
        Some(replaced) => drop(caller.judge(Operation::Remove, &to, replaced.kind())?),
        None => {}
    }
    judge_move(caller, &from, &to.path, &mut arrivals)?;
    // If the name was free when it was judged, a file that appears there meanwhile must not be replaced.
    let guarded = if to.file.is_none() && flags.is_empty() { RenameFlags::NOREPLACE } else { flags };
    match renameat_with(&from_folder, from_name, &to_folder, to_name, guarded) {
        // Some network file systems know no flags.
        Err(Errno::INVAL) if guarded != flags => renameat_with(from_folder, from_name, to_folder, to_name, flags)?,
        renamed => renamed?,
    }
    arrivals.iter().try_for_each(|path| remember(caller, path, Permit::SecretLike).map(drop)).map(|()| Reply::Done)
}

/// Judges the move of `top` and of everything in it. Adds the new names that are secret-like to `arrivals`.
fn judge_move(
    caller: Caller<'_>,
    top: &Target,
    to: &Path,
    arrivals: &mut Vec<std::path::PathBuf>,
) -> Result<(), Errno> {
    let policy = &caller.context.policy;
    let has_patterns = !(policy.is_private(&top.path) && policy.is_private(to));
    let mut waiting = vec![(top.path.clone(), to.to_path_buf(), top.existing()?.kind())];
    while let Some((path, to, kind)) = waiting.pop() {
        let is_known = || Target::at(path.clone(), false).is_ok_and(|target| target.is_known(caller.context));
        let from = Access { operation: Operation::Remove, path: &path, kind, aliases: &[], is_known: &is_known };
        if policy.judge_move(&from, &to, &top.path).map_err(|refusal| caller.context.refuse(refusal))?
            == Permit::SecretLike
        {
            if lstat(&path)?.st_nlink > 1 {
                return Err(COPY_INSTEAD);
            }
            arrivals.push(to.clone());
        }
        if kind == EntryKind::Folder && has_patterns {
            for entry in Dir::new(Target::at(path.clone(), false)?.existing()?.reopen(OFlags::DIRECTORY)?)? {
                let entry = entry?;
                let name = std::ffi::OsStr::from_bytes(entry.file_name().to_bytes());
                let kind = match entry.file_type() {
                    _ if name == "." || name == ".." => continue,
                    FileType::RegularFile => EntryKind::File,
                    _ => Target::at(path.join(name), false)?.existing()?.kind(),
                };
                waiting.push((path.join(name), to.join(name), kind));
            }
        }
    }
    Ok(())
}

/// Resolves the name of a new entry.
fn free_name(caller: Caller<'_>, given: &Given) -> Result<Target, Errno> {
    match caller.resolve(given) {
        Ok(Target { file: Some(_), .. }) => Err(Errno::EXIST),
        // `mkdir link/` where the link exists.
        Err(Errno::NOTDIR) if matches!(given, Given::Path(path, _) if path.components().as_path().symlink_metadata().is_ok()) => {
            Err(Errno::EXIST)
        }
        resolved => resolved,
    }
}

/// Resolves a name that is to be removed or replaced. `.` and `..` are not entries that can be.
fn entry(caller: Caller<'_>, given: &Given) -> Result<Target, Errno> {
    let Given::Path(path, _) = given else { return Err(Errno::NOENT) };
    match path.as_os_str().as_bytes().rsplit(|&byte| byte == b'/').find(|name| !name.is_empty()) {
        Some(b"." | b"..") => Err(Errno::INVAL),
        _ => caller.resolve(given),
    }
}

/// Notes the entry at `path` as the sandbox's own, if its name is secret-like.
fn remember(caller: Caller<'_>, path: &Path, permit: Permit) -> Outcome {
    if permit == Permit::SecretLike {
        caller.context.records.add_own_file(&Target::at(path.to_path_buf(), false)?.existing()?.descriptor)?;
    }
    Ok(Reply::Done)
}
