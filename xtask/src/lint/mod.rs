//! `cargo xtask lint`: the boundaries between the crates, which the compiler does not know of.

mod names;
mod sources;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::workspace::{self, Metadata, Package};

const DOMAIN: &str = "toolgate-domain";
const INNER: [&str; 3] = [DOMAIN, "toolgate-gates", "toolgate-handlers"];
/// The composition root, which alone sees every crate.
const APP: &str = "toolgate";
const XTASK: &str = "xtask";

/// All that an inner crate may depend on: libraries that it uses without I/O, a runtime or a wire format.
const PURE_LIBRARIES: [&str; 14] = [
    "async-trait",
    "brush-parser",
    "foldhash",
    "globset",
    "idna",
    "ignore",
    "mockall",
    "percent-encoding",
    "sha2",
    "strsim",
    "thiserror",
    "tracing",
    "unicode-normalization",
    "url",
];

/// Prints the violations, and says whether there were none.
pub(crate) fn run() -> Result<bool> {
    let violations = violations(workspace::root())?;
    let mut out = io::stdout();
    violations.iter().try_for_each(|violation| writeln!(out, "{violation}"))?;
    writeln!(out, "{} violations", violations.len())?;
    Ok(violations.is_empty())
}

/// A line for each violation in the workspace at `root`.
fn violations(root: &Path) -> Result<Vec<String>> {
    let metadata = workspace::metadata_of(root)?;
    let mut violations = Vec::new();
    for package in &metadata.packages {
        violations.extend(dependency_violations(package, &metadata));
        if package.name == XTASK {
            continue;
        }
        for file in product_sources(&package.manifest_path.with_file_name("src"))? {
            let shown = file.strip_prefix(root).unwrap_or(&file).display();
            let names = names::in_source(&fs::read_to_string(&file)?).map_err(|error| anyhow!("{shown}: {error}"))?;
            violations.extend(names.iter().filter_map(|name| {
                let objection = sources::objection(&package.name, name)?;
                Some(format!("{shown}:{}: `{}`: {objection}", name.line, name.path))
            }));
        }
    }
    Ok(violations)
}

fn dependency_violations(package: &Package, workspace: &Metadata) -> Vec<String> {
    let name = package.name.as_str();
    let objections = package.dependencies.iter().filter_map(|dependency| {
        let other = dependency.name.as_str();
        let objection = if workspace.packages.iter().any(|member| member.name == other) {
            let is_allowed = other == name || other == DOMAIN || (name == APP && other != XTASK);
            (!is_allowed).then_some("only the app depends on any crate of the workspace but the domain")
        } else {
            let ships = dependency.kind.as_deref() != Some("dev");
            (ships && INNER.contains(&name) && !PURE_LIBRARIES.contains(&other))
                .then_some("runtimes, wire formats and I/O belong in the adapters (see PURE_LIBRARIES)")
        };
        Some(format!("{name} depends on {other}: {}", objection?))
    });
    objections.collect()
}

/// The Rust files under `folder`, without modules named `tests`.
fn product_sources(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.file_stem().is_some_and(|stem| stem == "tests") => {}
            path if path.is_dir() => files.extend(product_sources(&path)?),
            path if path.extension().is_some_and(|extension| extension == "rs") => files.push(path),
            _ => {}
        }
    }
    files.sort();
    Ok(files)
}
