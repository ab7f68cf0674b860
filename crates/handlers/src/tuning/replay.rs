//! Judging past calls again, in bounded memory.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use toolgate_domain::text::truncate;
use toolgate_domain::tuning::{Engine, PastCall, TuningError};
use toolgate_domain::{CheckCall, Decision, Diagnostic, Finding, GateError, Host, HostContext, PolicySource, Verdict};

use super::Tuning;

/// Judges calls under one policy, each in its own project and as from its own host.
pub(super) struct Replay<'a> {
    engine: &'a dyn Engine,
    policy: Arc<dyn PolicySource>,
    checkers: HashMap<(Host, PathBuf, Option<String>), Arc<dyn CheckCall>>,
}

impl<'a> Replay<'a> {
    /// A broken policy asks about everything, which would teach nothing, so it is an error.
    pub(super) fn new(tuning: Tuning<'a>, policy: Arc<dyn PolicySource>) -> Result<Self, TuningError> {
        match policy.load(tuning.project, None).faults.first() {
            Some(fault) => Err(TuningError::BrokenPolicy(Diagnostic::clone(fault))),
            None => Ok(Self { engine: tuning.engine, policy, checkers: HashMap::new() }),
        }
    }

    pub(super) fn judge(&mut self, past: &PastCall) -> Judgement {
        const MAX_CHECKERS: usize = 256;
        if self.checkers.len() > MAX_CHECKERS {
            self.checkers.clear();
        }
        // A checker caches a policy for every agent that it meets. One checker for each agent keeps that bounded too.
        let place = (past.host, past.project.clone(), past.facts.agent.clone());
        let checker = self.checkers.entry(place).or_insert_with(|| {
            self.engine.checker(Arc::clone(&self.policy), HostContext::new(past.host, &past.project))
        });
        Judgement(checker.check(past.call.clone(), past.facts.clone()))
    }
}

/// A verdict, or the error that denies the call.
pub(super) struct Judgement(Result<Verdict, GateError>);

impl Judgement {
    pub(super) fn decision(&self) -> Decision {
        self.0.as_ref().map_or(Decision::Deny, Verdict::decision)
    }

    pub(super) fn findings(&self) -> &[Finding] {
        self.0.as_ref().map_or(&[], |verdict| &verdict.findings)
    }

    /// The findings that keep the call from being allowed.
    pub(super) fn objections(&self) -> impl Iterator<Item = &Finding> {
        self.findings().iter().filter(|finding| finding.check.decision != Decision::Allow)
    }

    /// The first finding that is as strict as the verdict, described by `say`.
    pub(super) fn reason(&self, say: impl Fn(&Finding) -> String) -> String {
        match &self.0 {
            Ok(verdict) => {
                verdict.at_least(verdict.decision()).first().map_or("no rule is needed".into(), |it| say(it))
            }
            Err(error) => error.to_string(),
        }
    }
}

pub(super) fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A cache of one result for each call, keyed by the call's hash. Agents repeat themselves, so most are judged once.
#[derive(Default)]
pub(super) struct Memo<V>(HashMap<u64, V>);

impl<V: Copy> Memo<V> {
    pub(super) fn get(&self, past: &PastCall) -> Option<V> {
        self.0.get(&fingerprint(past)).copied()
    }

    pub(super) fn get_or_insert_with(&mut self, past: &PastCall, work_out: impl FnOnce() -> V) -> V {
        const MAX_CALLS: usize = 400_000;
        if self.0.len() > MAX_CALLS {
            self.0.clear();
        }
        *self.0.entry(fingerprint(past)).or_insert_with(work_out)
    }
}

/// The text of a call, short enough to keep many of.
pub(super) fn example(past: &PastCall) -> String {
    const MAX_CHARS: usize = 1000;
    truncate(&past.call.text(), MAX_CHARS).into_owned()
}
