//! `cargo xtask lint`: the rules of the architecture that the compiler cannot check.

mod cycles;
mod hosts;
mod names;
mod sources;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::workspace::{self, Metadata, Package};
use names::Source;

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

/// One file of a crate's source.
struct SourceFile {
    /// Relative to the workspace.
    path: String,
    /// Its module's path below the crate's root, such as `["log", "reader"]`.
    module: Vec<String>,
    source: Source,
}

impl SourceFile {
    /// Reads the file at `path`, which is in the `src` folder of a crate in the workspace at `root`.
    fn read(path: &Path, src: &Path, root: &Path) -> Result<Self> {
        let shown = path.strip_prefix(root)?.display().to_string();
        let source = Source::parse(&fs::read_to_string(path)?).map_err(|error| anyhow!("{shown}: {error}"))?;
        let inside = path.strip_prefix(src)?.with_extension("");
        let mut module: Vec<String> = inside.iter().map(|part| part.to_string_lossy().into_owned()).collect();
        let is_root = module == ["lib"] || module == ["main"];
        module.pop_if(|last| is_root || *last == "mod");
        Ok(Self { path: shown, module, source })
    }
}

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
    let hosts = hosts::names(root)?;
    let mut violations = Vec::new();
    for package in &metadata.packages {
        violations.extend(dependency_violations(package, &metadata));
        if package.name == XTASK {
            continue;
        }
        let folder = package.manifest_path.with_file_name("src");
        let files = product_sources(&folder)?.into_iter().map(|path| SourceFile::read(&path, &folder, root));
        let files = files.collect::<Result<Vec<_>>>()?;
        for file in &files {
            violations.extend(file.source.names.iter().filter_map(|name| {
                let objection = sources::objection(&package.name, name)?;
                Some(format!("{}:{}: `{}`: {objection}", file.path, name.line, name.path))
            }));
            violations.extend(hosts::violations(file, &hosts));
        }
        violations.extend(cycles::violations(&files));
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
