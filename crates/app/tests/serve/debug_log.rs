//! The debug log: off by default, private, and never on a standard stream.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::common::{self, Sandbox};
use crate::host::{Host, sandbox};

const FILE: &str = ".local/state/toolgate/debug.log";

#[test]
fn it_has_the_stages_of_a_call_and_none_of_its_text() {
    let sandbox = sandbox(json!({"debugLog": true}));
    assert_eq!(Host::with_user(&sandbox).asked("make swordfish", "approveSession"), "allow");
    let log = sandbox.read(FILE);
    for stage in ["gates", "check", "wait_turn", "ask", "record", "report"] {
        assert!(
            log.lines().any(|line| line.contains("call{") && line.contains(&format!(":{stage}"))),
            "{stage}: {log}"
        );
    }
    assert!(!log.contains("swordfish"), "{log}");
    assert_eq!(sandbox.home.join(FILE).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_variable_switches_it_on_and_changes_no_output() {
    let sandbox = Sandbox::new();
    let plain = sandbox.run(&["check", "ls"]);
    assert!(!sandbox.home.join(FILE).exists());
    let mut command = sandbox.command(&["check", "ls"]);
    command.env("TOOLGATE_DEBUG", "1");
    assert_eq!(common::run(command, b""), plain);
    assert!(sandbox.read(FILE).contains("load_policy"));
}
