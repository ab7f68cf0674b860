//! `cargo xtask shims`: the JavaScript that the binary embeds is linted, formatted, well typed and tested.
//! The scripts of these tasks are linted and formatted with it.

use anyhow::Result;

use crate::cache::Cache;
use crate::process::checked;
use crate::workspace;

/// Installs the tools that the shims' lock file pins, and says whether they find no fault.
pub(crate) fn run() -> Result<bool> {
    let (cache, folder) = (Cache::open()?, workspace::root().join("crates/adapters/shims"));
    checked(cache.npm_command()?.current_dir(&folder).args(["ci", "--prefer-offline"]))?;
    Ok(cache.npm_command()?.current_dir(&folder).args(["run", "--silent", "check"]).status()?.success())
}
