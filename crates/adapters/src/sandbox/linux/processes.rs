//! Facts about processes, from `/proc`, and which sandbox a process belongs to.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::process;

use rustix::fs::{Mode, OFlags, open};
use rustix::io::Errno;

use super::records::Records;

/// Which sandbox a process belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    /// It descends from this supervisor.
    ThisSandbox,
    /// It descends from another supervisor of the same project.
    SameProject,
    /// Anything else, the supervisors themselves included.
    Outside,
}

/// Some fields of `/proc/PID/stat`.
pub(super) struct Stat {
    pub(super) parent: i32,
    pub(super) group: i32,
    /// The device number of the controlling terminal, or 0.
    pub(super) terminal: u32,
}

/// The entries of `/proc/THREAD` that say where a relative path starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    WorkingFolder,
    Descriptors,
}

/// Calls `action` with a descriptor of `/proc/THREAD/ENTRY`, which for `cwd` is the link itself. Looking these up is slow,
/// so each worker keeps a few. If `action` fails on one that was kept, it is called again on a fresh one.
pub(super) fn with_entry<T>(
    thread: i32,
    entry: Entry,
    mut action: impl FnMut(&OwnedFd) -> Result<T, Errno>,
) -> Result<T, Errno> {
    const THREADS: usize = 8;
    type Slot = Option<(i32, OwnedFd)>;
    thread_local!(static ENTRIES: RefCell<[[Slot; 2]; THREADS]> = RefCell::default());
    ENTRIES.with_borrow_mut(|entries| {
        let slot = &mut entries[thread as usize % THREADS][entry as usize];
        // The entries of a thread that has ended stay dead, even if another thread gets the same id.
        if let Some(Ok(result)) = slot.as_ref().filter(|(kept, _)| *kept == thread).map(|(_, kept)| action(kept)) {
            return Ok(result);
        }
        let name = if entry == Entry::WorkingFolder { "cwd" } else { "fd" };
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        action(&slot.insert((thread, open(format!("/proc/{thread}/{name}"), flags, Mode::empty())?)).1)
    })
}

/// The start of a file under `/proc/PID`. One read is enough, and is a consistent snapshot.
fn read(pid: i32, name: &str) -> Result<String, Errno> {
    let mut buffer = [0; 4096];
    let length = File::open(format!("/proc/{pid}/{name}")).and_then(|mut file| file.read(&mut buffer));
    Ok(String::from_utf8_lossy(&buffer[..length.map_err(|_| Errno::SRCH)?]).into_owned())
}

pub(super) fn stat(pid: i32) -> Result<Stat, Errno> {
    let text = read(pid, "stat")?;
    // The process chooses its own name, which can hold spaces and brackets.
    let mut fields = text.rsplit(')').next().unwrap_or_default().split_whitespace().skip(1).map(str::parse::<i32>);
    let mut next = || fields.next().and_then(Result::ok).ok_or(Errno::SRCH);
    let (parent, group, _session, terminal) = (next()?, next()?, next()?, next()?);
    Ok(Stat { parent, group, terminal: terminal as u32 })
}

/// A file of `Name: value` lines, such as `/proc/PID/status`.
pub(super) struct Fields(String);

impl Fields {
    pub(super) fn read(pid: i32, file: &str) -> Result<Self, Errno> {
        read(pid, file).map(Self)
    }

    pub(super) fn number(&self, name: &str, radix: u32) -> Result<u64, Errno> {
        let value = self.0.split('\n').find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.and_then(|value| u64::from_str_radix(value.trim(), radix).ok()).ok_or(Errno::SRCH)
    }
}

/// The process that `thread` is a part of.
pub(super) fn process_of(thread: i32) -> Result<i32, Errno> {
    Ok(Fields::read(thread, "status")?.number("Tgid", 10)? as i32)
}

/// Every process that can be seen.
pub(super) fn all() -> impl Iterator<Item = i32> {
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Which sandbox the process or thread `pid` belongs to. Each supervisor is a subreaper, so no process can leave its
/// line of descent.
pub(super) fn owner(pid: i32, records: &Records) -> Result<Owner, Errno> {
    let mut ancestors = vec![stat(pid)?.parent];
    while let Some(&ancestor) = ancestors.last().filter(|&&ancestor| ancestor > 1) {
        if ancestor as u32 == process::id() {
            return Ok(Owner::ThisSandbox);
        }
        match stat(ancestor) {
            Ok(stat) => ancestors.push(stat.parent),
            // The ancestor has just ended, so its child has a new parent.
            Err(_) if stat(pid)?.parent != ancestors[0] => ancestors = vec![stat(pid)?.parent],
            Err(_) => break,
        }
    }
    let is_supervised = records.supervisors().iter().any(|supervisor| ancestors.contains(supervisor));
    Ok(if is_supervised { Owner::SameProject } else { Owner::Outside })
}

/// The inode numbers of the files and sockets that this sandbox's processes have open for writing.
pub(super) fn inodes_open_for_writing(records: &Records) -> HashSet<u64> {
    let own = all().filter(|&pid| owner(pid, records) == Ok(Owner::ThisSandbox));
    let descriptors = own.flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten());
    // The mode of each link shows how its descriptor was opened.
    let writers = descriptors.filter(|entry| entry.metadata().is_ok_and(|link| link.mode() & 0o200 != 0));
    writers.filter_map(|entry| Some(fs::metadata(entry.path()).ok()?.ino())).collect()
}
