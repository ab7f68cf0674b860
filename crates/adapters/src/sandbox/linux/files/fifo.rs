//! Opens a named pipe, which waits for its other end.
//!
//! A blocking open could not be called off when the caller is killed or gets a signal, and the next process to open the
//! pipe would then meet an end that nobody holds. So the supervisor polls.

use std::os::fd::OwnedFd;
use std::thread::sleep;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::Errno;
use rustix::pipe::{PipeFlags, SpliceFlags, pipe_with, tee};

use super::super::processes::Fields;
use super::super::request::{Outcome, Reply, Request};
use super::reply;
use super::resolve::Pinned;

const FIRST_PAUSE: Duration = Duration::from_micros(100);
const MAX_PAUSE: Duration = Duration::from_millis(20);
/// The kernel's own code for "run the signal's handler, then restart the call if the handler asks for that".
const ERESTARTSYS: i32 = 512;

pub(super) fn open(pipe: &Pinned, flags: OFlags) -> Outcome {
    if !flags.contains(OFlags::WRONLY) {
        return Ok(await_writer(pipe.reopen(flags | OFlags::NONBLOCK)?, flags));
    }
    let pipe = Pinned { descriptor: rustix::io::fcntl_dupfd_cloexec(&pipe.descriptor, 0)?, stat: pipe.stat };
    Ok(Reply::Later(Box::new(move |request| {
        let end = wait_for(request, || match pipe.reopen(flags | OFlags::NONBLOCK) {
            Err(Errno::NXIO) => Ok(None),
            opened => opened.map(Some),
        })?;
        reply_blocking(end, flags)
    })))
}

/// Hands over a reading `end`, which was opened without blocking, once the pipe has a writer.
pub(super) fn await_writer(end: OwnedFd, flags: OFlags) -> Reply {
    Reply::Later(Box::new(move |request| {
        wait_for(request, || Ok(has_met_writer(&end)?.then_some(())))?;
        reply_blocking(end, flags)
    }))
}

fn reply_blocking(end: OwnedFd, flags: OFlags) -> Outcome {
    fcntl_setfl(&end, flags).map(|()| reply(end, flags))
}

/// Whether a writer has the pipe open, or has come and gone. Nothing is taken out of the pipe.
fn has_met_writer(end: &OwnedFd) -> Result<bool, Errno> {
    let (_reader, scratch) = pipe_with(PipeFlags::CLOEXEC)?;
    // An empty pipe reads as ended if it has no writer, and as not ready if it has one.
    Ok(tee(end, scratch, 1, SpliceFlags::NONBLOCK) != Ok(0)
        || poll(&mut [PollFd::new(end, PollFlags::IN)], Some(&Timespec::default()))? > 0)
}

fn wait_for<T>(request: &Request, attempt: impl Fn() -> Result<Option<T>, Errno>) -> Result<T, Errno> {
    let mut pause = FIRST_PAUSE;
    while request.is_waiting() {
        if let Some(result) = attempt()? {
            return Ok(result);
        }
        if has_signal(request.thread())? {
            return Err(Errno::from_raw_os_error(ERESTARTSYS));
        }
        sleep(pause);
        pause = MAX_PAUSE.min(pause * 2);
    }
    Err(Errno::INTR)
}

/// Whether a signal waits that this very thread will handle.
fn has_signal(thread: i32) -> Result<bool, Errno> {
    let status = Fields::read(thread, "status")?;
    let shared = if status.number("Threads", 10)? == 1 { status.number("ShdPnd", 16)? } else { 0 };
    Ok((status.number("SigPnd", 16)? | shared) & !status.number("SigBlk", 16)? != 0)
}
