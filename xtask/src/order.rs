//! `cargo xtask order`: lists the functions that a hook runs, so that the linker can lay them side by side.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Result, ensure};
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

pub(crate) fn run(options: &Options) -> Result<bool> {
    let binary = workspace::binary(options.binary.as_deref(), Profile::ReleaseWithSymbols)?;
    let scratch = e2e::scratch()?;
    let sandbox = Sandbox::new(scratch.path(), &binary, &Programs::default())?;
    sandbox.write("README.md", "a")?;
    let mut seen = HashSet::new();
    let mut script = "/* Written by `cargo xtask order`. */\nSECTIONS {\n.text.hook : {\n".to_owned();
    for (tool, input) in calls() {
        for pattern in trace(&sandbox, tool, &input)?.into_iter().filter(|pattern| seen.insert(pattern.clone())) {
            writeln!(script, "*(.text*.{pattern})")?;
        }
        // From the second call on, the policy comes from a file.
        if !sandbox.exists("~/.config/toolgate/config.json") {
            checked(sandbox.command(&sandbox.binary).arg("init"))?;
        }
    }
    ensure!(!seen.is_empty(), "{} has no symbols", binary.display());
    fs::write(workspace::root().join(SCRIPT), script + "}\n} INSERT BEFORE .text;\n")?;
    Ok(true)
}

/// A pattern for each of our functions that runs for this call.
fn trace(sandbox: &Sandbox, tool: &str, input: &Value) -> Result<BTreeSet<String>> {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "order", "cwd": sandbox.project,
        "tool_name": tool, "tool_input": input,
    });
    let (payload, profile) = (sandbox.tmp.join("payload"), sandbox.tmp.join("profile"));
    fs::write(&payload, event.to_string())?;
    let mut valgrind = sandbox.command("valgrind");
    valgrind.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
    valgrind.arg(format!("--callgrind-out-file={}", profile.display()));
    checked(valgrind.arg(&sandbox.binary).args(["hook", "claude"]).stdin(File::open(payload)?))?;
    Ok(fs::read_to_string(profile)?.lines().filter_map(|line| without_hashes(line.strip_prefix("fn=")?)).collect())
}

/// A Rust symbol with a star for each part that differs from build to build.
fn without_hashes(symbol: &str) -> Option<String> {
    // Callgrind marks a recursive call with `'2`.
    let symbol = symbol.split('\'').next()?;
    if symbol.starts_with("_ZN") {
        return Some(format!("{}17h*", symbol.rsplit_once("17h")?.0));
    }
    let mut parts = symbol.strip_prefix("_R")?.split('.').next()?.split("Cs");
    let start = format!("_R{}", parts.next()?);
    Some(parts.fold(start, |done, part| format!("{done}Cs*{}", part.split_once('_').map_or(part, |it| it.1))) + "*")
}

#[test]
fn both_manglings_lose_their_hashes_and_c_is_left_out() {
    assert_eq!(without_hashes("_ZN4core3fmt5write17h0123456789abcdefE'2").unwrap(), "_ZN4core3fmt5write17h*");
    assert_eq!(without_hashes("_RNvNtCsgEmfK2I1SDS_4core3fmt5write").unwrap(), "_RNvNtCs*4core3fmt5write*");
    assert_eq!(without_hashes("malloc"), None);
}
