//! One trapped system call: reading its arguments from the caller's memory, and answering it.

use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};

use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use rustix::io::Errno;
use seccompy::{AddDescriptorError, AddDescriptorOptions, SeccompNotif, SeccompNotifResponse};

/// The longest path that Linux takes, with its final zero.
pub(super) const PATH_MAX: usize = 4096;
/// Strings are read in aligned pieces of this size, so that no read runs into a page that is not mapped.
const PIECE: usize = 512;

/// The result of a call, or the error that the caller gets.
pub(super) type Outcome = Result<Reply, Errno>;

/// The successful answers to a call.
pub(super) enum Reply {
    /// It was made, and returns 0.
    Done,
    /// It returns a copy of this descriptor.
    Descriptor { file: OwnedFd, closes_on_exec: bool },
    /// As `Descriptor`, for a program that is being written. It cannot run while the supervisor has it open too.
    Program { file: OwnedFd, closes_on_exec: bool },
    /// The kernel may make the call. Only for a call that was judged by its registers alone.
    Continue,
    /// It may block, so a thread of its own finishes it.
    Later(Box<dyn FnOnce(&Request) -> Outcome + Send>),
}

#[derive(Clone, Copy)]
pub(super) struct Request {
    listener: BorrowedFd<'static>,
    notification: SeccompNotif,
}

impl Request {
    /// Waits for the next call. `None` if its caller was killed or interrupted first.
    pub(super) fn receive(listener: BorrowedFd<'static>) -> Option<Self> {
        let notification = seccompy::receive_notification(listener.as_raw_fd()).ok()?;
        Some(Self { listener, notification })
    }

    /// The id of the calling thread.
    pub(super) fn thread(&self) -> i32 {
        self.notification.pid as i32
    }

    pub(super) fn number_and_arguments(&self) -> (u32, [u64; 6]) {
        (self.notification.data.nr as u32, self.notification.data.args)
    }

    /// Whether the caller still waits for the answer.
    pub(super) fn is_waiting(&self) -> bool {
        seccompy::check_validity(self.listener.as_raw_fd(), &self.notification).unwrap_or(false)
    }

    /// Fills `buffer` from the caller's memory.
    pub(super) fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), Errno> {
        let remote = RemoteIoVec { base: address as usize, len: buffer.len() };
        match process_vm_readv(nix::unistd::Pid::from_raw(self.thread()), &mut [IoSliceMut::new(buffer)], &[remote]) {
            Ok(length) if length == remote.len => Ok(()),
            Err(nix::Error::EPERM) => Err(Errno::ACCESS),
            _ => Err(Errno::FAULT),
        }
    }

    /// Copies a string that ends in a zero. The copy is what is judged and used, whatever the caller writes later.
    pub(super) fn read_string(&self, address: u64) -> Result<Vec<u8>, Errno> {
        let mut text = Vec::new();
        while text.len() < PATH_MAX {
            let (start, next) = (text.len(), address.wrapping_add(text.len() as u64));
            text.resize(start + PIECE - next as usize % PIECE, 0);
            self.read(next, &mut text[start..])?;
            if let Some(length) = text[start..].iter().position(|&byte| byte == 0) {
                text.truncate(start + length);
                break;
            }
        }
        if text.len() < PATH_MAX { Ok(text) } else { Err(Errno::NAMETOOLONG) }
    }

    /// Gives the caller its answer.
    pub(super) fn answer(self, outcome: Outcome) {
        match outcome {
            Ok(Reply::Done) => self.respond(seccompy::return_syscall(self.notification, 0)),
            Ok(Reply::Continue) => self.respond(seccompy::continue_syscall(self.notification)),
            Ok(Reply::Descriptor { file, closes_on_exec }) => drop(self.hand_over(file, closes_on_exec, true)),
            Ok(Reply::Program { file, closes_on_exec }) => {
                if let Some(number) = self.hand_over(file, closes_on_exec, false) {
                    self.respond(seccompy::return_syscall(self.notification, number.into()));
                }
            }
            Ok(Reply::Later(finish)) => {
                if std::thread::Builder::new().spawn(move || self.answer(finish(&self))).is_err() {
                    self.answer(Err(Errno::AGAIN));
                }
            }
            Err(errno) => self.respond(seccompy::fail_syscall(self.notification, errno.raw_os_error() as u16)),
        }
    }

    /// Copies `file` into the caller and closes it here. Returns its number there, or fails the call.
    fn hand_over(self, file: OwnedFd, closes_on_exec: bool, responds: bool) -> Option<i32> {
        let options = AddDescriptorOptions {
            add_and_respond: responds,
            set_descriptor_close_on_exec: closes_on_exec,
            ..Default::default()
        };
        match seccompy::add_descriptor_to_target(
            self.listener.as_raw_fd(),
            &self.notification,
            file.as_raw_fd(),
            options,
        ) {
            Ok(number) => return Some(number),
            Err(AddDescriptorError::Interrupted) => {}
            Err(_) => self.answer(Err(Errno::MFILE)),
        }
        None
    }

    fn respond(self, response: SeccompNotifResponse) {
        // This fails only if the caller has been killed.
        _ = seccompy::send_response(self.listener.as_raw_fd(), response);
    }
}

/// The error number behind an error of the standard library's.
pub(super) fn errno_of(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::IO)
}
