//! Patterns as paths: a literal folder, which links may lead elsewhere, and the wildcards below it.

use std::path::{Path, PathBuf};

use crate::wildcard::{self};
use crate::{FileSystem, Places, normalise};

/// A path pattern, tied to the disk.
#[derive(Debug, Default)]
pub(super) struct PathPattern {
    /// The literal part, as written and as resolved, with no final slash. None at all if it names an unset variable.
    anchors: Vec<String>,
    /// What follows the anchor and its slash. Empty if the pattern has no wildcards.
    tail: String,
    /// Whether it has no anchor, and is matched against the whole path.
    floats: bool,
}

/// A folder that patterns start from.
#[derive(Debug, Clone)]
pub(super) struct Base {
    written: PathBuf,
    pub(super) resolved: PathBuf,
}

impl Base {
    pub(super) fn new(folder: &Path, disk: &dyn FileSystem) -> Self {
        let written = normalise(folder);
        Self { resolved: disk.resolve(folder).unwrap_or_else(|_| written.clone()), written }
    }
}

/// Where a pattern starts.
pub(super) enum Start<'a> {
    Home,
    Temp(Option<&'a Path>),
    Root,
    Relative,
}

impl<'a> Start<'a> {
    /// Splits a pattern into its start and the rest.
    pub(super) fn of<'p>(pattern: &'p str, places: &'a Places) -> (Self, &'p str) {
        let (first, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let rest = rest.trim_start_matches('/');
        match first {
            "~" | "$HOME" | "${HOME}" => (Self::Home, rest),
            // A temporary folder of `/` would make a rule for scratch files a rule for everything.
            "$TMPDIR" | "${TMPDIR}" => {
                (Self::Temp(places.temp.as_deref().filter(|temp| temp.parent().is_some())), rest)
            }
            "" if !pattern.is_empty() => (Self::Root, rest),
            _ => (Self::Relative, pattern),
        }
    }
}

impl PathPattern {
    /// A pattern that starts with a star. That covers any folder, so the absolute path alone decides.
    pub(super) fn floating(pattern: &str) -> Self {
        Self { anchors: Vec::new(), tail: pattern.to_owned(), floats: true }
    }

    /// Ties `rest` to `base`. A pattern that `vouches` follows no link in its last name: an allowed link must not
    /// open its target.
    pub(super) fn new(base: &Base, rest: &str, vouches: bool, disk: &dyn FileSystem) -> Self {
        let (literal, tail) = match rest.find(['*', '?']) {
            Some(wildcard) => {
                rest[..wildcard].rfind('/').map_or(("", rest), |slash| (&rest[..slash], &rest[slash + 1..]))
            }
            None => (rest, ""),
        };
        let followed = match literal.rsplit_once('/').unwrap_or(("", literal)) {
            (folder, name) if vouches && tail.is_empty() => {
                disk.resolve_from(&base.resolved, Path::new(folder)).map(|folder| normalise(&folder.join(name)))
            }
            _ => disk.resolve_from(&base.resolved, Path::new(literal)),
        };
        let spellings = [normalise(&base.written.join(literal)), normalise(&base.resolved.join(literal))];
        let mut anchors: Vec<String> = spellings
            .into_iter()
            .chain(followed)
            .map(|anchor| anchor.to_string_lossy().trim_end_matches('/').to_owned())
            .collect();
        anchors.dedup();
        Self { anchors, tail: tail.to_owned(), floats: false }
    }

    /// Whether the pattern covers `path`, which is absolute. For `reading`, `dir/*` covers the folder itself.
    pub(super) fn matches(&self, path: &str, reading: bool) -> bool {
        let path = path.trim_end_matches('/');
        let folder = self.tail.strip_suffix("/*").filter(|_| reading);
        let matches_tail = |text: &str| {
            wildcard::matches(&self.tail, text) || folder.is_some_and(|folder| wildcard::matches(folder, text))
        };
        if self.floats && matches_tail(path) {
            return true;
        }
        self.anchors.iter().filter_map(|anchor| path.strip_prefix(anchor.as_str())).any(|rest| {
            match rest.strip_prefix('/') {
                Some(below) => matches_tail(below),
                None => rest.is_empty() && (self.tail.is_empty() || (reading && self.tail == "*")),
            }
        })
    }
}
