//! The files that a git command sees, by the index and by gitignore(5).

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::{Pattern, wildmatch};
use toolgate_domain::{EntryKind, GitState, IgnoreMatch, IgnoreRules, TrackedFiles, Tracking, below};

use crate::git::{GitFiles, global_ignore_file};
use crate::regular_file;

const MAX_IGNORE_FILE_BYTES: u64 = 256 * 1024;

/// The lines of an ignore file. One that cannot be read, such as a FIFO, could let anything in.
pub(super) fn read_ignore_file(path: &Path) -> Vec<u8> {
    match regular_file::read(path, MAX_IGNORE_FILE_BYTES) {
        Ok(bytes) => bytes.unwrap_or_default(),
        Err(_) if path.is_dir() || path.canonicalize().is_ok_and(|it| it == Path::new("/dev/null")) => Vec::new(),
        Err(error) => {
            tracing::warn!(%error, path = %path.display(), "cannot read an ignore file");
            b"!*".to_vec()
        }
    }
}

/// The `info/exclude` of the working tree at `top`.
pub(super) fn exclude_file(top: &Path) -> PathBuf {
    let checkout = GitFiles.checkout(top).filter(|checkout| checkout.top == top);
    checkout.map_or_else(|| top.join(".git"), |checkout| checkout.common_folder).join("info/exclude")
}

#[derive(Clone)]
enum Index {
    Known(Arc<TrackedFiles>),
    /// Any file may be tracked, and any may not be.
    Unreadable,
    /// There is no repository yet. The line may create one, and add to it whatever is not ignored.
    Missing,
}

struct IgnoreFile {
    folder: PathBuf,
    patterns: Vec<Pattern>,
}

#[derive(Clone)]
pub(super) struct GitIgnores {
    tracking: Tracking,
    heeds_files: bool,
    top: PathBuf,
    index: Index,
    /// The strongest last.
    files: Vec<Rc<IgnoreFile>>,
    /// Whether this whole folder is ignored, so that only its tracked files count.
    is_ignored: bool,
}

impl GitIgnores {
    /// The rules of the folders above `root`, up to the top level.
    pub(super) fn above(root: &Path, tracking: Tracking, heeds_files: bool) -> Self {
        let top = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
        let mut rules = Self::at_top(top, tracking, heeds_files);
        let folders: Vec<_> = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
        for folder in folders.into_iter().rev() {
            rules.is_ignored = rules.ignores(folder, true);
            rules.add_gitignore(folder);
        }
        rules
    }

    fn at_top(top: &Path, tracking: Tracking, heeds_files: bool) -> Self {
        let checkout = GitFiles.checkout(top);
        let index = match &checkout {
            Some(checkout) if checkout.top == top => GitFiles.tracked(checkout).map_or(Index::Unreadable, Index::Known),
            // git passes over this `.git`, and uses the repository further up.
            Some(_) => Index::Unreadable,
            None => Index::Missing,
        };
        let heeds_files = heeds_files && !(tracking == Tracking::Tracked && matches!(index, Index::Known(_)));
        let mut rules =
            Self { tracking, heeds_files, top: top.to_path_buf(), index, files: Vec::new(), is_ignored: false };
        if heeds_files {
            let global = checkout.as_ref().and_then(global_ignore_file);
            global.into_iter().chain([exclude_file(top)]).for_each(|file| rules.add_file(top, &file));
        }
        rules
    }

    fn add_gitignore(&mut self, folder: &Path) {
        let file = folder.join(".gitignore");
        // git does not follow a link here.
        if self.heeds_files && !file.is_symlink() {
            self.add_file(folder, &file);
        }
    }

    fn add_file(&mut self, folder: &Path, file: &Path) {
        let patterns = gix_ignore::parse(&read_ignore_file(file), false).map(|(pattern, ..)| pattern).collect();
        self.files.push(Rc::new(IgnoreFile { folder: folder.to_path_buf(), patterns }));
    }

    fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let last_match = |file: &Rc<IgnoreFile>| {
            let relative = below(path, &file.folder)?.as_os_str().as_bytes();
            let name_start = relative.iter().rposition(|&byte| byte == b'/').map(|slash| slash + 1);
            let matches = |pattern: &&Pattern| {
                // git ignores letter case where the disk does, so an exception may reach further than it seems to.
                let case = if pattern.is_negative() { Case::Fold } else { Case::Sensitive };
                let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
                pattern.matches_repo_relative_path(relative.into(), name_start, Some(is_folder), case, mode)
            };
            Some(!file.patterns.iter().rev().find(matches).filter(|_| !relative.is_empty())?.is_negative())
        };
        self.is_ignored || self.files.iter().rev().find_map(last_match).unwrap_or(false)
    }
}

impl IgnoreRules for GitIgnores {
    fn test(&self, path: &Path, is_folder: bool) -> IgnoreMatch {
        let relative = below(path, &self.top).unwrap_or(path);
        let is_unignored = || !self.ignores(path, is_folder);
        let holds_tracked =
            |files: &TrackedFiles| files.contains(relative) || (is_folder && files.below(relative).len() > 0);
        let is_seen = match (&self.index, self.tracking) {
            _ if path.ends_with(".git") => false,
            (Index::Known(files), Tracking::Tracked) => holds_tracked(files),
            (Index::Known(files), Tracking::Both) => holds_tracked(files) || is_unignored(),
            (Index::Known(files), Tracking::Untracked) => !files.contains(relative) && is_unignored(),
            (Index::Unreadable, Tracking::Tracked | Tracking::Both) => true,
            (Index::Unreadable, Tracking::Untracked) | (Index::Missing, _) => is_unignored(),
        };
        if is_seen { IgnoreMatch::None } else { IgnoreMatch::Ignored }
    }

    fn enter(self: Rc<Self>, folder: &Path, entries: &[(OsString, EntryKind)]) -> Rc<dyn IgnoreRules> {
        let holds = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let is_nested = folder != self.top
            && self.tracking != Tracking::Untracked
            && holds(".git")
            && GitFiles.checkout(folder).is_some_and(|checkout| checkout.top == folder);
        let is_ignored = self.ignores(folder, true);
        if !is_nested && !holds(".gitignore") && is_ignored == self.is_ignored {
            return self;
        }
        let mut inner = match is_nested {
            // A submodule has its own index and ignore files.
            true => Self::at_top(folder, self.tracking, self.heeds_files),
            false => Self { is_ignored, ..Rc::unwrap_or_clone(self) },
        };
        inner.add_gitignore(folder);
        Rc::new(inner)
    }
}
