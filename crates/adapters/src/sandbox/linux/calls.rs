//! The system calls that go to the supervisor, and what their arguments mean. The filter traps exactly these.

use linux_raw_sys::general as nr;
use rustix::fs::{AtFlags, OFlags};

/// A file as a call names it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Name {
    /// The descriptor that a relative path starts from, or `AT_FDCWD`.
    pub(super) folder: i32,
    /// The address of the path in the caller's memory.
    pub(super) address: u64,
    /// Whether a link at the end of the path is followed.
    pub(super) follows: bool,
    /// Whether a null or empty path means the descriptor itself.
    pub(super) may_be_empty: bool,
}

/// A change to a file's metadata.
#[derive(Debug, Clone, Copy)]
pub(super) enum Metadata {
    Mode(u32),
    Owner(u32, u32),
    /// The address of two times, and how many nanoseconds a unit of their second field is. 0 if they have none.
    Times(u64, i64),
    SetAttribute {
        name: u64,
        value: u64,
        size: usize,
        flags: u32,
    },
    RemoveAttribute {
        name: u64,
    },
}

/// A call on files.
#[derive(Debug, Clone, Copy)]
pub(super) enum FileCall {
    Open { name: Name, flags: OFlags, mode: u32 },
    Truncate { name: Name, length: u64 },
    MakeFolder { name: Name, mode: u32 },
    MakeNode { name: Name, mode: u32 },
    Remove { name: Name, flags: AtFlags },
    Rename { from: Name, to: Name, flags: u32 },
    HardLink { from: Name, to: Name },
    SymbolicLink { target: u64, name: Name },
    Set(Name, Metadata),
    SetUmask,
}

/// A call on sockets. An address is a pointer and a length.
#[derive(Debug, Clone, Copy)]
pub(super) enum SocketCall {
    Create { family: i32, kind: i32, protocol: i32 },
    Bind(i32, (u64, usize)),
    Connect(i32, (u64, usize)),
    Listen(i32, i32),
}

/// A call that acts on another process.
#[derive(Debug, Clone, Copy)]
pub(super) enum ProcessCall {
    /// To a process, a group or all, by the conventions of `kill`.
    Signal {
        target: i32,
        signal: i32,
    },
    SignalByDescriptor {
        descriptor: i32,
        signal: i32,
    },
    /// Anything else that is aimed at one process or thread, where 0 is the caller.
    Affect(i32),
    /// A change of priority for a whole group or user.
    AffectMany,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Call {
    File(FileCall),
    Socket(SocketCall),
    Process(ProcessCall),
}

impl Name {
    fn at(folder: u64, address: u64) -> Self {
        Self { folder: folder as i32, address, follows: false, may_be_empty: false }
    }

    fn plain(address: u64) -> Self {
        Self::at(nr::AT_FDCWD as u64, address)
    }

    fn descriptor(descriptor: u64) -> Self {
        Self { may_be_empty: true, ..Self::at(descriptor, 0).following(true) }
    }

    fn following(self, follows: bool) -> Self {
        Self { follows, ..self }
    }

    fn with_flags(self, flags: u64) -> Self {
        let has = |flag| flags as u32 & flag != 0;
        Self { may_be_empty: has(nr::AT_EMPTY_PATH), ..self.following(!has(nr::AT_SYMLINK_NOFOLLOW)) }
    }
}

impl Call {
    pub(super) fn decode(number: u32, arguments: [u64; 6]) -> Option<Self> {
        (file_call(number, arguments).or_else(|| legacy_file_call(number, arguments)).map(Self::File))
            .or_else(|| socket_call(number, arguments).map(Self::Socket))
            .or_else(|| process_call(number, arguments).map(Self::Process))
    }
}

fn open(name: Name, flags: u64, mode: u64) -> FileCall {
    let flags = OFlags::from_bits_retain(flags as u32);
    let follows = !flags.contains(OFlags::NOFOLLOW) && !flags.contains(OFlags::CREATE | OFlags::EXCL);
    FileCall::Open { name: name.following(follows), flags, mode: mode as u32 }
}

fn file_call(number: u32, [a, b, c, d, e, _]: [u64; 6]) -> Option<FileCall> {
    use FileCall::*;
    let attribute = Metadata::SetAttribute { name: b, value: c, size: d as usize, flags: e as u32 };
    Some(match number {
        nr::__NR_openat => open(Name::at(a, b), c, d),
        nr::__NR_umask => SetUmask,
        nr::__NR_truncate => Truncate { name: Name::plain(a).following(true), length: b },
        nr::__NR_mkdirat => MakeFolder { name: Name::at(a, b), mode: c as u32 },
        nr::__NR_mknodat => MakeNode { name: Name::at(a, b), mode: c as u32 },
        nr::__NR_unlinkat => Remove { name: Name::at(a, b), flags: AtFlags::from_bits_retain(c as u32) },
        nr::__NR_renameat => Rename { from: Name::at(a, b), to: Name::at(c, d), flags: 0 },
        nr::__NR_renameat2 => Rename { from: Name::at(a, b), to: Name::at(c, d), flags: e as u32 },
        nr::__NR_linkat => {
            let from = Name::at(a, b).with_flags(e).following(e as u32 & nr::AT_SYMLINK_FOLLOW != 0);
            HardLink { from, to: Name::at(c, d) }
        }
        nr::__NR_symlinkat => SymbolicLink { target: a, name: Name::at(b, c) },
        nr::__NR_fchmod => Set(Name::descriptor(a), Metadata::Mode(b as u32)),
        nr::__NR_fchmodat => Set(Name::at(a, b).following(true), Metadata::Mode(c as u32)),
        nr::__NR_fchmodat2 => Set(Name::at(a, b).with_flags(d), Metadata::Mode(c as u32)),
        nr::__NR_fchown => Set(Name::descriptor(a), Metadata::Owner(b as u32, c as u32)),
        nr::__NR_fchownat => Set(Name::at(a, b).with_flags(e), Metadata::Owner(c as u32, d as u32)),
        nr::__NR_utimensat if b == 0 => Set(Name::descriptor(a), Metadata::Times(c, 1)),
        nr::__NR_utimensat => Set(Name::at(a, b).with_flags(d), Metadata::Times(c, 1)),
        nr::__NR_setxattr => Set(Name::plain(a).following(true), attribute),
        nr::__NR_lsetxattr => Set(Name::plain(a), attribute),
        nr::__NR_fsetxattr => Set(Name::descriptor(a), attribute),
        nr::__NR_removexattr => Set(Name::plain(a).following(true), Metadata::RemoveAttribute { name: b }),
        nr::__NR_lremovexattr => Set(Name::plain(a), Metadata::RemoveAttribute { name: b }),
        nr::__NR_fremovexattr => Set(Name::descriptor(a), Metadata::RemoveAttribute { name: b }),
        _ => return None,
    })
}

#[cfg(target_arch = "x86_64")]
fn legacy_file_call(number: u32, [a, b, c, ..]: [u64; 6]) -> Option<FileCall> {
    use FileCall::*;
    let (name, followed) = (Name::plain(a), Name::plain(a).following(true));
    Some(match number {
        nr::__NR_open => open(name, b, c),
        nr::__NR_creat => open(name, (nr::O_CREAT | nr::O_WRONLY | nr::O_TRUNC).into(), b),
        nr::__NR_mkdir => MakeFolder { name, mode: b as u32 },
        nr::__NR_mknod => MakeNode { name, mode: b as u32 },
        nr::__NR_unlink => Remove { name, flags: AtFlags::empty() },
        nr::__NR_rmdir => Remove { name, flags: AtFlags::REMOVEDIR },
        nr::__NR_rename => Rename { from: name, to: Name::plain(b), flags: 0 },
        nr::__NR_link => HardLink { from: name, to: Name::plain(b) },
        nr::__NR_symlink => SymbolicLink { target: a, name: Name::plain(b) },
        nr::__NR_chmod => Set(followed, Metadata::Mode(b as u32)),
        nr::__NR_chown => Set(followed, Metadata::Owner(b as u32, c as u32)),
        nr::__NR_lchown => Set(name, Metadata::Owner(b as u32, c as u32)),
        nr::__NR_utime => Set(followed, Metadata::Times(b, 0)),
        nr::__NR_utimes => Set(followed, Metadata::Times(b, 1000)),
        nr::__NR_futimesat => Set(Name::at(a, b).following(true), Metadata::Times(c, 1000)),
        _ => return None,
    })
}

#[cfg(not(target_arch = "x86_64"))]
fn legacy_file_call(_: u32, _: [u64; 6]) -> Option<FileCall> {
    None
}

fn socket_call(number: u32, [a, b, c, ..]: [u64; 6]) -> Option<SocketCall> {
    Some(match number {
        nr::__NR_socket => SocketCall::Create { family: a as i32, kind: b as i32, protocol: c as i32 },
        nr::__NR_bind => SocketCall::Bind(a as i32, (b, c as u32 as usize)),
        nr::__NR_connect => SocketCall::Connect(a as i32, (b, c as u32 as usize)),
        nr::__NR_listen => SocketCall::Listen(a as i32, b as i32),
        _ => return None,
    })
}

fn process_call(number: u32, arguments: [u64; 6]) -> Option<ProcessCall> {
    const PRIO_PROCESS: i32 = 0;
    const IOPRIO_WHO_PROCESS: i32 = 1;
    let [a, b, c, ..] = arguments.map(|argument| argument as i32);
    Some(match number {
        nr::__NR_kill => ProcessCall::Signal { target: a, signal: b },
        nr::__NR_pidfd_send_signal => ProcessCall::SignalByDescriptor { descriptor: a, signal: b },
        nr::__NR_tkill | nr::__NR_tgkill | nr::__NR_rt_sigqueueinfo | nr::__NR_rt_tgsigqueueinfo => {
            ProcessCall::Affect(a)
        }
        nr::__NR_prlimit64 | nr::__NR_sched_setaffinity | nr::__NR_sched_setattr => ProcessCall::Affect(a),
        nr::__NR_sched_setparam | nr::__NR_sched_setscheduler => ProcessCall::Affect(a),
        // Only `F_SETOWN` is trapped.
        nr::__NR_fcntl => ProcessCall::Affect(c),
        nr::__NR_setpriority if a == PRIO_PROCESS => ProcessCall::Affect(b),
        nr::__NR_ioprio_set if a == IOPRIO_WHO_PROCESS => ProcessCall::Affect(b),
        nr::__NR_setpriority | nr::__NR_ioprio_set => ProcessCall::AffectMany,
        _ => return None,
    })
}
