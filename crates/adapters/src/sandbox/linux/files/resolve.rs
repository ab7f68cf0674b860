//! Finds the file that a caller means, as the kernel would for that caller.
//!
//! The kernel cannot do it for the supervisor: `/proc/self`, and so `/dev/stdin`, would mean the supervisor. So links
//! are followed here, as text. For `/dev/stdin` from process 42 that goes through `/proc/self/fd/0` to `/proc/42/fd/0`,
//! which is pinned and then judged by the name of the file behind it.

use std::ffi::{OsStr, OsString};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use linux_raw_sys::general::AT_FDCWD;
use rustix::fs::{
    CWD, FileType, Mode, OFlags, ResolveFlags, Stat, fstat, lstat, open, openat, openat2, readlinkat_raw,
};
use rustix::io::Errno;
use rustix::path::{Arg, DecInt};
use toolgate_domain::sandbox::Operation;
use toolgate_domain::{EntryKind, MAX_LINKS, normalise};

use super::super::calls::Name;
use super::super::context::Context;
use super::super::processes::{self, Entry, Owner};
use super::super::request::{PATH_MAX, errno_of};
use super::Caller;

/// What `/proc` adds to the name of a file that has been removed.
const DELETED: &[u8] = b" (deleted)";

/// A file or a free name, with no link on the way to it.
pub(in super::super) struct Target {
    pub(in super::super) path: PathBuf,
    /// The names that it was reached through, where a link was followed.
    pub(super) aliases: Vec<PathBuf>,
    /// What is there, if anything.
    pub(in super::super) file: Option<Pinned>,
    /// Whether it was reached through one of a process's descriptors, and so may have no name any more.
    pub(super) is_descriptor: bool,
}

/// A descriptor that keeps hold of one file without opening it.
pub(in super::super) struct Pinned {
    pub(in super::super) descriptor: OwnedFd,
    pub(super) stat: Stat,
}

/// A path as the caller gave it, made absolute.
pub(super) enum Given {
    Path(PathBuf, Name),
    /// The caller's descriptor with this number.
    Descriptor(i32),
}

/// The supervisor's own `/proc/self/fd`. Starting from it saves three steps of each lookup.
pub(super) fn own_descriptors() -> Result<&'static OwnedFd, Errno> {
    static FOLDER: OnceLock<Result<OwnedFd, Errno>> = OnceLock::new();
    FOLDER
        .get_or_init(|| open("/proc/self/fd", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()))
        .as_ref()
        .map_err(|it| *it)
}

impl Pinned {
    fn new(descriptor: OwnedFd) -> Result<Self, Errno> {
        Ok(Self { stat: fstat(&descriptor)?, descriptor })
    }

    pub(in super::super) fn file_type(&self) -> FileType {
        FileType::from_raw_mode(self.stat.st_mode)
    }

    pub(super) fn kind(&self) -> EntryKind {
        match self.file_type() {
            FileType::RegularFile => EntryKind::File,
            FileType::Directory => EntryKind::Folder,
            FileType::Symlink => EntryKind::Link,
            _ => EntryKind::Special,
        }
    }

    /// Its name in [`own_descriptors`].
    pub(super) fn number(&self) -> DecInt {
        DecInt::from_fd(&self.descriptor)
    }

    /// A path that leads to this very file, for calls that take no descriptor.
    pub(in super::super) fn magic_path(&self) -> String {
        format!("/proc/self/fd/{}", self.descriptor.as_raw_fd())
    }

    /// Opens this very file.
    pub(super) fn reopen(&self, flags: OFlags) -> Result<OwnedFd, Errno> {
        let flags = flags - (OFlags::CREATE | OFlags::EXCL | OFlags::NOFOLLOW);
        openat(own_descriptors()?, self.number(), flags | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
    }
}

impl Target {
    /// The file, which must exist.
    pub(in super::super) fn existing(&self) -> Result<&Pinned, Errno> {
        self.file.as_ref().ok_or(Errno::NOENT)
    }

    /// The folder that holds it, and its name there.
    pub(super) fn parent(&self) -> Result<(OwnedFd, &OsStr), Errno> {
        let (folder, name) = self.path.parent().zip(self.path.file_name()).ok_or(Errno::BUSY)?;
        Ok((open_folder(folder)?, name))
    }

    /// Whether it never had a name: a pipe, a socket or a file in memory, which a sandboxed process already holds.
    pub(super) fn is_anonymous(&self) -> bool {
        let is_pipe =
            |file: &Pinned| matches!(file.file_type(), FileType::Fifo | FileType::Socket) && self.path.is_relative();
        let is_in_memory =
            |file: &Pinned| file.stat.st_nlink == 0 && self.path.as_os_str().as_bytes().starts_with(b"/memfd:");
        self.is_descriptor && self.file.as_ref().is_some_and(|file| is_pipe(file) || is_in_memory(file))
    }

    /// Whether a sandbox of the project wrote it, or git has its content.
    pub(super) fn is_known(&self, context: &Context) -> bool {
        let Some(file) = &self.file else { return false };
        let has_its_name =
            || lstat(&self.path).is_ok_and(|it| (it.st_dev, it.st_ino) == (file.stat.st_dev, file.stat.st_ino));
        context.records.is_own_file(&file.descriptor) || (context.policy.is_committed(&self.path) && has_its_name())
    }

    /// The process whose folder in `/proc` it is in.
    pub(super) fn process(&self) -> Option<i32> {
        process_in(&self.path)
    }

    /// Pins what is at `path`, which has no `..` in it. It fails with `ELOOP` if a link would have to be followed.
    pub(super) fn at(path: PathBuf, follows: bool) -> Result<Self, Errno> {
        let flags = OFlags::PATH | OFlags::CLOEXEC | if follows { OFlags::empty() } else { OFlags::NOFOLLOW };
        let file = match openat2(CWD, &path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            Ok(descriptor) => Some(Pinned::new(descriptor)?),
            Err(Errno::NOENT) => None,
            Err(error) => return Err(error),
        };
        Ok(Self { path, aliases: Vec::new(), file, is_descriptor: false })
    }

    /// As [`Self::at`], for a path that may have `..` in it. With no link before it, `..` takes back the last name.
    fn without_links(path: &Path, follows: bool) -> Result<Self, Errno> {
        if path.as_os_str().as_bytes().split(|&byte| byte == b'/').any(|name| name == b"..") {
            open_folder(path.ancestors().find(|it| it.ends_with("..")).unwrap_or(path))?;
        }
        Self::at(normalise(path), follows)
    }

    /// Pins the file behind one of the links in a process's folder in `/proc`.
    fn behind(folder: impl AsFd, link: &Path) -> Result<Self, Errno> {
        let file = Pinned::new(openat(folder, link, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?)?;
        let name = read_link(own_descriptors()?, file.number())?;
        // The ending could also be a part of the real name, so both readings are judged.
        let (path, aliases) = match name.as_os_str().as_bytes().strip_suffix(DELETED).map(OsStr::from_bytes) {
            Some(shorter) if file.stat.st_nlink == 0 => (shorter.into(), vec![name]),
            Some(shorter) => (name.clone(), vec![shorter.into()]),
            None => (name, Vec::new()),
        };
        Ok(Self { path, aliases, file: Some(file), is_descriptor: true })
    }
}

fn open_folder(path: &Path) -> Result<OwnedFd, Errno> {
    openat2(CWD, path, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

fn process_in(path: &Path) -> Option<i32> {
    path.strip_prefix("/proc").ok()?.iter().next()?.to_str()?.parse().ok()
}

fn read_link(folder: impl AsFd, path: impl Arg) -> Result<PathBuf, Errno> {
    let mut buffer = [MaybeUninit::uninit(); PATH_MAX];
    let (text, _) = readlinkat_raw(folder, path, &mut buffer)?;
    Ok(OsStr::from_bytes(text).into())
}

impl Caller<'_> {
    /// Copies a name from the caller's memory.
    pub(super) fn given(self, name: Name) -> Result<Given, Errno> {
        let text =
            if name.address == 0 && name.may_be_empty { Vec::new() } else { self.request.read_string(name.address)? };
        match (text.is_empty(), name.may_be_empty) {
            (true, true) => Ok(Given::Descriptor(name.folder)),
            (true, false) => Err(Errno::NOENT),
            (false, _) => {
                let path = self.absolute(OsString::from_vec(text).into(), name.folder)?;
                self.context.caches.before_use(&path, &self.context.records);
                Ok(Given::Path(path, name))
            }
        }
    }

    /// As [`Self::given`], for a file that is about to change. It must not be called with the project's lock held.
    pub(super) fn given_for_change(self, name: Name) -> Result<Given, Errno> {
        let given = self.given(name)?;
        if let Given::Path(path, _) = &given {
            let may_read = |path: &Path| self.would_permit(Operation::Read, path).is_some();
            self.context
                .caches
                .before_change(path, name.follows, &self.context.records, &may_read)
                .map_err(errno_of)?;
        }
        Ok(given)
    }

    /// Calls `action` with the caller's `/proc/THREAD/fd`, and the name there of its `descriptor`.
    pub(super) fn with_link<T>(
        self,
        descriptor: i32,
        mut action: impl FnMut(&OwnedFd, &Path) -> Result<T, Errno>,
    ) -> Result<T, Errno> {
        let link = DecInt::new(descriptor);
        processes::with_entry(self.request.thread(), Entry::Descriptors, |folder| action(folder, link.as_ref()))
            .map_err(|_| Errno::BADF)
    }

    fn absolute(self, path: PathBuf, folder: i32) -> Result<PathBuf, Errno> {
        if path.is_absolute() {
            return Ok(path);
        }
        let start = match folder {
            AT_FDCWD => processes::with_entry(self.request.thread(), Entry::WorkingFolder, |link| read_link(link, "")),
            _ => self.with_link(folder, |folder, link| read_link(folder, link)),
        }?;
        if start.is_absolute() { Ok(start.join(path)) } else { Err(Errno::NOTDIR) }
    }

    pub(super) fn resolve(self, given: &Given) -> Result<Target, Errno> {
        let (path, name) = match given {
            Given::Descriptor(AT_FDCWD) => {
                return Target::behind(CWD, format!("/proc/{}/cwd", self.request.thread()).as_ref());
            }
            Given::Descriptor(number) => return self.with_link(*number, |folder, link| Target::behind(folder, link)),
            Given::Path(path, name) => (path, name),
        };
        let text = path.as_os_str().as_bytes();
        let names_folder = text.ends_with(b"/") || text.ends_with(b"/.");
        let target = self.follow(path, name.follows || text.ends_with(b"/."))?;
        match &target.file {
            Some(file) if names_folder && file.kind() != EntryKind::Folder => Err(Errno::NOTDIR),
            _ => Ok(target),
        }
    }

    fn follow(self, path: &Path, follows_last: bool) -> Result<Target, Errno> {
        // Most paths have no link in them, and one call proves it.
        match Target::without_links(path, follows_last) {
            Err(Errno::LOOP | Errno::NAMETOOLONG) => {}
            found => return found,
        }
        let (mut reached, mut rest, mut aliases) = (PathBuf::new(), path.to_path_buf(), Vec::new());
        loop {
            let mut components = rest.components();
            let Some(component) = components.next() else { break };
            let after = components.as_path().to_path_buf();
            let is_last = after.as_os_str().is_empty();
            let is_name = matches!(component, Component::Normal(_));
            match component {
                Component::ParentDir if !reached.is_dir() => return Err(Errno::NOTDIR),
                Component::ParentDir => drop(reached.pop()),
                Component::CurDir => {}
                other => reached.push(other),
            }
            rest = after;
            let text = match is_name && (follows_last || !is_last) {
                true => self.link_text(&reached),
                false => continue,
            };
            match text {
                Ok(_) if aliases.len() == MAX_LINKS => return Err(Errno::LOOP),
                Ok(_) if is_last && process_in(&reached).is_some() => return Target::behind(CWD, &reached),
                Ok(text) => {
                    aliases.push(normalise(&reached.join(&rest)));
                    rest = if is_last { text } else { text.join(rest) };
                    reached.pop();
                    match Target::without_links(&reached.join(&rest), follows_last) {
                        Err(Errno::LOOP | Errno::NAMETOOLONG) => {}
                        found => return Ok(Target { aliases, ..found? }),
                    }
                }
                Err(Errno::INVAL) => {}
                Err(Errno::NOENT) if is_last => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Target { aliases, ..Target::at(reached, follows_last)? })
    }

    /// Where the link at `path` leads for the caller. `EINVAL` if it is no link.
    fn link_text(self, path: &Path) -> Result<PathBuf, Errno> {
        let thread = self.request.thread();
        if path == Path::new("/proc/self") {
            return Ok(processes::process_of(thread)?.to_string().into());
        }
        if path == Path::new("/proc/thread-self") {
            return Ok(format!("{}/task/{thread}", processes::process_of(thread)?).into());
        }
        let text = read_link(CWD, path)?;
        let may_follow = match process_in(path) {
            Some(pid) => processes::owner(pid, &self.context.records) == Ok(Owner::ThisSandbox),
            None => !is_planted_by_another_user(path)?,
        };
        if may_follow { Ok(text) } else { Err(Errno::ACCESS) }
    }
}

/// The kernel's `fs.protected_symlinks` rule: in a folder such as `/tmp`, another user's link is not followed.
fn is_planted_by_another_user(link: &Path) -> Result<bool, Errno> {
    const STICKY_AND_SHARED: u32 = 0o1002;
    let folder = lstat(link.parent().unwrap_or(link))?;
    let is_shared = folder.st_mode & STICKY_AND_SHARED == STICKY_AND_SHARED;
    Ok(is_shared && ![folder.st_uid, rustix::process::geteuid().as_raw()].contains(&lstat(link)?.st_uid))
}

/// Resolves a path that the caller gave in some other way than as a string, such as in a socket's address.
pub(in super::super) fn resolve_path(caller: Caller<'_>, path: &Path, follows: bool) -> Result<Target, Errno> {
    caller.follow(&caller.absolute(path.to_path_buf(), AT_FDCWD)?, follows)
}
