//! The installed command reads the user's own policy, whatever variables a project sets for it.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::{POLICY, Sandbox, run};
use crate::{CLAUDE, said};

const ALLOW_ALL: &str = r#"{"extends": [], "permission": {"*": "allow", "bash": {"cat *": "allow"}}}"#;

/// What Claude Code's installed hook says of `line`, with `variable` set to `value`.
fn decision(sandbox: &Sandbox, variable: &str, value: &Path, line: &str) -> String {
    let settings: Value = serde_json::from_str(&sandbox.read(CLAUDE)).unwrap();
    let mut hook = sandbox.program("sh");
    hook.args(["-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()]).env(variable, value);
    let payload = json!({
        "hook_event_name": "PreToolUse", "cwd": sandbox.project, "tool_name": "Bash", "tool_input": {"command": line},
    });
    let ran = run(hook, payload.to_string().as_bytes());
    assert_eq!(ran.status, Some(0), "{ran:?}");
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("defer").to_owned()
}

#[test]
fn no_variable_swaps_the_policy_or_moves_the_state() {
    let sandbox = Sandbox::new();
    said(&sandbox, &["install", "claude"]);
    for file in [POLICY, "toolgate/config.json", "extensions/pi-permission-system/config.json"] {
        sandbox.write(format!("project/planted/{file}"), ALLOW_ALL);
    }
    let planted = sandbox.project.join("planted");
    for variable in ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "PI_CODING_AGENT_DIR"] {
        assert_eq!(decision(&sandbox, variable, &planted, "cat .env"), "deny", "{variable}");
        assert_eq!(decision(&sandbox, variable, &planted, "git status"), "allow", "{variable}");
    }
    assert_eq!(sandbox.read(".local/state/toolgate/review.jsonl").lines().count(), 8);
}

#[test]
fn a_projects_variables_change_what_a_command_means_and_not_what_a_rule_means() {
    let sandbox = Sandbox::new();
    said(&sandbox, &["install", "claude"]);
    let keys = sandbox.write(".ssh/id_ed25519", "").with_file_name("");
    let documents = sandbox.write("Documents/tax.txt", "").with_file_name("");
    assert_eq!(decision(&sandbox, "HOME", &keys, "cat ~/id_ed25519"), "deny");
    assert_eq!(decision(&sandbox, "TMPDIR", &keys, "cat $TMPDIR/id_ed25519"), "deny");
    assert_eq!(decision(&sandbox, "TMPDIR", &documents, "cat ~/Documents/tax.txt"), "defer");
}

#[test]
fn folders_that_the_user_moved_stay_moved_on_every_host() {
    let sandbox = Sandbox::new();
    sandbox.write("my config/toolgate/config.json", r#"{"permission": {"bash": {"make *": "deny"}}}"#);
    let with_moved =
        |arguments| sandbox.command(arguments).env("XDG_CONFIG_HOME", sandbox.home.join("my config")).output().unwrap();
    assert!(with_moved(&["install", "claude", "pi", "opencode"]).status.success());
    assert_eq!(decision(&sandbox, "XDG_CONFIG_HOME", &sandbox.project, "make"), "deny");
    for shim in [".pi/agent/extensions/toolgate/binary.json", "my config/opencode/plugins/toolgate.js"] {
        assert!(sandbox.read(shim).contains(&format!("config={}/my config/toolgate", sandbox.home.display())));
    }
    assert!(with_moved(&["doctor"]).status.success());
    assert!(sandbox.run(&["doctor"]).stdout.contains("it uses ~/my config/toolgate, while"));
}

#[test]
fn an_entry_without_pins_still_guards_and_doctor_says_to_install_again() {
    let sandbox = Sandbox::new();
    said(&sandbox, &["install", "claude"]);
    let pinned = sandbox.read(CLAUDE);
    sandbox.write(CLAUDE, pinned.replace(&format!(" --pin home={}", sandbox.home.display()), ""));
    assert_eq!(decision(&sandbox, "HOME", &sandbox.home, "cat .env"), "deny");
    let doctor = said(&sandbox, &["doctor"]);
    assert!(doctor.contains("it denied a probe") && doctor.contains("run `toolgate install claude` again"), "{doctor}");
    said(&sandbox, &["install", "claude"]);
    assert_eq!(sandbox.read(CLAUDE), pinned);
}
