//! Which changes trust outlasts, and where in a repository it holds.

use std::process::Command;

use serde_json::{Value, json};
use toolgate_domain::Decision::{Allow, Ask, Defer, Deny};
use toolgate_domain::PolicySource;
use toolgate_domain::trust::{TrustStatus, TrustStore};

use super::loading::{AGENT, Home, OWN, PROJECT, PROJECT_AGENT};

fn skills(rules: &Value) -> String {
    json!({"permission": {"skill": rules}}).to_string()
}

fn changes(home: &Home) -> Vec<String> {
    let name = |file: &std::path::Path| file.file_name().unwrap().display().to_string();
    home.loader.snapshot(&home.root).changes.iter().map(|change| change.describe(name)).collect()
}

#[test]
fn trust_outlasts_exactly_the_changes_that_cannot_loosen() {
    let trusted = json!({"a": "allow", "b": "allow", "c": "ask"});
    let with = |key: &str, value: Value| json!({key: value, "permission": {"skill": trusted}}).to_string();
    let cases = [
        (format!("// Ours.\r\n{}", skills(&trusted)), true, "config.json differs only in comments, reasons or layout"),
        (
            skills(&json!({"a": "allow", "b": "allow", "c": {"action": "ask", "reason": "why"}})),
            true,
            "config.json differs",
        ),
        (
            skills(&json!({"a": "allow", "b": "allow", "c": "ask", "d": "deny"})),
            true,
            r#"added skill "d": deny (config.json:1)"#,
        ),
        (
            skills(&json!({"a": "allow", "b": "ask", "c": "ask"})),
            true,
            r#"changed skill "b": allow to ask (config.json:1)"#,
        ),
        (skills(&json!({"a": "allow", "c": "ask"})), true, r#"removed skill "b": allow (config.json)"#),
        (with("extends", json!(["secrets"])), true, "config.json now extends [secrets]"),
        (with("extends", json!(["readonly"])), false, "config.json now extends [readonly]"),
        (with("permissionReviewLog", json!(false)), false, "the settings of config.json have changed"),
        (skills(&json!({"a": "allow", "b": "allow", "c": "ask", "d": "defer"})), false, r#"added skill "d": defer"#),
        (skills(&json!({"a": "allow", "b": "allow"})), false, r#"removed skill "c": ask"#),
        (
            skills(&json!({"c": "ask", "a": "allow", "b": "allow"})),
            false,
            "the rules of config.json are in another order",
        ),
        (
            skills(&json!({"a": "allow", "b": "allow", "c": {"action": "ask", "except": ["c"]}})),
            false,
            "changed the \"except\"",
        ),
        (skills(&trusted) + "}", false, "config.json has changed"),
    ];
    for (text, holds, change) in cases {
        let home = Home::with(&[OWN]);
        home.write(PROJECT, skills(&trusted));
        home.trust();
        home.write(PROJECT, &text);
        assert_eq!(home.skill("a") == Allow, holds, "{text}");
        assert!(matches!(&changes(&home)[..], [only] if only.starts_with(change)), "{text}: {:?}", changes(&home));
    }
}

#[test]
fn a_new_ask_overrides_no_deny_until_it_is_trusted_itself() {
    let home = Home::with(&[]);
    home.write(OWN, skills(&json!({"deploy-*": "deny"})));
    home.write(PROJECT, skills(&json!({"a": "allow"})));
    home.trust();
    home.write(PROJECT, skills(&json!({"a": "allow", "*-prod": "ask"})));
    home.write(PROJECT_AGENT, "---\npermission:\n  skill:\n    deploy-test: ask\n---\n");
    let answers = || ["a", "x-prod", "deploy-prod", "deploy-test", "other"].map(|name| home.skill(name));
    assert_eq!(answers(), [Allow, Ask, Deny, Deny, Defer]);
    home.trust();
    assert_eq!(answers(), [Allow, Ask, Ask, Ask, Defer]);
}

#[test]
fn a_record_without_texts_trusts_only_the_same_bytes() {
    let home = Home::with(&[PROJECT]);
    let mut snapshot = home.loader.snapshot(&home.root);
    snapshot.pins.iter_mut().for_each(|pin| pin.text = None);
    home.loader.pin(&snapshot).unwrap();
    assert!(home.load(None).project_trusted);
    home.write(PROJECT, std::fs::read_to_string(home.path(PROJECT)).unwrap() + "\n");
    assert_eq!((home.load(None).project_trusted, changes(&home)), (false, vec!["config.json has changed".to_owned()]));
}

/// Makes `app` a repository with all that it holds, and `tree` a linked worktree of it.
fn add_worktree(home: &Home) {
    for arguments in
        ["init", "add -A", "-c user.name=a -c user.email=a@example.test commit -m a", "worktree add ../tree"]
    {
        let mut git = Command::new("git");
        git.args(arguments.split(' ')).current_dir(home.path("app")).env_clear().env("HOME", &home.places.home);
        assert!(git.env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap().status.success(), "{arguments}");
    }
}

#[test]
fn trust_holds_in_each_worktree_whose_files_are_the_same() {
    let home = Home::with(&[PROJECT, PROJECT_AGENT, "copy/.toolgate/config.json", "copy/.pi/agents/a.md"]);
    add_worktree(&home);
    let trusted =
        || ["app", "tree/src", "copy"].map(|root| home.loader.load(&home.path(root), Some("a")).project_trusted);
    home.trust();
    assert_eq!(trusted(), [true, true, false]);

    home.write("tree/.pi/agents/a.md", AGENT.replace("deny", "allow"));
    assert_eq!(trusted(), [true, false, false]);
    assert_eq!(home.loader.snapshot(&home.path("tree")).status, TrustStatus::Changed);
    home.write("tree/.pi/agents/a.md", AGENT);

    assert!(home.loader.unpin(&home.path("tree")).unwrap());
    assert_eq!(trusted(), [false; 3]);
}

#[test]
fn trust_in_agents_files_alone_holds_in_every_subfolder() {
    let home = Home::with(&[PROJECT_AGENT]);
    add_worktree(&home);
    home.trust();
    let roots = ["app", "app/src", "app/docs", "tree"];
    assert_eq!(roots.map(|root| home.loader.load(&home.path(root), Some("a")).project_trusted), [true; 4]);
}
