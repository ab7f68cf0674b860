//! `cargo xtask package`: toolgate works as people will install it, far from the checkout.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::e2e::{self, Programs, Sandbox};
use crate::process::checked;
use crate::workspace::{self, Metadata};

const APP: &str = "toolgate";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Install debug builds, which are much quicker to make
    #[arg(long)]
    debug: bool,
    /// The folder that all the builds share [default: target/xtask-package]
    #[arg(long, value_name = "FOLDER")]
    target_dir: Option<PathBuf>,
}

/// The packages hold the files as they are now. The install from git is of the last commit.
pub(crate) fn run(options: &Options) -> Result<bool> {
    let metadata = workspace::metadata()?;
    let default = metadata.target_directory.join("xtask-package");
    let target = std::path::absolute(options.target_dir.as_ref().unwrap_or(&default))?;
    let scratch = e2e::scratch()?;
    let mut out = io::stdout();

    forget_earlier_packages(&metadata, &target)?;
    checked(cargo().args(["package", "--workspace", "--allow-dirty", "--target-dir"]).arg(&target))?;
    writeln!(out, "ok     cargo package")?;

    let install = |name: &str| {
        let (mut install, root) = (cargo(), scratch.path().join(name));
        install.current_dir(scratch.path()).arg("install").args(options.debug.then_some("--debug"));
        install.arg("--target-dir").arg(&target).arg("--root").arg(&root);
        (install, root)
    };
    let (mut from_packages, root) = install("packages");
    let sources = scratch.path().join("sources");
    unpack(&metadata, &target.join("package"), &sources, &mut from_packages)?;
    checked(&mut from_packages)?;
    // Nothing may be read from the sources at run time.
    fs::remove_dir_all(sources)?;
    try_out(&root)?;
    writeln!(out, "ok     installed from the packages: check, install pi, hook claude")?;

    let (mut from_git, root) = install("git");
    let commit = checked(Command::new("git").current_dir(workspace::root()).args(["rev-parse", "HEAD"]))?;
    let url = format!("file://{}", workspace::root().display());
    checked(from_git.args(["--locked", "--git", &url, "--rev", commit.trim(), APP]))?;
    try_out(&root)?;
    writeln!(out, "ok     installed from git: check, install pi, hook claude")?;
    Ok(true)
}

/// A package loses the workspace's profile. With the same one for all, the builds share their dependencies.
fn cargo() -> Command {
    let mut cargo = workspace::cargo();
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo
}

/// Cargo verifies a package against its siblings through a local registry, and takes a version that it once got from
/// there never to change. So the copies that it unpacked must go, with what it built from them.
fn forget_earlier_packages(metadata: &Metadata, target: &Path) -> Result<()> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = fs::read_dir(home.context("cannot find cargo's home")?.join("registry/src")).into_iter().flatten();
    // A registry's folder starts with its host, and a local one has none.
    for registry in registries.flatten().filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"-")) {
        let copies = metadata.packages.iter().map(|it| registry.path().join(format!("{}-{}", it.name, it.version)));
        copies.filter(|copy| copy.exists()).try_for_each(fs::remove_dir_all)?;
    }
    let names = metadata.packages.iter().flat_map(|package| ["--package", &package.name]);
    checked(cargo().arg("clean").args(names).arg("--target-dir").arg(target)).map(drop)
}

/// Unpacks the crates, and has `install` build the binary's from them as if the others were published.
fn unpack(metadata: &Metadata, archives: &Path, sources: &Path, install: &mut Command) -> Result<()> {
    fs::create_dir(sources)?;
    for package in metadata.packages.iter().filter(|package| package.name != "xtask") {
        let name = format!("{}-{}", package.name, package.version);
        // With the archive's own old times, cargo could take an earlier build for fresh.
        checked(Command::new("tar").arg("-xmzf").arg(archives.join(format!("{name}.crate"))).current_dir(sources))?;
        let folder = sources.join(name);
        match package.name.as_str() {
            APP => install.arg("--path").arg(folder),
            library => install.arg("--config").arg(format!("patch.crates-io.{library}.path={}", json!(folder))),
        };
    }
    Ok(())
}

/// Uses the binary that was installed under `root`, as a new user, who is returned for further tests.
pub(crate) fn try_out(root: &Path) -> Result<Sandbox> {
    let sandbox = Sandbox::new(&root.join("user"), &root.join("bin").join(APP), &Programs::default())?;
    let toolgate = || sandbox.command(&sandbox.binary);
    for (line, status) in [("git status", 0), ("cat .env", 1)] {
        let output = toolgate().args(["check", line]).output()?;
        ensure!(output.status.code() == Some(status), "`check '{line}'` did not exit with {status}: {output:?}");
    }

    checked(toolgate().args(["install", "pi"]))?;
    let doctor = checked(toolgate().arg("doctor"))?;
    ensure!(doctor.contains("answering: it denied a probe"), "Pi's extension is not whole:\n{doctor}");

    let payload = json!({
        "hook_event_name": "PreToolUse", "session_id": "package", "cwd": sandbox.project,
        "tool_name": "Read", "tool_input": {"file_path": sandbox.path(".env")},
    });
    sandbox.write("~/payload.json", payload)?;
    let answer = checked(toolgate().args(["hook", "claude"]).stdin(File::open(sandbox.path("~/payload.json"))?))?;
    ensure!(
        answer.contains(r#""permissionDecision":"deny""#) && answer.contains(".env"),
        "`hook claude` said: {answer}"
    );
    Ok(sandbox)
}
