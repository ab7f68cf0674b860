//! Decides which sockets a command may have, and gets hold of one to bind or connect it.
//!
//! `pidfd_getfd` borrows a caller's socket. Docker refuses that call, so there the supervisor makes each socket itself
//! and keeps a copy. A copy keeps the socket open, so it is dropped as soon as the socket connects or listens.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use nix::libc::{self, AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, SOCK_DGRAM, SOCK_RAW, SOCK_SEQPACKET, SOCK_STREAM};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::fstat;
use rustix::io::{Errno, fcntl_dupfd_cloexec};
use rustix::net::{AddressFamily, SocketAddrAny, SocketFlags, SocketType, getsockname, socket_with, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open};
use toolgate_domain::sync::lock;

use super::super::context::Context;
use super::super::processes;
use super::super::request::{Outcome, Reply, Request};

/// A socket that is this new may not have reached the command yet.
const HAND_OVER_TIME: Duration = Duration::from_millis(500);
/// How long a copy is kept for a connection that is under way.
const CONNECT_TIME: Timespec = Timespec { tv_sec: 5, tv_nsec: 0 };

static CAN_BORROW: LazyLock<bool> = LazyLock::new(|| borrow(getpid(), 0).is_ok());
/// The copies by inode number, each with the time when it was made.
static COPIES: LazyLock<Mutex<HashMap<u64, (OwnedFd, Instant)>>> = LazyLock::new(Mutex::default);

fn borrow(process: Pid, descriptor: i32) -> Result<OwnedFd, Errno> {
    pidfd_getfd(pidfd_open(process, PidfdFlags::empty())?, descriptor, PidfdGetfdFlags::empty())
}

/// Datagrams and other protocols go out with no `connect`, so there are none.
pub(super) fn create(context: &Context, family: i32, kind_and_flags: i32, protocol: i32) -> Outcome {
    let kind = kind_and_flags & 0xf;
    match (family, kind, protocol) {
        (AF_INET | AF_INET6, SOCK_STREAM, 0 | libc::IPPROTO_TCP) | (AF_UNIX, SOCK_STREAM | SOCK_SEQPACKET, 0) => {}
        (AF_NETLINK, SOCK_RAW | SOCK_DGRAM, libc::NETLINK_ROUTE) => {}
        // Programs that try a newer protocol, such as multipath TCP, fall back on this error.
        (AF_INET | AF_INET6, SOCK_STREAM, _) | (AF_NETLINK, ..) => return Err(Errno::PROTONOSUPPORT),
        _ => return Err(Errno::ACCESS),
    }
    if *CAN_BORROW {
        return Ok(Reply::Continue);
    }
    let flags = SocketFlags::from_bits_retain((kind_and_flags & !0xf) as u32);
    let make = || {
        socket_with(
            AddressFamily::from_raw(family as u16),
            SocketType::from_raw(kind as u32),
            flags | SocketFlags::CLOEXEC,
            None,
        )
    };
    let socket = make()
        .or_else(|error| if error == Errno::MFILE && close_abandoned_sockets(context) { make() } else { Err(error) })?;
    lock(&COPIES).insert(fstat(&socket)?.st_ino, (fcntl_dupfd_cloexec(&socket, 0)?, Instant::now()));
    Ok(Reply::Descriptor { file: socket, closes_on_exec: flags.contains(SocketFlags::CLOEXEC) })
}

/// The caller's socket with this number. `None` if its copy has been dropped.
pub(super) fn of(request: &Request, descriptor: i32) -> Result<Option<OwnedFd>, Errno> {
    if *CAN_BORROW {
        let process = Pid::from_raw(processes::process_of(request.thread())?).ok_or(Errno::SRCH)?;
        let socket = borrow(process, descriptor)?;
        // A datagram socket could only have come from outside, as a standard stream.
        let is_stream = [SocketType::STREAM, SocketType::SEQPACKET].contains(&sockopt::socket_type(&socket)?);
        return if is_stream || sockopt::socket_domain(&socket)? == AddressFamily::NETLINK {
            Ok(Some(socket))
        } else {
            Err(Errno::ACCESS)
        };
    }
    let inode = fs::metadata(format!("/proc/{}/fd/{descriptor}", request.thread())).map_err(|_| Errno::BADF)?.ino();
    lock(&COPIES).get(&inode).map(|(copy, _)| fcntl_dupfd_cloexec(copy, 0)).transpose()
}

/// Drops the copy of a socket that needs nothing more from the supervisor.
pub(super) fn release(socket: &OwnedFd) {
    if let Ok(stat) = fstat(socket) {
        lock(&COPIES).remove(&stat.st_ino);
    }
}

/// Drops the copy unless the attempt to connect fails, after which the command may try again.
pub(super) fn release_if_connected(socket: &OwnedFd, attempt: Result<(), Errno>) {
    let fails = || {
        let mut waiting = [PollFd::new(socket, PollFlags::OUT)];
        poll(&mut waiting, Some(&CONNECT_TIME)).is_ok() && waiting[0].revents().contains(PollFlags::ERR)
    };
    if !*CAN_BORROW && (attempt.is_ok() || (attempt == Err(Errno::INPROGRESS) && !fails())) {
        release(socket);
    }
}

/// Drops the copies of the sockets that the command has closed, which frees their ports. Returns whether there were any.
pub(in super::super) fn close_abandoned_sockets(context: &Context) -> bool {
    let has_port = |address: SocketAddrAny| std::net::SocketAddr::try_from(address).is_ok_and(|it| it.port() != 0);
    let has_arrived =
        |(copy, made): &(OwnedFd, Instant)| made.elapsed() > HAND_OVER_TIME || getsockname(copy).is_ok_and(has_port);
    let mut abandoned: HashSet<u64> =
        lock(&COPIES).iter().filter(|(_, it)| has_arrived(it)).map(|(inode, _)| *inode).collect();
    if abandoned.is_empty() {
        return false;
    }
    let held = processes::inodes_open_for_writing(&context.records);
    abandoned.retain(|inode| !held.contains(inode));
    lock(&COPIES).retain(|inode, _| !abandoned.contains(inode));
    !abandoned.is_empty()
}
