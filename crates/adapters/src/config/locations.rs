//! Where policy files lie.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toolgate_domain::{FileSystem, Layer, Places, normalise};

use crate::disk::Disk;
use crate::hosts::{predecessor_folder, predecessor_project_folder};

/// The name of toolgate's own folder in a project.
const PROJECT_FOLDER: &str = ".toolgate";

const FILE_NAME: &str = "config.json";

/// Where toolgate's predecessor has its file, under its host's folder.
const PREDECESSOR_FILE: &str = "extensions/pi-permission-system/config.json";

/// pi-permission-system's global file and toolgate's, in the order in which they apply.
pub fn global_files(places: &Places) -> [PathBuf; 2] {
    [predecessor_folder(places).join(PREDECESSOR_FILE), own_file(places)]
}

/// toolgate's own global file.
pub(super) fn own_file(places: &Places) -> PathBuf {
    places.config.join(FILE_NAME)
}

/// toolgate's own policy file in the project at `root`.
pub fn own_project_file(root: &Path) -> PathBuf {
    root.join(PROJECT_FOLDER).join(FILE_NAME)
}

/// The file that `name` stands for in the `extends` of the file at `from`.
pub(super) fn extended_file(name: &str, from: &Path, places: &Places) -> PathBuf {
    let joined = match name.strip_prefix("~/") {
        Some(rest) => places.home.join(rest),
        None => from.parent().unwrap_or(from).join(name),
    };
    // The path is kept as it is named, so that its links are protected too. Only `..` after a link makes that wrong.
    let named = normalise(&joined);
    match name.contains("..").then(|| Disk.resolve(&joined)) {
        Some(Ok(resolved)) if Disk.resolve(&named).as_ref() != Ok(&resolved) => resolved,
        _ => named,
    }
}

/// The project files that `folder` can hold, in the order in which they apply.
pub(super) fn project_files(folder: &Path) -> [PathBuf; 2] {
    [(predecessor_project_folder(), PREDECESSOR_FILE), (PROJECT_FOLDER, FILE_NAME)]
        .map(|(own, file)| [folder, own.as_ref(), file.as_ref()].iter().collect())
}

/// The folders of agents' files that the project folder `folder` can hold, in the order in which they apply.
pub(super) fn project_agent_folders(folder: &Path) -> [PathBuf; 2] {
    [predecessor_project_folder(), PROJECT_FOLDER].map(|own| folder.join(own).join("agents"))
}

/// The name of an agent's file. A name that could lead out of a folder has none.
pub(super) fn agent_file_name(agent: &str) -> Option<String> {
    (!agent.is_empty() && !agent.contains(['/', '\0'])).then(|| format!("{agent}.md"))
}

/// The user's own files for an agent, in the order in which they apply.
pub(super) fn global_agent_files(places: &Places, file_name: &str) -> [PathBuf; 2] {
    global_agent_folders(places).map(|folder| folder.join(file_name))
}

pub(super) fn global_agent_folders(places: &Places) -> [PathBuf; 2] {
    [&predecessor_folder(places), &places.config].map(|folder| folder.join("agents"))
}

/// The agents that have a file in one of `folders`.
pub(super) fn agents_in(folders: impl IntoIterator<Item = PathBuf>) -> BTreeSet<String> {
    let entries = folders.into_iter().flat_map(|folder| Disk.list(&folder));
    entries.filter_map(|(name, _)| Some(name.to_str()?.strip_suffix(".md")?.to_owned())).collect()
}

/// The folder from which the relative patterns of a project's file start: the one that holds its `.toolgate` or `.pi`.
pub(super) fn base_of(file: &Path, layer: Layer) -> Option<&Path> {
    let is_ours = |folder: &&Path| folder.ends_with(PROJECT_FOLDER) || folder.ends_with(predecessor_project_folder());
    file.ancestors().filter(|_| layer.needs_trust()).find(is_ours)?.parent()
}
