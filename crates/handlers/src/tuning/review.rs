//! `log`: the latest calls, and counts of all of them.

use std::collections::{HashMap, VecDeque};

use toolgate_domain::Decision;
use toolgate_domain::tuning::{Attention, Prompts, Record, Summary};

/// The latest calls, each by its last entry. `T` is whatever the caller wants back with it.
#[derive(Debug)]
pub struct Recent<T> {
    max_calls: usize,
    entries: VecDeque<(Record, T)>,
}

impl<T> Recent<T> {
    /// Keeps the last `max_calls` calls.
    pub fn new(max_calls: usize) -> Self {
        Self { max_calls, entries: VecDeque::new() }
    }

    /// Takes the log's next entry.
    pub fn add(&mut self, record: Record, extra: T) {
        /// How many calls may come between a question and its answer for the two to be joined.
        const MAX_DISTANCE: usize = 1000;
        if record.is_bypass() {
            return;
        }
        if record.waited {
            let is_its_question = |(earlier, _): &(Record, T)| earlier.request_id == record.request_id;
            if let Some(back) = self.entries.iter().rev().take(MAX_DISTANCE).position(is_its_question) {
                self.entries.remove(self.entries.len() - 1 - back);
            }
        }
        self.entries.push_back((record, extra));
        if self.entries.len() > self.max_calls {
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

/// Counts the calls among `records`, and names the `max_causes` things that prompt most.
pub fn summarise<E>(records: impl Iterator<Item = Result<Record, E>>, max_causes: usize) -> Result<Summary, E> {
    let mut summary = Summary { decisions: Decision::ALL.map(|decision| (decision, 0)).into(), ..Summary::default() };
    let (mut prompts, mut asked, mut deferred) = (Prompts::default(), Causes::default(), Causes::default());
    for record in records {
        let record = record?;
        let (first, last) = summary.period.unwrap_or((record.time, record.time));
        summary.period = Some((first.min(record.time), last.max(record.time)));
        if let Some(resolution) = record.resolution.filter(|_| record.waited || record.outcome() == Decision::Ask) {
            *summary.answers.entry(resolution.name()).or_default() += 1;
        }
        if record.opens_call() {
            *summary.decisions.entry(record.outcome()).or_default() += 1;
        }
        match prompts.attention(&record) {
            Attention::Prompted => {
                summary.prompts += 1;
                asked.count_those_of(record);
            }
            Attention::Deferred => deferred.count_those_of(record),
            Attention::None => {}
        }
    }
    (summary.causes, summary.deferred_causes) = (asked.commonest(max_causes), deferred.commonest(max_causes));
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

    /// Counts each cause of the call once. Where the call asks, a part that is only deferred is not why.
    fn count_those_of(&mut self, record: Record) {
        let least = if record.past.host.can_defer() { record.decision } else { Decision::Defer };
        let findings = record.findings.into_iter().filter(|finding| finding.decision >= least);
        let mut named: Vec<String> = findings.filter_map(|finding| finding.cause).collect();
        named.sort_unstable();
        named.dedup();
        named.into_iter().for_each(|cause| self.count(cause));
    }

    fn commonest(self, max_causes: usize) -> Vec<(String, u64)> {
        let mut causes: Vec<_> = self.counts.into_iter().collect();
        causes.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        causes.truncate(max_causes);
        causes
    }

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
