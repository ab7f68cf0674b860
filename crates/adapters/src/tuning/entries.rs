//! The review log as the tuning commands read it.

use std::time::Duration;

use toolgate_domain::tuning::{History, LogFilter, Past, Prompts, Record, TuningError};

use super::progress::Progress;
use crate::log::{LogFiles, LogReader};

/// The entries that a filter admits, oldest first. After the last, [`wait`](Self::wait) brings more.
pub struct Entries {
    reader: LogReader,
    filter: LogFilter,
    progress: Progress,
}

impl Entries {
    /// Starts at the oldest entry.
    pub fn open(log: LogFiles, filter: LogFilter) -> Result<Self, TuningError> {
        Ok(Self {
            reader: LogReader::open(log).map_err(TuningError::UnreadableLog)?,
            filter,
            progress: Progress::new("Reading the log"),
        })
    }

    /// The line of the last entry.
    pub fn line(&self) -> String {
        String::from_utf8_lossy(self.reader.line()).into_owned()
    }

    /// How many lines were skipped.
    pub fn torn(&self) -> u64 {
        self.reader.torn()
    }

    /// Sleeps briefly, then looks for log files that a rotation has started.
    pub fn wait(&mut self) -> Result<(), TuningError> {
        std::thread::sleep(Duration::from_millis(100));
        self.reader.look_for_newer_files().map_err(TuningError::UnreadableLog)
    }
}

impl Iterator for Entries {
    type Item = Result<Record, TuningError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.progress.show(self.reader.position());
            match self.reader.next_record().map_err(TuningError::UnreadableLog).transpose() {
                Some(Ok(record)) if !self.filter.admits(&record) => {}
                None => {
                    self.progress.finish();
                    return None;
                }
                found => return found,
            }
        }
    }
}

/// The calls in the log that a filter admits. A refusal counts whatever the filter says.
pub struct LogHistory {
    log: LogFiles,
    filter: LogFilter,
    passes: usize,
    torn: u64,
}

impl LogHistory {
    /// The log is read afresh on each pass.
    pub fn new(log: LogFiles, filter: LogFilter) -> Self {
        Self { log, filter, passes: 0, torn: 0 }
    }

    /// How many lines were skipped in the last pass.
    pub fn torn(&self) -> u64 {
        self.torn
    }
}

impl History for LogHistory {
    fn for_each(&mut self, listener: &mut dyn FnMut(Past<'_>)) -> Result<(), TuningError> {
        let mut entries = Entries::open(self.log.clone(), LogFilter::default())?;
        entries.progress = Progress::of_pass(&mut self.passes);
        let mut prompts = Prompts::default();
        for record in entries.by_ref() {
            let record = record?;
            let attention = prompts.attention(&record);
            if record.opens_call() && self.filter.admits(&record) {
                listener(Past::Call(&record.past, attention));
            }
            if record.resolution == Some(toolgate_domain::Resolution::SandboxRefused) && self.filter.admits(&record) {
                listener(Past::SandboxRefusal(&record.past, &record.findings));
            }
            if record.is_refusal() {
                listener(Past::Refusal(&record.past, &record.findings));
            }
        }
        self.torn = entries.torn();
        Ok(())
    }
}
