//! The debug log: the stages of each call with their times, and the errors that a call survived.
//!
//! It is a private file in the state folder, and never a standard stream, which hosts read as an answer. Until it is
//! switched on no subscriber exists, so a span costs one atomic load.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::fs::OFlags;
use toolgate_domain::{Places, Settings};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::SubscriberExt;

use crate::{log, stored_file, terminal};

/// Switches the debug log on, whatever the policy says, unless it is empty or `0`.
pub const VARIABLE: &str = "TOOLGATE_DEBUG";

/// At this size the file becomes `debug.log.1`, in place of the last one.
const MAX_BYTES: u64 = 8 << 20;

/// A server follows `debugLog` as it is edited, though a subscriber cannot be removed.
static IS_ON: AtomicBool = AtomicBool::new(false);

/// The debug log's file.
pub fn path(places: &Places) -> PathBuf {
    places.state.join("debug.log")
}

/// Switches the process's debug log on if the [variable](VARIABLE) asks for it.
pub fn follow_variable(places: &Places) {
    if is_on_by_variable() {
        switch(places, true);
    }
}

/// Switches the process's debug log on if `settings` or the [variable](VARIABLE) ask for it, and otherwise off.
pub fn follow(places: &Places, settings: &Settings) {
    switch(places, settings.debug_log == Some(true) || is_on_by_variable());
}

fn is_on_by_variable() -> bool {
    std::env::var_os(VARIABLE).is_some_and(|value| !value.is_empty() && value != "0")
}

fn switch(places: &Places, is_on: bool) {
    static SUBSCRIBE: Once = Once::new();
    IS_ON.store(is_on, Ordering::Relaxed);
    if is_on {
        SUBSCRIBE.call_once(|| subscribe(path(places)));
    }
}

fn subscribe(file: PathBuf) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(move || Appender(file.clone()))
        .with_span_events(FmtSpan::CLOSE)
        .with_target(false)
        .log_internal_errors(false);
    // Libraries are left out: the bash parser traces every word of a command.
    let ours = Targets::new().with_target("toolgate", Level::DEBUG);
    // This fails only if an embedder has a subscriber already, and then that one gets the spans.
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(ours));
}

/// Is given one whole entry in each write.
struct Appender(PathBuf);

impl Write for Appender {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        if IS_ON.load(Ordering::Relaxed) {
            // No span holds a call's text, but an error's message may quote a piece of it.
            let text = String::from_utf8_lossy(entry);
            append(&self.0, &format!("{}\n", terminal::visible(&log::mask(text.trim_end()))))?;
        }
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn append(path: &Path, line: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), stored_file::create_private_folder)?;
    // Opening a FIFO would otherwise wait for a reader.
    let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed();
    let mut file = OpenOptions::new().append(true).create(true).mode(0o600).custom_flags(flags).open(path)?;
    let size = file.metadata()?.len() + line.len() as u64;
    stored_file::ensure_size_is_permitted(size)?;
    file.write_all(line.as_bytes())?;
    if size > MAX_BYTES { fs::rename(path, path.with_extension("log.1")) } else { Ok(()) }
}
