//! The decision cases in `data/cases`, judged by the real binary.
#![allow(clippy::unwrap_used, reason = "a case that cannot be read fails the test")]

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use common::Sandbox;
use serde_json::{Value, json};

const GLOBAL_POLICY: &str = ".pi/agent/extensions/pi-permission-system/config.json";

fn data(name: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/cases").join(name)
}

/// Sets up the home folder that `case` asks for.
fn lay_out(case: &Value) -> Sandbox {
    let (policy, files) = (&case["policy"], &case["files"]);
    let sandbox = Sandbox::new();
    let fixture: Value = serde_json::from_slice(&fs::read(data("fixture.json")).unwrap()).unwrap();
    for name in fixture["files"].as_array().unwrap() {
        sandbox.write(name.as_str().unwrap(), "");
    }
    for (link, target) in fixture["links"].as_object().unwrap() {
        std::os::unix::fs::symlink(sandbox.home.join(target.as_str().unwrap()), sandbox.home.join(link)).unwrap();
    }
    match policy {
        Value::Null => {}
        Value::String(name) => {
            drop(sandbox.write(GLOBAL_POLICY, fs::read(data(format!("policies/{name}.json"))).unwrap()))
        }
        inline => drop(sandbox.write(GLOBAL_POLICY, inline.to_string())),
    }
    for (name, content) in files.as_object().into_iter().flatten() {
        sandbox.write(name, content.as_str().map_or_else(|| content.to_string(), str::to_owned));
    }
    if let Some(steps) = case["git"].as_array() {
        for step in [&json!(["init", "-b", "main"])].into_iter().chain(steps) {
            let mut git = sandbox.program("git");
            git.args(["-c", "user.name=case", "-c", "user.email=case@example.invalid"]).args(strings(step));
            let ran = common::run(git, b"");
            assert_eq!(ran.status, Some(0), "{}: git {step}: {}", case["id"], ran.stderr);
        }
    }
    sandbox
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().map(|item| item.as_str().unwrap())
}

/// A defer counts as an ask, unless the case is `firm`.
fn is_right(case: &Value, answer: &Value) -> bool {
    let expects = |decision| strings(&case["expect"]).any(|expected| expected == decision);
    let is_expected = match answer["deferred"] == true {
        true => expects("defer") || (expects("ask") && case["firm"] != true),
        false => expects(answer["decision"].as_str().unwrap()),
    };
    is_expected && case["sandboxed"].as_bool().is_none_or(|wanted| wanted == (answer["sandboxed"] == true))
}

/// A line for each case of `file` that comes out wrong.
fn wrong_answers(file: &Path) -> Vec<String> {
    let mut by_setting: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for line in fs::read_to_string(file).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        by_setting
            .entry(json!([case["policy"], case["files"], case["git"], case["args"]]).to_string())
            .or_default()
            .push(case);
    }
    let mut wrong = Vec::new();
    for cases in by_setting.values() {
        let sandbox = lay_out(&cases[0]);
        let arguments: Vec<&str> = ["check", "--batch"].into_iter().chain(strings(&cases[0]["args"])).collect();
        let call = |case: &Value| json!({"tool": case["tool"], "input": case["input"], "agent": case["agent"]});
        let calls: String = cases.iter().map(|case| format!("{}\n", call(case))).collect();
        let ran = sandbox.run_with_input(&arguments, calls.replace("/home/user", sandbox.home.to_str().unwrap()));
        assert_eq!(ran.stdout.lines().count(), cases.len(), "{}", ran.stderr);
        for (case, answer) in cases.iter().zip(ran.stdout.lines()) {
            let answer: Value = serde_json::from_str(answer).unwrap();
            if !is_right(case, &answer) {
                wrong.push(format!("{}: {} got {answer}, not {}", case["id"], case["input"], case["expect"]));
            }
        }
    }
    wrong
}

#[test]
fn every_case_gets_a_right_decision() {
    let files = fs::read_dir(data("")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "jsonl")).collect();
    assert!(files.len() >= 4);
    let wrong: Vec<String> = files.iter().flat_map(|file| wrong_answers(file)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
