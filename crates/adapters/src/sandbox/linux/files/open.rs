//! Opens files for the command, and creates them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{FileType, Mode, OFlags, ftruncate, openat};
use rustix::io::Errno;
use toolgate_domain::sandbox::{Operation, Permit, Refusal, Subject};
use toolgate_domain::{Direction, EntryKind};

use super::super::calls::Name;
use super::super::processes::{self, Owner};
use super::super::request::{Outcome, Reply};
use super::resolve::{Given, Pinned, Target};
use super::{Caller, direct, fifo, git, reads, reply, reply_with_mode, terminals, writes};

/// How often to start again when a file appears between finding its name free and creating it.
const ATTEMPTS: usize = 8;

pub(super) fn open(caller: Caller<'_>, name: Name, flags: OFlags, mode: u32) -> Outcome {
    if !writes(flags) && !flags.contains(OFlags::CREATE) {
        let given = caller.given(name)?;
        return direct::read(caller, &given, flags).unwrap_or_else(|| {
            let target = caller.resolve(&given)?;
            open_existing(caller, &target, target.existing()?, flags)
        });
    }
    let given = caller.given_for_change(name)?;
    let _lock = caller.context.records.lock_for_change()?;
    if flags.contains(OFlags::CREATE)
        && let Some(created) = direct::create(caller, &given, flags, mode)
    {
        return created;
    }
    for _ in 0..ATTEMPTS {
        let target = caller.resolve(&given)?;
        let opened = match &target.file {
            Some(folder) if flags.contains(OFlags::TMPFILE) => create_unnamed(caller, &target, folder, flags, mode),
            Some(_) if flags.contains(OFlags::CREATE | OFlags::EXCL) => return Err(Errno::EXIST),
            Some(file) => open_existing(caller, &target, file, flags),
            None if !flags.contains(OFlags::CREATE) => Err(Errno::NOENT),
            None if matches!(&given, Given::Path(path, _) if path.as_os_str().as_bytes().ends_with(b"/")) => {
                Err(Errno::ISDIR)
            }
            None => create(caller, &target, flags, mode),
        };
        if !matches!(opened, Err(Errno::EXIST)) {
            return opened;
        }
    }
    Err(Errno::EXIST)
}

pub(super) fn truncate(caller: Caller<'_>, name: Name, length: u64) -> Outcome {
    let given = caller.given_for_change(name)?;
    let _lock = caller.context.records.lock_for_change()?;
    let target = caller.resolve(&given)?;
    let file = target.existing()?;
    if !target.is_anonymous() && caller.judge(Operation::Write, &target, file.kind())? == Permit::WorktreeLink {
        return Err(git::refuse(caller, &target));
    }
    ftruncate(file.reopen(OFlags::WRONLY | OFlags::NONBLOCK)?, length).map(|()| Reply::Done)
}

fn open_existing(caller: Caller<'_>, target: &Target, file: &Pinned, flags: OFlags) -> Outcome {
    match file.file_type() {
        FileType::Directory if writes(flags) || flags.contains(OFlags::CREATE) => return Err(Errno::ISDIR),
        FileType::Directory => return open_folder(caller, target, file, flags),
        _ if flags.contains(OFlags::DIRECTORY) => return Err(Errno::NOTDIR),
        FileType::Symlink => return Err(Errno::LOOP),
        _ => {}
    }
    // A stream that is a file counts only under a name such as `/dev/stdout`, which the caller meant it to have.
    let is_stream = (target.is_descriptor || file.kind() == EntryKind::Special)
        && caller.context.streams.iter().any(|stream| stream.permits(&file.stat, reads(flags), writes(flags)));
    if target.is_anonymous() || is_stream {
        return Ok(reply(file.reopen(flags)?, flags));
    }
    if reads(flags) {
        caller.judge(Operation::Read, target, file.kind())?;
        refuse_roots_own(caller, target, file)?;
    }
    if writes(flags) && caller.judge(Operation::Write, target, file.kind())? == Permit::WorktreeLink {
        return git::write_for_command(caller, target, Permit::WorktreeLink, flags);
    }
    let opened = match file.file_type() {
        FileType::Fifo if !flags.intersects(OFlags::NONBLOCK | OFlags::RDWR) => return fifo::open(file, flags),
        FileType::CharacterDevice => terminals::open_device(caller, target, file, flags)?,
        _ => file.reopen(flags)?,
    };
    // Checked after the file is open, so that it cannot be that of an earlier process with the same id.
    match target.process().map(|pid| processes::owner(pid, &caller.context.records)) {
        Some(Ok(Owner::Outside)) => Err(Errno::ACCESS),
        Some(Err(_)) => Err(Errno::NOENT),
        _ if file.kind() == EntryKind::File => Ok(reply_with_mode(opened, flags, file.stat.st_mode)),
        _ => Ok(reply(opened, flags)),
    }
}

fn open_folder(caller: Caller<'_>, target: &Target, folder: &Pinned, flags: OFlags) -> Outcome {
    // Landlock cannot open a folder for listing without all that is below it, and these two hide nothing.
    if let Some(path) = ["/", "/dev"].into_iter().find(|path| target.path == Path::new(path)) {
        let open = move || rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
        return Ok(reply(caller.context.unconfined(open)?, flags));
    }
    caller.judge(Operation::List, target, EntryKind::Folder)?;
    if target.process().is_some_and(|pid| Path::new(&format!("/proc/self/task/{pid}")).exists()) {
        return Err(Errno::ACCESS);
    }
    Ok(reply(folder.reopen(flags)?, flags))
}

/// In `/etc`, root gets only what any user may read, and so no password hashes or host keys.
fn refuse_roots_own(caller: Caller<'_>, target: &Target, file: &Pinned) -> Result<(), Errno> {
    let is_roots_own =
        file.stat.st_mode & 0o004 == 0 && target.path.starts_with("/etc") && rustix::process::geteuid().is_root();
    if !is_roots_own || caller.context.policy.is_opened_on_purpose(&target.path) {
        return Ok(());
    }
    let refusal = Refusal::new(Subject::Path(target.path.clone(), Direction::Read), "only root may read it");
    Err(caller.context.refuse(Refusal { is_probe: true, ..refusal }))
}

fn create(caller: Caller<'_>, target: &Target, flags: OFlags, mode: u32) -> Outcome {
    let (folder, name) = target.parent()?;
    let permit = caller.judge(Operation::Create, target, EntryKind::File)?;
    if !matches!(permit, Permit::Plain | Permit::SecretLike) {
        return git::write_for_command(caller, target, permit, flags);
    }
    // Somebody else may write to the file later, so a rule against reading it counts from the start.
    if reads(flags) && permit == Permit::Plain {
        caller.judge(Operation::Read, target, EntryKind::File)?;
    }
    let file = openat(folder, name, flags | OFlags::EXCL | OFlags::CLOEXEC, caller.masked(mode)?)?;
    if permit == Permit::SecretLike {
        caller.context.records.add_own_file(&file)?;
    }
    Ok(reply_with_mode(file, flags, mode))
}

/// `O_TMPFILE`: a file with no name yet. Giving it one is judged as a new link.
fn create_unnamed(caller: Caller<'_>, target: &Target, folder: &Pinned, flags: OFlags, mode: u32) -> Outcome {
    let unnamed = Target { path: target.path.join("#"), aliases: Vec::new(), file: None, is_descriptor: false };
    caller.judge(Operation::Create, &unnamed, EntryKind::File)?;
    Ok(reply(openat(&folder.descriptor, ".", flags | OFlags::CLOEXEC, caller.masked(mode)?)?, flags))
}
