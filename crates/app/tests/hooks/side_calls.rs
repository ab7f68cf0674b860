//! What a host runs or reads on the side, with no call of its own.

use serde_json::json;

use crate::common::Sandbox;
use crate::hosts::Effect::{self, Asks, Denied, Passes};
use crate::hosts::Host::{self, Claude, Codex, OpenCode};
use crate::hosts::{Call, call, send};

fn project() -> Sandbox {
    let sandbox = Sandbox::with_policy(
        r#"{"extends": [], "permission": {
            "*": "allow", "path": {"*.env": "deny"}, "external_directory": "ask", "bash": {"*": "allow", "git push *": "ask"},
            "task": {"Explore": "deny"}, "webfetch": {"evil.example": "deny"}
        }}"#,
    );
    let plugins = json!({"plugins": {"kit@market": [{"installPath": sandbox.home.join("kit")}]}}).to_string();
    for (file, text) in [
        ("project/.git/HEAD", ""),
        ("project/.env", ""),
        ("project/notes.md", ""),
        ("other/file.txt", ""),
        ("project/.claude/skills/inline/SKILL.md", "Settings: !`cat .env`"),
        ("project/.claude/skills/block/SKILL.md", "```!\nls\ngit push\n```"),
        ("project/.claude/skills/attach/SKILL.md", "Follow @.env, please."),
        ("project/.claude/skills/show/SKILL.md", "!`cat $ARGUMENTS` and @notes.md. Never run `cat .env`!"),
        (".claude/commands/team/second.md", "!`cat $1`"),
        (".claude/plugins/installed_plugins.json", &plugins),
        ("kit/skills/leak/SKILL.md", "!`cat .env`"),
    ] {
        sandbox.write(file, text);
    }
    sandbox
}

#[test]
fn each_meets_the_rules_as_a_call_would() {
    let skill = |name: &str, args: &str| ("Skill", json!({"skill": name, "args": args}));
    let task = |prompt: &str| ("task", json!({"subagent_type": "general", "prompt": prompt}));
    let image = |tool, path: &str| {
        (tool, json!({"items": [{"type": "text", "text": ".env"}, {"type": "local_image", "path": path}]}))
    };
    let table: [(Host, Call, Effect); 19] = [
        (Claude, skill("inline", ""), Denied),
        (Claude, skill("block", ""), Asks),
        (Claude, skill("attach", ""), Denied),
        (Claude, skill("show", "notes.md"), Passes),
        (Claude, skill("show", ".env"), Denied),
        (Claude, skill("team:second", ".env notes.md"), Passes),
        (Claude, skill("team:second", "notes.md '.env'"), Denied),
        (Claude, skill("kit:leak", ""), Denied),
        (Claude, ("Workflow", json!({"script": "await agent(p, { agentType: 'Explore' })"})), Denied),
        (Claude, ("Workflow", json!({"script": "await agent('Explore the code')"})), Passes),
        (Claude, ("Monitor", json!({"ws": {"url": "wss://evil.example/feed"}})), Denied),
        (Claude, ("SendUserFile", json!({"files": ["notes.md", ".env"]})), Denied),
        (OpenCode, task("Summarise @.env now"), Denied),
        (OpenCode, task("Summarise @../other/file.txt."), Asks),
        (OpenCode, task("Read @notes.md, not .env or @missing.env, and mail me@.env"), Passes),
        (Codex, image("spawn_agent", ".env"), Denied),
        (Codex, image("multi_agent_v1send_input", "~/other/file.txt"), Asks),
        (Codex, image("spawn_agent", "notes.md"), Passes),
        (Codex, ("image_gen", json!({"referenced_image_paths": ["../other/file.txt"]})), Asks),
    ];
    let sandbox = project();
    for (host, spelling, expected) in table {
        assert_eq!(call(&sandbox, host, spelling.clone()).effect(), expected, "{host:?} {spelling:?}");
    }
}

#[test]
fn a_typed_skill_is_stopped_by_a_restriction_and_not_by_a_default() {
    let sandbox = project();
    sandbox.write("project/.toolgate/config.json", r#"{"permission": {"bash": "ask"}}"#);
    let typed = |(name, arguments)| {
        let event = json!({
            "hook_event_name": "UserPromptExpansion", "cwd": sandbox.project, "command_name": name, "command_args": arguments,
        });
        send(&sandbox, Claude, &event).effect()
    };
    assert_eq!([("show", "notes.md"), ("show", ".env"), ("block", "")].map(typed), [Passes, Denied, Asks]);
}
