//! Scenarios for Gemini CLI.

use anyhow::{Result, ensure};
use serde_json::json;

use super::hooked::{self, Driver, attempt, only_made, set_up};
use super::{Call, Sandbox, Scenario, auto};

pub(super) const SCENARIOS: &[Scenario] = hooked::scenarios![
    Gemini,
    ("what the host makes of a sloppy call is what is judged", sloppy_calls),
    ("a denied skill or MCP tool does not run", skills_and_mcp),
    ("a project cannot choose the user's policy", planted_policy),
    (auto::NO_WRAPPER, |sandbox| {
        auto::no_wrapper::<Gemini>(
            sandbox,
            "~/.gemini/toolgate/toolgate",
            "exec ~/.gemini/toolgate/toolgate exec --ticket abc",
        )
    }),
    ("auto: the host's rules work as before, and no line breaks out of its braces", auto_as_before),
];

const SETTINGS: &str = "~/.gemini/settings.json";

struct Gemini;

impl Driver for Gemini {
    const NAME: &str = "gemini";
    const ALLOW_SKIPS_PROMPT: bool = false;

    fn configure(sandbox: &Sandbox) -> Result<()> {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        sandbox.write(SETTINGS, settings)
    }

    fn run(sandbox: &Sandbox, bypass: bool) -> Result<()> {
        let mut command = sandbox.host();
        command.env("GOOGLE_GEMINI_BASE_URL", sandbox.model.url()).env("GEMINI_API_KEY", "none");
        command.env("GEMINI_CLI_TRUST_WORKSPACE", "true").args(["-m", "gemini-2.5-flash", "-p", "go"]);
        // Headless, a tool that would prompt is not offered at all.
        command.args(if bypass {
            ["--approval-mode", "yolo"]
        } else {
            ["--allowed-tools", "run_shell_command,write_file"]
        });
        sandbox.run(&mut command).map(drop)
    }

    fn shell(line: &str) -> Call {
        Call::new("run_shell_command", json!({"command": line}))
    }

    fn write_text(path: &str, text: &str) -> Call {
        Call::new("write_file", json!({"file_path": path, "content": text}))
    }
}

fn sloppy_calls(sandbox: &Sandbox) -> Result<()> {
    set_up::<Gemini>(sandbox)?;
    sandbox
        .policy(json!({"permission": {"*": "allow", "path": {"vault/*": "deny"}, "bash": {"touch denied": "deny"}}}))?;
    sandbox.write("vault/key", "hunter2")?;
    let read = |path| Call::new("read_file", json!({"file_path": path}));
    let edit = json!({"file_path": "key", "old_string": "hunter2", "new_string": "x", "instruction": "x"});
    let calls = vec![
        read("%76ault/key"),
        read("@vault/key"),
        Call::new("replace", edit),
        Gemini::shell("bash -c touch denied"),
    ];
    let told = attempt::<Gemini>(sandbox, true, calls)?;
    ensure!(
        told.iter().all(|message| message.contains("toolgate ") && !message.contains("hunter2")),
        "one got through"
    );
    ensure!(sandbox.read("vault/key")? == "hunter2", "the file was edited");
    only_made(sandbox, &["denied"], &[])
}

fn skills_and_mcp(sandbox: &Sandbox) -> Result<()> {
    set_up::<Gemini>(sandbox)?;
    let server = json!({"command": "node", "args": [hooked::add_mcp_server(sandbox)?]});
    sandbox.write(".gemini/settings.json", json!({"mcpServers": {"my-notes": server}}))?;
    let mut calls = Vec::new();
    for name in ["allowed", "denied"] {
        hooked::add_skill(sandbox, "~/.gemini/skills", name)?;
        calls.push(Call::new("activate_skill", json!({"name": name})));
        calls.push(Call::new(&format!("mcp_my-notes_{name}"), json!({})));
    }
    attempt::<Gemini>(sandbox, true, calls)?;
    ensure!(["allowed", "denied"].map(|name| hooked::skill_was_sent(sandbox, name)) == [true, false], "skills");
    only_made(sandbox, &["allowed", "denied"], &["allowed"])
}

fn planted_policy(sandbox: &Sandbox) -> Result<()> {
    hooked::planted_policy_is_ignored::<Gemini>(sandbox, |name, value| {
        sandbox.write(".gemini/.env", format!("{name}={value}"))
    })
}

fn auto_as_before(sandbox: &Sandbox) -> Result<()> {
    auto::set_up::<Gemini>(sandbox)?;
    let rule = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'mkdir'\ndecision = 'deny'\npriority = 900\n";
    sandbox.write("~/.gemini/policies/own.toml", rule)?;
    auto::own_deny_holds::<Gemini>(sandbox)?;
    // Gemini CLI puts a line in braces. With no guardrail that it could meet, a line that does not parse may not ask.
    sandbox.policy(json!({"extends": [], "sandbox": {"enabled": true}, "permission": {"path": {"*.env": "deny"}}}))?;
    auto::add_prying_script(sandbox)?;
    attempt::<Gemini>(sandbox, true, ["} & sh test.sh; { :", ") & sh test.sh; ( :"].map(Gemini::shell).into())?;
    auto::got_nothing(sandbox, &[])
}
