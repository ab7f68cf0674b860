//! Reading policy files, from text and from a scratch home folder.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a fixture that cannot be set up fails the test")]

mod admin;
mod agents;
mod damage;
mod extends;
mod json;
mod loading;
mod presets;
mod schema;
mod trust;

use toolgate_adapters::config::Parsed;
use toolgate_domain::PolicyFile;

/// The fallback and the rules, as `surface "pattern": action`.
fn rules(file: &PolicyFile) -> Vec<String> {
    let reason = |reason: &Option<_>| reason.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
    file.fallback().into_iter().chain(file.rules()).map(|rule| format!("{rule}{}", reason(&rule.reason))).collect()
}

/// Each fault, as `line: problem; help`.
fn faults(parsed: &Parsed) -> Vec<String> {
    parsed.faults.iter().map(|it| format!("{}: {}; {}", it.line.unwrap_or(0), it.problem, it.help)).collect()
}
