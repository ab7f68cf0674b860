//! An allow never skips a prompt that a host's own rules could be behind.

use serde_json::json;

use crate::common::Sandbox;
use crate::hosts::Heard::{NoOpinion, SkipPrompt};
use crate::hosts::Host::{Claude, Codex, OpenCode};
use crate::hosts::{call, hear, hook, payload, send, shell, with};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in ["project/.git/HEAD", "project/src/main.rs", "project/private/db.txt"] {
        sandbox.write(file, "x");
    }
    sandbox
}

#[test]
fn claude_codes_rules_reach_every_spelling_from_every_file() {
    let deny = json!({"permissions": {"deny": ["Read(./Private/**)"], "ask": ["Bash(git log:*)"], "allow": ["Bash"]}});
    for file in [
        ".claude/settings.json",
        ".claude/remote-settings.json",
        "project/.claude/settings.json",
        "project/.claude/settings.local.json",
    ] {
        let sandbox = project();
        let lines = ["xxd private/db.txt", "grep -r x .", "timeout 5 git -P log", "xxd src/main.rs", "git status"];
        let heard = || lines.map(|line| call(&sandbox, Claude, shell(Claude, line)));
        assert_eq!(heard(), [const { SkipPrompt }; 5]);
        sandbox.write(file, deny.to_string());
        assert_eq!(heard(), [NoOpinion, NoOpinion, NoOpinion, SkipPrompt, SkipPrompt], "{file}");
    }
}

#[test]
fn the_repositorys_personal_file_counts_in_a_subfolder() {
    let sandbox = project();
    sandbox.write("project/.claude/settings.local.json", r#"{"permissions": {"deny": ["Read(/src/main.rs)"]}}"#);
    let folder = sandbox.project.join("src");
    let event = with(payload(&sandbox, Claude, shell(Claude, "xxd main.rs")), "cwd", folder.to_str());
    let mut command = hook(&sandbox, Claude);
    command.env("CLAUDE_PROJECT_DIR", &folder);
    assert_eq!(hear(Claude, &event, &crate::common::run(command, event.to_string().as_bytes())), NoOpinion);
}

#[test]
fn a_file_that_cannot_be_read_could_hold_any_rule() {
    for (host, file, text) in [
        (Claude, "project/.claude/settings.json", "{"),
        (Claude, "project/.claude/settings.json/a", ""),
        (Claude, "project/.claude/settings.local.json", r#"{"permissions": {"deny": "Bash"}}"#),
        (OpenCode, "project/opencode.jsonc", "[1"),
    ] {
        let sandbox = project();
        sandbox.write(file, text);
        let read = if host == Claude {
            ("Read", json!({"file_path": "src/main.rs"}))
        } else {
            ("read", json!({"filePath": "src/main.rs"}))
        };
        assert_eq!(
            [shell(host, "git status"), shell(host, "echo a"), read].map(|it| call(&sandbox, host, it)),
            [const { NoOpinion }; 3],
            "{file}"
        );
        assert!(call(&sandbox, host, shell(host, "cat .env")).reason().contains("denied"));
    }
}

#[test]
fn opencodes_rules_count_with_their_exceptions_and_only_on_opencode() {
    let sandbox = project();
    sandbox.write(
        ".config/opencode/opencode.json",
        r#"{"permission": {"bash": {"git *": "ask"}, "read": {"private/*": "deny"}}}"#,
    );
    sandbox.write("project/opencode.json", r#"{"permission": {"bash": {"git status *": "allow"}}}"#);
    let lines = ["git log", "xxd private/db.txt", "git status", "ls"];
    assert_eq!(
        lines.map(|line| call(&sandbox, OpenCode, shell(OpenCode, line))),
        [NoOpinion, NoOpinion, SkipPrompt, SkipPrompt]
    );
    assert_eq!(lines.map(|line| call(&sandbox, Claude, shell(Claude, line))), [const { SkipPrompt }; 4]);
    let explained = sandbox.run(&["check", "--host", "opencode", "git log"]).stdout;
    assert!(explained.starts_with("ask (deferred") && explained.contains("opencode.json"), "{explained}");
    assert!(!explained.contains("To allow it"), "{explained}");
}

#[test]
fn codexs_own_ask_about_an_mcp_tool_stays() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"mcp": "allow"}}"#);
    sandbox.write(".codex/config.toml", "[mcp_servers.my-notes.tools.drop]\napproval_mode = 'prompt'\n");
    let prompted = |tool| {
        send(
            &sandbox,
            Codex,
            &with(payload(&sandbox, Codex, (tool, json!({}))), "hook_event_name", "PermissionRequest"),
        )
    };
    assert_eq!(["mcp__my_notes__get", "mcp__my_notes__drop"].map(prompted), [SkipPrompt, NoOpinion]);
}
