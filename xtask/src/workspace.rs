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
pub(crate) enum Profile {
    Debug,
    Release,
    ReleaseWithSymbols,
    /// A release build that loads no shared library, and so runs on any Linux.
    Static,
}

/// The binary that the user named, or else a fresh build.
pub(crate) fn binary(given: Option<&Path>, profile: Profile) -> Result<PathBuf> {
    if let Some(given) = given {
        return given.canonicalize().with_context(|| format!("cannot find {}", given.display()));
    }
    const STATIC: &str = "-Ctarget-feature=+crt-static";
    const FIXED: &str = "-Crelocation-model=static";
    let (arguments, folder): (&[&str], _) = match profile {
        Profile::Debug => (&["build"], "debug"),
        Profile::Release => (&["build", "--release"], "release"),
        Profile::ReleaseWithSymbols => (&["build", "--release", "--config", "profile.release.strip=false"], "release"),
        // Only the last link differs, so the libraries of a release build are reused.
        Profile::Static => {
            (&["rustc", "--release", "--package=toolgate", "--bin=toolgate", "--", STATIC, FIXED], "release")
        }
    };
    checked(cargo().args(arguments))?;
    Ok(metadata()?.target_directory.join(folder).join("toolgate"))
}
