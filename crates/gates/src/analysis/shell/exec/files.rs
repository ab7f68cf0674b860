//! Turns words that name files into accesses.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::shell::{Names, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;
use toolgate_domain::{Direction, Tree, TreeFolders, normalise};

use crate::analysis::programs::{FileUse, GitChanges, Listing};
use crate::analysis::shell::expand::globs::{DISK_STEPS, Globbed};
use crate::analysis::shell::expand::pattern::push_quoted;
use crate::analysis::shell::expand::words::PROCESS_PATH;
use crate::analysis::shell::findings::shown;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Folder, Options};
use crate::analysis::shell::{Access, Cause, Target, Usage};

/// The longest path that the kernel takes.
const MAX_PATH: usize = 4096;

/// Changes that the line has made to the disk so far. The real disk does not show them, since nothing is run.
#[derive(Default)]
pub(crate) struct DiskChanges {
    /// What was removed or moved away. `None` is unknown.
    removed: Vec<Option<PathBuf>>,
    links: Vec<PathBuf>,
    has_written: bool,
    pub(crate) git: GitChanges,
    /// Whether the command that has just run switches to the branch in `git`.
    pub(crate) is_switching_branch: bool,
    /// Whether `exec` has changed the shell's own streams.
    pub(crate) has_reopened_streams: bool,
}

impl DiskChanges {
    pub(crate) fn note(&mut self, access: &Access, makes_links: bool) {
        self.has_written |= !matches!(access.usage, Usage::Metadata | Usage::Content(Direction::Read));
        match (&access.target, access.usage) {
            (Target::Path(path), Usage::Content(Direction::Write) | Usage::Remove) if makes_links => {
                self.links.push(normalise(path))
            }
            (Target::Path(path), Usage::Remove) => self.removed.push(Some(normalise(path))),
            (Target::Tree(tree), Usage::Remove) => self.removed.push(Some(normalise(&tree.root))),
            (Target::Unknown(_), Usage::Remove) => self.removed.push(None),
            _ => {}
        }
    }
}

/// `path` as an absolute path, unless it is relative to an unknown folder.
pub(crate) fn absolute(path: &str, folder: &Folder) -> Option<PathBuf> {
    Some(Path::new(if path.starts_with('/') { "/" } else { folder.as_deref()? }).join(path))
}

impl Interpreter<'_> {
    /// Records that the shell itself uses a file.
    pub(crate) fn record_access(
        &mut self,
        path: &Word,
        typed: &str,
        usage: Usage,
        cause: Cause,
        state: &AbstractState,
    ) {
        let file = FileUse::named(path.clone(), usage, cause);
        for access in self.accesses(&file, Some(typed), &state.env.folder) {
            self.findings.access(access);
        }
    }

    pub(crate) fn record_stat(&mut self, path: &Word, typed: &str, state: &AbstractState) {
        self.record_access(path, typed, Usage::Metadata, Cause::Purpose, state);
    }

    /// Whether the shell has left the folder in which the line started.
    pub(crate) fn has_moved(&self, state: &AbstractState) -> bool {
        state.env.folder.as_deref().map(Path::new) != Some(self.context.folder)
    }

    pub(crate) fn may_be_removed(&mut self, folder: &Path) -> bool {
        self.budget.spend(self.changes.removed.len() / 8);
        self.changes.removed.iter().any(|removed| removed.as_ref().is_none_or(|it| folder.starts_with(it)))
    }

    /// Whether `path` passes through a link that the line has made.
    pub(crate) fn passes_new_link(&mut self, path: &Path) -> bool {
        let links = &self.changes.links;
        !links.is_empty()
            && self.budget.spend((1 + links.len() / 8) * path.iter().count().pow(2) / 8)
            && path.ancestors().skip(1).any(|above| links.contains(&normalise(above)))
    }

    /// The accesses that result from one use of a path by a command that runs in `folder`.
    pub(crate) fn accesses(&mut self, file: &FileUse, typed: Option<&str>, folder: &Folder) -> Vec<Access> {
        let access = |target, usage| Access { target, usage, cause: file.cause.clone(), command: None };
        let unknown = || access(Target::Unknown(shown(typed.unwrap_or(&file.path.text))), file.usage);
        let Word { text, uncertainty, names } = &file.path;
        let is_guess = matches!(file.cause, Cause::Guess | Cause::Mentioned);
        if text.is_empty() || (is_guess && text.len() > MAX_PATH) || !self.budget.spend(DISK_STEPS + text.len() / 16) {
            return Vec::new();
        }
        if let Some(names) = names {
            self.budget.spend(DISK_STEPS * names.others.len());
            let trees = std::iter::once(names).chain(&names.others).map(|names| named_tree(file, names, folder));
            return trees
                .map(|tree| tree.map_or_else(unknown, |it| access(Target::Tree(Arc::new(it)), file.usage)))
                .collect();
        }
        let start = if text.starts_with('/') { Some("/") } else { folder.as_deref() };
        let start = match start.filter(|_| *uncertainty <= Uncertainty::Number) {
            Some(start) => Path::new(start),
            None if is_guess && (*uncertainty > Uncertainty::Number || !is_path_shaped(text)) => return Vec::new(),
            None => return vec![unknown()],
        };
        if *uncertainty == Uncertainty::Number {
            let Some(texts) = self.numbered_paths(text, folder) else { return vec![unknown()] };
            let mut file = file.clone();
            let each = texts.into_iter().flat_map(|text| {
                file.path = Word::known(text);
                self.accesses(&file, typed, folder)
            });
            return each.collect();
        }
        // The shell leaves the tilde of `--key=~/.ssh/id`, and many programs expand it themselves.
        if is_guess && let Some(below) = text.strip_prefix("~/") {
            let paths = [self.context.places.home.join(below), start.join(text)];
            return paths.map(|path| access(Target::Path(path), file.usage)).into();
        }
        if is_guess && !self.could_be_path(text, start) {
            return Vec::new();
        }
        if text == "/dev/null" && file.usage != Usage::Remove {
            return Vec::new();
        }
        if let Some(descriptor) = descriptor(text).filter(|_| file.usage != Usage::Remove) {
            // This reopens the descriptor's file, so it can write to a file that was opened only for reading.
            let writes = matches!(file.usage, Usage::Content(direction) if direction.writes());
            let is_output = matches!(descriptor, "1" | "2") || text == PROCESS_PATH;
            return if writes && !is_output && !is_guess { vec![unknown()] } else { Vec::new() };
        }
        let mut accesses = Vec::new();
        let from = folder.as_deref().map_or(start, Path::new);
        for (path, usage) in file.place(from, &self.context.places.home, self.context.disk) {
            if path.as_os_str().as_encoded_bytes().contains(&0) {
                accesses.push(unknown());
                continue;
            }
            accesses.extend(self.passes_new_link(&path).then(unknown));
            let target = match &file.tree {
                Some(tree) => Target::Tree(Arc::new(Tree { root: path, ..tree.clone() })),
                None => Target::Path(path),
            };
            accesses.push(access(target, usage));
        }
        accesses
    }

    /// One word that stands for all the file names that a program such as `find` prints in `folder`.
    pub(crate) fn listed(&mut self, listing: &Listing, folder: &Folder) -> Word {
        let disk = self.context.disk;
        self.budget.spend(DISK_STEPS);
        // `xargs grep -l` prints some of the names that it is given.
        if listing.root.names.is_some() && listing.root.text.len() == 1 && listing.tree.walk.max_depth == Some(0) {
            return Word { uncertainty: Uncertainty::Words, ..listing.root.clone() };
        }
        let names = listing.root.literal().and_then(|start| {
            let root = absolute(start, folder)?;
            // `ls FILE` prints the name that it was given.
            let is_bare = listing.bare && (disk.is_folder(&root) || (self.changes.has_written && !disk.exists(&root)));
            let start = if is_bare { String::new() } else { start.to_owned() };
            Some(Arc::new(Names { tree: Tree { root, ..listing.tree.clone() }, start, others: Vec::new() }))
        });
        Word { names, ..Word::unknown(Uncertainty::Words) }
    }

    /// The files that a path with numbers in it could be: those on the disk, and one that stands for any new one.
    fn numbered_paths(&mut self, text: &str, folder: &Folder) -> Option<Vec<String>> {
        let mut pattern = String::new();
        push_quoted(&mut pattern, text);
        let Globbed::Paths(mut paths) = self.glob(&pattern.replace(HOLE, "*"), folder, Options::default()) else {
            return None;
        };
        let without_numbers = |text: &str| text.replace(|it: char| it.is_ascii_digit() || matches!(it, '-' | HOLE), "");
        paths.retain(|path| without_numbers(path) == without_numbers(text));
        paths.push(text.replace(HOLE, "0"));
        Some(paths)
    }

    /// Whether a word of an unknown program counts as a path.
    fn could_be_path(&self, text: &str, folder: &Path) -> bool {
        let disk = self.context.disk;
        let has_start = || match text.strip_prefix('/') {
            Some(below) => {
                below.split('/').find(|name| !name.is_empty()).is_some_and(|top| disk.exists(&folder.join(top)))
            }
            None => true,
        };
        (is_path_shaped(text) && has_start()) || disk.exists(&folder.join(text))
    }
}

fn is_path_shaped(text: &str) -> bool {
    let is_rooted = ["/", "./", "../"].iter().any(|start| text.starts_with(start));
    text.contains('/') && !text.contains('\n') && (is_rooted || !(text.contains("://") || text.contains(' ')))
}

/// The number of the descriptor that a path stands for.
pub(crate) fn descriptor(path: &str) -> Option<&str> {
    let number = match path {
        "/dev/stdin" => "0",
        "/dev/stdout" => "1",
        "/dev/stderr" => "2",
        _ => path.strip_prefix("/dev/fd/")?,
    };
    number.bytes().all(|byte| byte.is_ascii_digit()).then_some(number)
}

/// The files that a word with a listed name in it stands for. `None` if a `cd` or a prefix makes it point elsewhere.
fn named_tree(file: &FileUse, names: &Names, folder: &Folder) -> Option<Tree> {
    let text = file.path.text.trim_end_matches('/');
    let start = [text.strip_suffix(HOLE).filter(|it| it.is_empty() || it.ends_with('/'))?, &names.start].concat();
    (absolute(&start, folder)? == names.tree.root).then_some(())?;
    let goes_below = file.tree.is_some() && names.tree.folders == TreeFolders::Named;
    let mut tree =
        Tree { opens_links: matches!(file.usage, Usage::Content(_)) || text != file.path.text, ..names.tree.clone() };
    if goes_below {
        tree.folders = TreeFolders::Whole;
        tree.walk.follow_links |=
            text != file.path.text || file.tree.as_ref().is_some_and(|below| below.walk.follow_links);
    }
    Some(tree)
}
