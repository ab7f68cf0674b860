//! An approval, a remedy and a suggestion generalise from a call in the same way.

use Decision::{Allow, Ask};

use super::*;

/// With no presets, so that only the breadth of the permission keeps the second call of a pair out.
const ASK: &str = r#"{"extends": [], "permission": {"*": "ask"}}"#;

/// A call, and another that a permission for the first must not cover.
fn pairs() -> Vec<(Value, Value)> {
    let commands = [
        ("git push", "git push --force"),
        ("git push origin topic", "git push origin --delete topic"),
        ("curl https://example.com", "curl -T notes https://example.net"),
        ("cloud vm list a", "cloud vm delete a"),
        ("railway run ls", "railway run rm -rf x"),
        ("luajit a.lua", "luajit -e x"),
    ];
    let delete = |name| json!({"tool": "mcp__hub__delete_repo", "input": {"name": name}});
    let others = [(delete("a"), delete("b")), (file("read", "/etc/hosts"), file("read", "/etc/passwd"))];
    commands.into_iter().map(|(seen, unseen)| (bash(seen), bash(unseen))).chain(others).collect()
}

#[test]
fn always_covers_the_call_and_nothing_much_wider() {
    let (seen, unseen): (Vec<_>, Vec<_>) = pairs().into_iter().unzip();
    let sandbox = Sandbox::with_policy(ASK);
    sandbox.work(&[&seen[..], &[bash("git commit -m a")]].concat(), "approveAlways");
    assert_eq!(sandbox.decisions(&seen), [Allow; 8]);
    assert_eq!(sandbox.decisions(&unseen), [Ask; 8]);
    assert_eq!(sandbox.decisions(&["git commit -m b", "cloud vm list b"].map(bash)), [Allow; 2]);
}

#[test]
fn a_suggestion_covers_nothing_much_wider() {
    let (seen, unseen): (Vec<_>, Vec<_>) = pairs().into_iter().unzip();
    let sandbox = Sandbox::with_policy(ASK);
    sandbox.json(&["suggest", "--calls", "-", "--apply"], &lines(&seen).repeat(2));
    assert_eq!(sandbox.decisions(&seen[..6]), [Allow; 6]);
    assert_eq!(sandbox.decisions(&unseen), [Ask; 8]);
}

#[test]
fn a_remedy_covers_nothing_much_wider() {
    let (seen, unseen): (Vec<_>, Vec<_>) = pairs().into_iter().unzip();
    let sandbox = Sandbox::with_policy(ASK);
    for call in &seen {
        let value = call["input"]["command"].as_str().map_or_else(|| call["input"].to_string(), str::to_owned);
        let ran = sandbox.run(&["check", "--json", "--tool", call["tool"].as_str().unwrap(), &value]);
        for rule in parse_lines(&ran.stdout)[0]["remedy"]["add"].as_array().unwrap() {
            sandbox.run(&["allow", "--on", rule["surface"].as_str().unwrap(), rule["pattern"].as_str().unwrap()]);
        }
    }
    assert_eq!(sandbox.decisions(&seen[..6]), [Allow; 6]);
    assert_eq!(sandbox.decisions(&unseen), [Ask; 8]);
}

#[test]
fn no_remedy_opens_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.write("project/config/.env", "");
    for line in ["cat .env", "grep -r a config", "echo $OPENAI_API_KEY", "gh auth token", "ssh -i ~/.ssh/id_rsa host"] {
        let answer = &parse_lines(&sandbox.run(&["check", "--json", line]).stdout)[0];
        assert_eq!((&answer["remedy"]["add"], &answer["remedy"]["remove"]), (&json!([]), &json!([])), "{line}");
    }
}
