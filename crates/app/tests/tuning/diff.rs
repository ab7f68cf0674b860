use super::*;

fn with_two_policies() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("project/old.json", r#"{"permission": {"*": "ask", "bash": {"ls *": "allow", "rm *": "deny"}}}"#);
    sandbox.write("project/new.json", r#"{"permission": {"*": "ask", "bash": {"ls *": "deny", "make *": "allow"}}}"#);
    sandbox
}

#[test]
fn what_is_newly_allowed_comes_first() {
    let sandbox = with_two_policies();
    let calls = lines(&["ls", "ls", "ls", "rm x", "make a", "make b", "git push"].map(bash));
    let shown = sandbox.run_with_input(&["diff", "old.json", "new.json", "--calls", "-"], calls).stdout;
    let expected = r#"Newly allowed: 2 calls
     2  ask -> allow  bash "make *": allow (new.json:1)
        make a
        make b

Looser: 1 call
     1  deny -> ask  no bash rule, so "*": ask (new.json:1)
        rm x

Stricter: 3 calls
     3  allow -> deny  bash "ls *": deny (new.json:1)
        ls

6 of 7 calls would be decided differently.
"#;
    assert_eq!(shown.replace(&format!("{}/", sandbox.project.display()), ""), expected);
}

#[test]
fn masked_and_cut_entries_are_counted_and_not_replayed() {
    let sandbox = with_two_policies();
    sandbox.work(&[bash("make a"), bash("make TOKEN=abc"), bash(&format!("make {}", "all ".repeat(500)))], "approve");
    let found = sandbox.json(&["diff", "old.json", "new.json"], "");
    assert_eq!(["replayed", "masked", "cut", "changed"].map(|field| &found[field]), [1, 1, 1, 1]);
    let shown = sandbox.run(&["diff", "old.json", "new.json"]).stdout;
    assert!(shown.ends_with("2 calls could not be replayed: 1 masked, 1 cut.\n"), "{shown}");
}

#[test]
fn a_logged_call_of_any_kind_is_replayed_as_it_was_made() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow"}}"#);
    let calls = [file("edit", "a"), fetch("https://a.example"), named("skill", "a"), tool("mcp__a__b"), tool("other")];
    sandbox.work(&calls, "approve");
    let rules = json!({
        "*": "allow", "edit": {"a": "deny"}, "webfetch": {"a.example": "deny"}, "skill": {"a": "deny"},
        "mcp": {"a:b": "deny"}, "other": "deny",
    });
    sandbox.write("project/new.json", json!({"permission": rules}).to_string());
    assert_eq!(each(&sandbox.json(&["diff", "current", "new.json"], "")["changes"], "new"), json!(vec!["deny"; 5]));
}

#[test]
fn a_missing_or_broken_policy_is_an_error() {
    let sandbox = with_two_policies();
    sandbox.write("project/broken.json", r#"{"permission": {"bash": "alow"}}"#);
    for (name, cause) in [("gone.json", "there is no such file"), ("broken.json", "did you mean \"allow\"?")] {
        let ran = sandbox.run(&["diff", "old.json", name]);
        assert!(ran.status == Some(2) && ran.stderr.contains(name) && ran.stderr.contains(cause), "{ran:?}");
    }
}
