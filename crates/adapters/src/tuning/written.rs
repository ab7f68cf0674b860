//! Policy files as `lint` sees them.

use std::path::Path;

use toolgate_domain::tuning::{Repeat, TuningError, WrittenPolicy};
use toolgate_domain::{Layer, Places};

use crate::config::{self, Parsed};
use crate::hosts;

/// Reads the file at `path`, which is absolute, as a file of the layer that its place suggests.
pub fn written_policy(path: &Path, places: &Places) -> Result<WrittenPolicy, TuningError> {
    let is_users = path.starts_with(hosts::predecessor_folder(places)) || path.starts_with(&places.config);
    let is_projects =
        !is_users && path.iter().any(|name| name == ".toolgate" || name == hosts::predecessor_project_folder());
    let layer = match (path.extension().is_some_and(|extension| extension == "md"), is_projects) {
        (false, false) => Layer::Global,
        (false, true) => Layer::Project,
        (true, false) => Layer::Agent,
        (true, true) => Layer::ProjectAgent,
    };
    config::read(path, layer).map(written).ok_or_else(|| TuningError::NoSuchFile(path.into()))
}

fn written(Parsed { file, faults, repeated, setting_lines, .. }: Parsed) -> WrittenPolicy {
    let repeats = repeated.into_iter().map(|it| Repeat { key: it.key, first_line: it.first_line, line: it.line });
    WrittenPolicy { file, faults, repeats: repeats.collect(), setting_lines }
}
