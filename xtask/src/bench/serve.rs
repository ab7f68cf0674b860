//! The memory of one `toolgate serve`, with the log on, over calls that are all different.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Report, Setup};
use crate::process::Process;

/// The calls that are under way at once.
const WINDOW: usize = 50;

pub(super) fn measure(setup: &Setup, report: &mut Report) -> Result<()> {
    let total = setup.times(1_000_000);
    report.heading(format!("`serve` over {total} calls, allowed, denied and unanswerable"))?;
    let sandbox = setup.sandbox()?;
    let mut server = Process::spawn(sandbox.command(&sandbox.binary).arg("serve"))?;
    let request =
        |id: usize, method: &str, params| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    server.send(request(total, "session/start", json!({"session": "bench", "root": sandbox.project})))?;
    response(&mut server)?;

    let (started, mut early) = (Instant::now(), f64::NAN);
    for first in (0..total).step_by(WINDOW) {
        for number in first..first + WINDOW {
            let (tool, input, _) = call(number);
            let params = json!({"session": "bench", "id": number.to_string(), "tool": tool, "input": input});
            server.send(request(number, "tool/call", params))?;
        }
        for _ in 0..WINDOW {
            let response = response(&mut server)?;
            let (.., outcome) = call(response["id"].as_u64().context("an answer has no id")?.try_into()?);
            ensure!(response["result"]["outcome"] == outcome, "the answer is not {outcome}: {response}");
        }
        let done = first + WINDOW;
        if [total / 10, total / 2, total].contains(&done) {
            let (now, peak) = (mebibytes(&server, "VmRSS:")?, mebibytes(&server, "VmHWM:")?);
            let milliseconds = started.elapsed().as_secs_f64() * 1e3;
            report
                .line(&format!("after {done}"), format!("{milliseconds:>10.0} ms {now:>8.1} MiB, at most {peak:.1}"))?;
            early = if done == total / 10 { now } else { early };
        }
    }
    report.at_most("memory at the end, against that after a tenth", mebibytes(&server, "VmRSS:")? / early, 1.1)
}

/// A tool, its input, and the outcome under the starter policy.
fn call(number: usize) -> (&'static str, Value, &'static str) {
    match number % 4 {
        0 => ("bash", json!({"command": format!("git status && head -5 src/{number}.rs")}), "allow"),
        1 => ("read", json!({"path": format!("docs/{number}.md")}), "allow"),
        2 => ("read", json!({"path": format!("{number}/.env")}), "block"),
        _ => ("bash", json!({"command": format!("deploy --build {number}")}), "block"),
    }
}

/// The next line that is no event.
fn response(server: &mut Process) -> Result<Value> {
    loop {
        let message: Value = serde_json::from_str(&server.read_line()?)?;
        if message.get("method").is_none() {
            return Ok(message);
        }
    }
}

fn mebibytes(server: &Process, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", server.id()))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)).context("the server has ended")?;
    Ok(value.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}
