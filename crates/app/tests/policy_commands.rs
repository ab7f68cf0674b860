//! `init`, `trust`, `grants` and `schema`, as a user runs them.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails the test")]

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

#[test]
fn init_prints_each_preset_and_refuses_an_unknown_name() {
    let sandbox = Sandbox::new();
    for preset in toolgate_adapters::config::Preset::all() {
        assert_eq!(sandbox.run(&["init", "--print", preset.name()]), said(preset.text()));
    }
    let ran = sandbox.run(&["init", "--print", "secret"]);
    assert!(ran.status == Some(2) && ran.stderr.contains("secrets") && !sandbox.home.join(POLICY).exists(), "{ran:?}");
}

#[test]
fn trust_shows_what_has_changed_and_outlasts_a_tightening() {
    let sandbox = Sandbox::new();
    let write =
        |rules: &str| sandbox.write(PROJECT, format!(r#"{{"permission": {{"skill": {{"a": "allow"{rules}}}}}}}"#));
    write("");
    sandbox.run(&["trust"]);
    for (rules, state, answer) in
        [(r#", "b": "deny""#, "still trusted", ALLOW), (r#", "b": "allow""#, "changed since", ASK)]
    {
        write(rules);
        let shown = sandbox.run(&["trust", "--dry-run"]).stdout;
        let change = format!(
            "Changes since you trusted them:\n  added skill {} (.toolgate/config.json:1)\n",
            rules[2..].replace(": \"", ": ").trim_end_matches('"')
        );
        assert!(shown.contains(state) && shown.contains(&change), "{shown}");
        assert_eq!(skill(&sandbox, "a"), answer);
    }
}

/// A repository in `project` that has the folders `web` and `api`, and the linked worktree `topic`.
fn repository() -> Sandbox {
    let sandbox = Sandbox::with_policy(r#"{"extends": [], "permission": {"*": "ask", "external_directory": "allow"}}"#);
    for file in ["project/web/build", "project/api/build", "other/web/build"] {
        sandbox.write(file, "");
    }
    for arguments in
        ["init", "add -A", "-c user.name=a -c user.email=a@example.test commit -m a", "worktree add ../topic"]
    {
        assert!(sandbox.program("git").args(arguments.split(' ')).output().unwrap().status.success(), "{arguments}");
    }
    sandbox
}

/// Approves for always whatever `line` asks in the project at `root`.
fn approve_always(sandbox: &Sandbox, root: &str, line: &str) {
    let places = Arc::new(Places::under(&sandbox.home));
    let session = HostContext::new(Host::Other, sandbox.home.join(root));
    let engine = toolgate::EngineBuilder::new(Arc::clone(&places)).start(session.clone());
    let verdict = engine.checks.check(ToolCall::shell(line), CallFacts::default()).unwrap();
    let approvals: Vec<_> = verdict.findings.iter().filter_map(Finding::approval).collect();
    ApprovalFiles::new(places).add(&session, line, &approvals, Lifetime::Project).unwrap();
}

#[test]
fn an_approval_for_always_holds_in_the_whole_repository() {
    let sandbox = repository();
    ["cargo test", "rm -r build"].into_iter().for_each(|line| approve_always(&sandbox, "topic/web", line));
    let roots = ["topic/web", "project/web", "project/api", "project", "other/web"];
    let answers = |line| roots.map(|root| sandbox.run(&["check", "--cwd", &format!("../{root}"), line]).status);
    assert_eq!(answers("cargo test --doc"), [ALLOW, ALLOW, ALLOW, ALLOW, ASK]);
    // The same words remove another file anywhere but in `web`.
    assert_eq!(answers("rm -r build"), [ALLOW, ALLOW, ASK, ASK, ASK]);

    assert!(sandbox.run(&["grants", "--cwd", "api"]).stdout.contains("cargo test *"));
    sandbox.run(&["grants", "--cwd", "api", "--revoke-all"]);
    assert_eq!(answers("cargo test"), [ASK; 5]);
}

#[test]
fn an_approval_that_is_stored_under_a_subfolder_still_holds_there() {
    let sandbox = repository();
    // Outside a repository, approvals are stored under the project root, as 0.1.0 stored them all.
    fs::rename(sandbox.home.join("project/.git"), sandbox.home.join("git")).unwrap();
    approve_always(&sandbox, "project/web", "rm -r build");
    fs::rename(sandbox.home.join("git"), sandbox.home.join("project/.git")).unwrap();
    assert_eq!(["web", "api"].map(|root| sandbox.run(&["check", "--cwd", root, "rm -r build"]).status), [ALLOW, ASK]);
    assert!(sandbox.run(&["grants", "--cwd", "web"]).stdout.contains("rm -r build"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_administrators_file_binds_check_and_a_pinned_hook() {
    let sandbox = Sandbox::with_policy(r#"{"yoloMode": true, "permission": {"bash": {"make *": "allow"}}}"#);
    sandbox
        .write("etc/toolgate/config.json", r#"{"permission": {"bash": {"make deploy": "deny", "make clean": "ask"}}}"#);
    let run = |arguments: &[&str], input: &str| run_with_own_etc(&sandbox, arguments, input);
    let answers = ["make deploy", "make clean", "make test"].map(|line| run(&["check", line], ""));
    assert_eq!(answers.each_ref().map(|ran| ran.status), [DENY, ASK, ALLOW], "{answers:?}");
    let event = serde_json::json!({
        "hook_event_name": "PreToolUse", "session_id": "one", "cwd": sandbox.project,
        "tool_name": "Bash", "tool_input": {"command": "make deploy"},
    });
    let ran = run(&["hook", "claude", "--pin", &format!("home={}", sandbox.home.display())], &event.to_string());
    assert!(ran.stdout.contains(r#""permissionDecision":"deny""#), "{ran:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn no_rule_of_the_users_gets_round_a_required_sandbox() {
    let allows = r#""permission": {"bash": {"make *": "allow", "git fetch *": "allow", "gh pr view *": "allow"}}"#;
    let sandbox =
        Sandbox::with_policy(&format!(r#"{{"sandbox": {{"enabled": false, "outside": ["make *"]}}, {allows}}}"#));
    sandbox.write("etc/toolgate/config.json", r#"{"sandbox": {"enabled": true, "outside": ["gh *"]}}"#);
    let answer = |line| {
        let json: serde_json::Value =
            serde_json::from_str(&run_with_own_etc(&sandbox, &["check", "--json", line], "").stdout).unwrap();
        (json["decision"].as_str().unwrap().to_owned(), json["sandboxed"] == true)
    };
    let expected =
        [("allow", true), ("ask", false), ("allow", false)].map(|(decision, inside)| (decision.to_owned(), inside));
    assert_eq!(["make test", "git fetch", "gh pr view 1"].map(answer), expected);
}

/// Runs toolgate in a mount namespace of its own, in which `~/etc` stands in for `/etc`.
#[cfg(target_os = "linux")]
fn run_with_own_etc(sandbox: &Sandbox, arguments: &[&str], input: &str) -> Ran {
    let mut command = sandbox.program("unshare");
    let script = r#"mount --bind "$HOME/etc" /etc && exec "$@""#;
    command.args(["--map-root-user", "--mount", "sh", "-c", script, "sh", common::BINARY]).args(arguments);
    common::run(command, input.as_bytes())
}

#[test]
fn a_yes_to_the_use_of_a_secret_opens_nothing_else() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "ask", "bash": {"cat *": "allow"}}}"#);
    for file in ["keys/a.key", "keys/notes.txt"] {
        sandbox.write(file, "");
    }
    let login = "ssh -i ../keys/a.key example.test uptime";
    approve_always(&sandbox, "project", login);
    let lines = [login, "ssh -i ../keys/a.key other.test uptime", "cat ../keys/a.key", "cat ../keys/notes.txt"];
    assert_eq!(lines.map(|line| sandbox.run(&["check", line]).status), [ALLOW, ASK, DENY, ASK]);
}
