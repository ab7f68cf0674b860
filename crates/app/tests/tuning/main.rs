//! The review log, and the commands that tune a policy, run on a scratch home. Commands in calls are only text.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails the test")]

#[path = "../common/mod.rs"]
mod common;

mod breadth;
mod diff;
mod everyday;
mod expectations;
mod import;
mod import_models;
mod lint;
mod log;
mod masking;
mod progress;
mod suggest;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use common::{POLICY, Sandbox};
use serde_json::{Value, json};
use toolgate_domain::Decision;

const LOG: &str = ".local/state/toolgate/review.jsonl";

fn bash(command: &str) -> Value {
    json!({"tool": "bash", "input": {"command": command}})
}

fn file(tool: &str, path: &str) -> Value {
    json!({"tool": tool, "input": {"path": path}})
}

fn fetch(url: &str) -> Value {
    json!({"tool": "webfetch", "input": {"url": url}})
}

fn named(tool: &str, name: &str) -> Value {
    json!({"tool": tool, "input": {"name": name}})
}

fn tool(name: &str) -> Value {
    json!({"tool": name, "input": {}})
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

fn parse_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One field of each item.
fn each(items: &Value, field: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// The same text as editors and other systems save it.
fn as_people_save(text: &str) -> [String; 4] {
    [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.trim_end().to_owned(),
        format!("\n{}\n\n", text.replace('\n', " \t\n")),
    ]
}

impl Sandbox {
    /// The answer of a command that must succeed, with `--json`.
    #[track_caller]
    fn json(&self, arguments: &[&str], input: &str) -> Value {
        let ran = self.run_with_input(&[arguments, &["--json"]].concat(), input);
        assert_eq!(ran.status, Some(0), "{ran:?}");
        serde_json::from_str(&ran.stdout).unwrap()
    }

    /// What the policy in force says of each call.
    fn decisions(&self, calls: &[Value]) -> Vec<Decision> {
        self.decisions_on("pi", calls)
    }

    fn decisions_on(&self, host: &str, calls: &[Value]) -> Vec<Decision> {
        let answers = parse_lines(
            &self.run_with_input(&["check", "--batch", "--host", host, "--shell", "bash"], lines(calls)).stdout,
        );
        assert_eq!(answers.len(), calls.len());
        let decision = |answer: &Value| match answer["deferred"] == true {
            true => Decision::Defer,
            false => Decision::named(answer["decision"].as_str().unwrap()).unwrap(),
        };
        answers.iter().map(decision).collect()
    }

    /// Makes the calls as Pi does, so that they are logged. The user answers each prompt with `choice`.
    fn work(&self, calls: &[Value], choice: &str) {
        let mut server = self.command(&["serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let start = json!({"root": self.project, "host": "pi", "canAsk": true});
        let requests = [("session/start", start)].into_iter().chain(calls.iter().map(|it| ("tool/call", it.clone())));
        for (method, mut params) in requests {
            params["session"] = "s".into();
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
            for line in output.by_ref().lines() {
                let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
                if message["method"] == "prompt/show" {
                    let answer = json!({"jsonrpc": "2.0", "id": message["id"], "result": {"choice": choice}});
                    writeln!(input, "{answer}").unwrap();
                } else if message["method"].is_null() {
                    assert!(message["error"].is_null(), "{message}");
                    break;
                }
            }
        }
        drop(input);
        server.wait().unwrap();
    }
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(6);
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |given| given.parse().unwrap());
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
