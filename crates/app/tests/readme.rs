//! The README's commands and examples do what it says.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails the test")]

mod common;

use std::fs;
use std::path::Path;

use common::{BINARY, POLICY, Sandbox};
use serde_json::json;

fn readme() -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../README.md")).unwrap()
}

/// The code blocks in this language, from the heading on.
fn blocks(heading: &str, language: &str) -> Vec<String> {
    let readme = readme();
    let section = readme.split_once(heading).unwrap().1.split("\n## ").next().unwrap();
    let code = section.split("```").skip(1).step_by(2);
    code.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(str::to_owned).collect()
}

/// Runs each line, which must succeed, and gives what each printed.
fn type_in(sandbox: &Sandbox, lines: &str) -> Vec<String> {
    let path = format!("{}:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
    let run = |line| {
        let mut shell = sandbox.program("/bin/sh");
        shell.env("PATH", &path).args(["-c", line]);
        let ran = common::run(shell, b"");
        assert_eq!(ran.status, Some(0), "{line}: {ran:#?}");
        ran.stdout
    };
    lines.lines().map(run).collect()
}

fn agent_calls(sandbox: &Sandbox, command: &str) -> String {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "one", "cwd": sandbox.project,
        "tool_name": "Bash", "tool_input": {"command": command},
    });
    sandbox.run_with_input(&["hook", "claude"], event.to_string()).stdout
}

#[test]
fn the_first_command_prints_what_is_shown() {
    let command = &blocks("# toolgate", "sh")[0];
    let line = command.strip_prefix("cargo run -q -- check '").unwrap().trim_end().trim_end_matches('\'');
    assert_eq!(Sandbox::new().run(&["check", line]).stdout, blocks("# toolgate", "text")[0]);
}

#[test]
fn the_walk_from_install_to_a_tuned_policy_removes_the_prompts_and_keeps_the_secrets() {
    let sandbox = Sandbox::new();
    let [setting_up, tuning] = &blocks("## From install to a tuned policy", "sh")[..] else { panic!("two blocks") };
    type_in(&sandbox, setting_up);
    assert!(sandbox.read(".claude/settings.json").contains("hook claude"));

    for command in ["cargo test", "cargo test -p app", "cargo test --doc", "git status"] {
        agent_calls(&sandbox, command);
    }
    assert_eq!(agent_calls(&sandbox, "cargo test --lib"), "");
    let printed = type_in(&sandbox, tuning);

    assert!(printed[1].contains("cargo test *"), "{}", printed[1]);
    assert!(agent_calls(&sandbox, "cargo test --lib").contains(r#""permissionDecision":"allow""#));
    assert!(agent_calls(&sandbox, "cat .env").contains(r#""permissionDecision":"deny""#));
}

#[test]
fn the_example_policy_decides_as_it_reads() {
    let sandbox = Sandbox::new();
    sandbox.write(POLICY, &blocks("## From install to a tuned policy", "jsonc")[0]);
    let lines = ["git log", "git push", "git -C . push origin -f", "git diff -- .env", "make"];
    let statuses = lines.map(|line| sandbox.run(&["check", line]).status.unwrap());
    assert_eq!(statuses, [0, 3, 1, 1, 3]);
}
