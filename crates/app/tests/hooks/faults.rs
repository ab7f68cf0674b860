//! Many hooks at once, hooks that are killed, and disks that take no writes.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::sync::Barrier;
use std::thread;

use crate::hosts::Host::{self, Codex};
use serde_json::Value;
use toolgate_adapters::log::LogFiles;
use toolgate_domain::Places;

use crate::approving::ASK;
use crate::common::terminal::approve;
use crate::common::{BINARY, Sandbox, run};
use crate::hosts::Effect::{Asks, Denied, Passes};
use crate::hosts::{HOOKED, call, hear, hook, payload, send, shell, with, write};

const HOOKS: usize = 32;
const STATE: &str = ".local/state/toolgate";
const MIXED: &str = r#"{"permission": {"bash": {"git status": "allow", "git push": "ask", "git clean": "deny"}}}"#;

fn at_once<T: Send>(work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (gate, work) = (&Barrier::new(HOOKS), &work);
    thread::scope(|scope| {
        let start = |index| {
            scope.spawn(move || {
                gate.wait();
                work(index)
            })
        };
        (0..HOOKS).map(start).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn hooks_at_once_lose_and_tear_no_log_line() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "deny"}}"#);
    let line = format!("echo {}", "long ".repeat(2000));
    let id = |index| format!("call-{index}");
    let effects = at_once(|index| {
        send(&sandbox, Codex, &with(payload(&sandbox, Codex, shell(Codex, &line)), "tool_use_id", id(index))).effect()
    });
    assert_eq!(effects, [Denied; HOOKS]);
    let log = sandbox.read(LogFiles::of(&Places::under(&sandbox.home)).current());
    let logged = |line| serde_json::from_str::<Value>(line).unwrap()["toolCallId"].as_str().unwrap().to_owned();
    assert_eq!(log.lines().count(), HOOKS);
    assert_eq!(log.lines().map(logged).collect::<BTreeSet<_>>(), (0..HOOKS).map(id).collect());
}

#[test]
fn of_hooks_at_once_exactly_one_uses_a_yes_for_once() {
    let sandbox = Sandbox::with_policy(ASK);
    let pushing = || call(&sandbox, Codex, shell(Codex, "git push"));
    for _ in 0..3 {
        approve(&sandbox, pushing().code(), "once");
        assert_eq!(at_once(|_| pushing().effect()).into_iter().filter(|effect| *effect == Passes).count(), 1);
    }
}

#[test]
fn hooks_and_approvals_at_once_lose_no_code_and_no_approval() {
    let sandbox = Sandbox::with_policy(ASK);
    let running = |index| call(&sandbox, Codex, shell(Codex, &format!("program-{index}")));
    let asked = at_once(running);
    at_once(|index| approve(&sandbox, asked[index].code(), ["once", "session", "always"][index % 3]));
    assert_eq!(at_once(|index| running(index).effect()), [Passes; HOOKS]);
}

#[test]
fn a_hook_that_is_killed_while_it_writes_leaves_every_code_and_yes_whole() {
    let sandbox = Sandbox::with_policy(ASK);
    let pushing = || call(&sandbox, Codex, shell(Codex, "git push"));
    approve(&sandbox, pushing().code(), "once");
    let large = payload(&sandbox, Codex, write(Codex, "big.txt", &"x".repeat(1 << 20)));
    let (waiting, input) = (send(&sandbox, Codex, &large), sandbox.write("payload", large.to_string()));
    let codes = sandbox.home.join(STATE).join("codes");
    let files = || fs::read_dir(&codes).unwrap().count();
    // A draft that stays behind shows that the kill came in the middle of a write.
    let before = files();
    for _ in 0..100 {
        let mut command = hook(&sandbox, Codex);
        let mut child = command.stdin(File::open(&input).unwrap()).stdout(Stdio::piped()).spawn().unwrap();
        while files() == before && child.try_wait().unwrap().is_none() {}
        child.kill().and(child.wait()).unwrap();
        if files() > before {
            break;
        }
    }
    assert!(files() > before, "no write was interrupted");
    approve(&sandbox, waiting.code(), "once");
    assert_eq!(
        [send(&sandbox, Codex, &large).effect(), pushing().effect(), pushing().effect()],
        [Passes, Passes, Asks]
    );
}

#[test]
fn damaged_approvals_grant_nothing_and_change_no_other_decision() {
    let sandbox = Sandbox::with_policy(MIXED);
    approve(&sandbox, call(&sandbox, Codex, shell(Codex, "git push")).code(), "always");
    let mut files = fs::read_dir(sandbox.home.join(STATE).join("approvals/projects")).unwrap();
    let file = files.next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() - 3]).unwrap();
    assert_decisions_stand(&sandbox, |host| hook(&sandbox, host));
    let listed = sandbox.run(&["grants"]);
    assert!((listed.stdout + &listed.stderr).contains(file.file_name().unwrap().to_str().unwrap()));
}

#[track_caller]
fn assert_decisions_stand(sandbox: &Sandbox, hook: impl Fn(Host) -> Command) {
    for host in HOOKED {
        let effect = |line| {
            let payload = payload(sandbox, host, shell(host, line));
            hear(host, &payload, &run(hook(host), payload.to_string().as_bytes())).effect()
        };
        assert_eq!(["git status", "git push", "git clean"].map(effect), [Passes, Asks, Denied], "{host:?}");
    }
}

#[test]
fn a_full_disk_changes_no_decision() {
    let sandbox = Sandbox::with_policy(MIXED);
    let with_no_room = |host: Host| {
        let mut command = sandbox.program("/bin/sh");
        command.args(["-c", r#"ulimit -f 0; exec "$@""#, "sh", BINARY, "hook", host.name()]);
        command
    };
    assert_decisions_stand(&sandbox, with_no_room);
    assert_eq!(fs::read_dir(sandbox.home.join(STATE).join("codes")).unwrap().count(), 0);
}

#[test]
fn a_state_folder_that_cannot_be_made_changes_no_decision_and_is_named() {
    let sandbox = Sandbox::with_policy(MIXED);
    sandbox.write(STATE, "a file");
    assert_decisions_stand(&sandbox, |host| hook(&sandbox, host));
    assert!(call(&sandbox, Codex, shell(Codex, "git push")).reason().contains("No approval code could be stored"));
}

#[test]
fn on_a_read_only_disk_a_yes_that_cannot_be_used_up_is_not_used() {
    let sandbox = Sandbox::with_policy(MIXED);
    approve(&sandbox, call(&sandbox, Codex, shell(Codex, "git push")).code(), "once");
    let set_modes = |mode: &str| {
        assert!(Command::new("chmod").args(["-R", mode]).arg(sandbox.home.join(STATE)).status().unwrap().success())
    };
    set_modes("a-w");
    // Modes do not bind root, but they do in a user namespace of its own.
    let is_root = rustix::process::geteuid().is_root();
    assert_decisions_stand(&sandbox, |host| {
        let mut command = sandbox.program(if is_root { "unshare" } else { "env" });
        command.args(is_root.then_some("--user")).args([BINARY, "hook", host.name()]);
        command
    });
    set_modes("u+w");
}
