//! Changes a file's mode, owner, times and attributes. Landlock covers none of these, so only the supervisor's check
//! restricts them.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, Gid, Mode, Timespec, Timestamps, UTIME_NOW, Uid, XattrFlags};
use rustix::io::Errno;
use toolgate_domain::EntryKind;
use toolgate_domain::sandbox::{Operation, Permit};
use toolgate_domain::sync::lock;

use super::super::calls::{Metadata, Name};
use super::super::request::{Outcome, Reply};
use super::Caller;
use super::resolve::{Given, Pinned, own_descriptors};

/// The most bytes in an extended attribute.
const MAX_ATTRIBUTE: usize = 65536;

/// How long the answer for a file is used again.
const SHORT_TIME: Duration = Duration::from_millis(20);

/// The last file that a command was permitted to change by its descriptor, and when. An unpacker sets a file's times,
/// owner and mode in turn, and finding a descriptor's name costs more than the change. A later change goes to this very
/// file, whose inode number no other can get while it is pinned.
static LAST: Mutex<Option<(Pinned, Instant)>> = Mutex::new(None);

pub(super) fn set(caller: Caller<'_>, name: Name, change: Metadata) -> Outcome {
    // No lock is needed: the change goes to the pinned file, which cannot have been moved to a restricted name since.
    let given = caller.given_for_change(name)?;
    let last = lock(&LAST).take();
    let last = last.filter(|(file, judged)| judged.elapsed() < SHORT_TIME && is_descriptor_of(caller, &given, file));
    let (file, judged) = match last {
        Some(last) => last,
        None => {
            let target = caller.resolve(&given)?;
            let kind = target.existing()?.kind();
            if target.is_anonymous() || caller.judge(Operation::SetMetadata, &target, kind)? != Permit::Plain {
                return apply(caller, target.existing()?, change);
            }
            (target.file.ok_or(Errno::NOENT)?, Instant::now())
        }
    };
    let outcome = apply(caller, &file, change);
    if matches!(given, Given::Descriptor(_)) {
        *lock(&LAST) = Some((file, judged));
    }
    outcome
}

/// Unpins the last file, whose space would otherwise stay in use after its removal.
pub(in super::super) fn release_last_file() {
    // Closing a large file can take long, so it happens after the unlocking.
    let last = lock(&LAST).take();
    drop(last);
}

fn is_descriptor_of(caller: Caller<'_>, given: &Given, file: &Pinned) -> bool {
    let &Given::Descriptor(number) = given else { return false };
    let stat = caller.with_link(number, |folder, link| rustix::fs::statat(folder, link, AtFlags::empty()));
    stat.is_ok_and(|stat| (stat.st_dev, stat.st_ino) == (file.stat.st_dev, file.stat.st_ino))
}

fn apply(caller: Caller<'_>, file: &Pinned, change: Metadata) -> Outcome {
    let text = |address| caller.request.read_string(address);
    match change {
        Metadata::Owner(user, group) => {
            let (user, group) =
                ((user != u32::MAX).then(|| Uid::from_raw(user)), (group != u32::MAX).then(|| Gid::from_raw(group)));
            rustix::fs::chownat(&file.descriptor, "", user, group, AtFlags::EMPTY_PATH)
        }
        Metadata::Times(address, unit) => {
            rustix::fs::utimensat(&file.descriptor, "", &times(caller, address, unit)?, AtFlags::EMPTY_PATH)
        }
        _ if file.kind() == EntryKind::Link => Err(Errno::OPNOTSUPP),
        // A set-user-ID program would lend the user's rights to whoever runs it later.
        Metadata::Mode(mode) => {
            let mode = Mode::from_raw_mode(mode & if file.kind() == EntryKind::Folder { 0o7777 } else { 0o1777 });
            rustix::fs::chmodat(own_descriptors()?, file.number(), mode, AtFlags::empty())
        }
        Metadata::SetAttribute { size, .. } if size > MAX_ATTRIBUTE => Err(Errno::TOOBIG),
        Metadata::SetAttribute { name, value, size, flags } => {
            let mut bytes = vec![0; size];
            caller.request.read(value, &mut bytes)?;
            rustix::fs::setxattr(file.magic_path(), text(name)?, &bytes, XattrFlags::from_bits_retain(flags))
        }
        Metadata::RemoveAttribute { name } => rustix::fs::removexattr(file.magic_path(), text(name)?),
    }
    .map(|()| Reply::Done)
}

/// Reads an access time and a modification time. Each is seconds, followed by a count of `unit`s unless that is 0.
fn times(caller: Caller<'_>, address: u64, unit: i64) -> Result<Timestamps, Errno> {
    let mut fields = [[0; 8]; 4];
    let count = if unit == 0 { 2 } else { 4 };
    if address != 0 {
        caller.request.read(address, fields[..count].as_flattened_mut())?;
    }
    let [a, b, c, d] = fields.map(i64::from_ne_bytes);
    let time = |tv_sec, units: i64| match address {
        0 => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
        _ => Timespec { tv_sec, tv_nsec: units.saturating_mul(unit) },
    };
    Ok(Timestamps { last_access: time(a, b), last_modification: time(if unit == 0 { b } else { c }, d) })
}
