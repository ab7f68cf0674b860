//! Payloads that the real hosts sent.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use toolgate_domain::Host;

use crate::common::Sandbox;
use crate::hosts::{Effect, HOOKED, Heard, send, serve};

/// The tools that only keep the host's books.
const BOOKKEEPING: [&str; 3] = ["complete_task", "todowrite", "invalid"];

fn recorded(sandbox: &Sandbox, host: Host) -> Vec<(String, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hooks/payloads").join(host.name());
    let read = |entry: fs::DirEntry| {
        let text = fs::read_to_string(entry.path()).unwrap().replace("/home/user", sandbox.home.to_str().unwrap());
        (entry.file_name().into_string().unwrap(), serde_json::from_str(&text).unwrap())
    };
    let payloads: Vec<_> = fs::read_dir(folder).unwrap().map(Result::unwrap).map(read).collect();
    assert!(!payloads.is_empty());
    payloads
}

fn every_policy() -> impl Iterator<Item = (Sandbox, Effect)> {
    [("allow", Effect::Passes), ("defer", Effect::Passes), ("ask", Effect::Asks), ("deny", Effect::Denied)]
        .into_iter()
        .map(|(action, effect)| {
            let sandbox = Sandbox::with_policy(&json!({"permission": {"*": action}}).to_string());
            sandbox.write("project/sub/c.txt", "");
            (sandbox, effect)
        })
}

#[test]
fn every_hook_payload_gets_a_valid_answer_and_only_calls_are_judged() {
    for (sandbox, effect) in every_policy() {
        for host in HOOKED {
            for (name, payload) in recorded(&sandbox, host) {
                let heard = send(&sandbox, host, &payload);
                let is_judged =
                    ["PreToolUse.", "BeforeTool.", "UserPromptExpansion."].iter().any(|it| name.starts_with(it));
                if is_judged && !BOOKKEEPING.iter().any(|tool| payload["tool_name"] == *tool) {
                    // `pwd` changes nothing and needs no rule, so these lines are stopped only by a deny of everything.
                    let needs_no_rule =
                        payload["tool_input"]["command"].as_str().is_some_and(|line| line.contains("pwd"));
                    let is_right = heard.effect() == effect || (needs_no_rule && effect == Effect::Asks);
                    assert!(is_right && heard != Heard::SkipPrompt, "{host:?} {name} under {effect:?}: {heard:?}");
                } else {
                    assert_eq!(heard, Heard::NoOpinion, "{host:?} {name}");
                }
            }
        }
    }
}

#[test]
fn every_opencode_call_gets_a_valid_answer() {
    for (sandbox, effect) in every_policy() {
        let events =
            recorded(&sandbox, Host::OpenCode).into_iter().flat_map(|(_, file)| file.as_array().unwrap().clone());
        for event in events.filter(|event| event["hook"] == "tool.execute.before") {
            let (tool, input) = (event["input"]["tool"].as_str().unwrap(), &event["output"]["args"]);
            let expected = match input["command"].as_str() {
                _ if BOOKKEEPING.contains(&tool) => Effect::Passes,
                _ if *input == json!({}) => Effect::Denied,
                Some("X=1" | "cd src") if effect == Effect::Asks => Effect::Passes,
                _ => effect,
            };
            assert_eq!(serve(&sandbox, Host::OpenCode, tool, input).effect(), expected, "{tool} {input}");
        }
    }
}
