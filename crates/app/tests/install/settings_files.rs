//! Only toolgate's own entries change, whatever form the user's file is in.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use toolgate_adapters::hosts;
use toolgate_adapters::install::Installer;
use toolgate_domain::{Host, Places};

use crate::common::{BINARY, Sandbox};
use crate::{CLAUDE, CODEX, GEMINI, files, portable, said};

const THEIR_HOOK: &str = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "audit hook claude"}]}"#;

/// Installing only adds bytes, a second install adds none, and uninstalling leaves what was there.
#[track_caller]
fn check_round_trip(host: Host, file: &str, original: &str) {
    let sandbox = Sandbox::new();
    sandbox.write(file, original);
    let before = files(&sandbox.home);
    let places = Places { binary: Some("/bin/toolgate".into()), ..Places::under(&sandbox.home) };
    let installer = Installer::new(places.into(), sandbox.project.clone()).unwrap();

    installer.install(host, false).unwrap().apply().unwrap();
    let installed = sandbox.read(file);
    let mut rest = installed.chars();
    let kept = original.trim_start_matches('\u{feff}').trim().chars().all(|old| rest.any(|new| new == old));
    assert!(kept && installed.contains("/bin/toolgate hook"), "{original:?} became {installed:?}");
    assert!(installer.install(host, false).unwrap().is_empty(), "{installed:?}");

    installer.uninstall(host).unwrap().apply().unwrap();
    assert_eq!(sandbox.read(file), original, "after {installed:?}");
    assert_eq!(files(&sandbox.home), before);
}

#[test]
fn a_file_comes_back_as_it_was_saved() {
    let with_their_hook = format!("{{\n  \"hooks\": {{\n    \"PreToolUse\": [\n      {THEIR_HOOK}\n    ]\n  }}\n}}\n");
    for original in [
        "",
        "\n",
        "\u{feff}",
        "{}",
        "{}\n",
        "{ }\r\n",
        "{\n}\n",
        r#"{"model":"opus"}"#,
        "\u{feff}{\r\n\t\"model\": \"opus\"\r\n}\r\n",
        "{\r  \"model\": \"opus\"\r}\r",
        "{\n    \"env\": {\"NAME\": \"Zoë \\u00e9 \\/ 日本, }\"},\n    \"n\": 1.0e3, \"big\": 123456789012345678901234567890\n}",
        "{\n  \"hooks\": {}\n}\n",
        "{\n  \"hooks\": {\n    \"PreToolUse\": [],\n    \"Stop\": []\n  }\n}\n",
        "{ \"hooks\": {\"Stop\": []}\n, \"hooks\": {}\n}",
        &with_their_hook,
    ] {
        check_round_trip(hosts::named("claude"), CLAUDE, original);
    }
    check_round_trip(hosts::named("codex"), CODEX, &with_their_hook);
    for original in
        ["// mine\n{\n  \"a\": 1 // why, \n}\n", "{ /* none */ }", "{\n  // \"hooks\": {},\n}", "{\"a\":1} // end"]
    {
        check_round_trip(hosts::named("gemini"), GEMINI, original);
    }
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_spacing_and_comments_come_back(
        tokens in prop::sample::select(&[
            r#"{ }"#,
            r#"{ "a" : [ 1 , 2 ] }"#,
            r#"{ "hooks" : { } , "a" : 1 }"#,
            r#"{ "hooks" : { "BeforeTool" : [ ] , "SessionEnd" : [ { "hooks" : [ ] } ] } }"#,
        ][..]),
        gaps in prop::collection::vec(prop::sample::select(&["", "", " ", "\n", "\r\n\t", "\n\n  ", "/*,*/", " // }, \n", "//\r\n"][..]), 24),
    ) {
        let original: String = tokens.split(' ').zip(gaps.iter().cycle()).flat_map(|(token, gap)| [token, *gap]).collect();
        check_round_trip(hosts::named("gemini"), GEMINI, &original);
    }
}

#[test]
fn new_entries_follow_the_files_own_layout() {
    let sandbox = Sandbox::new();
    sandbox.write(GEMINI, "{\r\n\t\"theme\": \"dark\" // easy on the eyes\r\n}\r\n");
    said(&sandbox, &["install", "gemini"]);
    let expected = r#"{
	"theme": "dark", // easy on the eyes
	"hooks": {
		"BeforeTool": [
			{
				"matcher": "*",
				"hooks": [
					{
						"type": "command",
						"command": "BIN hook gemini --pin home=HOME || { echo 'toolgate failed, so the call is blocked' >&2; exit 2; }",
						"timeout": 2000000000
					}
				]
			}
		],
		"SessionEnd": [
			{
				"hooks": [
					{
						"type": "command",
						"command": "BIN hook gemini --pin home=HOME",
						"timeout": 3000
					}
				]
			}
		]
	}
}
"#;
    assert_eq!(portable(&sandbox, &sandbox.read(GEMINI)), expected.replace('\n', "\r\n"));
}

#[test]
fn uninstall_leaves_what_the_user_put_beside_our_entries() {
    const OURS: &str = r#"{"type": "command", "command": "toolgate hook gemini"}"#;
    const THEIRS: &str = r#"{"type": "command", "command": "toolgate hook gemini | tee log"}"#;
    let event = |groups: String| format!(r#"{{"hooks": {{"BeforeTool": [{groups}]}}, "later": 1}}"#);
    for (before, after) in [
        (event(format!(r#"{{"hooks": [{OURS},{THEIRS},{OURS}]}}"#)), event(format!(r#"{{"hooks": [{THEIRS}]}}"#))),
        (event(format!(r#"{{"hooks": [{OURS}]}},{THEIR_HOOK}"#)), event(THEIR_HOOK.to_owned())),
        (event(format!("// mine\n{{\"hooks\": [{OURS}]}}")), event("// mine\n".to_owned())),
        (event(format!(r#"{{"hooks": [{OURS}]}}"#)), r#"{ "later": 1}"#.to_owned()),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(GEMINI, &before);
        said(&sandbox, &["uninstall", "gemini"]);
        assert_eq!(sandbox.read(GEMINI), after, "from {before}");
    }
}

#[test]
fn another_version_is_ours_and_a_wrapper_is_the_users() {
    for (program, is_ours) in [("/opt/toolgate-0.2.0", true), ("~/bin/toolgate-logged", false), ("toolgates", false)] {
        let sandbox = Sandbox::new();
        let handler = json!({"type": "command", "command": format!("{program} hook claude")});
        sandbox.write(CLAUDE, json!({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}).to_string());
        said(&sandbox, &["install", "claude"]);
        assert_eq!(sandbox.read(CLAUDE).contains(program), !is_ours, "{program}");
    }
}

#[test]
fn an_old_entry_is_renewed_in_its_place_and_its_twins_go() {
    let sandbox = Sandbox::new();
    let old = json!({"hooks": [{"type": "command", "command": "'/old place/toolgate' hook codex"}]});
    let theirs: Value = serde_json::from_str(THEIR_HOOK).unwrap();
    sandbox.write(CODEX, json!({"hooks": {"PreToolUse": [old, theirs, old], "Stop": [old]}}).to_string());
    said(&sandbox, &["install", "codex"]);
    let hooks = &serde_json::from_str::<Value>(&portable(&sandbox, &sandbox.read(CODEX))).unwrap()["hooks"];
    let handler =
        json!({"type": "command", "command": "BIN hook codex --pin home=HOME", "timeout": 30, "onFailure": "block"});
    assert_eq!(hooks["PreToolUse"], json!([{"matcher": "*", "hooks": [handler]}, theirs]));
    assert_eq!(hooks.get("Stop"), None);
}

#[test]
fn a_file_that_the_host_could_not_use_is_refused_with_the_cause() {
    let deep = "[".repeat(100_000);
    let cases: [(&str, &str, &[u8], &str); _] = [
        ("claude", CLAUDE, b"{\n  \"model\": \n", "line 3"),
        ("claude", CLAUDE, b"{} {}", "not valid JSON"),
        ("claude", CLAUDE, b"{ // note\n}", "Comments are not allowed"),
        ("claude", CLAUDE, b"[]", "not a JSON object"),
        ("claude", CLAUDE, br#"{"hooks": null}"#, "`hooks` is not an object"),
        ("claude", CLAUDE, br#"{"hooks": {"SessionEnd": {}}}"#, "`hooks.SessionEnd` is not a list"),
        ("claude", CLAUDE, b"\xff\xfe{\0}\0", "not UTF-8"),
        ("claude", CLAUDE, deep.as_bytes(), "nesting"),
        ("claude", CLAUDE, "{\n\u{a0} \"a\": 1}".as_bytes(), "U+00A0 on line 2"),
        ("codex", CODEX, "{}\u{feff}".as_bytes(), "line 1"),
        ("gemini", GEMINI, "// \u{a0}\n{\"\u{a0}\": 1}\u{c}".as_bytes(), "U+000C on line 2"),
        ("gemini", GEMINI, br#"{"a": 1,}"#, "Trailing commas"),
        ("gemini", GEMINI, b"\xef\xbb\xbf{}", "byte-order mark"),
        ("codex", CODEX, br#"{"\u001b[2J": 1}"#, r"unknown key `\u{1b}[2J`"),
        ("codex", CODEX, br#"{"hooks": {}, "hooks": {}}"#, "`hooks` twice"),
        ("opencode", ".config/opencode/plugins/toolgate.js", b"// mine", "toolgate did not write it"),
    ];
    for (host, file, content, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(file, content);
        let before = files(&sandbox.home);
        let ran = sandbox.run(&["install", host]);
        assert!(ran.status == Some(2) && ran.stderr.contains(file) && ran.stderr.contains(cause), "{cause}: {ran:?}");
        sandbox.run(&["uninstall", host]);
        assert_eq!(files(&sandbox.home), before, "{cause}");
    }
}

#[test]
fn a_fifo_or_a_read_only_file_is_refused_and_the_other_hosts_are_still_done() {
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.write(CLAUDE, r#"{"a": 1}"#), Permissions::from_mode(0o444)).unwrap();
    fs::create_dir(sandbox.home.join(".codex")).unwrap();
    assert!(sandbox.program("mkfifo").arg(sandbox.home.join(CODEX)).status().unwrap().success());
    let ran = sandbox.run(&["install", "claude", "codex", "gemini"]);
    assert!(ran.stderr.contains("it is read-only") && ran.stderr.contains("not a regular file"), "{ran:?}");
    assert_eq!((ran.status, sandbox.read(CLAUDE).as_str()), (Some(2), r#"{"a": 1}"#));
    assert!(sandbox.read(GEMINI).contains("hook gemini"));
}

#[test]
fn a_linked_file_stays_a_link_and_keeps_its_mode() {
    let sandbox = Sandbox::new();
    let target = sandbox.write("dotfiles/claude.json", "{}\n");
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.home.join(".claude")).unwrap();
    symlink(&target, sandbox.home.join(CLAUDE)).unwrap();
    said(&sandbox, &["install", "claude"]);
    assert!(sandbox.read(&target).contains("hook claude"));
    said(&sandbox, &["uninstall", "claude"]);
    let mode = fs::metadata(&target).unwrap().permissions().mode() & 0o777;
    assert_eq!((sandbox.home.join(CLAUDE).is_symlink(), mode, sandbox.read(&target).as_str()), (true, 0o640, "{}\n"));
}

#[test]
fn an_edit_made_after_planning_is_not_overwritten() {
    let sandbox = Sandbox::new();
    let places = Places { binary: Some("/bin/toolgate".into()), ..Places::under(&sandbox.home) };
    let plan =
        Installer::new(places.into(), sandbox.project.clone()).unwrap().install(hosts::named("claude"), false).unwrap();
    sandbox.write(CLAUDE, r#"{"model": "opus"}"#);
    assert_eq!(plan.apply().unwrap_err().problem, "something else has just changed it");
    assert_eq!(sandbox.read(CLAUDE), r#"{"model": "opus"}"#);
}

#[test]
fn kill_9_during_the_write_leaves_the_old_file_or_the_new() {
    let sandbox = Sandbox::new();
    let original = json!({"padding": "x".repeat(200_000)}).to_string();
    let file = sandbox.write(CLAUDE, &original);
    said(&sandbox, &["install", "claude"]);
    let installed = sandbox.read(CLAUDE);
    let folder = file.parent().unwrap();
    let entries = || fs::read_dir(folder).unwrap().count();
    for _ in 0..5 {
        sandbox.write(CLAUDE, &original);
        let before = entries();
        let mut child = sandbox.command(&["install", "claude"]).stdout(Stdio::null()).spawn().unwrap();
        while entries() == before && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
        assert!([&original, &installed].contains(&&sandbox.read(CLAUDE)));
    }

    // That is a race. A limit on the size of files is certain to kill it part of the way through.
    sandbox.write(CLAUDE, &original);
    let mut limited = sandbox.program("sh");
    let ended = limited.args(["-c", r#"ulimit -c 0; ulimit -f 8; exec "$0" install claude"#, BINARY]).output().unwrap();
    assert!(!ended.status.success() && sandbox.read(CLAUDE) == original);
    said(&sandbox, &["install", "claude"]);
    assert!(sandbox.read(CLAUDE) == installed);
}
