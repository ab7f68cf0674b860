//! The descriptors that the command inherits. The supervisor passes them on and keeps none.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::FileTypeExt;

use rustix::fs::{FileType, OFlags, Stat, fcntl_getfl, fstat};
use rustix::stdio;

/// A file or terminal that is a standard stream. The command may open it again, as `/dev/stdout`, for the same use.
pub(super) struct Stream {
    stat: Stat,
    mode: OFlags,
}

impl Stream {
    pub(super) fn permits(&self, file: &Stat, reads: bool, writes: bool) -> bool {
        (self.stat.st_dev, self.stat.st_ino) == (file.st_dev, file.st_ino)
            && (!reads || self.mode != OFlags::WRONLY)
            && (!writes || self.mode != OFlags::RDONLY)
    }
}

/// The standard streams that are files or terminals, and for Landlock a copy of each and whether it is written.
pub(super) fn standard() -> (Vec<Stream>, Vec<(OwnedFd, bool)>) {
    let describe = |descriptor: BorrowedFd<'_>| {
        let (stat, mode) = (fstat(descriptor).ok()?, fcntl_getfl(descriptor).ok()? & OFlags::ACCMODE);
        let is_file =
            matches!(FileType::from_raw_mode(stat.st_mode), FileType::RegularFile | FileType::CharacterDevice);
        // Landlock takes no rule for a file that exists only in memory, and needs none.
        let link = fs::read_link(format!("/proc/self/fd/{}", descriptor.as_raw_fd())).ok()?;
        (is_file && !link.to_string_lossy().starts_with("/memfd:")).then_some(())?;
        Some((Stream { stat, mode }, (descriptor.try_clone_to_owned().ok()?, mode != OFlags::RDONLY)))
    };
    [stdio::stdin(), stdio::stdout(), stdio::stderr()].into_iter().filter_map(describe).unzip()
}

/// Closes what was inherited besides the standard streams, except pipes, and returns those.
///
/// Pipes serve `make`'s job server and the shell's `<(…)`. A file or socket that the caller leaked would get round the
/// policy. This must run before the process opens anything of its own.
pub(super) fn keep_only_pipes() -> io::Result<Vec<RawFd>> {
    let names: Vec<_> = fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name()).collect();
    let mut pipes = Vec::new();
    for number in names.iter().filter_map(|name| name.to_str()?.parse::<RawFd>().ok()).filter(|&number| number > 2) {
        match fs::metadata(format!("/proc/self/fd/{number}")) {
            Ok(metadata) if metadata.file_type().is_fifo() => pipes.push(number),
            // One of the numbers was the listing's own, and is closed already.
            _ => _ = nix::unistd::close(number),
        }
    }
    Ok(pipes)
}

/// Lets go of the standard streams and `pipes`, so that their readers see the end when the command is done with them.
pub(super) fn release(pipes: &[RawFd]) -> io::Result<()> {
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    stdio::dup2_stdin(&nothing)?;
    stdio::dup2_stdout(&nothing)?;
    stdio::dup2_stderr(&nothing)?;
    Ok(pipes.iter().try_for_each(|&pipe| nix::unistd::close(pipe))?)
}
