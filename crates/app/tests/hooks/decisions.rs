//! One policy, five hosts.

use std::os::unix::fs::symlink;

use crate::hosts::Host::{self, Claude, Codex, Gemini, OpenCode, Pi};
use serde_json::{Value, json};

use crate::common::{Sandbox, run};
use crate::hosts::Effect::{self, Asks, Denied, Passes};
use crate::hosts::{self, Call, Heard, call, hear, payload, send, shell, with};

const POLICY: &str = r#"{"permission": {
    "*": "allow",
    "bash": {"*": "allow", "git status *": "allow", "git push *": "ask", "rm -rf *": "deny", "make *": "defer"},
    "read": "allow",
    "path": {"*.env": "deny"},
    "edit": {"*": "allow", "./Cargo.lock": "ask"},
    "external_directory": "ask",
    "mcp": {"*": "ask", "notes:get": "allow", "notes_drop": "deny"},
    "skill": {"deploy": "deny"},
    "task": {"*": "allow", "admin": "ask"},
    "webfetch": {"*": "ask", "docs.example": "allow", "evil.example": "deny"}
}}"#;

fn project() -> Sandbox {
    let sandbox = Sandbox::with_policy(POLICY);
    for file in ["project/.env", "project/src/main.rs", "project/Cargo.lock", "elsewhere/notes.txt"] {
        sandbox.write(file, "x");
    }
    symlink(".env", sandbox.project.join("link")).unwrap();
    sandbox
}

#[derive(Debug, Clone, Copy)]
enum Act {
    Run(&'static str),
    Read(&'static str),
    Write(&'static str),
    Edit(&'static str),
    /// In a folder, with a filter.
    Grep(&'static str, Option<&'static str>),
    Find(&'static str),
    /// A tool of the server `notes`, with its input as JSON.
    Mcp(&'static str, &'static str),
    Skill(&'static str),
    Task(&'static str),
    Fetch(&'static str),
}

/// The call by which `host` does `act`, if it has a tool for that.
fn spelled(act: Act, host: Host) -> Option<Call> {
    let mcp = |get, drop, other, tool, input| {
        let name = if tool == "get" {
            get
        } else if tool == "drop" {
            drop
        } else {
            other
        };
        (name, serde_json::from_str::<Value>(input).unwrap())
    };
    Some(match (act, host) {
        (Act::Run(line), _) => shell(host, line),
        (Act::Write(path), _) => hosts::write(host, path, "x"),
        (Act::Read(path), Claude) => ("Read", json!({"file_path": path})),
        (Act::Read(path), Codex) => ("view_image", json!({"path": path})),
        (Act::Read(path), Gemini) => ("read_file", json!({"file_path": path})),
        (Act::Read(path), OpenCode) => ("read", json!({"filePath": path})),
        (Act::Read(path), _) => ("read", json!({"path": path})),
        (Act::Edit(path), Claude) => ("Edit", json!({"file_path": path})),
        (Act::Edit(path), Codex) => {
            ("apply_patch", json!({"command": format!("*** Begin Patch\n*** Update File: {path}")}))
        }
        (Act::Edit(path), Gemini) => ("replace", json!({"file_path": path})),
        (Act::Edit(path), OpenCode) => ("edit", json!({"filePath": path})),
        (Act::Edit(path), _) => ("edit", json!({"path": path, "edits": []})),
        (Act::Grep(..) | Act::Find(_) | Act::Skill(_) | Act::Fetch(_), Codex) => return None,
        (Act::Grep(path, glob), Claude) => ("Grep", json!({"pattern": "x", "path": path, "glob": glob})),
        (Act::Grep(path, glob), Gemini) => {
            ("grep_search", json!({"pattern": "x", "dir_path": path, "include_pattern": glob}))
        }
        (Act::Grep(path, glob), OpenCode) => ("grep", json!({"pattern": "x", "path": path, "include": glob})),
        (Act::Grep(path, glob), _) => ("grep", json!({"pattern": "x", "path": path, "glob": glob})),
        (Act::Find(path), Claude) => ("Glob", json!({"pattern": "*", "path": path})),
        (Act::Find(path), Gemini) => ("glob", json!({"pattern": "*", "dir_path": path})),
        (Act::Find(path), OpenCode) => ("glob", json!({"pattern": "*", "path": path})),
        (Act::Find(path), _) => ("find", json!({"pattern": "*", "path": path})),
        (Act::Mcp(tool, input), Gemini) => mcp("mcp_notes_get", "mcp_notes_drop", "mcp_notes_put", tool, input),
        (Act::Mcp(tool, input), OpenCode) => mcp("notes_get", "notes_drop", "notes_put", tool, input),
        (Act::Mcp(tool, input), _) => mcp("mcp__notes__get", "mcp__notes__drop", "mcp__notes__put", tool, input),
        (Act::Skill(name), Claude) => ("Skill", json!({"skill": name})),
        (Act::Skill(name), Gemini) => ("activate_skill", json!({"name": name})),
        (Act::Skill(name), _) => ("skill", json!({"name": name})),
        (Act::Task(name), Claude) => ("Agent", json!({"subagent_type": name})),
        (Act::Task(name), Codex) => ("collaborationspawn_agent", json!({"agent_type": name})),
        (Act::Task(name), Gemini) => ("invoke_agent", json!({"agent_name": name})),
        (Act::Task(name), _) => ("task", json!({"subagent_type": name})),
        (Act::Fetch(url), Claude) => ("WebFetch", json!({"url": url})),
        (Act::Fetch(url), Gemini) => {
            ("web_fetch", json!({"prompt": format!("compare https://docs.example/ and {url} now")}))
        }
        (Act::Fetch(url), _) => ("webfetch", json!({"url": url})),
    })
}

#[test]
fn one_table_of_calls_gets_the_same_decisions_on_all_five_hosts() {
    let table = [
        (Act::Run("git status && ls src"), Passes),
        (Act::Run("git status; git push"), Asks),
        (Act::Run("git push; rm -fr src"), Denied),
        (Act::Run("bash -c 'cat .env'"), Denied),
        (Act::Run("toolgate approve abc123"), Denied),
        (Act::Read("src/main.rs"), Passes),
        (Act::Read("src/../.env"), Denied),
        (Act::Read("link"), Denied),
        (Act::Read("../elsewhere/notes.txt"), Asks),
        (Act::Write("src/new.rs"), Passes),
        (Act::Write("prod.env"), Denied),
        (Act::Write(".toolgate/config.json"), Asks),
        (Act::Edit("src/main.rs"), Passes),
        (Act::Edit("Cargo.lock"), Asks),
        (Act::Edit(".env"), Denied),
        (Act::Grep("src", None), Passes),
        (Act::Grep(".", Some("*.rs")), Passes),
        (Act::Grep(".", None), Asks),
        (Act::Find("."), Passes),
        (Act::Find("../elsewhere"), Asks),
        (Act::Mcp("get", r#"{"path": "src/main.rs"}"#), Passes),
        (Act::Mcp("get", r#"{"path": ".env"}"#), Denied),
        (Act::Mcp("put", r#"{"path": "src/main.rs"}"#), Asks),
        (Act::Mcp("drop", r#"{"path": "src/main.rs"}"#), Denied),
        (Act::Mcp("get", r#"{"paths": ["src/main.rs", ".env"]}"#), Denied),
        (Act::Mcp("get", r#"{"file_path": ".env"}"#), Denied),
        (Act::Skill("greet"), Passes),
        (Act::Skill("deploy"), Denied),
        (Act::Task("reviewer"), Passes),
        (Act::Task("admin"), Asks),
        (Act::Fetch("https://docs.example/page"), Passes),
        (Act::Fetch("https://other.example/"), Asks),
        (Act::Fetch("https://docs.example@EVIL.example/"), Denied),
    ];
    let sandbox = project();
    let mut wrong = Vec::new();
    for (act, expected) in table {
        for host in [Pi, Claude, Codex, Gemini, OpenCode] {
            let heard = spelled(act, host).map(|spelling| call(&sandbox, host, spelling));
            wrong.extend(heard.filter(|heard| heard.effect() != expected).map(|heard| (act, host, heard)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_host_is_judged_by_its_own_reading_of_a_call() {
    let table: [(Host, Call, Effect); 31] = [
        (Claude, ("Grep", json!({"pattern": "x", "path": "~/elsewhere"})), Asks),
        (Claude, ("Grep", json!({"pattern": "x", "type": "rust"})), Passes),
        (Claude, ("Grep", json!({"pattern": "x", "type": "rust", "glob": "*.md,.env"})), Asks),
        (Claude, ("Glob", json!({"pattern": "/etc/**/*.conf"})), Asks),
        (Claude, ("Monitor", json!({"command": "rm -rf src"})), Denied),
        (Claude, ("Artifact", json!({"file_paths": ["src/main.rs", ".env"]})), Denied),
        (Claude, ("Skill", json!({"skill": " /deploy"})), Denied),
        (Claude, ("Agent", json!({"subagent_type": "\u{ff21}d_min"})), Asks),
        (Claude, ("mcp__notes__get", json!({"paths": [1, ".env"]})), Denied),
        (Codex, ("apply_patch", json!({"command": "*** Update File: src/main.rs\n@@\n *** Add File: .env"})), Passes),
        (Gemini, ("run_shell_command", json!({"command": "\u{a0}rm -rf src"})), Denied),
        (Gemini, ("run_shell_command", json!({"command": "cat .env\u{feff}"})), Denied),
        (Codex, ("Bash", json!({"command": "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: .env\nE"})), Denied),
        (Codex, shell(Codex, "cd src && apply_patch <<'E'\n*** Update File: Cargo.lock\nE"), Passes),
        (Codex, shell(Codex, "cd src && apply_patch <<'E'\n*** Update File: ../link\nE"), Denied),
        (Codex, shell(Codex, "true; apply_patch <<'E'\n*** Add File: .env\nE"), Asks),
        (Gemini, ("read_file", json!({"file_path": "%2eenv"})), Denied),
        (Gemini, ("read_file", json!({"file_path": "@link"})), Denied),
        (Gemini, ("run_shell_command", json!({"command": "cat notes.txt", "dir_path": "../elsewhere"})), Asks),
        (Gemini, ("run_shell_command", json!({"command": "bash -c git push"})), Asks),
        (Gemini, ("read_many_files", json!({"include": ["src/*.rs", ".env"]})), Denied),
        (Gemini, ("read_many_files", json!({"include": [".ENV"]})), Denied),
        (Gemini, ("read_many_files", json!({"include": ["src\\..\\.env"]})), Denied),
        (Gemini, ("read_many_files", json!({"include": ["../PROJECT/LINK"]})), Denied),
        (Gemini, ("read_many_files", json!({"include": ["SRC/*.rs"]})), Passes),
        (OpenCode, ("bash", json!({"command": "cat notes.txt", "workdir": "../elsewhere"})), Asks),
        (OpenCode, ("grep", json!({"pattern": "x", "path": "Cargo.lock"})), Asks),
        (OpenCode, ("grep", json!({"pattern": "x", "path": "missing"})), Asks),
        (OpenCode, ("grep", json!({"pattern": "x", "path": "src/main.rs"})), Passes),
        (OpenCode, ("read", json!({"filePath": "~/elsewhere/notes.txt"})), Passes),
        (OpenCode, ("apply_patch", json!({"patchText": "*** Update File: src/main.rs\n*** Move to: a.env"})), Denied),
    ];
    let sandbox = project();
    for (host, spelling, expected) in table {
        assert_eq!(call(&sandbox, host, spelling.clone()).effect(), expected, "{host:?} {spelling:?}");
    }
}

#[test]
fn only_an_allow_that_was_meant_skips_the_hosts_prompt() {
    let sandbox = project();
    let table = [
        (shell(Claude, "git status"), Heard::SkipPrompt),
        (("Read", json!({"file_path": "src/main.rs"})), Heard::SkipPrompt),
        (shell(Claude, "git status && npm test"), Heard::NoOpinion),
        (shell(Claude, "make"), Heard::NoOpinion),
        (("WebSearch", json!({"query": "x"})), Heard::NoOpinion),
        (("Bash", json!({"command": "git status", "dangerouslyDisableSandbox": true})), Heard::NoOpinion),
    ];
    for (spelling, expected) in table {
        assert_eq!(call(&sandbox, Claude, spelling.clone()), expected, "{spelling:?}");
    }
}

#[test]
fn codexs_prompt_is_answered_only_where_that_lifts_no_sandbox() {
    let sandbox = project();
    let prompted = |spelling| {
        send(&sandbox, Codex, &with(payload(&sandbox, Codex, spelling), "hook_event_name", "PermissionRequest"))
    };
    let spellings = [("mcp__notes__get", json!({})), ("mcp__notes__put", json!({})), shell(Codex, "git status")];
    assert_eq!(spellings.map(prompted), [Heard::SkipPrompt, Heard::NoOpinion, Heard::NoOpinion]);
}

#[test]
fn a_bookkeeping_tool_is_left_alone_unless_a_rule_denies_it_by_name() {
    let sandbox =
        Sandbox::with_policy(r#"{"permission": {"*": "deny", "TodoWrite": "deny", "ExitPlanMode": "allow"}}"#);
    let heard = ["TaskList", "ExitPlanMode", "TodoWrite"].map(|tool| call(&sandbox, Claude, (tool, json!({}))));
    assert_eq!((&heard[..2], heard[2].effect()), (&[Heard::NoOpinion, Heard::NoOpinion][..], Denied));
}

#[test]
fn a_calls_folder_moves_its_relative_paths_but_not_the_project() {
    let sandbox = project();
    for host in [Claude, Codex] {
        let from = |folder: &str, line| {
            let folder = sandbox.home.join(folder).display().to_string();
            send(&sandbox, host, &with(payload(&sandbox, host, shell(host, line)), "cwd", folder)).effect()
        };
        let effects = [
            from("project/src", "cat ../Cargo.toml"),
            from("project/src", "cat ../link"),
            from("elsewhere", "cat notes.txt"),
        ];
        assert_eq!(effects, [Passes, Denied, Asks], "{host:?}");
    }
}

#[test]
fn a_named_agent_meets_its_own_rules() {
    let sandbox = project();
    sandbox.write(".config/toolgate/agents/reviewer.md", "---\npermission:\n  bash:\n    \"git *\": deny\n---\n");
    for host in [Claude, Codex] {
        let by = |agent: &str| {
            send(&sandbox, host, &with(payload(&sandbox, host, shell(host, "git status")), "agent_type", agent))
                .effect()
        };
        assert_eq!([by("reviewer"), by("builder")], [Denied, Passes], "{host:?}");
    }
}

#[test]
fn gemini_shows_an_ask_only_if_the_user_says_that_a_person_is_present() {
    let sandbox = project();
    let asked = payload(&sandbox, Gemini, shell(Gemini, "git push"));
    for arguments in [["hook", "gemini", "--attended"], ["hook", "--attended", "gemini"]] {
        let ran = run(sandbox.command(&arguments), asked.to_string().as_bytes());
        assert!(matches!(hear(Gemini, &asked, &ran), Heard::Dialog(_)));
    }
    assert!(matches!(send(&sandbox, Gemini, &asked), Heard::Blocked(_)));
}

#[test]
fn a_typed_skill_meets_its_rule_and_a_shell_variable_does_not() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"skill": {"*": "deny", "greet": "allow", "ship": "ask"}}}"#);
    for skill in ["greet", "deploy"] {
        sandbox.write(format!("project/.agents/skills/{skill}/SKILL.md"), "");
    }
    let typed = |event: &str, field: &str, text: &str| -> Value {
        json!({"hook_event_name": event, "cwd": sandbox.project, field: text})
    };
    let on_claude = |name| send(&sandbox, Claude, &typed("UserPromptExpansion", "command_name", name)).effect();
    let on_codex = |prompt| send(&sandbox, Codex, &typed("UserPromptSubmit", "prompt", prompt)).effect();
    assert_eq!(["greet", "ship", "deploy"].map(on_claude), [Passes, Asks, Denied]);
    assert_eq!(["$greet and $PATH", "$greet, then $deploy."].map(on_codex), [Passes, Denied]);
}
