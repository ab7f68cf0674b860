use Decision::{Allow, Ask, Defer, Deny};

use super::*;

pub(super) const CLAUDE: &str = ".claude/settings.json";
pub(super) const OPENCODE: &str = ".config/opencode/opencode.json";

const CLAUDES: &str = r#"{
  "permissions": {
    "deny": ["Bash(git push --force *)", "Read(*.pem)", "Agent(model:opus)", "rm -rf *"],
    "ask": ["Bash(git push:*)"],
    "allow": [
      "Bash(git:*)", "Bash(git push origin main)", "Bash(cd a && make)", "Edit(src/**)", "Edit(docs/*.md)",
      "Read(~/notes/**)", "WebFetch(domain:docs.example)", "mcp__notes", "Skill(review)"
    ]
  }
}
"#;

#[track_caller]
fn assert_decisions<const N: usize>(sandbox: &Sandbox, cases: [(Value, Decision); N]) {
    let calls = cases.clone().map(|(call, _)| call);
    let found: Vec<(Value, Decision)> = calls.iter().cloned().zip(sandbox.decisions(&calls)).collect();
    assert_eq!(found, cases);
}

#[test]
fn claudes_rules_come_over_with_deny_before_ask_before_allow() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, CLAUDES);
    let report = sandbox.json(&["import", "claude", "--apply"], "");
    let overridden = r#"bash "git push origin main": allow"#;
    assert_eq!(
        each(&report["omitted"], "rule"),
        json!([
            "allow: Bash(cd a && make)",
            "allow: Edit(docs/*.md)",
            "deny: Agent(model:opus)",
            "deny: rm -rf *",
            "letter case in paths",
            overridden
        ])
    );
    let cases = [
        (bash("git commit"), Allow),
        (bash("git push origin main"), Ask),
        (bash("git push --force"), Deny),
        (file("write", "src/a/b"), Allow),
        (file("write", "docs/a/b.md"), Defer),
        (file("read", "~/notes/a"), Allow),
        (file("write", "~/notes/a"), Defer),
        (bash("cat a/b.pem"), Deny),
        (file("write", "src/b.pem"), Deny),
        (fetch("https://docs.example/a"), Allow),
        (tool("mcp__notes__add"), Allow),
        (named("skill", "review"), Allow),
        // The starter's protections stay.
        (file("read", ".env"), Deny),
        (file("write", "src/.env"), Ask),
    ];
    assert_decisions(&sandbox, cases);
}

#[test]
fn opencodes_rules_come_over_with_the_last_match_winning_across_keys() {
    let sandbox = Sandbox::new();
    let permission = json!({
        "skill": "allow", "*": "ask", "read": "allow", "doom_loop": "deny", "my-notes_*": "allow",
        "edit": {"*.md": "allow", "docs/*": "deny"},
        "bash": {"*": "deny", "git *": "allow", "git push *": "ask", "rm build *": "ask"},
    });
    sandbox.write(OPENCODE, json!({"permission": permission, "mcp": {"my-notes": {}}}).to_string());
    let report = sandbox.json(&["import", "opencode", "--apply"], "");
    let asks_by_default = r#"mcp, write, edit, ls, find, grep, external_directory_read, external_directory_write, webfetch, skill, task, todowrite, question "*": ask"#;
    assert_eq!(each(&report["omitted"], "rule"), json!(["doom_loop \"*\": deny", "\"*\": ask", asks_by_default]));
    assert_eq!(each(&report["widened"], "rule"), json!(["bash \"rm build *\": ask"]));
    let cases = [
        (named("skill", "a"), Defer),
        (file("read", "a"), Allow),
        (file("read", "/tmp/a"), Allow),
        (file("write", "a/b.md"), Allow),
        (file("edit", "docs/b.md"), Deny),
        (tool("mcp__my-notes__add"), Allow),
        (bash("git commit"), Allow),
        (bash("git push"), Defer),
        (bash("rm -rf build"), Deny),
        (bash("ls"), Deny),
    ];
    assert_decisions(&sandbox, cases);
}

#[test]
fn nothing_is_written_without_apply_and_settings_give_the_same_however_saved() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, CLAUDES);
    let clean = sandbox.run(&["import", "claude"]);
    assert!(clean.stdout.contains("Not carried over\n  allow: Bash(cd a && make)\n"), "{clean:?}");
    let with_comments = CLAUDES.replace("\"Skill(review)\"", "\"Skill(review)\", // Mine.");
    for text in as_people_save(CLAUDES).into_iter().chain([with_comments]) {
        sandbox.write(CLAUDE, text);
        assert_eq!(sandbox.run(&["import", "claude"]), clean);
    }
    assert!(!sandbox.home.join(POLICY).exists());
}

#[test]
fn importing_twice_changes_nothing_more_and_comments_stay() {
    let policy = r#"{
  "permission": {
    "bash": {
      "git push *": "deny", // Never.
      "ls *": "allow" // Harmless.
    }
  }
}
"#;
    let sandbox = Sandbox::with_policy(policy);
    sandbox.write(OPENCODE, r#"{"permission": {"bash": {"*": "ask", "git *": "allow"}}}"#);
    sandbox.json(&["import", "opencode", "--apply"], "");
    let once = sandbox.read(POLICY);
    assert!(once.contains("// Never.") && once.contains("// Harmless."), "{once}");
    assert_decisions(&sandbox, [(bash("git push"), Deny), (bash("git add a"), Allow), (bash("ls"), Allow)]);
    sandbox.json(&["import", "opencode", "--apply"], "");
    assert_eq!(sandbox.read(POLICY), once);
}

#[test]
fn a_projects_settings_go_into_its_own_file_and_wait_for_trust() {
    let sandbox = Sandbox::new();
    let shared = r#"{"permissions": {"deny": ["Edit(/docs/old/**)"], "allow": ["Edit(/docs/**)"]}}"#;
    sandbox.write("project/.claude/settings.json", shared);
    assert!(sandbox.run(&["import", "claude"]).stderr.contains("--project imports this project's"));
    for personal in [CLAUDE, "project/.claude/settings.local.json"] {
        let file = sandbox.write(
            personal,
            r#"{"permissions": {"allow": ["Bash(mine *)"], "disableBypassPermissionsMode": "disable"}}"#,
        );
        let refused = sandbox.run(&["import", "claude", "--project", "--apply", file.to_str().unwrap()]);
        assert!(refused.status == Some(2) && refused.stderr.contains("it is personal"), "{refused:?}");
    }
    let unread = [
        "permissions.disableBypassPermissionsMode",
        "~/project/.claude/settings.json",
        "~/project/.claude/settings.local.json",
    ];
    assert_eq!(each(&sandbox.json(&["import", "claude"], "")["omitted"], "rule"), json!(unread));
    sandbox.json(&["import", "claude", "--project", "--apply"], "");
    assert!(!sandbox.read("project/.toolgate/config.json").contains("mine"));
    let calls = [file("write", "docs/a"), file("write", "docs/old/a")];
    assert_eq!(sandbox.decisions(&calls), [Defer, Deny]);
    sandbox.run(&["trust", "--yes"]);
    assert_eq!(sandbox.decisions(&calls), [Allow, Deny]);
}

#[test]
fn settings_that_cannot_be_understood_change_nothing() {
    let cases = [
        ("claude", CLAUDE, r#"{"permissions": {"deny": "Bash"}}"#, "\"permissions.deny\" is not a list of strings"),
        ("claude", CLAUDE, "{“permissions”: {}}", "use straight quotes"),
        ("claude", CLAUDE, r#"{"permission": {"bash": "deny"}}"#, "did you mean `import opencode`?"),
        ("opencode", OPENCODE, CLAUDES, "did you mean `import claude`?"),
        ("claude", CLAUDE, "{\n\"permissions\": ", "line 2"),
        ("opencode", OPENCODE, r#"{"permission": {"bash": "denny"}}"#, "bash \"*\" is not allow, ask or deny"),
    ];
    for (host, path, text, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(path, text);
        let ran = sandbox.run(&["import", host, "--apply"]);
        assert!(ran.status == Some(2) && ran.stderr.contains(path) && ran.stderr.contains(cause), "{ran:?}");
        assert!(!sandbox.home.join(POLICY).exists());
    }
}

#[test]
fn a_restriction_with_shell_syntax_is_widened_or_listed_however_it_is_spaced() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {}}"#);
    let denies = ["*>*", "echo *>>*", "printf 'a' > *", "*>/etc/*", "cd a||make", "git  push *", "grep '>' *"];
    let rules = denies.map(|pattern| format!("Bash({pattern})"));
    let settings = json!({"permissions": {"deny": rules}, "sandbox": {"filesystem": {"denyRead": ["~/a"]}}});
    sandbox.write(CLAUDE, settings.to_string());
    let report = sandbox.json(&["import", "claude", "--apply"], "");
    assert_eq!(each(&report["omitted"], "rule"), json!(["deny: Bash(*>*)", "sandbox"]));
    assert_eq!(each(&report["widened"], "rule"), Value::from_iter(rules[1..5].iter().map(|it| format!("deny: {it}"))));
    let lines = ["echo a >> b", "printf 'a' > b", "ls >/etc/a", "cd a||make", "git  push", "grep '>' a"];
    assert_eq!(sandbox.decisions(&lines.map(bash)), [Deny; 6]);
    assert_eq!(sandbox.json(&["lint"], "")["findings"], json!([]));
}

#[test]
fn a_hosts_asks_take_nothing_from_the_others_and_lift_no_guardrail() {
    let sandbox = Sandbox::new();
    let commands = json!({"*": "ask", "make *": "allow", "make install *": "ask", "git push *": "ask", "git reset --hard *": "ask"});
    sandbox.write(OPENCODE, json!({"permission": {"*": "allow", "bash": commands}}).to_string());
    sandbox.json(&["import", "opencode", "--apply"], "");
    let cases = [
        (bash("git status"), Allow),
        (bash("make"), Allow),
        (bash("make install"), Defer),
        (bash("npm test"), Defer),
        (bash("git push"), Defer),
        (bash("git push --force"), Ask),
        (bash("git reset --hard"), Ask),
        (file("read", ".env"), Deny),
    ];
    assert_decisions(&sandbox, cases);
}
