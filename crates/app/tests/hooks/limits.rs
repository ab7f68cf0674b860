//! Calls that are made to exhaust a hook, judged under a cap on memory. Nothing here is run.

use std::fs;
use std::os::unix::fs::symlink;

use crate::hosts::Host::Claude;
use serde_json::json;

use crate::common::{BINARY, Sandbox, run};
use crate::hosts::{Call, Effect, hear, payload, shell};

const ALL_BUT_SECRETS: &str = r#"{"permission": {"*": "allow", "path": {"*.env": "deny"}}}"#;

#[track_caller]
fn assert_asks(sandbox: &Sandbox, call: Call, cause: &str) {
    let mut capped = sandbox.program("/bin/sh");
    capped.args(["-c", r#"ulimit -d 200000; exec "$@""#, "sh", BINARY, "hook", Claude.name()]);
    let payload = payload(sandbox, Claude, call);
    let heard = hear(Claude, &payload, &run(capped, payload.to_string().as_bytes()));
    assert_eq!(heard.effect(), Effect::Asks, "{cause}");
    assert!(heard.reason().contains(cause), "{cause}: {heard:?}");
}

fn read(path: &str) -> Call {
    ("Read", json!({"file_path": path}))
}

#[test]
fn text_past_a_limit_asks_and_names_it() {
    let sandbox = Sandbox::with_policy(ALL_BUT_SECRETS);
    let long_path = "a/".repeat(9000);
    let table = [
        (shell(Claude, &"x".repeat(5 << 20)), "longer than 4 MiB"),
        (shell(Claude, &format!("{}ls{}", "echo $(".repeat(100_000), ")".repeat(100_000))), "40 levels deep"),
        (shell(Claude, &format!("echo {}", "{a,b}".repeat(40))), "braces expand to more than 20000 words"),
        (shell(Claude, &format!("x=(a); {}", r#"x=("${x[@]}" "${x[@]}"); "#.repeat(60))), "400000 steps"),
        (shell(Claude, &format!("cat {long_path}")), "16384 bytes in a path"),
        (read(&long_path), "16384 bytes in a path"),
    ];
    for (call, limit) in table {
        assert_asks(&sandbox, call, limit);
    }
}

#[test]
fn a_glob_past_its_limit_asks_and_names_it() {
    let sandbox = Sandbox::with_policy(ALL_BUT_SECRETS);
    // Links are made faster than files.
    let first = sandbox.write("project/many/0", "");
    (1..=20_000).for_each(|number| fs::hard_link(&first, first.with_file_name(number.to_string())).unwrap());
    assert_asks(&sandbox, shell(Claude, "cat many/*"), "a glob matches more than 20000 files");
}

#[test]
fn a_path_through_a_loop_of_links_asks() {
    let sandbox = Sandbox::with_policy(ALL_BUT_SECRETS);
    symlink("b", sandbox.project.join("a")).and(symlink("a", sandbox.project.join("b"))).unwrap();
    for call in [read("a"), read("a/file"), shell(Claude, "cat a"), shell(Claude, "grep -r needle a/")] {
        assert_asks(&sandbox, call, "its links loop");
    }
}
