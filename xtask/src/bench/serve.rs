//! The memory of one `toolgate serve`, with the log on, over calls that are all different.

use std::fmt::Display;
use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;

use super::{Report, Setup};
use crate::process::Process;

/// The calls that are under way at once.
const WINDOW: usize = 50;

#[derive(Deserialize)]
struct Response {
    id: usize,
    result: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    outcome: String,
}

pub(super) fn measure(setup: &Setup, report: &mut Report) -> Result<()> {
    let total = setup.times(1_000_000);
    report.heading(format!("`serve` over {total} calls, allowed, denied and unanswerable"))?;
    let sandbox = setup.sandbox()?;
    let mut server = Process::spawn(sandbox.command(&sandbox.binary).arg("serve"))?;
    server.send(request(total, "session/start", json!({"session": "bench", "root": sandbox.project})))?;
    response(&mut server)?;

    let (started, mut early) = (Instant::now(), f64::NAN);
    for first in (0..total).step_by(WINDOW) {
        let requests = (first..first + WINDOW).map(|number| {
            let (tool, input, _) = call(number);
            let params = format!(r#"{{"session":"bench","id":"{number}","tool":"{tool}","input":{{{input}}}}}"#);
            request(number, "tool/call", params)
        });
        server.send(requests.collect::<Vec<_>>().join("\n"))?;
        for _ in 0..WINDOW {
            let line = response(&mut server)?;
            let Response { id, result } = serde_json::from_str(&line).with_context(|| line.clone())?;
            let (.., outcome) = call(id);
            ensure!(result.outcome == outcome, "the answer is not {outcome}: {line}");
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

/// Written as text, since this program is not optimised and must keep ahead of the server.
fn request(id: usize, method: &str, params: impl Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#)
}

/// A tool, the one field of its input, and the outcome under the starter policy.
fn call(number: usize) -> (&'static str, String, &'static str) {
    match number % 4 {
        0 => ("bash", format!(r#""command":"git status && head -5 src/{number}.rs""#), "allow"),
        1 => ("read", format!(r#""path":"docs/{number}.md""#), "allow"),
        2 => ("read", format!(r#""path":"{number}/.env""#), "block"),
        _ => ("bash", format!(r#""command":"deploy --build {number}""#), "block"),
    }
}

/// The next line that is no event.
fn response(server: &mut Process) -> Result<String> {
    loop {
        let line = server.read_line()?;
        if !line.contains(r#""method":"#) {
            return Ok(line);
        }
    }
}

fn mebibytes(server: &Process, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", server.id()))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)).context("the server has ended")?;
    Ok(value.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}
