//! Searches in a monorepo of about 345,000 entries, beside what ripgrep takes to list the same files.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Map, json};

use super::measure::take_turns;
use super::{Report, Setup, TIME, hook};
use crate::e2e::Sandbox;
use crate::process::checked;

const TARGET: f64 = 1.5;
const ALL_FILES: &str = "rg -j1 --files -uu";
const UNIGNORED_FILES: &str = "rg -j1 --files";
const FILTERED_GREP: &str = "grep -rn TODO . --include=*.ts";
const EXTRA_RULES: usize = 5000;

pub(super) fn measure(setup: &Setup, report: &mut Report) -> Result<()> {
    let rounds = setup.times(5);
    report.heading(format!("Searches in a monorepo as a hook, CPU time with a warm cache, median of {rounds}"))?;
    let sandbox = setup.sandbox()?;
    write_monorepo(&sandbox, setup)?;
    let eight_filters: String = (0..8).map(|number| format!("grep -r TODO . --include=*.x{number}; ")).collect();
    // GNU time counts in steps of 10 ms, so a quick command is repeated more often.
    let groups = [
        (ALL_FILES, 3, vec![FILTERED_GREP, "find . -name '*.ts' | xargs grep TODO"]),
        (UNIGNORED_FILES, 40, vec!["rg TODO"]),
    ];
    for (baseline, repeats, lines) in groups {
        let runs: Vec<_> =
            [Run::Program(baseline)].into_iter().chain(lines.iter().map(|it| Run::allowed(it))).collect();
        let seconds = take_turns(&runs, rounds, |run| run.cpu_seconds(&sandbox, repeats))?;
        report.line(baseline, milliseconds(seconds[0]))?;
        for (line, taken) in lines.iter().zip(&seconds[1..]) {
            report.line(line, milliseconds(*taken))?;
            report.at_most(&format!("against `{baseline}`"), taken / seconds[0], TARGET)?;
        }
    }

    let once = |run: Run<'_>| Ok::<_, anyhow::Error>(take_turns(&[run], rounds, |it| it.cpu_seconds(&sandbox, 3))?[0]);
    report.line("eight greps with different filters", milliseconds(once(Run::allowed(&eight_filters))?))?;
    report.line("grep -rn TODO ., which meets a key", milliseconds(once(Run::Hook("grep -rn TODO .", "\"ask\""))?))?;
    report.line("rm -rf node_modules", milliseconds(once(Run::Hook("rm -rf node_modules", ""))?))?;
    let every_file = "grep -r TODO node_modules --include=*.js";
    let few_rules = once(Run::allowed(every_file))?;
    let rules = (0..EXTRA_RULES).map(|number| (format!("*.secret-{number}"), json!("deny")));
    sandbox.policy(json!({"extends": ["starter"], "permission": {"path": Map::from_iter(rules)}}))?;
    let many_rules = once(Run::allowed(every_file))?;
    report.line(every_file, milliseconds(few_rules))?;
    report.line(&format!("the same with {EXTRA_RULES} more path rules"), milliseconds(many_rules))?;
    report.at_most("against the starter policy", many_rules / few_rules, TARGET)
}

fn milliseconds(seconds: f64) -> String {
    format!("{:>10.1} ms", seconds * 1e3)
}

enum Run<'a> {
    Program(&'a str),
    /// A line for the hook to judge, and what its answer must hold.
    Hook(&'a str, &'a str),
}

impl<'a> Run<'a> {
    fn allowed(line: &'a str) -> Self {
        Self::Hook(line, r#""permissionDecision":"allow""#)
    }

    /// The user and system time of one run.
    fn cpu_seconds(&self, sandbox: &Sandbox, repeats: u32) -> Result<f64> {
        let (command, input, expected) = match *self {
            Self::Program(command) => (command, String::new(), "file0.ts"),
            Self::Hook(line, expected) => ("toolgate hook claude", hook::payload(sandbox, line), expected),
        };
        fs::write(sandbox.tmp.join("input"), input)?;
        let script =
            format!(r#"for _ in $(seq {repeats}); do {command} <"$TMPDIR/input" >"$TMPDIR/output" || exit; done"#);
        let times = sandbox.tmp.join("times");
        checked(sandbox.command(TIME).args(["--format=%U %S", "--output"]).arg(&times).args(["sh", "-c", &script]))?;
        let output = fs::read_to_string(sandbox.tmp.join("output"))?;
        let is_right = if expected.is_empty() { output.trim().len() <= 2 } else { output.contains(expected) };
        ensure!(is_right, "`{command}` gave the wrong answer: {output:.300}");
        let seconds = fs::read_to_string(times)?.split_whitespace().map(str::parse::<f64>).sum::<Result<f64, _>>()?;
        Ok(seconds / f64::from(repeats))
    }
}

/// Writes 12,000 sources, and the dependencies and builds that git ignores, with two test keys among them.
fn write_monorepo(sandbox: &Sandbox, setup: &Setup) -> Result<()> {
    let fill = |folder: &str, count: usize, extension: &str| {
        let folder = sandbox.path(folder);
        fs::create_dir_all(&folder)?;
        (0..count).try_for_each(|number| File::create(folder.join(format!("file{number}.{extension}"))).map(drop))
    };
    sandbox.write(".gitignore", "node_modules/\ntarget/\n.venv/\ndist/\n.env\n")?;
    for (package, module) in (0..setup.times(40)).flat_map(|package| (0..15).map(move |module| (package, module))) {
        fill(&format!("packages/p{package}/src/m{module}"), 20, "ts")?;
    }
    for package in 0..setup.times(2300) {
        let parts = ["lib", "dist/esm", "dist/cjs", "types"];
        parts.iter().try_for_each(|part| fill(&format!("node_modules/pkg{package}/{part}"), 23, "js"))?;
    }
    (0..setup.times(700)).try_for_each(|number| fill(&format!("target/debug/incremental/c{number}"), 100, "o"))?;
    let packages = ".venv/lib/python3.12/site-packages";
    for module in 0..setup.times(400) {
        fill(&format!("{packages}/m{module}"), 45, "py")?;
        fill(&format!("{packages}/m{module}/__pycache__"), 45, "pyc")?;
    }
    sandbox.write("node_modules/pkg7/test/fixtures/server.key", "")?;
    sandbox.write(Path::new(packages).join("tornado/test/test.key"), "")
}
