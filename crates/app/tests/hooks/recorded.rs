//! Payloads that the real hosts sent.

use std::fs;
use std::path::Path;

use crate::hosts::Host;
use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::hosts::{Effect, HOOKED, Heard, send, serve};

/// The tools that only keep the host's books.
const BOOKKEEPING: [&str; 3] = ["complete_task", "todowrite", "invalid"];

fn recorded(sandbox: &Sandbox, host: Host) -> Vec<Value> {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/hooks/payloads/{}.jsonl", host.name()));
    let text = fs::read_to_string(file).unwrap().replace("/home/user", sandbox.home.to_str().unwrap());
    assert!(!text.is_empty());
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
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
            for payload in recorded(&sandbox, host) {
                let heard = send(&sandbox, host, &payload);
                let is_judged = ["PreToolUse", "BeforeTool", "UserPromptExpansion"]
                    .iter()
                    .any(|it| payload["hook_event_name"] == *it);
                if is_judged && !BOOKKEEPING.iter().any(|tool| payload["tool_name"] == *tool) {
                    // `pwd` changes nothing and needs no rule, so these lines are stopped only by a deny of everything.
                    let needs_no_rule =
                        payload["tool_input"]["command"].as_str().is_some_and(|line| line.contains("pwd"));
                    let is_right = heard.effect() == effect || (needs_no_rule && effect == Effect::Asks);
                    assert!(is_right && heard != Heard::SkipPrompt, "{host:?} {payload} under {effect:?}: {heard:?}");
                } else {
                    assert_eq!(heard, Heard::NoOpinion, "{host:?} {payload}");
                }
            }
        }
    }
}

#[test]
fn every_opencode_call_gets_a_valid_answer() {
    for (sandbox, effect) in every_policy() {
        for call in recorded(&sandbox, Host::OpenCode) {
            let (tool, input) = (call["tool"].as_str().unwrap(), &call["args"]);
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
