//! Opens devices. A command gets its own terminals, and never the user's others, where it could read what is typed.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::Mutex;

use rustix::fs::{OFlags, fstat, major, minor};
use rustix::io::Errno;
use toolgate_domain::sync::lock;

use super::super::processes;
use super::Caller;
use super::resolve::{Pinned, Target};

/// The major device number of the terminals in `/dev/pts`.
const PTS_MAJOR: u32 = 136;

/// The terminals that the command made. A number is used again once its terminal is closed, but the file is not.
static OWN: Mutex<Vec<Pinned>> = Mutex::new(Vec::new());

pub(super) fn open_device(
    caller: Caller<'_>,
    target: &Target,
    device: &Pinned,
    flags: OFlags,
) -> Result<OwnedFd, Errno> {
    let path = target.path.as_path();
    if path == Path::new("/dev/tty") {
        open_controlling_terminal(caller, device, flags)
    } else if path.ends_with("ptmx") {
        let master = device.reopen(flags)?;
        let name = rustix::pty::ptsname(&master, Vec::new())?;
        let terminal = Target::at(name.to_string_lossy().as_ref().into(), false)?.file;
        let mut own = lock(&OWN);
        own.retain(is_open);
        own.extend(terminal);
        Ok(master)
    } else if path.starts_with("/dev/pts") {
        open_own(|terminal| terminal.stat.st_rdev == device.stat.st_rdev, flags)
    } else {
        device.reopen(flags)
    }
}

fn is_open(terminal: &Pinned) -> bool {
    fstat(&terminal.descriptor).is_ok_and(|stat| stat.st_nlink > 0)
}

fn open_own(is_wanted: impl Fn(&Pinned) -> bool, flags: OFlags) -> Result<OwnedFd, Errno> {
    lock(&OWN).iter().find(|terminal| is_wanted(terminal) && is_open(terminal)).ok_or(Errno::ACCESS)?.reopen(flags)
}

/// `/dev/tty` means the opener's controlling terminal, and the caller's may not be the supervisor's.
fn open_controlling_terminal(caller: Caller<'_>, device: &Pinned, flags: OFlags) -> Result<OwnedFd, Errno> {
    match processes::stat(caller.request.thread())?.terminal {
        0 => Err(Errno::NXIO),
        theirs if theirs == processes::stat(std::process::id() as i32)?.terminal => device.reopen(flags),
        theirs if major(theirs.into()) == PTS_MAJOR => {
            open_own(|it| minor(it.stat.st_rdev) == minor(theirs.into()), flags)
        }
        _ => Err(Errno::ACCESS),
    }
}
