//! Where policy files lie, and getting their bytes.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toolgate_domain::{FileSystem, Layer, Places};

use super::document::{self, MAX_BYTES};
use super::mistake::Mistake;
use crate::disk::Disk;
use crate::stored_file;

/// A project's files under its folder, in the order in which they apply.
pub(super) const PROJECT_CONFIGS: [&str; 2] =
    [".pi/extensions/pi-permission-system/config.json", ".toolgate/config.json"];

/// The folders of a project's agents, in the order in which they apply.
pub(super) const PROJECT_AGENTS: [&str; 2] = [".pi/agents", ".toolgate/agents"];

/// pi-permission-system's global file and toolgate's, in the order in which they apply.
pub fn global_files(places: &Places) -> [PathBuf; 2] {
    [
        crate::hosts::predecessor_folder(places).join("extensions/pi-permission-system/config.json"),
        places.config.join("config.json"),
    ]
}

/// The global file in which a new rule has the last word: the later one that has a `permission`, or else toolgate's
/// own, which may not exist. Giving that one a `permission` takes the starter policy out of force.
pub fn own_global_file(places: &Places) -> PathBuf {
    let has_rules =
        |path: &Path| document::read(path, Layer::Global).is_some_and(|it| it.has_permission || it.file.broken);
    let [predecessors, ours] = global_files(places);
    if !has_rules(&ours) && has_rules(&predecessors) { predecessors } else { ours }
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
    [&crate::hosts::predecessor_folder(places), &places.config].map(|folder| folder.join("agents"))
}

/// The names of the agents' files in `folders`.
pub(super) fn agent_files_in(folders: impl IntoIterator<Item = PathBuf>) -> BTreeSet<String> {
    let entries = folders.into_iter().flat_map(|folder| Disk.list(&folder));
    entries.filter_map(|(name, _)| name.into_string().ok()).filter(|name| name.ends_with(".md")).collect()
}

/// The folder that holds the `.pi` or `.toolgate` in which a project's file lies.
pub(super) fn project_folder_of(file: &Path) -> Option<&Path> {
    file.ancestors().find(|folder| folder.file_name().is_some_and(|it| it == ".pi" || it == ".toolgate"))?.parent()
}

/// The bytes of the file at `path`, or `None` if it is not there.
///
/// Below `known`, a link that leads nowhere is a mistake: the rules behind it are missing, not absent. Going down from
/// there also takes just one system call where a folder has no policy, as most have not.
pub(super) fn content(known: &Path, path: &Path) -> Option<Result<Vec<u8>, Mistake>> {
    let (mut reached, rest) = path.strip_prefix(known).map_or((PathBuf::new(), path), |rest| (known.into(), rest));
    for name in rest {
        reached.push(name);
        match fs::symlink_metadata(&reached) {
            Err(error) if is_absence(&error) => return None,
            Err(error) => return Some(Err(cannot_read(&error))),
            Ok(entry) if entry.is_symlink() && fs::metadata(&reached).is_err_and(|error| is_absence(&error)) => {
                let problem =
                    format!("the link {} leads nowhere", crate::terminal::visible(&reached.to_string_lossy()));
                return Some(Err(Mistake::new(problem, "restore its target, or remove it")));
            }
            Ok(_) => {}
        }
    }
    stored_file::read(path, MAX_BYTES).map_err(|error| cannot_read(&error)).transpose()
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}

fn cannot_read(error: &io::Error) -> Mistake {
    let help = match error.kind() {
        ErrorKind::FileTooLarge => "make it smaller",
        ErrorKind::PermissionDenied => "give yourself leave to read it and its folders",
        _ => "replace it with an ordinary file, or remove it",
    };
    Mistake::new(format!("the file cannot be read: {error}"), help)
}
