//! Which folders may be opened as a whole.

use std::path::{Component, Path};

use crate::{Direction, Grant};

/// Folders whose content the system runs or obeys.
const SYSTEM: [&str; 6] = ["/etc", "/usr", "/bin", "/sbin", "/lib", "/var/spool"];
/// Folders that hold devices and processes rather than files.
const VIRTUAL: [&str; 3] = ["/dev", "/proc", "/sys"];
const TEMPORARY: [&str; 2] = ["/tmp", "/private/tmp"];

/// Judges folders for one user in one project. Every path is resolved.
#[derive(Debug, Clone, Copy)]
pub struct FolderBreadth<'a> {
    /// The user's home folder.
    pub home: &'a Path,
    /// The project root.
    pub root: &'a Path,
}

impl FolderBreadth<'_> {
    /// What to offer for an access to `path`: its folder if that is narrow, and otherwise the path alone.
    pub fn grant_for(self, path: &Path, is_folder: bool, direction: Direction) -> Grant {
        match if is_folder { Some(path) } else { path.parent() } {
            Some(folder) if self.is_narrow(folder, direction != Direction::Read, true) => {
                Grant::Folder(folder.to_path_buf(), direction)
            }
            _ => Grant::File(path.to_path_buf(), direction),
        }
    }

    /// Whether all of `folder` is one thing, such as a project or a library's source. A home folder, the settings of many
    /// programs and the system are not.
    ///
    /// Outside the project and the temporary folders, a write opens only the folder that holds the file (`is_nearest`).
    pub fn is_narrow(self, folder: &Path, writes: bool, is_nearest: bool) -> bool {
        let Self { home, root } = self;
        let is_hidden = |part: Component<'_>| part.as_os_str().as_encoded_bytes().starts_with(b".");
        let is_in = |places: &[&str]| places.iter().any(|place| folder.starts_with(place));
        if home.starts_with(folder) {
            return false;
        }
        if let Some(inside) = folder.strip_prefix(root).ok().filter(|_| !home.starts_with(root)) {
            // Hidden folders, such as `.github`, hold what other programs run.
            return !(writes && inside.components().any(is_hidden));
        }
        match folder.strip_prefix(home) {
            Ok(inside) if inside.components().any(is_hidden) => {
                let is_shared = matches!(inside.to_str(), Some(".local/share" | ".local/state"));
                !writes && inside.components().count() > 1 && !is_shared
            }
            Err(_) if is_in(&TEMPORARY) => true,
            // The folder above a project holds its neighbours.
            _ if root.starts_with(folder) => is_nearest && !writes && folder.components().count() > 2,
            Ok(inside) => !writes || (is_nearest && inside != Path::new("bin")),
            Err(_) => {
                let is_a_home = matches!(folder.parent().and_then(Path::to_str), Some("/home" | "/Users"));
                let is_top_level =
                    folder.strip_prefix("/private").unwrap_or(folder).iter().filter(|it| *it != "/").count() < 2;
                !is_top_level && !is_a_home && !is_in(&VIRTUAL) && (!writes || (is_nearest && !is_in(&SYSTEM)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_that_is_one_thing_is_offered_whole() {
        use Direction::{Read, Write};
        let cases = [
            ("/home/me/work/app/src/a", Write, true),
            ("/home/me/work/app/.github/a", Write, false),
            ("/home/me/work/a", Write, false),
            ("/home/me/a", Read, false),
            ("/home/me/notes/a", Write, true),
            ("/home/me/bin/a", Write, false),
            ("/home/me/.config/a", Read, false),
            ("/home/me/.config/app/a", Read, true),
            ("/home/me/.config/app/a", Write, false),
            ("/home/you/a", Read, false),
            ("/etc/hosts", Read, false),
            ("/private/etc/hosts", Read, false),
            ("/usr/share/doc/a", Read, true),
            ("/usr/local/bin/a", Write, false),
            ("/tmp/a", Write, true),
        ];
        let breadth = FolderBreadth { home: Path::new("/home/me"), root: Path::new("/home/me/work/app") };
        let is_whole =
            |path: &str, direction| matches!(breadth.grant_for(Path::new(path), false, direction), Grant::Folder(..));
        assert_eq!(cases.map(|(path, direction, _)| (path, direction, is_whole(path, direction))), cases);
    }
}
