//! The commands that change and show a policy without an editor.

use Decision::{Allow, Ask, Defer, Deny};

use super::*;

const RULES: &str = r#"// Mine.
{
  "permission": {
    "bash": {
      "*": "ask", // By default.
      // Never.
      "git push *": "deny"
    }
  }
}
"#;

#[track_caller]
fn succeed(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let ran = sandbox.run(arguments);
    assert_eq!(ran.status, Some(0), "{ran:?}");
    ran.stdout
}

#[test]
fn a_first_rule_creates_a_file_that_extends_the_starter() {
    let sandbox = Sandbox::new();
    assert!(succeed(&sandbox, &["allow", "--dry-run", "npm test *"]).starts_with("This would change"));
    assert!(!sandbox.home.join(POLICY).exists());
    let shown = succeed(&sandbox, &["allow", "npm test *"]);
    assert!(shown.contains("extends the starter") && shown.contains(r#""npm test *": "allow""#), "{shown}");
    assert!(!shown.contains("warning"), "{shown}");
    succeed(&sandbox, &["deny", "--surface", "read", "--reason", "private", "notes/*"]);
    succeed(&sandbox, &["ask", "git", "status"]);
    let calls = [bash("npm test"), file("read", "notes/a"), bash("git status"), bash("ls"), file("read", ".env")];
    assert_eq!(sandbox.decisions(&calls), [Allow, Deny, Ask, Allow, Deny]);
    assert!(succeed(&sandbox, &["allow", "npm test *"]).contains("already says so"));
}

#[test]
fn a_rule_goes_where_it_takes_effect_and_lifts_no_narrower_restriction() {
    let sandbox = Sandbox::with_policy(RULES);
    succeed(&sandbox, &["allow", "git *"]);
    succeed(&sandbox, &["allow", "git push origin topic"]);
    let calls = ["git commit", "git push", "git push origin topic", "make"].map(bash);
    assert_eq!(sandbox.decisions(&calls), [Allow, Deny, Allow, Ask]);
    assert!(["// Mine.", "// By default.", "// Never."].iter().all(|it| sandbox.read(POLICY).contains(it)));
    let shown = succeed(&sandbox, &["deny", "git *"]);
    assert!(shown.contains(r#"bash "git push origin topic": allow no longer decides anything"#), "{shown}");
    assert_eq!(sandbox.decisions(&calls), [Deny, Deny, Deny, Ask]);
}

#[test]
fn a_wide_or_risky_rule_is_added_with_a_warning() {
    let cases: [(&[&str], &str); 5] = [
        (&["python *"], "it would also allow `python …`"),
        (&["git push *"], "it would also allow `git push --force"),
        (&["--on", "external_directory", "~/*"], "it opens all of ~"),
        (&["--on", "path_read", "./.env"], "this lifts"),
        (&["--on", "read", "./.env"], "is still decided otherwise"),
    ];
    for (arguments, warning) in cases {
        let shown = succeed(&Sandbox::new(), &[&["allow"], arguments].concat());
        assert!(shown.contains("warning: ") && shown.contains(warning), "{shown}");
    }
}

#[test]
fn a_rule_that_cannot_work_is_refused() {
    let sandbox = Sandbox::with_policy(RULES);
    for arguments in [&["git diff:*"][..], &["--on", "bassh", "rm *"], &["--on", "path", "~/.ssh"], &[""]] {
        assert_eq!(sandbox.run(&[&["deny"], arguments].concat()).status, Some(2), "{arguments:?}");
        assert_eq!(sandbox.read(POLICY), RULES);
    }
}

#[test]
fn a_projects_allow_waits_for_trust() {
    let sandbox = Sandbox::new();
    assert!(succeed(&sandbox, &["allow", "--project", "make"]).contains("toolgate trust"));
    succeed(&sandbox, &["deny", "--project", "ls *"]);
    assert_eq!(sandbox.decisions(&[bash("make"), bash("ls")]), [Defer, Deny]);
    succeed(&sandbox, &["trust", "--yes"]);
    assert_eq!(sandbox.decisions(&[bash("make")]), [Allow]);
}

#[test]
fn an_agent_cannot_change_the_policy_by_these_commands() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow"}}"#);
    let changing = ["allow 'rm *'", "ask x", "deny x", "lint --fix", "grants --to-rule a1"];
    assert_eq!(sandbox.decisions(&changing.map(|it| bash(&format!("toolgate {it}")))), [Ask; 5]);
    let reading = ["policy", "allow --dry-run x", "lint"];
    assert_eq!(sandbox.decisions(&reading.map(|it| bash(&format!("toolgate {it}")))), [Allow; 3]);
}

#[test]
fn check_needs_no_quotes_and_ends_with_the_command_that_allows_the_call() {
    let sandbox = Sandbox::with_policy(RULES);
    assert_eq!(sandbox.run(&["check", "git", "push", "--force"]).status, Some(1));
    assert_eq!(parse_lines(&sandbox.run(&["check", "make", "--json"]).stdout)[0]["decision"], "ask");
    assert_eq!(sandbox.run(&["check", "git status", "--jsno"]).status, Some(2));
    let shown = sandbox.run(&["check", "git", "commit", "-m", "a; git push"]).stdout;
    assert!(shown.ends_with("\n  toolgate allow 'git commit *'\n"), "{shown}");
}

#[test]
fn policy_lists_each_rule_with_its_origin() {
    let sandbox = Sandbox::with_policy(RULES);
    sandbox.write("project/.toolgate/config.json", r#"{"permission": {"bash": {"make": "allow"}, "skill": "deny"}}"#);
    let expected = "\
~/.config/toolgate/config.json (global, 2 rules)
    5  ask    bash  *
    7  deny   bash  git push *

~/project/.toolgate/config.json (project, 1 rule; not trusted, so it can only tighten)
    1  allow  bash  make
";
    let shown = succeed(&sandbox, &["policy", "--no-presets", "--surface", "bash"]);
    assert!(shown.starts_with(expected), "{shown}");
    assert_eq!(each(&sandbox.json(&["policy"], "")["files"], "preset"), json!(["secrets", "guardrails", null, null]));
}

#[test]
fn an_approval_becomes_a_rule() {
    let sandbox = Sandbox::with_policy(RULES);
    sandbox.work(&[bash("git commit -m a"), bash("$(cat a) b")], "approveAlways");
    let ids = each(&sandbox.json(&["grants"], "")["approvals"], "id");
    let [prefix, .., whole_call] = &ids.as_array().unwrap()[..] else { panic!("{ids}") };
    assert_eq!(sandbox.run(&["grants", "--to-rule", whole_call.as_str().unwrap()]).status, Some(2));
    assert!(
        succeed(&sandbox, &["grants", "--to-rule", prefix.as_str().unwrap()]).contains(r#""git commit *": "allow""#)
    );
    assert!(!succeed(&sandbox, &["grants"]).contains("git commit"));
    assert_eq!(sandbox.decisions(&[bash("git commit -m b")]), [Allow]);
}

#[test]
fn lint_fixes_what_is_certain_and_reports_the_rest() {
    let policy = r#"{"permission": {
  "bash": {
    "git diff:*": "allow", // From elsewhere.
    "cd a && make": "allow"
  },
  "path": {
    "~/.kube": {"action": "deny", "reason": "mine"},
    "a/**/b": "deny"
  }
}}"#;
    let sandbox = Sandbox::with_policy(policy);
    let ran = sandbox.run(&["lint", "--fix"]);
    assert!(ran.status == Some(1) && ran.stdout.contains("1 error, 0 warnings"), "{ran:?}");
    assert!(sandbox.read(POLICY).contains("// From elsewhere.") && sandbox.read(POLICY).contains("mine"));
    let calls = [bash("git diff a"), file("read", "~/.kube/notes"), file("read", "a/b"), file("read", "a/c/b")];
    assert_eq!(sandbox.decisions(&calls), [Allow, Deny, Deny, Deny]);
}

#[test]
fn a_test_file_that_describes_its_files_ignores_the_disk() {
    let sandbox = Sandbox::new();
    sandbox.write("project/docs/.env", "");
    let tests = [
        json!({"files": [".env", "src/.env", "docs/"], "links": {"notes": ".env"}}),
        json!({"tool": "read", "input": {"path": "notes"}, "expect": "deny"}),
        json!({"tool": "bash", "input": {"command": "grep -r a src"}, "expect": "ask"}),
        json!({"tool": "bash", "input": {"command": "grep -r a docs"}, "expect": "allow"}),
    ];
    assert_eq!(sandbox.json(&["test", "-"], &lines(&tests))["passed"], 3);
    assert_eq!(sandbox.run_with_input(&["test", "-"], lines(&tests[1..])).status, Some(1));
}

#[test]
fn help_shows_every_command_in_a_group() {
    let shown = succeed(&Sandbox::new(), &["--help"]);
    assert!(shown.contains("Change the policy:\n  allow ") && shown.contains("\n  man "), "{shown}");
    assert!(!shown.contains("Other commands"), "{shown}");
}
