//! An ask reaches more commands here than in a host: `git push origin *` also meets `git push --force origin`. That is
//! stricter, unless the ask is an exception to a deny.

use std::sync::Arc;

use toolgate_domain::shell::ArgumentKind;
use toolgate_domain::tuning::{NewRule, PastCall, Translation, TuningError};
use toolgate_domain::{AccessIntent, Decision, PolicyFiles, ToolCall, surface};

use crate::tuning::Tuning;
use crate::tuning::patterns::Overlaps;
use crate::tuning::replay::Replay;

/// Turns into a deny each ask on commands that would lift more of an earlier deny than the host's did.
pub(super) fn keep_denies(
    tuning: Tuning<'_>,
    rules: &mut [NewRule],
    translation: &mut Translation,
) -> Result<(), TuningError> {
    let mut replay = Replay::new(tuning, Arc::new(PolicyFiles::default()))?;
    let patterns: Vec<String> = rules.iter().map(|rule| rule.pattern.clone()).collect();
    let mut denies = Overlaps::new(tuning, surface::BASH, []);
    for (at, pattern) in patterns.iter().enumerate() {
        let ask = &rules[at];
        let last_deny = (ask.action == Decision::Ask).then(|| denies.with(pattern).max()).flatten();
        if let Some(deny) = last_deny.map(|at| &rules[at])
            && !names_a_whole_command(pattern, tuning, &mut replay)
        {
            let why =
                format!("here an ask also matches with more options, and would lift more of {deny}, so it denies");
            translation.widen(ask.to_string(), why);
            rules[at].action = Decision::Deny;
        }
        if rules[at].action == Decision::Deny {
            denies.insert(at, pattern);
        }
    }
    Ok(())
}

/// Whether the pattern is a program, any subcommands, and a star.
fn names_a_whole_command(pattern: &str, tuning: Tuning<'_>, replay: &mut Replay<'_>) -> bool {
    let Some(words) = pattern.strip_suffix('*').map(str::trim_end).filter(|words| !words.contains(['*', '?'])) else {
        return false;
    };
    let judgement = replay.judge(&PastCall::new(ToolCall::shell(words), tuning.project));
    judgement.findings().iter().all(|finding| match &finding.about.intent {
        // A bare `git push` is also spelled with its remote and branch.
        AccessIntent::Command(command) if command.spelling_of.is_some() => true,
        AccessIntent::Command(command) => command.arguments.iter().all(|it| it.kind == ArgumentKind::Subcommand),
        intent => *intent != AccessIntent::UnknownCommand,
    })
}
