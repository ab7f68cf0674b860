//! `cargo xtask order`: lists the functions that a hook runs, so that the linker can lay them side by side.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::e2e::{self, Programs, Sandbox};
use crate::process::checked;
use crate::workspace::{self, Profile};

const SCRIPT: &str = "crates/app/hook_order.ld";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Trace this release binary, which must have its symbols, and make no build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

/// Everyday calls, the simplest first. They are judged, never run.
fn calls() -> [(&'static str, Value); 6] {
    let bash = |command| ("Bash", json!({"command": command}));
    [
        bash("git status && ls -la | head -5"),
        ("Read", json!({"file_path": "README.md"})),
        ("Edit", json!({"file_path": "README.md", "old_string": "a", "new_string": "b"})),
        bash("cd . && cargo test 2>&1 | tail -n 20; echo \"status: $?\""),
        bash("sed -n '1,40p' README.md; grep -n 'fn main' README.md > /dev/null"),
        bash("cat .env"),
    ]
}

/// Writes the linker script. It must outlast this build, so it has patterns in place of symbols.
pub(crate) fn run(options: &Options) -> Result<bool> {
    let binary = workspace::binary(options.binary.as_deref(), Profile::ReleaseWithSymbols)?;
    let mut seen = HashSet::new();
    let mut script = "/* Written by `cargo xtask order`. */\nSECTIONS {\n.text.hook : {\n".to_owned();
    for pattern in symbols(&binary)?.iter().filter_map(|it| without_hashes(it)).filter(|it| seen.insert(it.clone())) {
        writeln!(script, "*(.text*.{pattern})")?;
    }
    fs::write(workspace::root().join(SCRIPT), script + "}\n} INSERT BEFORE .text;\n")?;
    Ok(true)
}

/// The functions of `binary` that a hook runs. Those of the simplest call come first.
fn symbols(binary: &Path) -> Result<Vec<String>> {
    let (mut seen, mut symbols) = (HashSet::new(), Vec::new());
    let callgrind = ["--tool=callgrind", "--demangle=no", "--compress-strings=no"];
    trace_calls(binary, &callgrind, "--callgrind-out-file", |profile| {
        // Callgrind marks a recursive call with `'2`.
        let symbol = |line: &str| Some(line.strip_prefix("fn=")?.split('\'').next()?.to_owned());
        let run: BTreeSet<_> = fs::read_to_string(profile)?.lines().filter_map(symbol).collect();
        symbols.extend(run.into_iter().filter(|symbol| seen.insert(symbol.clone())));
        Ok(())
    })?;
    ensure!(symbols.iter().any(|symbol| symbol.contains("toolgate")), "{} has no symbols", binary.display());
    Ok(symbols)
}

/// Runs a hook for each everyday call under a `tool` of Valgrind's, and passes the file that it wrote to `read`.
pub(crate) fn trace_calls(
    binary: &Path,
    tool: &[&str],
    output_option: &str,
    mut read: impl FnMut(&Path) -> Result<()>,
) -> Result<()> {
    checked(Command::new("valgrind").arg("--version")).context("install valgrind, which lists what a hook runs")?;
    let scratch = e2e::scratch()?;
    let sandbox = Sandbox::new(scratch.path(), binary, &Programs::default())?;
    sandbox.write("README.md", "a")?;
    let (payload, output) = (sandbox.tmp.join("payload"), sandbox.tmp.join("trace"));
    for (name, input) in calls() {
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "order", "cwd": sandbox.project,
            "transcript_path": sandbox.home.join("transcript.jsonl"), "permission_mode": "default",
            "tool_name": name, "tool_input": input, "tool_use_id": "call",
        });
        fs::write(&payload, event.to_string())?;
        let mut valgrind = sandbox.command("valgrind");
        valgrind.args(tool).arg(format!("{output_option}={}", output.display()));
        checked(valgrind.arg(&sandbox.binary).args(["hook", "claude"]).stdin(File::open(&payload)?))?;
        read(&output)?;
        // From the second call on, the policy comes from a file.
        if !sandbox.exists("~/.config/toolgate/config.json") {
            checked(sandbox.command(&sandbox.binary).arg("init"))?;
        }
    }
    Ok(())
}

/// A Rust symbol with a star for each part that differs from build to build.
fn without_hashes(symbol: &str) -> Option<String> {
    if symbol.starts_with("_ZN") {
        return Some(format!("{}17h*", symbol.rsplit_once("17h")?.0));
    }
    let mut parts = symbol.strip_prefix("_R")?.split('.').next()?.split("Cs");
    let start = format!("_R{}", parts.next()?);
    Some(parts.fold(start, |done, part| format!("{done}Cs*{}", part.split_once('_').map_or(part, |it| it.1))) + "*")
}

#[test]
fn both_manglings_lose_their_hashes_and_c_is_left_out() {
    assert_eq!(without_hashes("_ZN4core3fmt5write17h0123456789abcdefE").unwrap(), "_ZN4core3fmt5write17h*");
    assert_eq!(without_hashes("_RNvNtCsgEmfK2I1SDS_4core3fmt5write").unwrap(), "_RNvNtCs*4core3fmt5write*");
    assert_eq!(without_hashes("malloc"), None);
}
