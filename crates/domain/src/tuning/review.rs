//! Filters for the review log, and its summary.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use super::Record;
use crate::{Decision, Host};

/// Which entries of the log are wanted. An empty field admits every entry.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LogFilter {
    /// The [outcomes](Record::outcome) to keep.
    pub decisions: Vec<Decision>,
    /// The hosts to keep.
    pub hosts: Vec<Host>,
    /// Folders at or below which the project lies.
    pub projects: Vec<PathBuf>,
    /// The earliest time.
    pub since: Option<SystemTime>,
    /// The time that entries come before.
    pub until: Option<SystemTime>,
}

impl LogFilter {
    /// Whether the entry is wanted.
    pub fn admits(&self, record: &Record) -> bool {
        (self.decisions.is_empty() || self.decisions.contains(&record.outcome()))
            && (self.hosts.is_empty() || self.hosts.contains(&record.past.host))
            && (self.projects.is_empty() || self.projects.iter().any(|folder| record.past.project.starts_with(folder)))
            && self.since.is_none_or(|since| record.time >= since)
            && self.until.is_none_or(|until| record.time < until)
    }
}

/// The counts of `log --summary`. Each call counts once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Summary {
    /// The calls, by [outcome](Record::outcome).
    pub decisions: BTreeMap<Decision, u64>,
    /// The asks that were settled, by the name of their resolution.
    pub answers: BTreeMap<&'static str, u64>,
    /// How often toolgate put a question to the user. A retry after an approval code is not another question.
    pub prompts: u64,
    /// The commonest causes of those prompts, each with its count.
    pub causes: Vec<(String, u64)>,
    /// The commonest causes for leaving a call to the host, each with its count.
    pub deferred_causes: Vec<(String, u64)>,
    /// The times of the first and the last entry.
    pub period: Option<(SystemTime, SystemTime)>,
}
