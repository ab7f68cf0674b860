//! Asks that a subagent forwards to its parent, each in a process of its own.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::common::Sandbox;
use crate::host::{Host, sandbox};

fn child(sandbox: &Sandbox, name: &str) -> Host {
    Host::start(sandbox, name, json!({"host": "pi", "parent": "main", "agent": name}))
}

#[test]
fn the_parents_user_is_asked_and_told_which_child_asks() {
    let sandbox = sandbox(json!({}));
    let (mut parent, mut scout) = (Host::with_user(&sandbox), child(&sandbox, "scout"));
    let call = scout.bash("git push");
    let prompt = parent.choose("denyAndStop");
    let from = json!({"requesterAgentName": "scout", "requesterSessionId": "scout"});
    assert_eq!((&prompt["title"], &prompt["request"]["forwarding"]), (&json!("Allow bash for subagent scout?"), &from));
    assert_eq!(scout.result(call)["stop"], true);
    let closed = parent.message("decision")["params"].clone();
    assert_eq!(
        json!([closed["requestId"], closed["resolution"], closed["forwarding"]]),
        json!([prompt["request"]["requestId"], "user_denied", from])
    );
}

#[test]
fn a_session_approval_goes_to_that_child_alone_unless_the_user_widens_it() {
    let sandbox = sandbox(json!({}));
    let mut parent = Host::with_user(&sandbox);
    let (mut scout, mut worker) = (child(&sandbox, "scout"), child(&sandbox, "worker"));
    let call = scout.bash("git push");
    parent.choose("approveSession");
    assert_eq!(
        [scout.outcome(call), scout.unasked("git push"), parent.asked("git push", "deny")],
        ["allow", "allow", "block"]
    );

    let call = worker.bash("git push");
    parent.choose("approveEveryAgent");
    assert_eq!(worker.outcome(call), "allow");
    assert_eq!([parent.unasked("git push"), child(&sandbox, "third").unasked("git push")], ["allow", "allow"]);
}

#[test]
fn the_parents_rules_settle_what_the_child_asks_only_by_default() {
    let sandbox = sandbox(json!({}));
    let rules = r#"{"permission": {"bash": {"make *": "allow", "curl *": "deny"}}}"#;
    sandbox.write("project/.toolgate/config.json", rules);
    sandbox.write("elsewhere/.toolgate/config.json", r#"{"permission": {"bash": {"make deploy": "ask"}}}"#);
    let mut parent = Host::with_user(&sandbox);
    parent.choose("trust");
    parent.unasked("make");
    let mut child = Host::start(&sandbox, "child", json!({"parent": "main", "root": sandbox.home.join("elsewhere")}));
    // Working in the parent's project, the child is outside its own.
    let mut run = |command: &str| {
        child.send("tool/call", json!({"tool": "bash", "input": {"command": command}, "cwd": sandbox.project}))
    };
    let calls = [run("make"), run("curl example.com"), run("make deploy")];
    assert_eq!(parent.choose("deny")["body"], "make deploy");
    assert_eq!(calls.map(|call| child.outcome(call)), ["allow", "block", "block"]);
}

#[test]
fn a_grandchilds_ask_is_passed_up() {
    let sandbox = sandbox(json!({}));
    let (mut parent, _scout) = (Host::with_user(&sandbox), child(&sandbox, "scout"));
    let mut grandchild = Host::start(&sandbox, "helper", json!({"parent": "scout"}));
    let call = grandchild.bash("make");
    assert_eq!(parent.choose("approve")["request"]["forwarding"]["requesterSessionId"], "helper");
    assert_eq!(grandchild.outcome(call), "allow");
}

#[test]
fn a_child_gives_up_when_its_parent_dies_or_is_dead_and_finds_it_again_after_a_restart() {
    let sandbox = sandbox(json!({}));
    let (mut parent, mut scout) = (Host::with_user(&sandbox), child(&sandbox, "scout"));
    let call = scout.bash("make");
    parent.message("prompt/show");
    drop(parent);
    assert_eq!([scout.outcome(call), scout.unasked("make")], ["block", "block"]);
    assert_eq!(scout.drain("decision").pop().unwrap()["resolution"], "confirmation_unavailable");

    let mut parent = Host::with_user(&sandbox);
    let call = scout.bash("make");
    parent.choose("approve");
    assert_eq!(scout.outcome(call), "allow");
}

#[test]
fn the_prompt_of_a_child_that_dies_is_withdrawn() {
    let sandbox = sandbox(json!({}));
    let (mut parent, mut scout) = (Host::with_user(&sandbox), child(&sandbox, "scout"));
    scout.bash("make");
    let prompt = parent.message("prompt/show");
    drop(scout);
    assert_eq!(parent.message("cancel")["params"]["id"], prompt["id"]);
    assert_eq!(parent.message("decision")["params"]["resolution"], "prompt_unanswered");
}

#[test]
fn a_child_waits_no_longer_than_the_forwarding_timeout() {
    let sandbox = sandbox(json!({"forwardingTimeoutMs": 1}));
    let (_parent, mut scout) = (Host::with_user(&sandbox), child(&sandbox, "scout"));
    assert_eq!(scout.unasked("make"), "block");
    assert_eq!(scout.drain("decision").pop().unwrap()["resolution"], "prompt_unanswered");
}

#[test]
fn sessions_that_name_each_other_as_parent_do_not_wait_for_ever() {
    let sandbox = sandbox(json!({}));
    let (_main, mut scout) = (Host::start(&sandbox, "main", json!({"parent": "scout"})), child(&sandbox, "scout"));
    assert_eq!(scout.unasked("make"), "block");
}

#[test]
fn the_socket_is_the_users_alone_and_goes_with_the_session() {
    let sandbox = sandbox(json!({}));
    let parent = Host::with_user(&sandbox);
    let folder = sandbox.home.join(".local/state/toolgate/ask");
    let mode = |metadata: fs::Metadata| metadata.permissions().mode() & 0o777;
    let sockets = || fs::read_dir(&folder).unwrap().map(|it| mode(it.unwrap().metadata().unwrap())).collect::<Vec<_>>();
    assert_eq!((mode(folder.metadata().unwrap()), sockets()), (0o700, vec![0o600]));
    parent.hang_up();
    assert!(sockets().is_empty());
}

#[test]
fn a_parents_approval_lifts_only_the_asks_that_it_answered() {
    let sandbox = sandbox(json!({}));
    sandbox.write("project/pkg/.toolgate/config.json", r#"{"permission": {"bash": {"git fetch * main": "ask"}}}"#);
    let mut parent = Host::with_user(&sandbox);
    parent.asked("git fetch origin a", "approveSession");
    let mut child = Host::start(&sandbox, "child", json!({"parent": "main", "root": sandbox.project.join("pkg")}));
    assert_eq!(child.unasked("git fetch origin b"), "allow");
    let call = child.bash("git fetch origin main");
    assert_eq!(parent.choose("deny")["body"], "git fetch origin main");
    assert_eq!(child.outcome(call), "block");
}

#[test]
fn a_parents_approval_of_the_same_rule_settles_a_childs_ask() {
    let sandbox =
        Sandbox::with_policy(r#"{"permission": {"*": "allow", "bash": {"git push *": "ask", "rm *": "ask"}}}"#);
    let (mut parent, mut scout) = (Host::with_user(&sandbox), child(&sandbox, "scout"));
    for command in ["git push origin", "rm -r build"] {
        assert_eq!([parent.asked(command, "approveSession"), scout.unasked(command)], ["allow", "allow"]);
    }
}

#[test]
fn a_second_process_of_a_session_hears_subagents_once_the_first_has_ended() {
    let sandbox = sandbox(json!({}));
    let (first, mut second) = (Host::with_user(&sandbox), Host::with_user(&sandbox));
    first.hang_up();
    let mut scout = child(&sandbox, "scout");
    let call = scout.bash("make");
    second.choose("approve");
    assert_eq!(scout.outcome(call), "allow");
}

#[test]
fn the_socket_of_a_killed_server_is_swept_by_the_next() {
    let sandbox = sandbox(json!({}));
    let _living = Host::start(&sandbox, "living", json!({"canAsk": true}));
    drop(Host::start(&sandbox, "killed", json!({"canAsk": true})));
    Host::with_user(&sandbox).hang_up();
    assert_eq!(fs::read_dir(sandbox.home.join(".local/state/toolgate/ask")).unwrap().count(), 1);
}
