//! The policy's answers, from files that are written in code.
#![allow(clippy::panic, reason = "a fixture that cannot be set up fails the test")]

mod index;
mod layers;
mod paths;
mod presets;
mod properties;

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::*;

const HOME: &str = "/home/me";
const ROOT: &str = "/home/me/app";

/// A file with one line for each key: `surface: pattern=action, pattern=action`.
fn file(layer: Layer, text: &str) -> PolicyFile {
    let keys = text.lines().filter_map(|line| line.trim().split_once(": "));
    keys.fold(PolicyFile::new(layer, None), |file, (key, rules)| {
        let rules = rules
            .split(", ")
            .map(|rule| rule.rsplit_once('=').and_then(|(it, action)| Some((it, Decision::named(action)?))));
        file.with(key, rules.map(|rule| rule.unwrap_or_else(|| panic!("bad rule in {text}"))))
    })
}

fn in_force(files: PolicyFiles, disk: MemoryFileSystem) -> Policy {
    let places = Places { temp: Some("/scratch".into()), ..Places::under(HOME) };
    Policy::new(files, Path::new(ROOT), Arc::new(places), Arc::new(disk))
}

fn call() -> ToolCall {
    ToolCall::shell("anything")
}

fn decide(policy: &Policy, intent: &AccessIntent) -> Decision {
    policy.check_rules(intent).decision
}

fn value(surface: &str, values: &[&str]) -> AccessIntent {
    AccessIntent::Value { surface: surface.to_owned(), values: values.iter().map(|it| (*it).to_owned()).collect() }
}

fn access(rules: PathRules, direction: Direction, target: PathTarget) -> AccessIntent {
    AccessIntent::Path(PathIntent { rules, target, direction })
}

fn spelled(path: &str) -> PathSpellings {
    PathSpellings::new(Path::new(path), path.into())
}

fn fault() -> Arc<Diagnostic> {
    Arc::new(Diagnostic::new("it is bad", "fix it").in_file("/broken.json").at(3))
}
