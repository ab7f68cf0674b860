//! The files that git's revisions and pathspecs name.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;
use toolgate_domain::{EntryTest, Glob, GlobSyntax, Tracking, Tree, WalkOptions};

use super::FileUse;
use super::path_resolution::PathResolution;
use super::table::Role;
use super::words::derived;
use crate::analysis::usage::Cause;

/// A pathspec without its magic.
pub(super) struct Pathspec {
    pub(super) path: Word,
    pub(super) excludes: bool,
    from_top: bool,
    ignores_case: bool,
}

impl Pathspec {
    pub(super) fn parse(word: &Word) -> Self {
        let (magic, path) = match word.text.strip_prefix(':') {
            None => ("", word.text.as_str()),
            Some(rest) => match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
                Some(long) => long,
                None => {
                    let (signs, path) = rest.split_at(rest.find(|it| !"/!^".contains(it)).unwrap_or(rest.len()));
                    (signs, path.strip_prefix(':').unwrap_or(path))
                }
            },
        };
        let has = |name: &str, signs: &[char]| {
            magic.split(',').any(|it| it == name) || (!magic.contains(char::is_alphabetic) && magic.contains(signs))
        };
        Self {
            path: derived(word, if path.is_empty() { "." } else { path }),
            excludes: has("exclude", &['!', '^']),
            from_top: has("top", &['/']),
            ignores_case: has("icase", &[]),
        }
    }

    /// Whether it can match other names than its own.
    pub(super) fn is_pattern(&self) -> bool {
        self.path.literal().is_some_and(|text| self.ignores_case || text.contains(['*', '?', '[', '\\']))
    }

    /// Whether an entry is, or lies in, what this matches, for a tree whose root is spelled `start`.
    pub(super) fn test(&self, start: &str) -> EntryTest {
        let text = self.path.text.trim_start_matches("./").trim_end_matches('/');
        // With the `glob` magic, `**/` may stand for no folder at all.
        let patterns = [text.to_owned(), format!("{text}/*"), text.replace("**/", "")];
        let test = |pattern| {
            let glob = Glob { pattern, syntax: GlobSyntax::Posix, ignores_case: self.ignores_case };
            EntryTest::Path { start: start.to_owned(), glob }
        };
        EntryTest::Any(patterns.into_iter().take(if self.excludes { 2 } else { 3 }).map(test).collect())
    }

    /// The test for this as an exclude, if it surely starts from the folder that `start` does.
    pub(super) fn exclusion(&self, start: &str) -> Option<EntryTest> {
        (self.excludes && !self.from_top && self.path.literal().is_some()).then(|| self.test(start))
    }

    /// The use of all that it matches among the files of `tree`.
    pub(super) fn files(&self, role: Role, mut tree: Tree) -> FileUse {
        let mut root = self.path.clone();
        if self.is_pattern() {
            let text = self.path.text.trim_start_matches("./");
            let plain = if self.ignores_case && !text.starts_with(['/', '.']) { 0 } else { text.len() };
            let fixed = text.find(['*', '?', '[', '\\']).unwrap_or(plain).min(plain);
            let start = &text[..text[..fixed].rfind('/').map_or(0, |slash| slash + 1)];
            let tests = tree.filter.keep.take().into_iter().chain([self.test(start)]);
            tree.filter.keep = Some(EntryTest::All(tests.collect()));
            root = Word::known(if start.is_empty() { "." } else { start });
        }
        FileUse { tree: Some(tree), ..FileUse::new(root, role).with_resolution(self.resolution()) }
    }

    fn resolution(&self) -> PathResolution {
        if self.from_top { PathResolution::FromRepository } else { PathResolution::AsNamed }
    }
}

/// The files that a git command sees below a folder.
pub(super) fn tree(files: Tracking, skips_ignored: bool) -> Tree {
    Tree { walk: WalkOptions::git(files, skips_ignored), leave_out: Some("':!*{}'"), ..Tree::default() }
}

/// The files that some commit may hold, as far as the disk tells.
fn versioned() -> Tree {
    tree(Tracking::Both, true)
}

/// Whether the unknown parts of `word` are hashes and names of refs, which are no paths.
pub(super) fn is_computed_revision(word: &Word) -> bool {
    matches!(word.uncertainty, Uncertainty::Number | Uncertainty::Name)
}

/// The files that a pathspec names: itself, and what it matches if it is a pattern.
pub(super) fn named(word: &Word, at: Option<usize>, role: Role) -> Vec<FileUse> {
    let spec = Pathspec::parse(word);
    if spec.excludes || word.text.is_empty() {
        return Vec::new();
    }
    let itself =
        FileUse::new(spec.path.clone(), role).with_resolution(spec.resolution()).at(at.filter(|_| spec.path == *word));
    // What git restores in a folder is all that it tracks there.
    let itself = FileUse { tree: (role == Role::Write).then(versioned), ..itself };
    std::iter::once(itself).chain(spec.is_pattern().then(|| spec.files(role, versioned()))).collect()
}

/// The files whose content a word of `git show` and its kin names. Before `--`, it may be a revision.
pub(super) fn shown(word: &Word, at: Option<usize>, after_double_dash: bool) -> Vec<FileUse> {
    let is_magic = [":(", ":!", ":^", ":/"].iter().any(|start| word.text.starts_with(start));
    if after_double_dash || is_magic {
        return named(word, at, Role::Read);
    }
    // The command that computes a revision may print nothing, which leaves the rest of the word.
    let rest = is_computed_revision(word).then(|| Word::known(word.text.replace(HOLE, "")));
    let mut files = match &rest {
        Some(rest) if rest.text.chars().all(|it| it == '.') => Vec::new(),
        Some(rest) => named(rest, None, Role::Read),
        None => named(word, at, Role::Read),
    };
    files.iter_mut().take(1).filter(|file| file.path.literal().is_some()).for_each(may_be_revision);
    files.extend(word.text.split("..").filter(|_| !word.text.contains("../")).filter_map(|end| in_object(word, end)));
    files.extend(in_object(word, &word.text).filter(|file| !files.contains(file)));
    files
}

/// Without `--`, git takes a word for a path only if there is such a file.
pub(super) fn may_be_revision(file: &mut FileUse) {
    file.cause = Cause::Guess;
    if file.resolution == PathResolution::AsNamed {
        file.resolution = PathResolution::UnlessBranch;
    }
}

/// The path in `REVISION:PATH`, `:PATH` or `:STAGE:PATH`.
fn in_object(word: &Word, text: &str) -> Option<FileUse> {
    let mut depth = 0_usize;
    let colon = text.find(|it| {
        depth = (depth + usize::from(it == '{')).saturating_sub(usize::from(it == '}'));
        it == ':' && depth == 0
    })?;
    let path = match (colon, &text[colon + 1..]) {
        (0, path) if matches!(path.as_bytes(), [b'0'..=b'3', b':', ..]) => &path[2..],
        (_, path) => path,
    };
    let resolution = if path.starts_with("./") || path.starts_with("../") {
        PathResolution::AsNamed
    } else {
        PathResolution::FromRepository
    };
    (!path.is_empty()).then(|| FileUse::new(derived(word, path), Role::Read).with_resolution(resolution))
}
