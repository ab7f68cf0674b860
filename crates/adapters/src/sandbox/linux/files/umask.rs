//! The caller's umask, which the supervisor must apply to the files that it creates.

use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use rustix::fs::Mode;
use rustix::io::Errno;
use toolgate_domain::sync::lock;

use super::super::processes::Fields;

/// Far too short for a thread's id to be used again, and long enough for a trapped `umask` to have taken effect.
const SHORT_TIME: Duration = Duration::from_millis(20);

/// Reading a mask from `/proc` takes about 10 µs, which an unpacker would pay for each file. So the last one is kept.
enum Last {
    Read { thread: i32, mask: u32, at: Instant },
    Changed { at: Instant },
    Unknown,
}

static LAST: Mutex<Last> = Mutex::new(Last::Unknown);

/// Notes that some thread is about to change its mask.
pub(super) fn forget() {
    *lock(&LAST) = Last::Changed { at: Instant::now() };
}

/// The mode of a file that `caller` creates with `mode`. It is never set-user-ID.
pub(super) fn masked(caller: i32, mode: u32) -> Result<Mode, Errno> {
    // By now the command has inherited the supervisor's own mask, which must not apply a second time.
    static CLEARED: Once = Once::new();
    CLEARED.call_once(|| _ = rustix::process::umask(Mode::empty()));
    let read = || Fields::read(caller, "status")?.number("Umask", 8).map(|mask| mask as u32);
    let mut last = lock(&LAST);
    let mask = match *last {
        Last::Read { thread, mask, at } if thread == caller && at.elapsed() < SHORT_TIME => mask,
        Last::Changed { at } if at.elapsed() < SHORT_TIME => read()?,
        _ => read().inspect(|&mask| *last = Last::Read { thread: caller, mask, at: Instant::now() })?,
    };
    Ok(Mode::from_raw_mode(mode & 0o1777 & !mask))
}
