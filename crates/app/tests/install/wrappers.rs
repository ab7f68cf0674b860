//! With the sandbox on, `install` also sets each host up to start its commands in it.

use std::fs;

use serde_json::{Value, json};

use crate::common::terminal::on_terminal;
use crate::common::{POLICY, Sandbox, run};
use crate::{CLAUDE, CODEX, GEMINI, INSTALL_ALL, files, said};

const AUTO: &str = r#"{"extends": ["auto"]}"#;
const CLAUDES_SCRIPT: &str = ".claude/toolgate/shell";
const IN_SANDBOX: &str = "sh where.sh";

fn installed() -> Sandbox {
    let sandbox = Sandbox::with_policy(AUTO);
    sandbox.write("project/where.sh", "echo \"sandbox: $TOOLGATE_SANDBOX\"");
    said(&sandbox, &INSTALL_ALL);
    sandbox
}

/// What the installed hook of the host with `settings` says of [`IN_SANDBOX`], in the environment that those set.
fn answer(sandbox: &Sandbox, settings: &str, transcript: &str) -> Value {
    let (event, tool) = if settings == GEMINI { ("BeforeTool", "run_shell_command") } else { ("PreToolUse", "Bash") };
    let settings: Value = serde_json::from_str(&sandbox.read(settings)).unwrap();
    let mut hook = sandbox.program("sh");
    hook.args(["-c", settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()]);
    hook.envs(settings["env"].as_object().into_iter().flatten().map(|(name, value)| (name, value.as_str().unwrap())));
    let payload = json!({
        "hook_event_name": event, "cwd": sandbox.project, "transcript_path": sandbox.write("transcript", transcript),
        "tool_name": tool, "tool_input": {"command": IN_SANDBOX},
    });
    serde_json::from_str(&run(hook, payload.to_string().as_bytes()).stdout).unwrap()
}

fn new_command(answer: &Value) -> Option<&str> {
    let output = &answer["hookSpecificOutput"];
    output.get("updatedInput").or(output.get("tool_input"))?["command"].as_str()
}

/// The status and the output of a command of Claude Code's.
fn through_claudes_script(sandbox: &Sandbox, command: &str) -> (Option<i32>, String) {
    // The shell stays, as the host's process in the project.
    let mut script = sandbox.program("sh");
    script.args(["-c", r#""$0" "$1"; exit"#]).arg(sandbox.home.join(CLAUDES_SCRIPT));
    script.arg(format!("eval '{command}' < /dev/null && pwd -P >| {}/claude-1-cwd", sandbox.home.display()));
    let ran = run(script, b"");
    (ran.status, ran.stdout)
}

#[test]
fn uninstall_gives_back_the_same_files() {
    for settings in ["{}\n", "{\"env\": {}}\n", "{\n  \"env\": {\n    \"A\": \"b\"\n  }\n}\n"] {
        let sandbox = Sandbox::with_policy(AUTO);
        sandbox.write(CLAUDE, settings);
        let before = files(&sandbox.home);
        said(&sandbox, &INSTALL_ALL);
        assert!(sandbox.read(CLAUDE).contains("CLAUDE_CODE_SHELL_PREFIX"));
        said(&sandbox, &[&["uninstall"], &INSTALL_ALL[1..]].concat());
        assert_eq!(files(&sandbox.home), before, "{settings}");
    }
}

#[test]
fn without_the_sandbox_no_wrapper_is_written() {
    let sandbox = Sandbox::new();
    said(&sandbox, &INSTALL_ALL);
    assert!(!sandbox.read(CLAUDE).contains("CLAUDE_CODE_SHELL_PREFIX"));
    assert!(!sandbox.home.join(".codex/rules").exists());
}

#[test]
fn a_prefix_of_the_users_own_stays_and_commands_ask() {
    let sandbox = Sandbox::with_policy(AUTO);
    sandbox.write(CLAUDE, r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/mine"}}"#);
    assert!(said(&sandbox, &["install", "claude"]).contains("names a program of your own"));
    let answer = answer(&sandbox, CLAUDE, "");
    assert_eq!(
        (answer["hookSpecificOutput"]["permissionDecision"].as_str(), new_command(&answer)),
        (Some("ask"), None)
    );
}

#[test]
fn a_ticket_runs_its_own_line_inside_and_only_once() {
    let sandbox = installed();
    let answer = answer(&sandbox, CLAUDE, "");
    let command = new_command(&answer).unwrap();
    assert!(command.ends_with(&format!("\n{IN_SANDBOX}")), "the host's rules must see the line: {command}");
    let altered = format!("{command}; echo more");
    assert_eq!(through_claudes_script(&sandbox, &altered), (Some(0), "sandbox: 1\n".to_owned()));
    assert_eq!(through_claudes_script(&sandbox, command).1, "");
}

#[test]
fn a_command_that_lost_its_ticket_is_sandboxed_too() {
    assert_eq!(through_claudes_script(&installed(), IN_SANDBOX), (Some(0), "sandbox: 1\n".to_owned()));
}

#[test]
fn an_exec_line_goes_before_the_line_and_runs_it_inside() {
    let sandbox = installed();
    for settings in [CODEX, GEMINI] {
        let answer = answer(&sandbox, settings, "");
        let command = new_command(&answer).unwrap();
        assert_eq!(command.split_once('\n').unwrap().1, IN_SANDBOX);
        let mut shell = sandbox.program("bash");
        shell.args(["-c", command]);
        assert_eq!(run(shell, b"").stdout, "sandbox: 1\n", "{settings}");
    }
}

#[test]
fn inside_codexs_sandbox_without_a_network_commands_ask() {
    let sandbox = installed();
    let turn = |network_access| {
        let policy = json!({"type": "workspace-write", "network_access": network_access});
        format!("{}\n", json!({"type": "turn_context", "payload": {"sandbox_policy": policy}}))
    };
    assert!(answer(&sandbox, CODEX, &(turn(true) + &turn(false))).to_string().contains("network_access"));
    assert!(new_command(&answer(&sandbox, CODEX, &(turn(false) + &turn(true)))).is_some());
}

#[test]
fn doctor_proves_each_wrapper_and_finds_a_missing_one() {
    let sandbox = installed();
    assert_eq!(sandbox.run(&["doctor"]).stdout.matches("its wrapper ran a probe inside").count(), 5);
    fs::remove_file(sandbox.home.join(".gemini/toolgate/toolgate")).unwrap();
    assert!(sandbox.run(&["doctor"]).stdout.contains("its wrapper is missing or altered"));
    assert_eq!(new_command(&answer(&sandbox, GEMINI, "")), None);
}

#[test]
fn auto_is_offered_on_a_terminal_and_takes_a_yes() {
    for (keys, is_wanted) in [("y\n", true), ("\n", false)] {
        let sandbox = Sandbox::new();
        let (status, screen) = on_terminal(sandbox.command(&["install", "claude"]), keys);
        assert!(status == Some(0) && screen.contains("Do you want to use `auto`?"), "{screen}");
        assert_eq!([POLICY, CLAUDES_SCRIPT].map(|file| sandbox.home.join(file).exists()), [is_wanted; 2]);
    }
}
