//! Progress through a long file, for a person who is watching.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// The time between updates, and before the first, so that quick work shows nothing.
const INTERVAL: Duration = Duration::from_millis(200);

/// One line on standard error, if that is a terminal. It is erased when dropped.
pub(super) struct Progress {
    label: &'static str,
    /// `None` if nobody is watching.
    last_shown: Option<Instant>,
    is_visible: bool,
}

impl Progress {
    pub(super) fn new(label: &'static str) -> Self {
        Self { label, last_shown: io::stderr().is_terminal().then(Instant::now), is_visible: false }
    }

    /// The label for the first reading of a history, or for a later one.
    pub(super) fn of_pass(passes: &mut usize) -> Self {
        *passes += 1;
        Self::new(if *passes == 1 { "Replaying the calls" } else { "Trying the rules" })
    }

    pub(super) fn show(&mut self, (done, all): (u64, u64)) {
        if self.last_shown.is_some_and(|last| last.elapsed() >= INTERVAL) {
            let _ = write!(io::stderr(), "\r{}: {}%", self.label, (done * 100 / all.max(1)).min(100));
            (self.last_shown, self.is_visible) = (Some(Instant::now()), true);
        }
    }

    /// Erases the line, and shows no more.
    pub(super) fn finish(&mut self) {
        self.last_shown = None;
        if std::mem::take(&mut self.is_visible) {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}
