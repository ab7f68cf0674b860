//! Reads the log back, a line at a time and oldest first, while others may be writing it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;

use toolgate_domain::tuning::Record;

use super::LogFiles;
use super::line::Line;

/// A longer line is not one of ours, and is skipped without being held in memory.
const MAX_LINE_LENGTH: u64 = 8 << 20;
/// How every line starts. Quotes within a string are escaped, so no logged text can look like it.
const LINE_START: &[u8] = br#"{"version":"#;

/// The entries of the log.
#[derive(Debug)]
pub struct LogReader {
    log: LogFiles,
    /// Oldest first. The last one stays open at its end, as more may come.
    files: VecDeque<BufReader<File>>,
    /// The line that is being read, which its writer may not have finished.
    line: Vec<u8>,
    is_whole: bool,
    size: u64,
    read: u64,
    torn: u64,
}

impl LogReader {
    /// Starts at the oldest entry. A log that does not exist yet is empty.
    pub fn open(log: LogFiles) -> io::Result<Self> {
        let mut reader =
            Self { log, files: VecDeque::new(), line: Vec::new(), is_whole: false, size: 0, read: 0, torn: 0 };
        reader.look_for_newer_files()?;
        Ok(reader)
    }

    /// Opens the files that a rotation has started since the last call.
    pub fn look_for_newer_files(&mut self) -> io::Result<()> {
        let newest = self.files.back().map(|file| file.get_ref().metadata()).transpose()?;
        for (file, metadata) in self.log.open_newer_than(newest.map(|metadata| metadata.ino()))? {
            self.size += metadata.len();
            self.files.push_back(BufReader::with_capacity(1 << 16, file));
        }
        Ok(())
    }

    /// The next entry, or `None` if there is none for now.
    pub fn next_record(&mut self) -> io::Result<Option<Record>> {
        while self.read_line()? {
            if let Some(record) = parse(&self.line) {
                return Ok(Some(record));
            }
            self.torn += u64::from(!self.line.trim_ascii().is_empty());
            // If a full disk cut a line short, the next entry follows on the same line.
            if let Some(start) = self.line.windows(LINE_START.len()).rposition(|window| window == LINE_START) {
                self.line.drain(..start);
                if let Some(record) = parse(&self.line) {
                    return Ok(Some(record));
                }
            }
        }
        Ok(None)
    }

    /// The line of the entry that was read last.
    pub fn line(&self) -> &[u8] {
        self.line.trim_ascii()
    }

    /// How many lines were skipped, counting one that is still unfinished.
    pub fn torn(&self) -> u64 {
        self.torn + u64::from(!self.is_whole && !self.line.is_empty())
    }

    /// The bytes read so far, and the size of the whole log.
    pub fn position(&self) -> (u64, u64) {
        (self.read, self.size)
    }

    fn read_line(&mut self) -> io::Result<bool> {
        if std::mem::take(&mut self.is_whole) {
            self.line.clear();
        }
        while !self.is_whole {
            let is_last = self.files.len() == 1;
            let Some(file) = self.files.front_mut() else { break };
            let room = MAX_LINE_LENGTH - self.line.len() as u64;
            let count = file.take(room).read_until(b'\n', &mut self.line)? as u64;
            self.read += count;
            if self.line.ends_with(b"\n") {
                self.is_whole = true;
            } else if count == room {
                self.read += file.skip_until(b'\n')? as u64;
                self.is_whole = true;
            } else if is_last {
                break;
            } else {
                self.files.pop_front();
                self.is_whole = !self.line.is_empty();
            }
        }
        Ok(self.is_whole)
    }
}

fn parse(line: &[u8]) -> Option<Record> {
    serde_json::from_str::<Line>(std::str::from_utf8(line).ok()?).ok()?.into_record()
}
