//! `init`, `trust`, `grants` and `schema`, as a user runs them.

mod common;

use std::fs;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Instant;

use common::{POLICY, Ran, Sandbox};
use toolgate_adapters::config::NEW_FILE;
use toolgate_adapters::hosts;
use toolgate_adapters::store::ApprovalFiles;
use toolgate_domain::*;

const PREDECESSORS: &str = ".pi/agent/extensions/pi-permission-system/config.json";
const PROJECT: &str = "project/.toolgate/config.json";
const ALLOW: Option<i32> = Some(0);
const DENY: Option<i32> = Some(1);
const ASK: Option<i32> = Some(3);

fn said(stdout: &str) -> Ran {
    Ran { status: Some(0), stdout: stdout.to_owned(), stderr: String::new() }
}

fn skill(sandbox: &Sandbox, name: &str) -> Option<i32> {
    sandbox.run(&["check", "--agent", "a", "--tool", "skill", name]).status
}

#[test]
fn the_committed_schema_is_current() {
    let committed = include_str!("../policy.schema.json");
    assert!(
        Sandbox::new().run(&["schema"]) == said(committed),
        "run `toolgate schema > crates/app/policy.schema.json`"
    );
}

#[test]
fn init_writes_the_starter_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.write(PREDECESSORS, r#"{"debugLog": true}"#);
    assert_eq!((sandbox.run(&["init"]).status, sandbox.read(POLICY)), (Some(0), NEW_FILE.to_owned()));
    sandbox.write(POLICY, "mine");
    assert_eq!((sandbox.run(&["init"]).status, sandbox.read(POLICY)), (Some(2), "mine".to_owned()));
    assert_eq!(sandbox.run(&["init", "--print"]), said(NEW_FILE));
}

#[test]
fn of_thirty_two_inits_at_once_exactly_one_writes() {
    let sandbox = Sandbox::new();
    let start = |_| sandbox.command(&["init"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut statuses: Vec<_> =
        Vec::from_iter((0..32).map(start)).iter_mut().map(|it| it.wait().unwrap().code()).collect();
    statuses.sort();
    assert_eq!(statuses, [vec![Some(0)], vec![Some(2); 31]].concat());
    let files = sandbox.home.join(".config/toolgate").read_dir().unwrap().count();
    assert_eq!((sandbox.read(POLICY), files), (NEW_FILE.to_owned(), 1));
}

#[test]
fn an_init_that_is_killed_leaves_the_whole_policy_or_none() {
    let sandbox = Sandbox::new();
    let started = Instant::now();
    sandbox.run(&["init"]);
    let whole_run = started.elapsed();
    for part in 0..60 {
        _ = fs::remove_file(sandbox.home.join(POLICY));
        let mut init = sandbox.command(&["init"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * part / 50);
        init.kill().unwrap();
        init.wait().unwrap();
        assert!(!sandbox.home.join(POLICY).exists() || sandbox.read(POLICY) == NEW_FILE);
    }
    sandbox.run(&["init"]);
    assert_eq!(sandbox.read(POLICY), NEW_FILE);
}

#[test]
fn init_does_not_override_the_predecessors_policy() {
    for policy in [r#"{"permission": {"read": "deny"}}"#, "{ broken"] {
        let sandbox = Sandbox::new();
        sandbox.write(PREDECESSORS, policy);
        let ran = sandbox.run(&["init"]);
        assert!(ran.status == Some(2) && ran.stderr.contains(PREDECESSORS), "{ran:?}");
        assert!(!sandbox.home.join(POLICY).exists());
    }
}

#[test]
fn trust_shows_what_loosens_then_lets_it_until_revoked() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"skill": {"b": "deny"}}}"#);
    sandbox.write(
        PROJECT,
        r#"{"permissionReviewLog": false, "permission": {"skill": {"a": "allow", "c": "deny", "\u001b[2J": "allow"}}}"#,
    );
    sandbox.write("project/.pi/agents/a.md", "---\npermission:\n  skill:\n    b: allow\n---\n");
    let answers = || ["a", "b", "c"].map(|name| skill(&sandbox, name));
    let shown = r#"The policy files of ~/project (not trusted):
  .toolgate/config.json
  .pi/agents/a.md

Rules that can loosen your policy:
  skill "a": allow (.toolgate/config.json:1)
  skill "\u{1b}[2J": allow (.toolgate/config.json:1)
  skill "b": allow (.pi/agents/a.md:4)

Settings that need trust:
  permissionReviewLog: false (.toolgate/config.json)
"#;
    assert_eq!((sandbox.run(&["trust", "--dry-run"]), answers()), (said(shown), [ASK, DENY, DENY]));
    let trusted =
        format!("{shown}\nTrusted until a change could loosen them. `toolgate trust --revoke` undoes this.\n");
    assert_eq!((sandbox.run(&["trust"]), answers()), (said(&trusted), [ALLOW, ALLOW, DENY]));
    assert_eq!((sandbox.run(&["trust", "--revoke"]).status, answers()), (Some(0), [ASK, DENY, DENY]));
}

#[test]
fn nearer_files_lift_no_deny_from_further_up_until_they_are_trusted() {
    let agent = |rules: &str| format!("---\npermission:\n  {rules}\n---\n");
    let deny = r#"{"permission": {"path": {"vendor/x/secret": "deny"}}}"#;
    let cases = [
        ("config.json", deny.to_owned(), "{}".to_owned()),
        ("config.json", deny.to_owned(), r#"{"permission": {"path": {"secret": "allow"}}}"#.to_owned()),
        ("agents/a.md", agent("path: {vendor/x/secret: deny}"), agent("skill: ask")),
    ];
    for ((file, outer, nearer), trust) in cases.iter().flat_map(|case| [(case, "--yes"), (case, "--dry-run")]) {
        let sandbox = Sandbox::new();
        sandbox.write(format!("project/.toolgate/{file}"), outer);
        sandbox.run(&["trust", trust]);
        sandbox.write("project/vendor/x/secret", "");
        sandbox.write(format!("project/vendor/x/.toolgate/{file}"), nearer);
        let check = |line| sandbox.run(&["check", "--agent", "a", "--cwd", "vendor/x", line]).status;
        assert_eq!(["cat secret", "grep -r a ."].map(check), [DENY, ASK], "{nearer}");
        let shown = sandbox.run(&["trust", "--yes", "--cwd", "vendor/x"]).stdout;
        assert!(shown.contains(&format!("/project/.toolgate/{file} no longer applies here")), "{shown}");
        assert!(!shown.contains("only tighten"), "{shown}");
        assert_eq!(check("cat secret"), ALLOW);
    }
}

#[test]
fn a_broken_project_cannot_be_trusted() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, r#"{"permission": {"skill": "alow"}}"#);
    let ran = sandbox.run(&["trust"]);
    assert!(ran.status == Some(2) && ran.stderr.contains("did you mean \"allow\"?"), "{ran:?}");
    assert!(!sandbox.home.join(".local/state/toolgate/trust").exists());
}

#[test]
fn grants_lists_and_revokes_this_projects_approvals() {
    let sandbox = Sandbox::new();
    let store = ApprovalFiles::new(Arc::new(Places::under(&sandbox.home)));
    let here = HostContext { session_id: Some("s1".into()), ..HostContext::new(hosts::named("pi"), &sandbox.project) };
    let elsewhere = HostContext::new(hosts::named("pi"), &sandbox.home);
    for (session, name, lifetime) in
        [(&here, "a", Lifetime::Project), (&here, "b\n", Lifetime::Session), (&elsewhere, "c", Lifetime::Project)]
    {
        let grant = Grant::Value { surface: "skill".into(), value: name.into() };
        let lifts = vec![AskKey { surface: "skill".into(), pattern: "*".into() }];
        store.add(session, "", &[Approval { grant, lifts }], lifetime).unwrap();
    }
    let ids: Vec<_> = store.list(&here).approvals.into_iter().map(|it| it.id).collect();
    let others = "Other projects have 1; `toolgate grants --all` lists them.\n";
    let listed = format!(
        "Always in ~/project:\n  {}  skill a\nFor pi session s1 in ~/project:\n  {}  skill b\\n\n\
         Revoke one with `toolgate grants --revoke ID`.\n{others}",
        ids[0], ids[1]
    );
    assert_eq!((sandbox.run(&["grants"]), skill(&sandbox, "a")), (said(&listed), ALLOW));
    assert_eq!((sandbox.run(&["grants", "--revoke", &ids[0], "typo"]).status, skill(&sandbox, "a")), (Some(2), ALLOW));
    assert_eq!(sandbox.run(&["grants", "--revoke", &ids[0]]), said(&format!("Revoked {}  skill a\n", ids[0])));
    assert_eq!(skill(&sandbox, "a"), ASK);
    assert_eq!(sandbox.run(&["grants", "--revoke-all"]).status, Some(0));
    assert_eq!(sandbox.run(&["grants"]), said(&format!("No approvals are stored for this project.\n{others}")));
}

#[test]
fn damaged_state_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, r#"{"permission": {"skill": "allow"}}"#);
    sandbox.run(&["trust"]);
    let record = sandbox.home.join(".local/state/toolgate/trust").read_dir().unwrap().next().unwrap().unwrap().path();
    let approvals = sandbox.write(".local/state/toolgate/approvals/projects/a.json", "{");
    sandbox.write(&record, "{");
    for (command, file) in [("trust", record), ("grants", approvals)] {
        let ran = sandbox.run(&[command]);
        assert!(ran.stdout.contains(&format!("{} is damaged and grants nothing", file.display())), "{ran:?}");
    }
    assert_eq!(skill(&sandbox, "a"), ASK);
}
