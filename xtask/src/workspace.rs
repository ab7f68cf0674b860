//! The checkout, as cargo sees it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::process::checked;

/// The output of `cargo metadata`.
#[derive(Deserialize)]
pub(crate) struct Metadata {
    pub(crate) target_directory: PathBuf,
    pub(crate) packages: Vec<Package>,
}

/// A crate of the workspace.
#[derive(Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) manifest_path: PathBuf,
    pub(crate) dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    /// Its real name, whatever the manifest calls it.
    pub(crate) name: String,
    /// `dev`, `build`, or nothing for an ordinary one.
    pub(crate) kind: Option<String>,
}

/// The folder of the workspace's manifest.
pub(crate) fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// The cargo that started this task, in the workspace.
pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root()).stderr(Stdio::inherit());
    cargo
}

pub(crate) fn metadata() -> Result<Metadata> {
    metadata_of(root())
}

pub(crate) fn metadata_of(workspace: &Path) -> Result<Metadata> {
    let json =
        checked(cargo().current_dir(workspace).args(["metadata", "--format-version=1", "--no-deps", "--offline"]))?;
    Ok(serde_json::from_str(&json)?)
}

#[derive(Clone, Copy)]
pub(crate) enum Profile<'a> {
    Debug,
    Release,
    ReleaseWithSymbols,
    /// A release build that loads no shared library, and so runs on any Linux.
    /// This linker script, if any, takes the place of the usual one.
    Static(Option<&'a Path>),
    /// The same, and the linker writes its map to this file.
    StaticWithMap(&'a Path),
}

/// The binary that the user named, or else a fresh build.
pub(crate) fn binary(given: Option<&Path>, profile: Profile<'_>) -> Result<PathBuf> {
    if let Some(given) = given {
        return given.canonicalize().with_context(|| format!("cannot find {}", given.display()));
    }
    // Flags after `--` reach only the last crate, so the libraries are reused and every symbol keeps its name.
    const LAST_CRATE: [&str; 5] = ["rustc", "--release", "--package=toolgate", "--bin=toolgate", "--"];
    const STATIC: [&str; 5] = [
        "-Ctarget-feature=+crt-static",
        "-Crelocation-model=static",
        // A hook runs most of its code once, so less code to load beats quicker code. These move what runs only after a
        // panic out of each function, and inline and unroll less. `check --batch` is no slower for it.
        "-Cllvm-args=-enable-split-machine-functions -mfs-split-ehcode",
        "-Cllvm-args=-inline-threshold=0 -inlinehint-threshold=30 -inline-instr-cost=25 -inline-call-penalty=125",
        "-Cllvm-args=-unroll-threshold=0 -unroll-runtime=false",
    ];
    let mut cargo = cargo();
    checked(match profile {
        Profile::Debug => cargo.arg("build"),
        Profile::Release => cargo.args(["build", "--release"]),
        Profile::ReleaseWithSymbols => cargo.args(LAST_CRATE).arg("-Cstrip=none"),
        Profile::Static(script) => cargo.args(LAST_CRATE).args(STATIC).envs(script.map(|it| ("TOOLGATE_LAYOUT", it))),
        Profile::StaticWithMap(map) => cargo.args(LAST_CRATE).args(STATIC).env("TOOLGATE_LINK_MAP", map),
    })?;
    let folder = if matches!(profile, Profile::Debug) { "debug" } else { "release" };
    Ok(metadata()?.target_directory.join(folder).join("toolgate"))
}

/// Whether `binary` starts without a dynamic loader.
pub(crate) fn is_static(binary: &Path) -> Result<bool> {
    Ok(!checked(Command::new("readelf").arg("--program-headers").arg(binary))?.contains("INTERP"))
}
