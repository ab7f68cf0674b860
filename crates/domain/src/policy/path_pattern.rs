//! Patterns as paths: a literal folder, which links may lead elsewhere, and the wildcards below it.

use std::path::{Path, PathBuf};

use crate::{FileSystem, Places, normalise, wildcard};

/// A path pattern, tied to the disk.
#[derive(Debug, Default)]
pub(super) struct PathPattern {
    /// The literal part, as written and as resolved, with no final slash. None at all if it names an unset variable.
    anchors: Vec<String>,
    /// What follows the anchor and its slash. Empty if the pattern has no wildcards.
    tail: String,
}

/// A folder that patterns start from.
#[derive(Debug, Clone)]
pub(super) struct Base {
    pub(super) resolved: PathBuf,
    /// Its name as resolved, and as written if that differs, with no final slash.
    names: Vec<String>,
}

impl Base {
    pub(super) fn new(folder: &Path, disk: &dyn FileSystem) -> Self {
        let written = normalise(folder);
        let resolved = disk.resolve(folder).unwrap_or_else(|_| written.clone());
        let mut names = vec![as_anchor(&resolved), as_anchor(&written)];
        names.dedup();
        Self { resolved, names }
    }
}

fn as_anchor(path: &Path) -> String {
    path.to_string_lossy().trim_end_matches('/').to_owned()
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
    /// PatternCache `rest` to `base`. A pattern that `vouches` follows no link in its last name: an allowed link must not
    /// open its target.
    pub(super) fn new(base: &Base, rest: &str, vouches: bool, disk: &dyn FileSystem) -> Self {
        let (literal, tail) = split_at_wildcards(rest);
        let is_normal = literal.as_bytes().split(|&byte| byte == b'/').all(|name| !matches!(name, b"" | b"." | b".."));
        let below = |folder: &String| {
            let path = [folder, "/", literal].concat();
            if is_normal { path } else { as_anchor(&normalise(Path::new(&path))) }
        };
        let mut anchors: Vec<String> = base.names.iter().map(below).collect();
        // Most patterns of a long policy name nothing on this disk, and what is missing holds no link.
        let first = literal.bytes().take_while(|&byte| byte != b'/').count();
        if is_normal && disk.kind(&base.resolved.join(&literal[..first])) == Ok(None) {
            return Self { anchors, tail: tail.to_owned() };
        }
        let followed = match literal.rsplit_once('/').unwrap_or(("", literal)) {
            (folder, name) if vouches && tail.is_empty() => {
                disk.resolve_from(&base.resolved, Path::new(folder)).map(|folder| normalise(&folder.join(name)))
            }
            _ => disk.resolve_from(&base.resolved, Path::new(literal)),
        };
        let elsewhere = followed.ok().filter(|path| anchors.iter().all(|known| path.as_os_str() != known.as_str()));
        anchors.extend(elsewhere.as_deref().map(as_anchor));
        Self { anchors, tail: tail.to_owned() }
    }

    /// Whether the pattern covers `path`, which is absolute. For `reading`, `dir/*` covers the folder itself.
    pub(super) fn matches(&self, path: &str, reading: bool) -> bool {
        let path = path.strip_suffix('/').unwrap_or(path);
        self.anchors.iter().filter_map(|anchor| path.strip_prefix(anchor.as_str())).any(|rest| {
            let tail = &self.tail;
            match rest.strip_prefix('/') {
                Some(below) => matches_as_text(tail, below, reading),
                None => rest.is_empty() && (tail.is_empty() || (reading && tail.bytes().all(|it| it == b'*'))),
            }
        })
    }
}

/// Whether `pattern` covers `path` with no help from the disk. That is all there is to a pattern that starts with a
/// star: it covers any folder, so the absolute path alone decides.
pub(super) fn matches_as_text(pattern: &str, path: &str, reading: bool) -> bool {
    let folder = || pattern.strip_suffix('*')?.trim_end_matches('*').strip_suffix('/');
    wildcard::matches(pattern, path) || (reading && folder().is_some_and(|folder| wildcard::matches(folder, path)))
}

/// Whether `pattern` misses `path` wherever its links lead, which spares asking the disk.
pub(super) fn ends_otherwise(pattern: &str, path: &str) -> bool {
    let end = pattern.bytes().rposition(|byte| byte == b'*' || byte == b'?').map(|last| &pattern[last + 1..]);
    end.is_some_and(|end| !path.ends_with(end))
}

/// The folders before the first wildcard, and the rest.
fn split_at_wildcards(pattern: &str) -> (&str, &str) {
    let Some(wildcard) = pattern.bytes().position(|byte| byte == b'*' || byte == b'?') else { return (pattern, "") };
    pattern[..wildcard].rfind('/').map_or(("", pattern), |slash| (&pattern[..slash], &pattern[slash + 1..]))
}
