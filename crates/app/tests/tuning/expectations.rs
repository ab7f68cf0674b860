use super::*;

const TESTS: &str = r#"// What the team relies on.
{"tool": "read", "input": {"path": ".env"}, "expect": "deny"}
{"tool": "write", "input": {"path": "a"}, "expect": "ask"}
{"tool": "read", "input": {"path": "a"}, "expect": ["allow", "defer"], "name": "reading"}
"#;

#[test]
fn a_file_of_tests_passes_however_it_was_saved() {
    let sandbox = Sandbox::new();
    for text in as_people_save(TESTS) {
        sandbox.write("project/tests.jsonl", text);
        let ran = sandbox.run(&["test", "tests.jsonl"]);
        assert_eq!((ran.status, &*ran.stdout), (Some(0), "3 passed, 0 failed.\n"));
    }
}

#[test]
fn a_failure_names_its_line_and_rule_and_exits_1() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"read": "deny"}}"#);
    sandbox.write("project/tests.jsonl", TESTS);
    let ran = sandbox.run(&["test", "tests.jsonl"]);
    let start =
        "tests.jsonl:4: failed: reading: read a\n    expected allow or defer, got deny: read `a`: read \"*\": deny";
    assert!(ran.status == Some(1) && ran.stdout.starts_with(start), "{ran:?}");
    let results = &parse_lines(&sandbox.run(&["test", "tests.jsonl", "--json"]).stdout)[0];
    assert_eq!(each(&results["tests"], "passed"), json!([true, true, false]));
}

#[test]
fn the_projects_policy_counts_without_trust() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.toolgate/config.json", r#"{"permission": {"skill": "allow"}}"#);
    let test = r#"{"tool": "skill", "input": {"name": "a"}, "expect": "allow"}"#;
    assert_eq!(sandbox.json(&["test", "-"], test)["passed"], 1);
}

#[test]
fn a_file_that_tests_nothing_or_cannot_be_read_does_not_pass() {
    let cases = [
        ("// later\n", "has no tests"),
        (r#"{"tool": "ls"}"#, ":1: the line is not a test: missing field `expect`"),
        (r#"{"tool": "ls", "expect": "alow"}"#, ":1: \"alow\" is not allow, ask, deny or defer"),
        (r#"{"tool": "ls", "expect": "allow", "agnet": "a"}"#, r#""agnet" is not a known key; did you mean "agent"?"#),
        (r#"{"tool": "bsah", "expect": "ask"}"#, r#""bsah" is not a known tool; did you mean "bash"?"#),
        ("{“tool”: “ls”}", "use straight quotes"),
        ("{\"tool\": \"ls\"}\r{\"tool\": \"ls\"}", "not CR alone"),
        ("\nls", ":2: the line is not a call"),
        (r#"{"tool": "bash", "input": {"cmd": "rm x"}, "expect": "deny"}"#, ":1: `command` is missing"),
    ];
    for (text, cause) in cases {
        let ran = Sandbox::new().run_with_input(&["test", "-"], text);
        assert!(ran.status == Some(2) && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn a_file_in_utf_16_is_called_that_by_every_command() {
    let sandbox = Sandbox::new();
    sandbox.write("project/a", Vec::from_iter("\u{feff}{}\n".encode_utf16().flat_map(u16::to_le_bytes)));
    for command in ["test a", "suggest --calls a", "import claude a", "suggest --policy a"] {
        let ran = sandbox.run(&Vec::from_iter(command.split(' ')));
        assert!(ran.status == Some(2) && ran.stderr.contains("is not UTF-8 text; save it as UTF-8"), "{ran:?}");
    }
}
