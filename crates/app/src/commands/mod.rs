//! Each command's arguments, and the wiring of its adapters to its use case.

pub(crate) mod check;
pub(crate) mod exec;
pub(crate) mod hook;
pub(crate) mod install;
pub(crate) mod policy;
pub(crate) mod run;
pub(crate) mod serve;
pub(crate) mod tuning;
pub(crate) mod wrap;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use toolgate_adapters::environment::{self, NoHome};
use toolgate_adapters::hosts;
use toolgate_adapters::pins::Pin;
use toolgate_domain::{Host, Places};

/// How a command ends. An error is printed, and the status is 2.
pub(crate) type Exit = Result<ExitCode, Box<dyn Error>>;

/// The option of the commands that a host runs.
#[derive(clap::Args)]
pub(crate) struct Pins {
    /// Where home, config, state, temp or a host's folder is, whatever the environment says. `install` writes these
    #[arg(long = "pin", value_name = "NAME=FOLDER")]
    pub(crate) pins: Vec<Pin>,
}

pub(crate) fn places() -> Result<Arc<Places>, NoHome> {
    environment::places().map(Arc::new)
}

/// The folder that `--cwd` names, or the current one.
pub(crate) fn project_root(given: Option<&Path>) -> Result<PathBuf, Box<dyn Error>> {
    let folder = given.unwrap_or(Path::new("."));
    match folder.canonicalize() {
        Ok(root) if root.is_dir() => Ok(root),
        Ok(_) => Err(format!("{} is not a folder", folder.display()).into()),
        Err(error) => Err(format!("cannot work in {}: {error}", folder.display()).into()),
    }
}

/// The parser of an argument that names one of `choices`.
pub(crate) fn host_parser(choices: impl Iterator<Item = Host>) -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(choices.map(Host::name)).map(|name| hosts::named(&name))
}
