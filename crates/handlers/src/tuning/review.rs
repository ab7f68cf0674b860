//! `log`: the latest calls, and all of them in figures.

use std::collections::{HashMap, VecDeque};

use toolgate_domain::Decision;
use toolgate_domain::tuning::{Record, Summary};

/// The latest calls, each by its last entry. `T` is whatever the caller wants back with it.
#[derive(Debug)]
pub struct Recent<T> {
    most: usize,
    entries: VecDeque<(Record, T)>,
}

impl<T> Recent<T> {
    /// Keeps the last `most` calls.
    pub fn new(most: usize) -> Self {
        Self { most, entries: VecDeque::new() }
    }

    /// Takes the log's next entry.
    pub fn add(&mut self, record: Record, extra: T) {
        /// How many calls may come between a question and its answer for the two to be joined.
        const REACH: usize = 1000;
        if record.is_bypass() {
            return;
        }
        if record.waited {
            let is_its_question = |(earlier, _): &(Record, T)| earlier.request_id == record.request_id;
            if let Some(back) = self.entries.iter().rev().take(REACH).position(is_its_question) {
                self.entries.remove(self.entries.len() - 1 - back);
            }
        }
        self.entries.push_back((record, extra));
        if self.entries.len() > self.most {
            self.entries.pop_front();
        }
    }
}

impl<T> IntoIterator for Recent<T> {
    type Item = (Record, T);
    type IntoIter = std::collections::vec_deque::IntoIter<(Record, T)>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

/// Counts the calls among `records`, and names the `most_causes` things that prompt most.
pub fn summarise<E>(records: impl Iterator<Item = Result<Record, E>>, most_causes: usize) -> Result<Summary, E> {
    let mut summary = Summary { decisions: Decision::ALL.map(|decision| (decision, 0)).into(), ..Summary::default() };
    let mut causes = Causes::default();
    for record in records {
        let record = record?;
        let (first, last) = summary.period.unwrap_or((record.time, record.time));
        summary.period = Some((first.min(record.time), last.max(record.time)));
        if let Some(resolution) = record.resolution.filter(|_| record.waited || record.outcome() == Decision::Ask) {
            *summary.answers.entry(resolution.name()).or_default() += 1;
        }
        if !record.opens_call() {
            continue;
        }
        *summary.decisions.entry(record.outcome()).or_default() += 1;
        if record.decision.without_host() == Decision::Ask {
            let mut named: Vec<String> = record.findings.into_iter().filter_map(|finding| finding.cause).collect();
            named.sort_unstable();
            named.dedup();
            named.into_iter().for_each(|cause| causes.count(cause));
        }
    }
    summary.causes = causes.counts.into_iter().collect();
    summary.causes.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    summary.causes.truncate(most_causes);
    Ok(summary)
}

/// Counts causes. When there are too many to hold, the rarer half is forgotten.
#[derive(Default)]
struct Causes {
    counts: HashMap<String, u64>,
    bytes: usize,
}

impl Causes {
    const MAX_BYTES: usize = 32 << 20;
    const BYTES_OF_AN_ENTRY: usize = 80;

    fn count(&mut self, cause: String) {
        let bytes = cause.len() + Self::BYTES_OF_AN_ENTRY;
        let count = self.counts.entry(cause).or_default();
        self.bytes += if *count == 0 { bytes } else { 0 };
        *count += 1;
        if self.bytes > Self::MAX_BYTES {
            let mut counts: Vec<u64> = self.counts.values().copied().collect();
            let median = *counts.select_nth_unstable(self.counts.len() / 2).1;
            self.counts.retain(|_, count| *count > median);
            self.bytes = self.counts.keys().map(|cause| cause.len() + Self::BYTES_OF_AN_ENTRY).sum();
        }
    }
}
