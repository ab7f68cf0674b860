//! The corpus through `check --batch`, and through pi-permission-system's own handler inside Pi.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::measure::{Contender, Figures, median};
use super::{CASES, PREDECESSOR, Report, Setup, corpus};
use crate::e2e::Sandbox;
use crate::process::checked;
use crate::workspace;

/// What `predecessor.ts` writes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Timing {
    seconds: f64,
    median_seconds: f64,
    mebibytes: f64,
    allowed: usize,
}

pub(super) fn measure(setup: &Setup, report: &mut Report) -> Result<()> {
    let sandbox = setup.pi_sandbox()?;
    let commands = corpus::commands(setup, &sandbox)?;
    let (count, rounds) = (setup.times(commands.len()), setup.times(5));
    report.heading(format!("{count} commands under the allowlist, no log, median of {rounds}"))?;
    corpus::lay_out_fixture(&sandbox)?;
    write_allowlist(setup, &sandbox)?;
    let calls = corpus::calls(&commands[..count]);
    sandbox.write("~/calls.jsonl", &calls)?;
    let entry = json!(setup.predecessor()?.join("src/index.ts")).to_string();
    sandbox.write("~/driver.ts", include_str!("predecessor.ts").replace(r#""pi-permission-system""#, &entry))?;

    let toolgate = Contender::toolgate(sandbox, &["check", "--batch"], &calls, r#""decision":"allow""#)?;
    let mebibytes = toolgate.mebibytes()?;
    let turns = (0..rounds).map(|_| Ok((toolgate.seconds()?, predecessor(&toolgate.sandbox)?)));
    let (ours, theirs): (Vec<_>, Vec<_>) = turns.collect::<Result<_>>()?;
    let answers = toolgate.output()?;
    ensure!(answers.lines().count() == count, "not every call was answered");

    let of_theirs = |figure: fn(&Timing) -> f64| median(theirs.iter().map(figure));
    let ours = Figures { seconds: median(ours), mebibytes };
    let all = Figures { seconds: of_theirs(|it| it.seconds), mebibytes: of_theirs(|it| it.mebibytes) };
    let (mean, typical) = (ours.seconds / count as f64, of_theirs(|it| it.median_seconds));
    let allowed = answers.matches(r#""decision":"allow""#).count();
    report.figures("toolgate, whole process", ours)?;
    report.line("", format!("a mean of {:.1} µs a call; {allowed} allowed", mean * 1e6))?;
    report.figures(&format!("pi-permission-system {}, warm, in Pi", PREDECESSOR.version), all)?;
    report.line(
        "",
        format!("a median of {:.1} µs a call; {} allowed", typical * 1e6, of_theirs(|it| it.allowed as f64)),
    )?;
    report.at_least("rate over the corpus", all.seconds / ours.seconds, 15.0)?;
    report.at_least("rate, against that of its median call", typical / mean, 15.0)
}

/// Where both contenders read it.
fn write_allowlist(setup: &Setup, sandbox: &Sandbox) -> Result<()> {
    let of_the_tests = || workspace::root().join(CASES).join("policies/allowlist.json");
    let allowlist = setup.options.allowlist.clone().unwrap_or_else(of_the_tests);
    let text = fs::read_to_string(&allowlist).with_context(|| format!("cannot read {}", allowlist.display()))?;
    let mut policy: Map<String, Value> = serde_json::from_str(&text)?;
    // `check` keeps no log, so its rival is spared one too.
    policy.insert("permissionReviewLog".to_owned(), json!(false));
    sandbox.write("~/.pi/agent/extensions/pi-permission-system/config.json", Value::from(policy))
}

fn predecessor(sandbox: &Sandbox) -> Result<Timing> {
    let result = sandbox.path("~/timing.json");
    _ = fs::remove_file(&result);
    checked(sandbox.host().env("PI_OFFLINE", "1").arg("-e").arg(sandbox.path("~/driver.ts")).args(["-p", "go"]))?;
    Ok(serde_json::from_str(&sandbox.read(result)?)?)
}
