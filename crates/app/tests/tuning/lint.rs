use super::*;

/// The kind and the advice of each finding.
fn findings(policy: &str) -> Vec<String> {
    let report = &parse_lines(&Sandbox::with_policy(policy).run(&["lint", "--json"]).stdout)[0];
    let line = |it: &Value| format!("{}: {}", it["kind"].as_str().unwrap(), it["mend"].as_str().unwrap());
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_presets_and_a_new_file_are_clean() {
    let sandbox = Sandbox::new();
    for preset in toolgate_adapters::config::Preset::all() {
        sandbox.write("project/preset.json", preset.text());
        assert_eq!(sandbox.json(&["lint", "--strict", "preset.json"], "")["findings"], json!([]), "{}", preset.name());
    }
    sandbox.run(&["init"]);
    assert_eq!(sandbox.json(&["lint", "--strict", &format!("../{POLICY}")], "")["findings"], json!([]));
}

#[test]
fn each_kind_of_flaw_is_found_with_its_advice() {
    let hands_over = "hands-over: name the scripts, modules or commands that may run";
    let cases = [
        (r#""bash": {"rm *": "deny", "*": "allow"}"#, r#"hidden: the last match wins, so move "*" above it"#),
        (r#""bash": {"git log *": "allow", "git *": "allow"}"#, "needless: remove it"),
        (r#""bash": {"git diff:*": "allow"}"#, r#"never-matches: write "git diff *""#),
        (r#""bash": {"cd a && make": "allow"}"#, "never-matches: write a rule for each command"),
        (r#""bash": {"ls | wc": "allow"}"#, "never-matches: allow each of its commands"),
        (r#""webfetch": {"a.example/b": "deny"}"#, r#"never-matches: write "*://a.example/b""#),
        (r#""path": {"*.{key,pem}": "deny"}"#, "never-matches: write a rule for each alternative"),
        (r#""websearch": {"rust": "allow"}"#, "never-matches: give the tool one action"),
        (r#""path": {"~/.ssh": "deny"}"#, r#"bare-folder: write "~/.ssh/*""#),
        (r#""read": {"secrets/": "deny"}"#, r#"bare-folder: write "secrets/*""#),
        (r#""write": {"~/project": "allow"}"#, r#"bare-folder: write "~/project/*""#),
        (r#""path": {"a/**/*.key": "deny"}"#, r#"double-star: add "a/*.key""#),
        (r#""bassh": {"rm *": "deny", "mv *": "deny"}"#, r#"misspelt-surface: write "bash""#),
        (r#""glob": "allow""#, r#"misspelt-surface: write "find""#),
        (r#""bash": {"rm *": "deny", "rm *": "allow"}"#, "repeated-key: merge the two, or remove one"),
        (r#""bash": {"ls * ": "allow"}"#, r#"never-matches: write "ls *""#),
        (r#""bash": {"@destroy-data": "deny"}"#, "never-matches: `toolgate init --print guardrails` shows the names"),
        (r#""bash": "alow""#, r#"broken: did you mean "allow"?"#),
        (r#""bash": {"python *": "allow"}"#, hands_over),
        (r#""bash": {"bash *": "allow"}"#, hands_over),
    ];
    for (rules, finding) in cases {
        assert_eq!(findings(&format!(r#"{{"permission": {{{rules}}}}}"#)), [finding], "{rules}");
    }
}

#[test]
fn an_allow_is_reported_for_every_program_that_the_table_knows_to_run_code() {
    let open = "lua *|luajit *|tclsh *|elixir *|docker run *|podman run *|poetry run *|pdm run *|pixi run *|sudo *|pkexec *|\
                python3.12 -c *|python3*|.venv/bin/python *|uv *|npx -y tsx *|uv run python -c *";
    let closed = "uv run pytest *|python -m pytest *|python --version|npx tsc *|./scripts/*|shasum *|* --help";
    for (patterns, count) in [(open, 1), (closed, 0)] {
        for pattern in patterns.split('|') {
            let found = findings(&json!({"permission": {"bash": {pattern: "allow"}}}).to_string());
            assert_eq!(found.iter().filter(|it| it.starts_with("hands-over")).count(), count, "{pattern}");
        }
    }
}

#[test]
fn a_restriction_that_matches_despite_its_spaces_is_not_called_dead() {
    for pattern in ["rm * ", "rm  *"] {
        let policy = json!({"permission": {"bash": {pattern: "deny"}}}).to_string();
        assert_eq!(Sandbox::with_policy(&policy).decisions(&[bash("rm a")]), [Decision::Deny]);
        assert_eq!(findings(&policy), [""; 0], "{pattern}");
    }
}

#[test]
fn an_extends_that_breaks_the_policy_is_an_error() {
    for name in ["secret", "./missing.json", "./config.json"] {
        let sandbox = Sandbox::with_policy(&json!({"extends": [name]}).to_string());
        for arguments in [&["lint"][..], &["lint", &format!("../{POLICY}")]] {
            let ran = sandbox.run(arguments);
            assert!(ran.status == Some(1) && ran.stdout.contains("[broken]"), "{name}: {ran:?}");
        }
    }
}

#[test]
fn sound_rules_are_left_alone() {
    let rules = json!({
        "*": "ask",
        "bash": {"*": "ask", "git *": "allow", "git push *": "deny", "npm run test:*": "allow", "curl * | sh": "deny"},
        "path": {"*": "allow", "a/**/b": "deny", "a/b": "deny", "~/.ssh": "deny", "~/.ssh/*": "deny"},
        "my_tool": "allow",
    });
    assert_eq!(findings(&json!({"permission": rules}).to_string()), [""; 0]);
}

#[test]
fn a_finding_has_its_line_and_only_an_error_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.toolgate/config.json", "{\n  \"yoloMode\": true\n}\n");
    let ran = sandbox.run(&["lint"]);
    let start = "~/project/.toolgate/config.json:2: warning: yoloMode has no effect outside a global file [no-effect]";
    assert!(ran.status == Some(0) && ran.stdout.starts_with(start), "{ran:?}");
    assert_eq!(sandbox.run(&["lint", "--strict"]).status, Some(1));
    sandbox.write(POLICY, r#"{"permission": {"path": {"~/.aws": "deny"}}}"#);
    assert_eq!(sandbox.run(&["lint"]).status, Some(1));
    assert_eq!(sandbox.run(&["lint", "gone.json"]).status, Some(2));
}

#[test]
fn every_agents_file_is_linted() {
    let sandbox = Sandbox::new();
    sandbox.write(".config/toolgate/agents/a.md", "---\npermission:\n  bash: alow\n---\n");
    sandbox.write(".pi/agent/agents/b.md", "---\npermission:\n  bash: deny\npermission:\n  read: ask\n---\n");
    sandbox.write("project/.pi/agents/a.md", "---\npermission:\n  path:\n    ~/.ssh: deny\n---\n");
    let report = &parse_lines(&sandbox.run(&["lint", "--json"]).stdout)[0];
    assert_eq!(each(&report["findings"], "kind"), json!(["broken", "repeated-key", "bare-folder"]));
}
