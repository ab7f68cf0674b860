//! Tells from the log which calls put a question to a person.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::time::SystemTime;

use super::history::{Attention, Record};
use crate::{Decision, PendingAsk, Resolution};

/// How many calls can wait for an approval code at once before the list is started afresh.
const MAX_WAITING: usize = 4096;

/// Follows the log and counts each question once.
///
/// On a host with no dialog, one question leaves several calls in the log: the one that was stopped with a code, and
/// each retry up to the one that finds the yes.
#[derive(Debug, Default)]
pub struct Prompts {
    /// When each call that waits under a code was stopped, by the call's hash.
    waiting: HashMap<u64, SystemTime>,
}

impl Prompts {
    /// Takes the log's next entry. Only the entry that [opens a call](Record::opens_call) can count.
    pub fn attention(&mut self, record: &Record) -> Attention {
        match record.outcome() {
            Decision::Defer if record.opens_call() => Attention::Deferred,
            Decision::Ask => self.follow_ask(record),
            _ => Attention::None,
        }
    }

    fn follow_ask(&mut self, record: &Record) -> Attention {
        let call = self.waiting.hasher().hash_one(&record.past);
        let age = self.waiting.get(&call).and_then(|stopped| record.time.duration_since(*stopped).ok());
        let is_retry = age.is_some_and(|age| age <= PendingAsk::LIFE);
        match record.resolution {
            Some(Resolution::ConfirmationUnavailable) => {
                if self.waiting.len() == MAX_WAITING {
                    self.waiting.clear();
                }
                self.waiting.insert(call, record.time);
            }
            Some(_) => _ = self.waiting.remove(&call),
            None => {}
        }
        if record.opens_call() && !is_retry { Attention::Prompted } else { Attention::None }
    }
}
