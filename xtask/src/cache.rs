//! Other people's programs, at pinned versions, installed on first use.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::checked;
use crate::workspace;

/// The oldest Node that Pi runs on.
const NODE: (u32, u32) = (22, 19);

/// A package from npm.
pub(crate) struct Package {
    /// Our short name for it.
    pub(crate) name: &'static str,
    pub(crate) npm: &'static str,
    pub(crate) version: &'static str,
}

/// `$TOOLGATE_XTASK_CACHE`, or a folder under `target`.
pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(crate) fn open() -> Result<Self> {
        let folder = match env::var_os("TOOLGATE_XTASK_CACHE") {
            Some(folder) => std::path::absolute(folder)?,
            None => workspace::metadata()?.target_directory.join("xtask-cache"),
        };
        fs::create_dir_all(&folder)?;
        Ok(Self { folder })
    }

    /// The `node_modules` that holds `package`.
    pub(crate) fn npm(&self, package: &Package) -> Result<PathBuf> {
        let mut npm = self.npm_command()?;
        let folder = self.entry(&format!("{}-{}", package.name, package.version), |folder| {
            npm.args(["install", "--legacy-peer-deps", "--prefix"]).arg(folder);
            checked(npm.arg(format!("{}@{}", package.npm, package.version)))
        })?;
        Ok(folder.join("node_modules"))
    }

    /// npm, set to run no install script. It leaves out optional packages that do not suit its Node, so it gets ours.
    pub(crate) fn npm_command(&self) -> Result<Command> {
        let path = env::join_paths(self.node()?.parent().map(Path::to_owned).into_iter().chain(search_path()))?;
        let mut npm = Command::new("npm");
        npm.env("PATH", path).args(["--ignore-scripts", "--no-audit", "--no-fund"]);
        Ok(npm)
    }

    /// The folder of the programs that a crate installs.
    pub(crate) fn cargo(&self, name: &str, version: &str) -> Result<PathBuf> {
        let folder = self.entry(&format!("{name}-{version}"), |folder| {
            checked(workspace::cargo().args(["install", "--locked", name, "--version", version, "--root"]).arg(folder))
        })?;
        Ok(folder.join("bin"))
    }

    /// The system's Node if it is new enough.
    pub(crate) fn node(&self) -> Result<PathBuf> {
        // Asking Node where it is sees through a version manager's shim, which would not work without its HOME.
        let about = checked(Command::new("node").args(["-p", "process.versions.node + ' ' + process.execPath"]));
        match about.as_deref().unwrap_or_default().trim_end().split_once(' ') {
            Some((version, node)) if is_new_enough(version) => Ok(node.into()),
            _ => self.conda("node"),
        }
    }

    /// The system's program of one of these names, or conda-forge's of the first.
    pub(crate) fn tool(&self, name: &str, aliases: &[&str]) -> Result<PathBuf> {
        let candidates = [&[name], aliases].concat();
        let mut places = candidates.iter().flat_map(|name| search_path().map(move |folder| folder.join(name)));
        places.find(|program| program.is_file()).map_or_else(|| self.conda(name), Ok)
    }

    fn conda(&self, program: &str) -> Result<PathBuf> {
        let (major, minor) = NODE;
        let folder = self.entry("conda", |folder| {
            let mut micromamba = Command::new("micromamba");
            micromamba.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]).arg(folder);
            checked(micromamba.args([&format!("nodejs>={major}.{minor},<{}", major + 1), "ripgrep", "fd-find"]))
                .with_context(|| format!("install Node {major}.{minor} or newer, rg and fd, or else micromamba"))
        })?;
        Ok(folder.join("bin").join(program))
    }

    /// The folder `name`, filled by `install` unless an earlier run finished that.
    fn entry(&self, name: &str, install: impl FnOnce(&Path) -> Result<String>) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        let complete = folder.join(".complete");
        let lock = File::create(self.folder.join(format!("{name}.lock")))?;
        lock.lock()?;
        if !complete.exists() {
            eprintln!("installing {}", folder.display());
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            install(&folder)?;
            File::create(complete)?;
        }
        Ok(folder)
    }
}

fn search_path() -> impl Iterator<Item = PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>().into_iter()
}

fn is_new_enough(version: &str) -> bool {
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().unwrap_or_default());
    numbers.next().zip(numbers.next()) >= Some(NODE)
}

#[cfg(test)]
mod tests {
    #[test]
    fn node_versions_compare_as_numbers() {
        let versions = ["20.20.2", "22.9.0", "22.19.0", "26.0.0", "100.1.0", ""];
        assert_eq!(versions.map(super::is_new_enough), [false, false, true, true, true, false]);
    }
}
