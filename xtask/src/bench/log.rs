//! The commands that read the review log, over a long one and one ten times as long.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::measure::Contender;
use super::{Report, Setup, corpus, hook, scaling};
use crate::e2e::Sandbox;
use crate::process::checked;

const MAX_MEGABYTES: f64 = 200.0;
const MEGABYTES_IN_A_MEBIBYTE: f64 = 1.048_576;

/// Each with what its output must hold.
const COMMANDS: [(&[&str], &str); 3] = [
    (&["log", "--summary"], "`toolgate suggest` proposes"),
    (&["suggest"], " 1. "),
    (&["diff", "starter", "new.json"], "would be decided differently"),
];

pub(super) fn measure(setup: &Setup, report: &mut Report) -> Result<()> {
    report.heading("A review log made from the corpus, whole process, one run")?;
    let mut sandbox = setup.sandbox()?;
    let bash = json!({"git *": "allow", "go *": "allow", "rm *": "deny"});
    sandbox.write("new.json", json!({"permission": {"*": "ask", "bash": bash}}))?;
    let entries = real_entries(setup, &sandbox)?;
    let sizes = [100_000, 1_000_000].map(|lines| setup.times(lines));
    let mut runs = [Vec::new(), Vec::new()];
    for (lines, runs) in sizes.into_iter().zip(&mut runs) {
        write_log(&sandbox, &entries, lines)?;
        for (arguments, expected) in COMMANDS {
            let contender = Contender::toolgate(sandbox, arguments, "", expected)?;
            runs.push(contender.figures()?);
            sandbox = contender.sandbox;
        }
    }
    let [short, long] = runs;
    for (((arguments, _), short), long) in COMMANDS.into_iter().zip(short).zip(long) {
        report.figures(&format!("{}, {} lines", arguments[0], sizes[0]), short)?;
        report.figures(&format!("{}, {} lines", arguments[0], sizes[1]), long)?;
        report.at_most("time", long.seconds / short.seconds, scaling::TARGET)?;
        let megabytes = long.mebibytes * MEGABYTES_IN_A_MEBIBYTE;
        let text = format!("memory: {megabytes:.0} MB; the target is under {MAX_MEGABYTES} MB");
        report.verdict(megabytes < MAX_MEGABYTES, text)?;
    }
    Ok(())
}

/// What the hook logs for each command.
fn real_entries(setup: &Setup, sandbox: &Sandbox) -> Result<Vec<Value>> {
    let commands = corpus::commands(setup, sandbox)?;
    let count = setup.times(commands.len());
    for command in &commands[..count] {
        sandbox.write("~/payload", hook::payload(sandbox, command))?;
        let payload = File::open(sandbox.path("~/payload"))?;
        checked(sandbox.command(&sandbox.binary).args(["hook", "claude"]).stdin(payload))?;
    }
    let log = checked(sandbox.command(&sandbox.binary).args(["log", "--json", "-n", &count.to_string()]))?;
    ensure!(log.lines().count() == count, "not every call was logged");
    log.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

/// Repeats the entries. Two commands in three get a further word, so that remembering answers gains little.
fn write_log(sandbox: &Sandbox, entries: &[Value], lines: usize) -> Result<()> {
    let mut log = BufWriter::new(File::create(sandbox.path("~/.local/state/toolgate/review.jsonl"))?);
    for (number, mut entry) in (0..lines).zip(entries.iter().cycle().cloned()) {
        entry["requestId"] = json!(format!("r-{number}"));
        let word = match (number % entries.len() + number / entries.len()) % 3 {
            0 => String::new(),
            1 => format!(" w{number}"),
            _ => format!(" d{}/f{number}", number % 5000),
        };
        for field in ["/command", "/findings/0/value"] {
            // A word after a here-document's last line would leave it open.
            if let Some(Value::String(text)) = entry.pointer_mut(field)
                && !text.contains('\n')
            {
                text.push_str(&word);
            }
        }
        writeln!(log, "{entry}")?;
    }
    Ok(log.flush()?)
}
