//! The CPU time that an extension adds to one short run of Pi, its child processes included.

use std::fs;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::measure::take_turns;
use super::{PREDECESSOR, Report, Setup, TIME};
use crate::e2e::{Reply, Sandbox};
use crate::process::checked;

/// The kernel counts in hundredths of a second, so a sample is the mean of several runs.
const RUNS: usize = 3;
const TICKS_A_SECOND: f64 = 100.0;

pub(super) fn measure(setup: &Setup, report: &mut Report) -> Result<()> {
    let rounds = setup.times(9);
    report.heading(format!("Pi's start and one turn, CPU time with children, median of {rounds}"))?;
    let contenders = [setup.pi_sandbox()?, setup.pi_sandbox()?, setup.pi_sandbox()?];
    let [_, ours, theirs] = &contenders;
    checked(ours.command(&ours.binary).args(["install", "pi"]))?;
    checked(theirs.host().env("PI_OFFLINE", "1").arg("install").arg(setup.predecessor()?))?;
    // This also fills the cache of compiled TypeScript.
    for (sandbox, is_guarded) in contenders.iter().zip([false, true, true]) {
        ensure!(is_guarded != reads_a_denied_file(sandbox)?, "an extension is not at work");
    }

    let seconds = take_turns(&contenders, rounds, |sandbox| {
        let before = cpu_seconds()?;
        (0..RUNS).try_for_each(|_| run(sandbox, &[]).map(drop))?;
        Ok((cpu_seconds()? - before) / RUNS as f64)
    })?;
    let peaks = take_turns(&contenders, rounds.min(3), |sandbox| {
        run(sandbox, &[TIME, "--format=%M", "--output=peak"])?;
        Ok(sandbox.read("peak")?.trim().parse::<f64>()? / 1024.0)
    })?;
    let labels = ["Pi alone", "with toolgate", &format!("with pi-permission-system {}", PREDECESSOR.version)];
    for ((label, seconds), peak) in labels.iter().zip(&seconds).zip(peaks) {
        report.line(label, format!("{:>10.0} ms {peak:>8.1} MiB in Pi's own process", seconds * 1e3))?;
    }
    ensure!(seconds[2] > seconds[0], "the machine is too busy to tell the contenders apart");
    report.at_most(
        "added CPU time, against its predecessor's",
        (seconds[1] - seconds[0]) / (seconds[2] - seconds[0]),
        0.25,
    )
}

fn run(sandbox: &Sandbox, wrapper: &[&str]) -> Result<String> {
    let words = [wrapper, &["pi", "-p", "go"]].concat();
    checked(sandbox.command(words[0]).args(&words[1..]).env("PI_OFFLINE", "1"))
}

fn reads_a_denied_file(sandbox: &Sandbox) -> Result<bool> {
    let policy = json!({"permission": {"*": "allow", "path": {"*.env": "deny"}}});
    sandbox.write("~/.pi/agent/extensions/pi-permission-system/config.json", policy)?;
    sandbox.write(".env", "CANARY")?;
    sandbox.model.script([Reply::call("read", json!({"path": ".env"}))]);
    run(sandbox, &[])?;
    Ok(sandbox.model.tool_results().first().context("Pi made no call")?.contains("CANARY"))
}

/// The time used by every process that has ended in this namespace. Those that outlive Pi fall to process 1.
fn cpu_seconds() -> Result<f64> {
    let is_process = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().parse::<u32>().is_ok();
    let started = Instant::now();
    while fs::read_dir("/proc")?.flatten().filter(is_process).count() > 2 {
        ensure!(started.elapsed() < Duration::from_secs(10), "a process outlives Pi");
        thread::sleep(Duration::from_millis(2));
    }
    let mut ticks = 0.0;
    for file in ["/proc/1/stat", "/proc/self/stat"] {
        let stat = fs::read_to_string(file)?;
        // `cutime` and `cstime`, counted from the end of the program's name.
        for field in stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(13).take(2) {
            ticks += field.parse::<f64>()?;
        }
    }
    Ok(ticks / TICKS_A_SECOND)
}
