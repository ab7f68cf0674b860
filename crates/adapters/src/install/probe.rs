//! Whether what a host would run really denies a call.
//!
//! The probe has a policy, a state folder and a project of its own, so it reads none of the user's and logs nothing
//! there. The call is only ever judged.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use toolgate_domain::{Host, Places};

use super::Installer;
use super::command::{OR_BLOCK, quoted};
use super::hook_entries::Entry;
use crate::hosts::{self, HookSettings};
use crate::pins;

const CALL: &str = "toolgate-doctor-probe";
/// Finding this in the answer shows that the policy was read, and that the denial is not merely a failure.
const REASON: &str = "the probe met its rule";
const TIMEOUT: Duration = Duration::from_secs(10);

impl Installer {
    /// Runs a registered hook's command line as its host would.
    pub(super) fn probe_hook(&self, format: &HookSettings, entry: &Entry, scratch: &Path) -> io::Result<()> {
        let event = format.registrations.first().map(|gate| gate.event);
        let payload = json!({
            "hook_event_name": event, "session_id": CALL, "cwd": scratch.to_string_lossy(),
            "tool_name": format.shell_tool, "tool_input": {"command": CALL},
        });
        // A later pin replaces an earlier one. A command that has none finds its folders through the environment.
        let pins = if entry.command.pins.is_empty() { Vec::new() } else { scratch_pins(scratch)? };
        let command = entry.line().strip_suffix(OR_BLOCK).unwrap_or(entry.line());
        let line = format!("{command}{}{}", quoted(&pins), &entry.line()[command.len()..]);
        let answer = self.exchange(Command::new("/bin/sh").args(["-c", &line]), scratch, &[payload], None)?;
        ensure_denied(&answer, format.decision_pointer, "deny")
    }

    /// Speaks to `toolgate serve` as `host`'s shim would.
    pub(super) fn probe_server(&self, host: Host, scratch: &Path) -> io::Result<()> {
        let request =
            |id: u32, method: &str, params| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let root = scratch.to_string_lossy();
        let requests = [
            request(1, "session/start", json!({"session": CALL, "host": host.name(), "root": root})),
            request(2, "tool/call", json!({"session": CALL, "tool": "bash", "input": {"command": CALL}})),
        ];
        let answer = self.exchange(
            Command::new(&self.binary).arg("serve").args(scratch_pins(scratch)?),
            scratch,
            &requests,
            Some(2),
        )?;
        ensure_denied(&answer, "/result/outcome", "block")
    }

    /// Sends `messages`, and gives the line with the id `awaited`, or else the first line.
    fn exchange(
        &self,
        command: &mut Command,
        scratch: &Path,
        messages: &[Value],
        awaited: Option<u32>,
    ) -> io::Result<String> {
        let policy = json!({"permission": {"bash": {CALL: {"action": "deny", "reason": REASON}}}});
        fs::create_dir(scratch.join("toolgate"))?;
        fs::write(scratch.join("toolgate/config.json"), policy.to_string())?;
        let stderr = scratch.join("stderr");
        let path = std::env::join_paths(super::search_path()).map_err(io::Error::other)?;
        // HOME stays, since a command line may start with `~`.
        command.env_clear().env("HOME", &self.setup.places.home).env("PATH", path).current_dir(scratch);
        command.envs(["XDG_CONFIG_HOME", "XDG_STATE_HOME"].map(|name| (name, scratch)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&stderr)?).process_group(0);
        let mut child = command.spawn()?;

        let mut stdin = child.stdin.take();
        // If the program has already ended, the missing answer is reported instead.
        _ = stdin.iter_mut().try_for_each(|stdin| messages.iter().try_for_each(|message| writeln!(stdin, "{message}")));
        // A hook reads to the end of its input, where a server would stop.
        let _open_stdin = stdin.filter(|_| awaited.is_some());
        let lines =
            child.stdout.take().into_iter().flat_map(|stdout| BufReader::new(stdout).lines().map_while(Result::ok));
        let mut answers = lines.filter(move |line| awaited.is_none_or(|id| parse(line)["id"] == id));
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(answers.next()));
        let answer = receiver.recv_timeout(TIMEOUT);
        _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        child.wait()?;

        let answer = answer.map_err(|_| io::Error::other(format!("no answer within {} seconds", TIMEOUT.as_secs())))?;
        let complaint = String::from_utf8_lossy(&fs::read(&stderr)?).into_owned();
        answer.ok_or_else(|| io::Error::other(complaint.lines().next().unwrap_or("it ended without an answer")))
    }
}

/// The options that put every location in `scratch`.
fn scratch_pins(scratch: &Path) -> io::Result<Vec<String>> {
    let own = scratch.join("toolgate");
    let hosts = hosts::all().map(|host| (host, scratch.to_owned())).collect();
    let places = Places { config: own.clone(), state: own, hosts, ..Places::under(scratch) };
    pins::arguments(&pins::of(&places)).map_err(|_| io::Error::other("the temporary folder's path is not UTF-8"))
}

fn parse(line: &str) -> Value {
    serde_json::from_str(line).unwrap_or_default()
}

fn ensure_denied(answer: &str, pointer: &str, denial: &str) -> io::Result<()> {
    match parse(answer).pointer(pointer).is_some_and(|decision| decision == denial) && answer.contains(REASON) {
        true => Ok(()),
        false => Err(io::Error::other(format!("to a denied call it said: {}", crate::terminal::excerpt(answer, 200)))),
    }
}
