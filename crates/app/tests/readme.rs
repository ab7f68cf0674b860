//! The commands and examples of the README and the guide do what those pages say.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails the test")]

mod common;

use std::fs;
use std::path::Path;

use common::{BINARY, POLICY, Sandbox};
use serde_json::json;

const GUIDE: &str = "docs/guide.md";

/// The code blocks of a page that are in this language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(page)).unwrap();
    let code = text.split("```").skip(1).step_by(2);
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
fn the_readmes_check_prints_what_is_shown() {
    let command = &blocks("README.md", "sh")[1];
    let line = command.strip_prefix("cargo run -q -- check '").unwrap().trim_end().trim_end_matches('\'');
    assert_eq!(Sandbox::new().run(&["check", line]).stdout, blocks("README.md", "text")[0]);
}

#[test]
fn suggested_rules_remove_the_starters_prompts_and_keep_the_secrets() {
    let sandbox = Sandbox::new();
    type_in(&sandbox, "toolgate init");
    for command in ["cargo test", "cargo test -p app", "cargo test --doc", "git status"] {
        agent_calls(&sandbox, command);
    }
    assert_eq!(agent_calls(&sandbox, "cargo test --lib"), "");
    let printed = type_in(&sandbox, &blocks(GUIDE, "sh")[3]);

    assert!(printed[1].contains("cargo test *"), "{}", printed[1]);
    assert!(agent_calls(&sandbox, "cargo test --lib").contains(r#""permissionDecision":"allow""#));
    assert!(agent_calls(&sandbox, "cat .env").contains(r#""permissionDecision":"deny""#));
}

#[test]
#[cfg(target_os = "linux")]
fn the_guide_leads_from_installing_to_auto_to_a_teams_policy() {
    let sandbox = Sandbox::new();
    let printed: Vec<_> = blocks(GUIDE, "sh").iter().flat_map(|block| type_in(&sandbox, block)).collect();

    assert!(sandbox.read(".claude/settings.json").contains("hook claude"));
    assert!(printed[3].starts_with("allow") && printed[3].contains("sandbox"), "{}", printed[3]);
    let lines = ["npm test", "npm run deploy", "cat customers/list.csv", "npm run db:reset"];
    assert_eq!(lines.map(|line| sandbox.run(&["check", line]).status.unwrap()), [0, 3, 1, 1]);

    sandbox.write(POLICY, &blocks(GUIDE, "jsonc")[0]);
    assert_eq!(sandbox.run(&["check", "npm publish"]).status, Some(1));
}

#[test]
fn the_example_policy_decides_as_it_reads() {
    let sandbox = Sandbox::new();
    sandbox.write(POLICY, &blocks("README.md", "jsonc")[0]);
    let lines = ["git log", "git push", "git -C . push origin -f", "git diff -- .env", "make"];
    let statuses = lines.map(|line| sandbox.run(&["check", line]).status.unwrap());
    assert_eq!(statuses, [0, 3, 1, 1, 3]);
}
