//! Real commands, and the files among which they are judged.

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{CASES, Setup};
use crate::e2e::Sandbox;
use crate::workspace;

/// The commands of `--corpus`, as the user of `sandbox` would give them.
pub(super) fn commands(setup: &Setup, sandbox: &Sandbox) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Line {
        command: String,
    }
    let corpus = fs::read_to_string(setup.options.corpus.as_ref().context("no corpus")?)?;
    let home = sandbox.home.to_string_lossy();
    corpus.lines().map(|line| Ok(serde_json::from_str::<Line>(line)?.command.replace("/home/user", &home))).collect()
}

/// The input of `check --batch`.
pub(super) fn calls<'a>(commands: impl IntoIterator<Item = &'a String>) -> String {
    commands
        .into_iter()
        .map(|command| format!("{}\n", json!({"tool": "bash", "input": {"command": command}})))
        .collect()
}

/// Makes the files of the decision cases.
pub(super) fn lay_out_fixture(sandbox: &Sandbox) -> Result<()> {
    #[derive(Deserialize)]
    struct Fixture {
        files: Vec<String>,
        links: Map<String, Value>,
    }
    let fixture: Fixture = serde_json::from_str(&sandbox.read(workspace::root().join(CASES).join("fixture.json"))?)?;
    fixture.files.iter().try_for_each(|file| sandbox.write(sandbox.home.join(file), ""))?;
    for (link, target) in &fixture.links {
        symlink(sandbox.home.join(target.as_str().context("a link needs a target")?), sandbox.home.join(link))?;
    }
    Ok(())
}
