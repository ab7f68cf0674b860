//! How often the corpus prompts, and how many of those prompts `suggest` removes.

use std::fs::File;

use anyhow::{Result, ensure};

use super::{CASES, Report, Setup, corpus};
use crate::e2e::Sandbox;
use crate::process::checked;
use crate::workspace;

const DECISIONS: [&str; 3] = ["allow", "ask", "deny"];

pub(super) fn measure(setup: &Setup, report: &mut Report) -> Result<()> {
    let sandbox = setup.sandbox()?;
    corpus::lay_out_fixture(&sandbox)?;
    let commands = corpus::commands(setup, &sandbox)?;
    report.heading(format!("Decisions on {} commands; a defer counts as an ask", commands.len()))?;
    let shares = |policy: &str, options: &[&str]| -> Result<[f64; 3]> {
        let counts = tally(&sandbox, &corpus::calls(&commands), options)?;
        let shares = counts.map(|count| percent(count, commands.len()));
        let cells = [0, 1, 2].map(|at| format!("{} {} ({:.1}%)", counts[at], DECISIONS[at], shares[at]));
        report.line(policy, cells.join(", "))?;
        Ok(shares)
    };
    let policies = workspace::root().join(CASES).join("policies");
    let shares_under = |file: &str| shares(file, &["--policy", &policies.join(file).to_string_lossy()]);
    let [allowed, ..] = shares("starter", &[])?;
    let [_, asked, _] = shares_under("denylist.json")?;
    shares_under("allowlist.json")?;
    report.verdict(allowed >= 45.0, format!("the starter allows {allowed:.1}%; the target is at least 45%"))?;
    report.verdict(asked <= 10.0, format!("the denylist asks about {asked:.1}%; the target is at most 10%"))?;

    let [odd, even] = [0, 1].map(|first| corpus::calls(commands.iter().skip(first).step_by(2)));
    let [_, before, _] = tally(&sandbox, &even, &[])?;
    answer(&sandbox, &["suggest", "--calls", "-", "-n", "25", "--apply"], &odd)?;
    let [_, after, _] = tally(&sandbox, &even, &[])?;
    let removed = 100.0 - percent(after, before);
    report
        .line("starter, and 25 rules from the odd lines", format!("{before} asks on the even lines, then {after}"))?;
    report.verdict(removed >= 40.0, format!("the rules remove {removed:.1}% of the asks; the target is at least 40%"))
}

/// How many calls get each of [`DECISIONS`].
fn tally(sandbox: &Sandbox, calls: &str, options: &[&str]) -> Result<[usize; 3]> {
    let answers = answer(sandbox, &[&["check", "--batch"], options].concat(), calls)?;
    let counts = DECISIONS.map(|decision| answers.matches(&format!(r#""decision":"{decision}""#)).count());
    ensure!(counts.iter().sum::<usize>() == calls.lines().count(), "not every call was answered");
    Ok(counts)
}

fn answer(sandbox: &Sandbox, arguments: &[&str], calls: &str) -> Result<String> {
    let input = sandbox.tmp.join("calls.jsonl");
    sandbox.write(&input, calls)?;
    checked(sandbox.command(&sandbox.binary).args(arguments).stdin(File::open(input)?))
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}
