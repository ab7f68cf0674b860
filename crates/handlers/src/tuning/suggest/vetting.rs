//! Why a rule that would spare prompts must not be proposed.

use std::path::Path;

use toolgate_domain::shell::{Remembered, ShellCommand};
use toolgate_domain::tuning::{Edit, NewRule, PastCall, RecordedFinding};
use toolgate_domain::{AccessIntent, Decision, FileTool, ToolCall, surface};

use super::fingerprints::Fingerprints;
use super::needs::{Proposer, is_write};
use super::verbs::{arguments_through_act, destroys, may_be_runner, runs_code, runs_the_rest};
use crate::tuning::handover::handover;
use crate::tuning::replay::{Judgement, Replay, fingerprint};
use crate::tuning::{Draft, Tuning};

/// No proposed prefix has more words.
const MAX_PREFIX_LENGTH: usize = 5;

/// Ways to go on from a prefix that make some program destructive. The table of programs says which.
const DESTRUCTIVE_ENDINGS: [&str; 19] = [
    "drop",
    "delete x",
    "--force x",
    "-f x",
    "--hard",
    "-D x",
    "-d x",
    "--delete x",
    "-- .",
    "-X DELETE x",
    "clear",
    "rm x",
    "remove x",
    "prune",
    "destroy",
    "down",
    "apply",
    "-delete",
    "-P x",
];

/// Programs that can send anything to any host.
const SENDS: &str = "curl wget http https xh nc ncat socat scp sftp rsync";

/// What the history rules out, by fingerprint.
#[derive(Default)]
pub(super) struct Vetoes {
    refused: Fingerprints,
    destructive: Fingerprints,
}

/// One file is the same to every surface that reads it, and to every one that writes it.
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
    /// act is destructive.
    pub(super) fn note_call(&mut self, judgement: &Judgement, proposer: &Proposer<'_>) {
        for finding in judgement.objections() {
            let AccessIntent::Command(command) = &finding.about.intent else { continue };
            let is_risky = match command.remembered {
                Remembered::Words => true,
                Remembered::Prefix(_) if may_be_runner(command) => true,
                Remembered::Prefix(count) => {
                    let past_prefix = command.plain_arguments().take(arguments_through_act(command, count)).skip(count);
                    past_prefix.last().is_some_and(|act| destroys(&act.word.text) || runs_the_rest(&act.word.text))
                }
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

/// Vets rules against the history, the table of programs and the policy.
pub(super) struct Vetting<'v, 'a> {
    pub(super) tuning: Tuning<'a>,
    pub(super) draft: &'v Draft<'v>,
    pub(super) vetoes: &'v Vetoes,
    pub(super) replay: &'v mut Replay<'a>,
}

impl Vetting<'_, '_> {
    pub(super) fn objection(&mut self, rule: &NewRule) -> Option<String> {
        let key = key(&rule.surface, &rule.pattern);
        if self.vetoes.refused.contains(key) {
            return Some("you refused a call that it covers".to_owned());
        }
        let tool = match &*rule.surface {
            surface::MCP => &rule.pattern,
            _ if rule.is_catch_all() => &rule.surface,
            _ => "",
        };
        if destroys(tool) || runs_code(tool) {
            return Some("by its name, this tool runs code or does what cannot be undone".to_owned());
        }
        if let Some(prefix) = rule.pattern.strip_suffix(" *").filter(|_| rule.surface == surface::BASH) {
            if let Some(command) = handover(&rule.pattern).or_else(|| self.destructive_form(prefix)) {
                return Some(format!("it would also allow `{command}`"));
            }
            if prefix.split(' ').any(|word| SENDS.split(' ').any(|program| word == program)) {
                return Some("it would allow sending anything to any host".to_owned());
            }
            let last = prefix.rsplit(' ').next().unwrap_or_default();
            let is_risky = destroys(prefix) || runs_the_rest(last);
            if is_risky || self.vetoes.destructive.contains(key) || prefix.split(' ').count() > MAX_PREFIX_LENGTH {
                return Some("it would also allow destructive commands or arbitrary code".to_owned());
            }
        }
        self.lifted_restriction(rule)
    }

    /// A command with this prefix that an approval would remember more narrowly: word for word, or with a subcommand.
    fn destructive_form(&mut self, prefix: &str) -> Option<String> {
        let is_narrower =
            |remembered| !matches!(remembered, Remembered::Prefix(count) if count < prefix.split(' ').count());
        DESTRUCTIVE_ENDINGS.iter().map(|ending| format!("{prefix} {ending}")).find(|line| {
            let judgement = self.replay.judge(&PastCall::new(ToolCall::shell(line), self.tuning.project));
            let mut intents = judgement.objections().map(|finding| &finding.about.intent);
            intents.any(|intent| matches!(intent, AccessIntent::Command(command) if is_narrower(command.remembered)))
        })
    }

    /// Puts the rule where it would go, and looks for a deny or a specific ask that it would then come after.
    fn lifted_restriction(&self, rule: &NewRule) -> Option<String> {
        let stacks = [&[][..], &[Edit::AddYielding(rule.clone())]].map(|edits| self.draft.edited(edits));
        let [before, after] = match stacks {
            [Ok(before), Ok(after)] => [before, after].map(|edited| edited.stack(self.tuning.project)),
            [Err(error), _] | [_, Err(error)] => return Some(error.to_string()),
        };
        // A project can ask where the user's own file denies, and the rule would hold in every project.
        let is_on_path = surface::both_directions(&rule.surface) == Some(surface::PATH);
        let default = before.catch_all(&rule.surface).or(before.fallback().filter(|_| !is_on_path));
        if let Some(deny) = default.filter(|default| default.action == Decision::Deny) {
            return Some(format!("it would lift {deny} ({})", deny.origin));
        }
        let replaced = before.section(&rule.surface).filter(|it| *it.pattern == *rule.pattern);
        let rules = after.rules_on(&rule.surface);
        let place = rules.iter().rposition(|it| NewRule::from(*it) == *rule).unwrap_or_default();
        let mut earlier = rules[..place].iter().copied().chain(replaced);
        let lifted =
            earlier.find(|it| it.is_restriction() && self.tuning.overlap(&rule.surface, &it.pattern, &rule.pattern))?;
        let origin = before.rules().find(|it| NewRule::from(*it) == NewRule::from(lifted)).unwrap_or(lifted);
        Some(format!("it could lift {lifted} ({})", origin.origin))
    }
}
