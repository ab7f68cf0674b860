//! `toolgate check`, as a person and as a script use it.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails the test")]

mod common;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use common::{POLICY, Sandbox};
use serde_json::{Value, json};

const RULES: &str = r#"{
  "permission": {
    "*": "ask",
    "read": "allow",
    "path": { "*.env": { "action": "deny", "reason": "secrets" } },
    "bash": {
      "git status *": "allow",
      "cat *": "allow"
    }
  }
}"#;

fn decisions(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["decision"].clone()).collect()
}

/// A running `check --batch`.
struct Batch(Child);

impl Batch {
    fn start(sandbox: &Sandbox) -> Self {
        Self(sandbox.command(&["check", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn decide(&mut self, call: &Value) -> Value {
        self.0.stdin.as_mut().unwrap().write_all(format!("{call}\n").as_bytes()).unwrap();
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        decisions(&answer).remove(0)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.0.wait();
    }
}

#[test]
fn each_command_and_file_is_shown_with_its_rule_and_the_change_that_would_allow_it() {
    let ran = Sandbox::with_policy(RULES).run(&["check", "cd . && git status && cat .env && make"]);
    assert_eq!(ran.status, Some(1));
    insta::assert_snapshot!(ran.stdout, @r#"
    deny

      allow  run cd .
             no rule is needed
      allow  run git status
             bash "git status *": allow (~/.config/toolgate/config.json:7)
      allow  run cat .env
             bash "cat *": allow (~/.config/toolgate/config.json:8)
      ask    run make
             no bash rule, so "*": ask (~/.config/toolgate/config.json:3)
      deny   read .env
             path "*.env": deny (~/.config/toolgate/config.json:5): secrets

    To allow it, add to ~/.config/toolgate/config.json:
      last under "bash":  "make": "allow"
      last under "path_read":  "./.env": "allow"
    "#);
}

#[test]
fn the_exit_status_tells_the_decision_or_a_misuse() {
    let sandbox = Sandbox::with_policy(RULES);
    let table: [(&[&str], i32); 8] = [
        (&["check", "git status"], 0),
        (&["check", "--tool", "read", "README.md"], 0),
        (&["check", "--tool", "read", ".env"], 1),
        (&["check", "--tool", "mcp", r#"{"tool": "fs:read", "arguments": {"path": ".env"}}"#], 1),
        (&["check", "--tool", "skill", "deploy"], 3),
        (&["check"], 2),
        (&["check", "--cwd", "missing", "ls"], 2),
        (&["check", "--tool", "mcp", r#"{"tool":"#], 2),
    ];
    for (arguments, status) in table {
        assert_eq!(sandbox.run(arguments).status, Some(status), "{arguments:?}");
    }
}

#[test]
fn the_change_that_is_offered_does_allow_the_call() {
    for line in ["make install", "cat .env", "cat ../x > out.txt", "grep -r KEY .", "sudo ls", "rm -r '../a b'"] {
        let sandbox = Sandbox::with_policy(RULES);
        sandbox.write("project/.env", "");
        let answer: Value = serde_json::from_str(&sandbox.run(&["check", "--json", line]).stdout).unwrap();
        assert_ne!(answer["decision"], "allow", "{line}");
        let mut policy: Value = serde_json::from_str(RULES).unwrap();
        for rule in answer["remedy"]["add"].as_array().unwrap() {
            policy["permission"][rule["surface"].as_str().unwrap()][rule["pattern"].as_str().unwrap()] = json!("allow");
        }
        sandbox.write(POLICY, policy.to_string());
        assert_eq!(sandbox.run(&["check", line]).status, Some(0), "{line}");
    }
}

#[test]
fn a_commands_control_characters_never_reach_the_terminal() {
    let ran = Sandbox::with_policy(RULES).run(&["check", "rm $'\\e[2J' \u{202e}x"]);
    assert!(ran.stdout.contains(r"\u{1b}[2J") && !ran.stdout.contains(['\u{1b}', '\u{202e}']), "{}", ran.stdout);
}

#[test]
fn checking_leaves_no_trace() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["check", "touch made"]).status, Some(3));
    assert_eq!(std::fs::read_dir(&sandbox.home).unwrap().count(), 1);
    assert_eq!(std::fs::read_dir(&sandbox.project).unwrap().count(), 0);
}

#[test]
fn a_batch_denies_each_line_that_it_cannot_read_and_goes_on() {
    let status = br#"{"tool": "bash", "input": {"command": "git status"}}"#;
    let lines: [&[u8]; 7] = [
        b"\xef\xbb\xbf{\"tool\": \"make\"}",
        b"{",
        b"",
        b"\xff",
        b"[\"bash\"]",
        br#"{"tool": "bash", "input": 1}"#,
        status,
    ];
    let ran = Sandbox::with_policy(RULES).run_with_input(&["check", "--batch"], lines.join(&b"\r\n"[..]));
    assert_eq!(ran.status, Some(0));
    assert_eq!(decisions(&ran.stdout), ["ask", "deny", "deny", "deny", "deny", "deny", "allow"]);
    assert!(ran.stdout.contains("the input must be an object"));
}

#[test]
fn a_batch_answers_as_it_goes_under_the_policy_as_it_then_is() {
    let sandbox = Sandbox::with_policy(RULES);
    let mut batch = Batch::start(&sandbox);
    let read = json!({"tool": "read", "input": {"path": "a"}});
    assert_eq!(batch.decide(&read), "allow");
    sandbox.write(POLICY, r#"{"permission": {"read": "deny"}}"#);
    assert_eq!(batch.decide(&read), "deny");
}

#[test]
fn the_man_page_and_the_completions_cover_the_commands_in_the_help() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help").collect();
    assert!(commands.contains(&"check"));
    let (man, fish) = (sandbox.run(&["man"]).stdout, sandbox.run(&["completions", "fish"]).stdout);
    for command in commands {
        assert!(man.contains(&format!("TOOLGATE {}", command.to_uppercase())), "{command}");
        assert!(fish.contains(&format!("\"{command}\"")), "{command}");
    }
}

#[test]
fn a_link_that_is_made_between_two_calls_is_protected_by_the_second() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow"}}"#);
    let mut batch = Batch::start(&sandbox);
    let write = json!({"tool": "write", "input": {"path": "dotfiles/hooks.json"}});
    assert_eq!(batch.decide(&write), "allow");
    std::os::unix::fs::symlink(sandbox.project.join("dotfiles"), sandbox.home.join(".codex")).unwrap();
    assert_eq!(batch.decide(&write), "ask");
}
