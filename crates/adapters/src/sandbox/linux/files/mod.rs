//! Makes a command's calls on files for it.
//!
//! Each call takes three steps. The path is [resolved](resolve) to a name with no link in it, and the file there is
//! pinned with a descriptor. That name is judged. The call is then made on the pinned file, or on that very name with
//! links forbidden. So nothing that the command does between the steps can make them disagree. Most opens need no
//! resolving, and are made [directly](direct).

mod direct;
mod entries;
mod fifo;
mod git;
mod metadata;
mod open;
mod resolve;
mod terminals;
mod umask;

use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{PoisonError, RwLock};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use toolgate_domain::EntryKind;
use toolgate_domain::sandbox::{Access, Operation, Permit};

pub(super) use self::metadata::release_last_file;
pub(super) use self::resolve::{Target, resolve_path};
use super::calls::{FileCall, Metadata};
use super::context::Context;
use super::request::{Reply, Request};

/// Held for reading while a worker has a file open for writing. A program cannot run until the last writer has closed
/// it, so `chmod +x` waits for the workers to let go.
static WRITERS: RwLock<()> = RwLock::new(());

pub(super) fn serve(context: &'static Context, request: Request, call: FileCall) {
    let is_write = matches!(call, FileCall::Open { flags, .. } if flags.intersects(OFlags::ACCMODE));
    let _writing = is_write.then(|| WRITERS.read().unwrap_or_else(PoisonError::into_inner));
    if matches!(call, FileCall::Set(_, Metadata::Mode(mode)) if mode & 0o111 != 0) {
        drop(WRITERS.write());
    }
    // On NFS, a file that is removed while it is pinned stays in its folder under another name.
    if matches!(call, FileCall::Remove { .. } | FileCall::Rename { .. }) {
        release_last_file();
    }
    let caller = Caller { context, request: &request };
    request.answer(match call {
        FileCall::Open { name, flags, mode } => open::open(caller, name, flags, mode),
        FileCall::Truncate { name, length } => open::truncate(caller, name, length),
        FileCall::MakeFolder { name, mode } => entries::make_folder(caller, name, mode),
        FileCall::MakeNode { name, mode } => entries::make_node(caller, name, mode),
        FileCall::Remove { name, flags } => entries::remove(caller, name, flags),
        FileCall::Rename { from, to, flags } => entries::rename(caller, from, to, flags),
        FileCall::HardLink { from, to } => entries::hard_link(caller, from, to),
        FileCall::SymbolicLink { target, name } => entries::symbolic_link(caller, target, name),
        FileCall::SetUmask => {
            umask::forget();
            Ok(Reply::Continue)
        }
        FileCall::Set(name, change) => metadata::set(caller, name, change),
    });
    // An unpacker has moved on to its next file, so comparing that with the last would be wasted.
    if is_write {
        release_last_file();
    }
}

/// The thread that made a call, and the sandbox that it is in.
#[derive(Clone, Copy)]
pub(super) struct Caller<'r> {
    pub(super) context: &'static Context,
    pub(super) request: &'r Request,
}

impl Caller<'_> {
    /// Asks the policy about `operation` on `target`, which is or will be a `kind`, and notes a refusal.
    pub(super) fn judge(self, operation: Operation, target: &Target, kind: EntryKind) -> Result<Permit, Errno> {
        let is_known = || target.is_known(self.context);
        let access = Access { operation, path: &target.path, kind, aliases: &target.aliases, is_known: &is_known };
        let permit = self.context.policy.judge(&access).map_err(|refusal| self.context.refuse(refusal))?;
        if let (Permit::SecretLike, Some(file)) = (permit, &target.file) {
            self.context.records.add_own_file(&file.descriptor)?;
        }
        Ok(permit)
    }

    /// What the policy says of `operation` on a regular file at `path`, with no link on the way. No refusal is noted.
    pub(super) fn would_permit(self, operation: Operation, path: &Path) -> Option<Permit> {
        let access = Access { operation, path, kind: EntryKind::File, aliases: &[], is_known: &|| false };
        self.context.policy.judge(&access).ok()
    }

    /// As [`Self::judge`] for a new entry that the command fills itself, which git's special files must not be.
    pub(super) fn judge_new(self, target: &Target, kind: EntryKind) -> Result<Permit, Errno> {
        match self.judge(Operation::Create, target, kind)? {
            permit @ (Permit::Plain | Permit::SecretLike) => Ok(permit),
            _ => Err(git::refuse(self, target)),
        }
    }

    /// The mode of a file that the caller creates with `mode`.
    pub(super) fn masked(self, mode: u32) -> Result<Mode, Errno> {
        umask::masked(self.request.thread(), mode)
    }
}

/// The answer that hands an opened file to the command.
fn reply(file: OwnedFd, flags: OFlags) -> Reply {
    Reply::Descriptor { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) }
}

fn reads(flags: OFlags) -> bool {
    flags & OFlags::ACCMODE != OFlags::WRONLY
}

fn writes(flags: OFlags) -> bool {
    flags.intersects(OFlags::ACCMODE | OFlags::TRUNC)
}

/// As [`reply`], for a regular file with this `mode`.
fn reply_with_mode(file: OwnedFd, flags: OFlags, mode: u32) -> Reply {
    match writes(flags) && mode & 0o111 != 0 {
        true => Reply::Program { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) },
        false => reply(file, flags),
    }
}
