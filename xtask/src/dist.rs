//! `cargo xtask dist`: toolgate for people who have no Rust toolchain. Nothing is published.
//!
//! The tarball and the npm package hold the same static binary. npm links its `bin` entry straight to that binary, so
//! no Node process starts when a hook runs.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::cache::Cache;
use crate::e2e::{self, Sandbox};
use crate::layout;
use crate::package::try_out;
use crate::process::checked;
use crate::workspace::{self, Profile};

/// Each shell, and where its completions go below the prefix.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/toolgate"),
    ("fish", "share/fish/vendor_completions.d/toolgate.fish"),
    ("zsh", "share/zsh/site-functions/_toolgate"),
];
const MAN_PAGE: &str = "share/man/man1/toolgate.1";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Pack this static binary, and build none
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

/// Writes both packages to `target/dist`, then installs each outside the checkout and uses it.
pub(crate) fn run(options: &Options) -> Result<bool> {
    let (cache, scratch) = (Cache::open()?, e2e::scratch()?);
    let binary = match &options.binary {
        Some(given) => workspace::binary(Some(given), Profile::Static(None))?,
        None => build(scratch.path())?,
    };
    ensure!(workspace::is_static(&binary)?, "{} is not static", binary.display());

    let output = workspace::metadata()?.target_directory.join("dist");
    fs::create_dir_all(&output)?;
    let name = format!("toolgate-{}-{}-linux", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let contents = scratch.path().join(&name);
    lay_out(&binary, &contents)?;
    let mut out = io::stdout();

    let tarball = output.join(format!("{name}.tar.gz"));
    let mut pack = Command::new("tar");
    checked(pack.current_dir(scratch.path()).args(["--owner=0", "--group=0", "-czf"]).arg(&tarball).arg(&name))?;
    let prefix = scratch.path().join("from-tarball");
    fs::create_dir(&prefix)?;
    checked(Command::new("tar").current_dir(&prefix).args(["--strip-components=1", "-xzf"]).arg(&tarball))?;
    try_the_sandbox(&try_out(&prefix)?)?;
    writeln!(out, "ok     {}: check, install pi, hook claude, run", tarball.display())?;

    let package = pack_for_npm(&cache, &contents, &output)?;
    let prefix = scratch.path().join("from-npm");
    checked(cache.npm_command()?.args(["install", "--global", "--offline", "--prefix"]).arg(&prefix).arg(&package))?;
    ensure!(fs::read(prefix.join("bin/toolgate"))? == fs::read(&binary)?, "npm's `toolgate` is not the binary itself");
    try_the_sandbox(&try_out(&prefix)?)?;
    writeln!(out, "ok     {}: check, install pi, hook claude, run", package.display())?;
    Ok(true)
}

/// Links twice: first to learn exactly what a hook uses, and then with that side by side. It needs LLD, which Rust uses
/// only on x86-64.
fn build(scratch: &Path) -> Result<PathBuf> {
    if !cfg!(target_arch = "x86_64") {
        return workspace::binary(None, Profile::Static(None));
    }
    let (map, script) = (scratch.join("map"), scratch.join("layout.ld"));
    let first = workspace::binary(None, Profile::StaticWithMap(&map))?;
    fs::write(&script, layout::script(&first, &map)?)?;
    workspace::binary(None, Profile::Static(Some(&script)))
}

/// Fills `folder` like an installation prefix, so that the tarball can be unpacked into `~/.local`.
fn lay_out(binary: &Path, folder: &Path) -> Result<()> {
    let place = |path: &str| -> Result<PathBuf> {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().context("a file needs a folder")?)?;
        Ok(path)
    };
    fs::copy(binary, place("bin/toolgate")?)?;
    fs::write(place(MAN_PAGE)?, checked(Command::new(binary).arg("man"))?)?;
    for (shell, path) in COMPLETIONS {
        fs::write(place(path)?, checked(Command::new(binary).args(["completions", shell]))?)?;
    }
    for file in ["LICENSE", "README.md", "CHANGELOG.md"] {
        fs::copy(workspace::root().join(file), place(&format!("share/doc/toolgate/{file}"))?)?;
    }
    Ok(())
}

fn pack_for_npm(cache: &Cache, contents: &Path, output: &Path) -> Result<PathBuf> {
    let cpu = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => bail!("there is no npm package for {other}"),
    };
    let manifest = json!({
        "name": "toolgate", "version": env!("CARGO_PKG_VERSION"), "license": env!("CARGO_PKG_LICENSE"),
        "description": "One allow, ask and deny policy for AI coding agents",
        "os": ["linux"], "cpu": [cpu], "bin": {"toolgate": "bin/toolgate"}, "man": [MAN_PAGE],
    });
    fs::write(contents.join("package.json"), format!("{manifest:#}\n"))?;
    let file = checked(cache.npm_command()?.current_dir(contents).args(["pack", "--pack-destination"]).arg(output))?;
    Ok(output.join(file.trim_end()))
}

/// `run` starts the binary again as its supervisor, so it shows that a static binary can find itself.
fn try_the_sandbox(user: &Sandbox) -> Result<()> {
    user.write(".env", "TOKEN=made-up")?;
    let output = user.command(&user.binary).args(["run", "-c", "echo done > made; cat .env"]).output()?;
    ensure!(user.exists("made"), "`run` could not write in the project: {output:?}");
    ensure!(!output.status.success() && output.stdout.is_empty(), "`run` let the command read .env: {output:?}");
    Ok(())
}
