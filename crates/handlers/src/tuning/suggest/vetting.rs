//! Why a rule that would spare prompts must not be proposed.

use std::collections::HashMap;
use std::path::Path;

use toolgate_domain::shell::{Remembered, ShellCommand};
use toolgate_domain::tuning::{Edit, NewRule, PastCall, RecordedFinding, TuningError};
use toolgate_domain::{AccessIntent, Decision, FileTool, Rule, TooWide, ToolCall, surface};

use super::fingerprints::Fingerprints;
use super::needs::{Proposer, is_write};
use crate::tuning::draft::Stack;
use crate::tuning::replay::{Judgement, Replay, fingerprint};
use crate::tuning::{Draft, Tuning};

/// No proposed prefix has more words.
const MAX_PREFIX_LENGTH: usize = 5;

/// The patterns that the history rules out.
#[derive(Default)]
pub(super) struct Vetoes {
    /// Those that cover a part of a call that the user refused.
    refused: Fingerprints,
    /// Those that cover a destructive command that an agent has tried.
    destructive: Fingerprints,
}

/// The hash under which a pattern is vetoed. All surfaces that read files share one, as do all that write them.
fn key(surface: &str, pattern: &str) -> u64 {
    let kind = if is_write(surface) {
        "write"
    } else if surface::takes_paths(surface) {
        "read"
    } else {
        surface
    };
    fingerprint((kind, pattern))
}

fn prefixes<'a>(words: &'a [&str], proposer: &'a Proposer<'_>) -> impl Iterator<Item = u64> {
    let lengths = 1..=words.len().min(MAX_PREFIX_LENGTH);
    lengths.filter_map(|length| proposer.prefix(words[..length].iter().copied())).map(|it| key(surface::BASH, &it))
}

fn plain_words(command: &ShellCommand) -> Vec<&str> {
    let arguments = command.plain_arguments().map(|argument| argument.word.text.as_str());
    std::iter::once(command.allowed_name()).chain(arguments).take(MAX_PREFIX_LENGTH).collect()
}

impl Vetoes {
    /// Rules out a wildcard over any command of the call that an approval would remember only word for word, or whose
    /// action is destructive.
    pub(super) fn note_call(&mut self, judgement: &Judgement, proposer: &Proposer<'_>) {
        for finding in judgement.objections() {
            let AccessIntent::Command(command) = &finding.about.intent else { continue };
            let is_risky = match command.remembered {
                Remembered::Words => true,
                Remembered::Prefix(count) => proposer.tuning.breadth.is_risky_beyond(command, count),
                Remembered::Line => false,
            };
            if is_risky {
                self.destructive.extend(prefixes(&plain_words(command)[..], proposer));
            }
        }
    }

    /// Rules out whatever would allow a part of a refused call. One that was masked or cut may not be judged as it
    /// was, so its parts are also taken from the log.
    pub(super) fn note_refusal(
        &mut self,
        past: &PastCall,
        parts: &[RecordedFinding],
        replay: &mut Replay<'_>,
        proposer: &Proposer<'_>,
    ) {
        self.refuse(&replay.judge(past), proposer);
        for part in parts.iter().filter(|part| !past.is_whole() && part.decision != Decision::Allow) {
            if part.surface == surface::BASH {
                let words: Vec<&str> = part.value.split(' ').collect();
                self.refused.extend(prefixes(&words, proposer));
                self.refused.insert(key(surface::BASH, &part.value));
            }
            let call = match &*part.surface {
                surface::BASH => ToolCall::shell(&part.value),
                name if is_write(name) => ToolCall::file(FileTool::Write, &part.value),
                name if surface::takes_paths(name) => ToolCall::file(FileTool::Read, &part.value),
                _ => continue,
            };
            self.refuse(&replay.judge(&PastCall { call, ..past.clone() }), proposer);
        }
    }

    fn refuse(&mut self, judgement: &Judgement, proposer: &Proposer<'_>) {
        for finding in judgement.objections() {
            let mut refuse = |surface: &str, pattern: &str| self.refused.insert(key(surface, pattern));
            match &finding.about.intent {
                AccessIntent::Command(command) => {
                    proposer.exact(command).inspect(|exact| refuse(surface::BASH, exact));
                    self.refused.extend(prefixes(&plain_words(command), proposer));
                }
                AccessIntent::Path(path) => {
                    let file = path.target.spellings().map_or(Path::new(""), |file| &file.resolved);
                    let folders = file.ancestors().filter_map(|folder| proposer.folder(folder));
                    for pattern in folders.chain(proposer.path(file)) {
                        refuse("write", &pattern);
                        if path.direction.reads() {
                            refuse("read", &pattern);
                        }
                    }
                }
                AccessIntent::Value { surface, values } => values.iter().for_each(|value| refuse(surface, value)),
                AccessIntent::Url { host, .. } => refuse(surface::WEBFETCH, host),
                AccessIntent::Bookkeeping(tool) => refuse(tool, "*"),
                _ => {}
            }
        }
    }
}

/// Vets rules against the history, the shared test of breadth and the policy.
pub(super) struct Vetting<'a> {
    tuning: Tuning<'a>,
    draft: &'a Draft<'a>,
    vetoes: &'a Vetoes,
    before: Stack,
    /// For each surface, the restrictions that a new allow would come after. Every new rule goes in the same place.
    outranked: HashMap<String, Vec<Rule>>,
}

impl<'a> Vetting<'a> {
    pub(super) fn new(tuning: Tuning<'a>, draft: &'a Draft<'a>, vetoes: &'a Vetoes) -> Result<Self, TuningError> {
        Ok(Self { tuning, draft, vetoes, before: draft.edited(&[])?.stack(tuning.project), outranked: HashMap::new() })
    }

    /// Why `rule` must not be proposed, if it must not.
    pub(super) fn objection(&mut self, rule: &NewRule) -> Option<String> {
        let key = key(&rule.surface, &rule.pattern);
        if self.vetoes.refused.contains(key) {
            return Some("you refused a call that it covers".to_owned());
        }
        if let Some(too_wide) = self.tuning.breadth.objection(&rule.surface, &rule.pattern) {
            return Some(too_wide.to_string());
        }
        // Vetoes are recorded only for prefixes up to this length.
        let prefix = rule.pattern.strip_suffix(" *").filter(|_| rule.surface == surface::BASH);
        if prefix.is_some_and(|it| self.vetoes.destructive.contains(key) || it.split(' ').count() > MAX_PREFIX_LENGTH) {
            return Some(TooWide::RiskyVerb.to_string());
        }
        self.lifted_restriction(rule).unwrap_or_else(|error| Some(error.to_string()))
    }

    /// Looks for a deny or a specific ask that `rule` would override.
    fn lifted_restriction(&mut self, rule: &NewRule) -> Result<Option<String>, TuningError> {
        // A project can ask where the user's own file denies, and the rule would hold in every project.
        let is_on_path = surface::both_directions(&rule.surface) == Some(surface::PATH);
        let default = self.before.catch_all(&rule.surface).or(self.before.fallback().filter(|_| !is_on_path));
        if let Some(deny) = default.filter(|default| default.action == Decision::Deny) {
            return Ok(Some(format!("it would lift {deny} ({})", deny.origin)));
        }
        if !self.outranked.contains_key(&rule.surface) {
            self.outranked.insert(rule.surface.clone(), self.restrictions_before_a_new_rule(&rule.surface)?);
        }
        let replaced =
            self.before.section(&rule.surface).filter(|it| *it.pattern == *rule.pattern && it.is_restriction());
        let mut earlier = self.outranked[&rule.surface].iter().chain(replaced);
        let lifted = earlier.find(|it| self.tuning.overlap(&rule.surface, &it.pattern, &rule.pattern));
        Ok(lifted.map(|lifted| format!("it could lift {lifted} ({})", lifted.origin)))
    }

    /// Finds them by adding a placeholder. The presets' restrictions are left out, since no wider allow lifts one.
    fn restrictions_before_a_new_rule(&self, surface: &str) -> Result<Vec<Rule>, TuningError> {
        const PLACEHOLDER: &str = "toolgate-placeholder";
        let edit = Edit::AddYielding(NewRule::new(surface, PLACEHOLDER, Decision::Allow));
        let after = self.draft.edited(&[edit])?.stack(self.tuning.project);
        let earlier = after.rules_on(surface).into_iter().take_while(|rule| &*rule.pattern != PLACEHOLDER);
        Ok(earlier.filter(|rule| rule.is_restriction() && !rule.is_preset_restriction()).cloned().collect())
    }
}
