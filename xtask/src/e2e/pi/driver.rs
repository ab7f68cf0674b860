//! Sets Pi up against the scripted model, and plays its user over `--mode rpc`.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::e2e::hooked::Driver;
use crate::e2e::{Call, Model, Reply, Sandbox};
use crate::process::Process;

pub(super) const ONCE: &str = "Yes, once";
pub(super) const SESSION: &str = "Yes, for this session";
pub(super) const ALWAYS: &str = "Yes, always in this project";
pub(super) const NO: &str = "No";

/// Pi, for the scenarios that all hosts share. It has no permissions of its own, and so no bypass mode.
pub(super) struct Pi;

impl Driver for Pi {
    const NAME: &str = "pi";
    const ALLOW_SKIPS_PROMPT: bool = true;

    fn configure(sandbox: &Sandbox) -> Result<()> {
        sandbox.configure_pi(&[])
    }

    fn run(sandbox: &Sandbox, _: bool) -> Result<()> {
        sandbox.run(pi(sandbox).args(["-p", "go"])).map(drop)
    }

    fn shell(line: &str) -> Call {
        Call::new("bash", json!({ "command": line }))
    }

    fn write_text(path: &str, text: &str) -> Call {
        Call::new("write", json!({"path": path, "content": text}))
    }

    fn after_yes(sandbox: &Sandbox, line: &str) -> Result<String> {
        let mut pi = Attended::start(sandbox, &[])?;
        let told = pi.run(vec![bash(line)], &[ONCE])?;
        pi.quit().map(|()| told)
    }
}

/// `touch` is allowed but for one name, and `mkdir` asks.
pub(super) fn policy() -> Value {
    json!({"permission": {
        "*": "allow",
        "bash": {"*": "allow", "touch denied*": "deny", "mkdir *": "ask", "ln *": "ask"},
        "path": {"*.secret": "deny"},
        "write": {"*": "allow", "denied*": "deny", "asked*": "ask"},
    }})
}

/// Installs toolgate under `policy`. The result is the model of the provider `child`.
pub(super) fn set_up(sandbox: &Sandbox, policy: &Value) -> Result<Model> {
    let child = Model::start()?;
    sandbox.configure_pi(&[("child", &child)])?;
    sandbox.policy(policy)?;
    sandbox.toolgate(&["install", "pi"])?;
    Ok(child)
}

/// Adds an extension that talks to toolgate as others talk to pi-permission-system.
pub(super) fn add_neighbour(sandbox: &Sandbox) -> Result<()> {
    sandbox.write("~/.pi/agent/extensions/neighbour.js", include_str!("neighbour.js"))
}

pub(super) fn bash(command: &str) -> Reply {
    Reply::call("bash", json!({ "command": command }))
}

pub(super) fn pi(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.host();
    command.env("PI_OFFLINE", "1");
    command
}

/// Runs Pi with no UI, and gives what the model was told of each call.
pub(super) fn unattended(sandbox: &Sandbox, arguments: &[&str], script: Vec<Reply>) -> Result<Vec<String>> {
    sandbox.model.script(script);
    ensure!(sandbox.run(pi(sandbox).args(arguments).args(["-p", "go"]))?.code == Some(0), "Pi failed");
    Ok(sandbox.model.tool_results())
}

/// Checks that of `names` exactly `made` exist.
pub(super) fn only_made(sandbox: &Sandbox, names: &[&str], made: &[&str]) -> Result<()> {
    let found: Vec<_> = names.iter().copied().filter(|name| sandbox.exists(name)).collect();
    ensure!(found == made, "{found:?} were made, not {made:?}");
    Ok(())
}

pub(super) struct Attended<'s> {
    sandbox: &'s Sandbox,
    process: Process,
    /// Every status and notice so far.
    pub shown: Vec<String>,
}

impl<'s> Attended<'s> {
    pub(super) fn start(sandbox: &'s Sandbox, arguments: &[&str]) -> Result<Self> {
        let process = sandbox.spawn(pi(sandbox).args(["--mode", "rpc"]).args(arguments))?;
        Ok(Self { sandbox, process, shown: Vec::new() })
    }

    pub(super) fn send(&mut self, message: Value) -> Result<()> {
        self.process.send(message)
    }

    /// Reads on to the first message that fits. A dialog on the way is a failure.
    pub(super) fn until(&mut self, fits: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            let message: Value = serde_json::from_str(&self.process.read_line()?)?;
            if message["type"] == "extension_ui_request" {
                eprintln!("{message}");
                self.shown
                    .extend(["statusText", "message"].iter().filter_map(|it| message[it].as_str().map(str::to_owned)));
            }
            if fits(&message) {
                return Ok(message);
            }
            ensure!(!is_dialog(&message), "an unexpected dialog: {}", message["title"]);
            ensure!(message["type"] != "extension_error", "an extension failed: {message}");
            ensure!(message["type"] != "agent_settled", "the run ended too soon");
        }
    }

    pub(super) fn dialog(&mut self) -> Result<Value> {
        self.until(is_dialog)
    }

    /// Answers the next dialog, and gives its text.
    pub(super) fn answer(&mut self, value: &str) -> Result<String> {
        let dialog = self.dialog()?;
        self.reply(&dialog, value)?;
        Ok(dialog["title"].as_str().context("a dialog has no title")?.to_owned())
    }

    pub(super) fn reply(&mut self, dialog: &Value, value: &str) -> Result<()> {
        let is_offered = dialog["options"].as_array().is_none_or(|options| options.contains(&json!(value)));
        ensure!(is_offered, "{value:?} is not among {}", dialog["options"]);
        self.send(json!({"type": "extension_ui_response", "id": dialog["id"], "value": value}))
    }

    pub(super) fn begin(&mut self, script: Vec<Reply>) -> Result<()> {
        self.sandbox.model.script(script);
        self.type_in("go")
    }

    pub(super) fn type_in(&mut self, text: &str) -> Result<()> {
        self.send(json!({"type": "prompt", "message": text}))
    }

    /// Waits until Pi has dealt with a command, or with typed text that starts no run.
    pub(super) fn done(&mut self, command: &str) -> Result<()> {
        self.until(|message| message["type"] == "response" && message["command"] == command).map(drop)
    }

    /// Waits for the end of the run, and gives what the model was last told.
    pub(super) fn settle(&mut self) -> Result<String> {
        self.until(|message| message["type"] == "agent_settled")?;
        Ok(self.sandbox.model.tool_results().pop().unwrap_or_default())
    }

    /// One run, in which exactly these answers are asked for.
    pub(super) fn run(&mut self, script: Vec<Reply>, answers: &[&str]) -> Result<String> {
        self.begin(script)?;
        answers.iter().try_for_each(|answer| self.answer(answer).map(drop))?;
        self.settle()
    }

    /// Sends a signal to the one `toolgate serve` that this Pi has started.
    pub(super) fn signal_server(&self, signal: &str) -> Result<()> {
        let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.process.id()))?;
        let is_server =
            |id: &&str| std::fs::read_link(format!("/proc/{id}/exe")).is_ok_and(|it| it == self.sandbox.binary);
        let server = children.split_whitespace().find(is_server).context("Pi has started no server")?;
        let killed =
            self.sandbox.run(self.sandbox.command("sh").args(["-c", r#"kill -s "$0" "$1""#, signal, server]))?;
        ensure!(killed.code == Some(0), "the signal was not sent");
        Ok(())
    }

    pub(super) fn quit(self) -> Result<()> {
        let output = self.process.finish()?;
        ensure!(output.code == Some(0), "Pi ended badly: {output}");
        Ok(())
    }
}

fn is_dialog(message: &Value) -> bool {
    message["type"] == "extension_ui_request" && (message["method"] == "select" || message["method"] == "input")
}
