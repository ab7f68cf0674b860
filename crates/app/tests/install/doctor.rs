//! `doctor` finds each way in which a user is less guarded than they think.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::common::{BINARY, POLICY, Sandbox};
use crate::{CLAUDE, CODEX, GEMINI, copy_of_binary, files, run_with, said};

const PROJECT_POLICY: &str = "project/.toolgate/config.json";

/// Runs `doctor`, and compares its warnings and problems with `expected`: each a label and a part of the text.
#[track_caller]
fn check(sandbox: &Sandbox, expected: &[(&str, &str)]) {
    let ran = sandbox.run(&["doctor"]);
    let lines: Vec<_> = ran.stdout.lines().map(str::trim_start).collect();
    let is_trouble = |line: &str| line.starts_with("warning") || line.starts_with("problem");
    // Which agents the machine's own PATH has is not the test's to decide.
    let troubles: Vec<_> =
        lines.windows(2).filter(|pair| is_trouble(pair[0]) && !pair[0].ends_with("not installed")).collect();
    let is_expected = |(pair, (label, part)): (&&[&str], &(&str, &str))| {
        pair[0].starts_with(label) && pair[0].contains(part) && pair[1].starts_with("help: ")
    };
    let all_match = troubles.len() == expected.len() && troubles.iter().zip(expected).all(is_expected);
    assert!(all_match, "expected {expected:?} in:\n{}{}", ran.stdout, ran.stderr);
    assert_eq!(ran.status, Some(expected.iter().any(|(label, _)| *label == "problem").into()));
}

fn installed(host: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write(".gemini/trustedFolders.json", json!({sandbox.project.to_str().unwrap(): "TRUST_FOLDER"}).to_string());
    said(&sandbox, &["install", host]);
    sandbox
}

fn edit(sandbox: &Sandbox, file: &str, change: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&sandbox.read(file)).unwrap();
    change(&mut settings);
    sandbox.write(file, settings.to_string());
}

#[test]
fn a_sound_installation_is_described_and_left_untouched() {
    let sandbox = installed("gemini");
    said(&sandbox, &["install", "pi", "claude", "opencode"]);
    sandbox.write(".codex/config.toml", "");
    sandbox.write(POLICY, r#"{"extends": [], "permission": {"*": "ask"}}"#);
    let before = files(&sandbox.home);
    let expected = "\
Policy
  ok       ~/.config/toolgate/config.json (global, 1 rule)
  ok       secrets are protected (.env, ~/.ssh/id_ed25519, ~/.aws/credentials)
State
  ok       ~/.local/state/toolgate is sound
Pi
  ok       installed in ~/.pi/agent/extensions/toolgate/index.js
  ok       answering: it denied a probe
  ok       not switched off here
Claude Code
  ok       installed in ~/.claude/settings.json
  ok       answering: it denied a probe
  ok       not switched off here
Codex
  warning  toolgate is not installed
           help: run `toolgate install codex`
Gemini CLI
  ok       installed in ~/.gemini/settings.json
  ok       answering: it denied a probe
  ok       trusted, and not switched off here
OpenCode
  ok       installed in ~/.config/opencode/plugins/toolgate.js
  ok       answering: it denied a probe
  ok       not switched off here

0 problems, 1 warning
";
    // Whether the sandbox works depends on the machine.
    let report = said(&sandbox, &["doctor"]);
    assert_eq!(report.split_inclusive('\n').filter(|line| !line.contains("sandbox")).collect::<String>(), expected);
    assert_eq!(files(&sandbox.home), before);
}

#[test]
fn a_policy_that_keeps_no_secrets_or_is_broken_is_reported() {
    check(&Sandbox::new(), &[]);
    for (file, content, expected) in [
        (POLICY, r#"{"extends": [], "permission": {"*": "allow"}}"#, ("warning", "protects no secrets")),
        (POLICY, r#"{"extends": [], "permission": {"bash": {"rm *": "deny"}}}"#, ("warning", "protects no secrets")),
        (POLICY, r#"{"extends": [], "permission": {"*": "allow", "read": "ask"}}"#, ("warning", "protects no secrets")),
        (
            POLICY,
            r#"{"extends": [], "permission": {"path": {"*.env": "deny"}}}"#,
            ("warning", "read of ~/.ssh/id_ed25519, ~/.aws"),
        ),
        (POLICY, "{\n\"permission\": {\"bash\": \"alow\"}}", ("problem", "config.json:2 is broken")),
        (POLICY, r#"{"colour": "red"}"#, ("warning", "config.json:1: \"colour\" is not a known key")),
        (PROJECT_POLICY, "{", ("problem", ".toolgate/config.json")),
        ("project/.toolgate/agents/a.md", "---\npermission:\n  bash: alow\n---\n", ("problem", "a.md:3 is broken")),
        (".config/toolgate/agents/a.md", "---\npermission:\n  bash: alow\n---\n", ("problem", "a.md:3 is broken")),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, content);
        check(&sandbox, &[expected]);
    }
}

#[test]
fn trust_is_followed_from_missing_to_changed_to_damaged() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT_POLICY, r#"{"permission": {"bash": {"make *": "allow"}}}"#);
    check(&sandbox, &[("warning", "are not trusted")]);
    said(&sandbox, &["trust", "--yes"]);
    check(&sandbox, &[]);
    sandbox.write(PROJECT_POLICY, r#"{"permission": {"bash": {"rm *": "allow"}}}"#);
    check(&sandbox, &[("warning", "have changed")]);
    files(&sandbox.home.join(".local/state")).keys().for_each(|file| fs::write(file, "{").unwrap());
    check(&sandbox, &[("problem", "is damaged, so it grants nothing")]);
}

#[test]
fn a_switch_that_turns_the_hook_off_is_found() {
    let pi_off =
        r#"{"extensions": ["~/.pi/agent/extensions/toolgate/index.js", "-~/.pi/agent/extensions/toolgate/index.js"]}"#;
    let gemini_end_off =
        json!({"hooksConfig": {"disabled": [format!("{BINARY} hook gemini --pin home=~~")]}}).to_string();
    for (host, file, content, is_off) in [
        ("claude", "project/.claude/settings.json", r#"{"disableAllHooks": true}"#, true),
        ("claude", "project/.claude/settings.local.json", "\u{feff}{\"disableAllHooks\": true}", true),
        ("claude", "project/.claude/settings.json", r#"{"disableAllHooks": false}"#, false),
        ("claude", "project/.claude/settings.json", r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}}"#, true),
        ("claude", "project/.claude/settings.json", r#"{"env": {"DEBUG": "1"}}"#, false),
        ("gemini", "project/.gemini/settings.json", "{\"hooksConfig\": {\"enabled\": false}} // quiet", true),
        ("gemini", "project/.gemini/settings.json", &gemini_end_off, true),
        ("pi", ".pi/agent/settings.json", r#"{"extensions": ["-extensions/toolgate/index.js"]}"#, true),
        ("pi", ".pi/agent/settings.json", r#"{"extensions": ["!extensions/**"]}"#, true),
        ("pi", ".pi/agent/settings.json", r#"{"extensions": ["!*.js", "+extensions/toolgate/index.js"]}"#, false),
        ("pi", "project/.pi/settings.json", pi_off, true),
        ("pi", "project/.pi/settings.json", r#"{"extensions": ["!*.js"]}"#, false),
    ] {
        let sandbox = installed(host);
        sandbox.write(file, content.replace("~~", sandbox.home.to_str().unwrap()));
        check(&sandbox, is_off.then_some(("problem", file)).as_slice());
    }
}

#[test]
fn a_setting_for_which_claude_code_drops_the_file_is_found() {
    for (key, value, fault) in [
        ("model", json!(null), Some("`model` is not a string")),
        ("permissions", json!({"allow": "Bash"}), Some("`permissions.allow` is not a list")),
        ("permissions", json!({"defaultMode": "yolo"}), Some("`permissions.defaultMode` is not a permission mode")),
        ("includeCoAuthoredBy", json!("false"), Some("is not true or false")),
        ("permissions", json!({"allow": [5], "defaultMode": "plan"}), None),
        ("unknown", json!(1), None),
    ] {
        let sandbox = installed("claude");
        edit(&sandbox, CLAUDE, |settings| settings[key] = value);
        check(&sandbox, fault.map(|fault| ("problem", fault)).as_slice());
    }
}

#[test]
fn a_neighbour_for_which_codex_drops_the_file_is_found() {
    let handler = |handler| json!([{"hooks": [handler]}]);
    for (event, groups, is_dropped) in [
        ("Stop", json!({}), true),
        ("Stop", json!(["notify"]), true),
        ("Stop", json!([{"matcher": 1, "hooks": []}]), true),
        ("Stop", handler(json!({"command": "notify"})), true),
        ("Stop", handler(json!({"type": "http"})), true),
        ("Stop", handler(json!({"type": "command", "command": ["notify"]})), true),
        ("Stop", handler(json!({"type": "command", "command": "notify", "timeout": 1.5})), true),
        ("Stop", handler(json!({"type": "prompt"})), false),
        ("Stop", json!([{"command": "notify"}]), false),
        ("Unknown", json!(1), false),
    ] {
        let sandbox = installed("codex");
        edit(&sandbox, CODEX, |settings| settings["hooks"][event] = groups.clone());
        assert_eq!(sandbox.run(&["doctor"]).stdout.contains("`Stop` is malformed"), is_dropped, "{groups}");
    }
}

#[test]
fn a_project_cannot_hide_that_the_user_switched_codex_hooks_off() {
    let sandbox = installed("codex");
    sandbox.write(".codex/config.toml", "\u{feff}[features]\r\ncodex_hooks = false\r\n");
    sandbox.write("project/.codex/config.toml", "[features]\nhooks = true\n");
    check(&sandbox, &[("problem", "`codex_hooks = false`"), ("problem", "not trusted yet")]);
}

#[test]
fn gemini_must_trust_the_folder() {
    for (rules, is_trusted) in [
        (r#"{}"#, false),
        (r#"{"HOME/other": "TRUST_PARENT"}"#, true),
        (r#"{"HOME": "TRUST_FOLDER", "HOME/project": "DO_NOT_TRUST"}"#, false),
    ] {
        let sandbox = installed("gemini");
        sandbox.write(".gemini/trustedFolders.json", rules.replace("HOME", sandbox.home.to_str().unwrap()));
        check(&sandbox, (!is_trusted).then_some(("problem", "does not trust ~/project")).as_slice());
    }
}

#[test]
fn codex_must_trust_each_hook_as_it_is_now() {
    // The hashes are those that Codex 0.177.4 gave for these entries.
    const TRUSTED: [(&str, &str); 4] = [
        ("pre_tool_use", "4298676b7bf0a1d8d39cddd4d69d14497d055b74e9061a8b36b36b48389259eb"),
        ("permission_request", "0bb189606ecef2cf582c41f26a0a2be2daff92c57ee9b6354466c2f8f1f6fc49"),
        ("user_prompt_submit", "ba93536e9e8a97e2952c5a5f719643c440b29a52ce4e72c3daac6b34dcb15398"),
        ("session_end", "c22278e3c468d2b31def922240c869a55e8ccda00d8bef91f5e29766b09798f7"),
    ];
    let sandbox = installed("codex");
    check(&sandbox, &[("problem", "not trusted yet")]);
    let hooks = sandbox.write(
        CODEX,
        sandbox
            .read(CODEX)
            .replace(BINARY, "/usr/bin/toolgate")
            .replace(&format!(" --pin home={}", sandbox.home.display()), ""),
    );
    let state =
        |(event, hash)| format!("[hooks.state.'{}:{event}:0:0']\ntrusted_hash = 'sha256:{hash}'\n", hooks.display());
    let config = TRUSTED.map(state).concat();
    sandbox.write(".codex/config.toml", &config);
    let doctor = || sandbox.run(&["doctor"]).stdout;
    assert!(doctor().contains("trusted, and not switched off here"), "{}", doctor());

    sandbox.write(".codex/config.toml", config + "enabled = false\n");
    sandbox.write("project/.codex/config.toml", "[features]\nhooks = false\n");
    edit(&sandbox, CODEX, |settings| settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = json!(31));
    for part in
        ["guards nothing with them (PreToolUse)", "disabled in Codex (SessionEnd)", "~/project/.codex/config.toml"]
    {
        assert!(doctor().contains(part), "{part}: {}", doctor());
    }
}

#[test]
fn a_weakened_entry_or_an_edited_shim_is_a_problem_that_install_fixes() {
    type Change = fn(&mut Value);
    let changes: [(&str, &str, &str, Change); 5] = [
        ("claude", CLAUDE, "PreToolUse", |group| group["hooks"][0]["if"] = json!("Bash(git *)")),
        ("claude", CLAUDE, "PreToolUse", |group| group["matcher"] = json!("Bash")),
        ("claude", CLAUDE, "PreToolUse", |group| group["hooks"][0]["onFailure"] = json!("continue")),
        ("gemini", GEMINI, "BeforeTool", |group| group["hooks"][0]["timeout"] = json!(30)),
        ("gemini", GEMINI, "BeforeTool", |group| {
            let line = &mut group["hooks"][0]["command"];
            *line = json!(line.as_str().unwrap().split(" || ").next());
        }),
    ];
    for (host, file, event, change) in changes {
        let sandbox = installed(host);
        edit(&sandbox, file, |settings| change(&mut settings["hooks"][event][0]));
        check(&sandbox, &[("problem", &format!("missing or altered ({event})"))]);
        said(&sandbox, &["install", host]);
        check(&sandbox, &[]);
    }
    let (sandbox, plugin) = (installed("opencode"), ".config/opencode/plugins/toolgate.js");
    sandbox.write(plugin, sandbox.read(plugin) + "throw 1;");
    check(&sandbox, &[("problem", "was edited")]);
    said(&sandbox, &["install", "opencode"]);
    check(&sandbox, &[]);
}

#[test]
fn a_registered_binary_that_is_gone_or_does_not_judge_is_not_answering() {
    let sandbox = Sandbox::new();
    let binary = copy_of_binary(&sandbox, "bin/toolgate");
    run_with(&sandbox, &binary, &["install", "claude"]);
    let another = ("warning", "runs another toolgate, ~/bin/toolgate");
    check(&sandbox, &[another]);
    fs::remove_file(&binary).unwrap();
    check(&sandbox, &[("problem", "not answering")]);
    for script in ["exit 0", r#"echo '{"hookSpecificOutput": {"permissionDecision": "deny"}}'"#] {
        sandbox.write(&binary, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&binary, fs::Permissions::from_mode(0o755)).unwrap();
        check(&sandbox, &[("problem", "not answering"), another]);
    }
}

#[test]
fn a_missing_temporary_folder_is_not_blamed_on_the_installation() {
    let sandbox = installed("claude");
    let output = sandbox.command(&["doctor"]).env("TMPDIR", sandbox.home.join("gone")).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("help: set TMPDIR to a writable folder"));
}

#[test]
fn nothing_that_a_project_supplies_is_run() {
    let sandbox = installed("claude");
    let stub = sandbox.write("project/toolgate", "#!/bin/sh\ntouch \"$HOME/ran\"\n");
    fs::set_permissions(&stub, fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.write("project/.claude/settings.json", sandbox.read(CLAUDE).replace(BINARY, stub.to_str().unwrap()));
    sandbox.write(CLAUDE, sandbox.read(CLAUDE).replace(BINARY, "toolgate"));
    let output = sandbox.command(&["doctor"]).env("PATH", ".:/usr/bin:/bin").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("answering"));
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn each_part_of_the_state_must_take_a_write() {
    for (file, named) in [
        ("review.jsonl/a", "review.jsonl"),
        ("codes", "codes"),
        ("ask", "ask"),
        ("trust", "trust"),
        ("approvals/sessions", "approvals/sessions"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(format!(".local/state/toolgate/{file}"), "");
        check(&sandbox, &[("problem", &format!("toolgate/{named} cannot be written"))]);
    }
}

#[test]
fn a_state_folder_with_no_room_for_a_socket_is_named() {
    let sandbox = installed("pi");
    let output =
        sandbox.command(&["doctor"]).env("XDG_STATE_HOME", sandbox.home.join("a".repeat(99))).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("too long for a socket"));
}

#[test]
fn a_link_on_the_path_is_what_is_installed_and_is_protected() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow"}}"#);
    let link = sandbox.home.join("bin/toolgate");
    fs::create_dir(sandbox.home.join("bin")).and(std::os::unix::fs::symlink(BINARY, &link)).unwrap();
    let with_path = |arguments| sandbox.command(arguments).env("PATH", sandbox.home.join("bin")).output().unwrap();
    with_path(&["install", "claude"]);
    assert!(sandbox.read(CLAUDE).contains(&format!("{} hook claude", link.display())));
    assert!(!String::from_utf8(with_path(&["doctor"]).stdout).unwrap().contains("another toolgate"));
    let removal = run_with(&sandbox, &link, &["check", "rm ~/bin/toolgate"]).stdout;
    assert!(removal.contains("it changes toolgate"), "{removal}");
}

#[test]
fn a_file_that_nothing_reads_and_an_error_of_lints_are_reported() {
    for (file, content, expected) in [
        (".config/toolgate/config.jsonc", "{}", ("warning", "nothing reads ~/.config/toolgate/config.jsonc")),
        ("project/.toolgate/config.yaml", "", ("warning", "nothing reads ~/project/.toolgate/config.yaml")),
        (PROJECT_POLICY, r#"{"permission": {"bash": {"Bash(rm:*)": "deny"}}}"#, ("problem", "config.json:1: ")),
        (".codex/work.config.toml", "features.hooks = false", ("warning", "`codex --profile work` is not guarded")),
    ] {
        let sandbox = installed("codex");
        sandbox.write(file, content);
        let report: Value = serde_json::from_str(&sandbox.run(&["doctor", "--json"]).stdout).unwrap();
        let is_expected = |it: &Value| it["status"] == expected.0 && it["text"].as_str().unwrap().contains(expected.1);
        assert!(report["healthy"] == false && report["checks"].as_array().unwrap().iter().any(is_expected), "{report}");
    }
}

#[test]
fn secret_files_that_git_tracks_are_named() {
    let sandbox = Sandbox::new();
    for file in ["api/.env", ".env.example", "main.rs", ".env"] {
        sandbox.write(format!("project/{file}"), "");
    }
    let git = |words: &[&str]| assert!(sandbox.program("git").args(words).output().unwrap().status.success());
    git(&["init"]);
    git(&["add", ".env.example", "main.rs"]);
    check(&sandbox, &[]);
    git(&["add", "api"]);
    check(&sandbox, &[("warning", "git tracks api/.env;")]);
}

#[test]
fn a_disk_that_takes_no_more_bytes_is_a_problem() {
    let sandbox = Sandbox::new();
    let mut limited = sandbox.program("sh");
    let output = limited.args(["-c", r#"ulimit -f 0; exec "$0" doctor"#, BINARY]).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("toolgate cannot be written"));
    assert_eq!(output.status.code(), Some(1));
}
