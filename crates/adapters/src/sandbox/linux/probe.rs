//! Finds out whether this process can be sandboxed, by trying each part on a thread that is then thrown away.

use std::io::IoSliceMut;
use std::{env, fs, process, thread};

use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use rustix::fs::{Access, access};
use toolgate_domain::sandbox::Unavailable;

use super::{environment, filter, floor, folders};

pub(in crate::sandbox) fn probe() -> Result<(), Unavailable> {
    check_kernel(None)?;
    let temp = folders::temp_folder();
    access(&temp, Access::WRITE_OK).map_err(|_| Unavailable::TempFolder(temp))?;
    let trial =
        thread::Builder::new().spawn(filter::try_listener).map_err(|error| Unavailable::Seccomp(error.to_string()))?;
    trial.join().unwrap_or_else(|_| Err(Unavailable::Seccomp("the trial failed".to_owned())))
}

/// The filter hides Landlock from a command, because the supervisor would make calls that an inner domain forbids.
fn no_landlock() -> Unavailable {
    if env::var_os(environment::MARKER).is_some() { Unavailable::Nested } else { Unavailable::Landlock }
}

/// Checks everything but seccomp, and returns the version of Landlock to use.
pub(super) fn check_kernel(max_abi: Option<i32>) -> Result<landlock::ABI, Unavailable> {
    let abi = floor::landlock_abi(max_abi).ok_or_else(no_landlock)?;
    if !fs::read_link("/proc/self").is_ok_and(|own| own.as_os_str() == process::id().to_string().as_str()) {
        return Err(Unavailable::Proc);
    }
    // At level 1 a process may read its descendants. The higher levels need a capability that the supervisor drops.
    let is_yama_strict = fs::read("/proc/sys/kernel/yama/ptrace_scope").is_ok_and(|it| it.first() > Some(&b'1'));
    let (original, mut copy) = ([1_u8], [0_u8]);
    let remote = RemoteIoVec { base: original.as_ptr().addr(), len: 1 };
    let read = process_vm_readv(nix::unistd::getpid(), &mut [IoSliceMut::new(&mut copy)], &[remote]);
    if is_yama_strict || read.is_err() { Err(Unavailable::MemoryAccess) } else { Ok(abi) }
}
