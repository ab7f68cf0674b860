//! Reads the process's environment into data.

use std::env;
use std::path::PathBuf;

use toolgate_domain::Places;

use crate::hosts;

/// Without a home folder there is no telling where the policy is, so nothing can be judged.
#[derive(Debug, thiserror::Error)]
#[error("cannot find the home folder; set HOME to an absolute path")]
pub struct NoHome;

/// The folders that the environment names.
pub fn places() -> Result<Places, NoHome> {
    let defaults = Places::under(env::home_dir().filter(|home| home.is_absolute()).ok_or(NoHome)?);
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    // The XDG specification has relative values ignored.
    let xdg = |name: &str| variable(name).filter(|folder| folder.is_absolute());
    let folder_of = |adapter: &dyn hosts::HostAdapter| {
        let host = adapter.host();
        (host, adapter.moved_folder(&defaults.home).unwrap_or_else(|| defaults.folder_of(host)))
    };
    let hosts = hosts::adapters().map(folder_of).collect();
    Ok(Places {
        temp: xdg("TMPDIR"),
        config: xdg("XDG_CONFIG_HOME").map_or(defaults.config, |folder| folder.join("toolgate")),
        state: xdg("XDG_STATE_HOME").map_or(defaults.state, |folder| folder.join("toolgate")),
        binary: binary(),
        hosts,
        home: defaults.home,
    })
}

/// This program, by the link through which a host started it if there is one, so that the link is protected too.
fn binary() -> Option<PathBuf> {
    let running = env::current_exe().ok()?;
    let started_as = env::args_os().next().map(PathBuf::from).filter(|name| name.is_absolute() && *name != running);
    started_as.filter(|name| name.canonicalize().is_ok_and(|real| real == running)).or(Some(running))
}

/// A start for request ids that no other run of toolgate shares.
pub fn request_prefix() -> String {
    format!("{:x}-{:x}", jiff::Timestamp::now().as_millisecond(), std::process::id())
}
