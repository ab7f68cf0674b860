//! A path pattern, split into a literal folder and the wildcards below it.
//!
//! If `~/.aws` is a link to `/vault/aws`, then `~/.aws/*.json` has the anchors `/home/me/.aws` and `/vault/aws`, and the
//! tail `*.json`.

use std::path::{Path, PathBuf};

use crate::fs::is_normal;
use crate::{FileSystem, fold_name, normalise, wildcard};

/// A path pattern whose links have been followed.
#[derive(Debug)]
pub(super) struct PathPattern {
    /// The literal part, as written and as resolved, with no final slash. None at all if it names an unset variable.
    anchors: Vec<String>,
    /// What follows the anchor and its slash. Empty if the pattern has no wildcards.
    tail: String,
    /// For a restriction that is a bare name: the same name in every folder below.
    at_any_depth: Option<Box<PathPattern>>,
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
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Home,
    Temp,
    Repository,
    Root,
    Relative,
}

impl Start {
    pub(super) const ALL: [Self; 5] = [Self::Home, Self::Temp, Self::Repository, Self::Root, Self::Relative];

    /// Splits a pattern into its start and the rest.
    pub(super) fn of(pattern: &str) -> (Self, &str) {
        let (first, rest) = split_first_name(pattern);
        let rest = rest.trim_start_matches('/');
        match first {
            "~" | "$HOME" | "${HOME}" => (Self::Home, rest),
            "$TMPDIR" | "${TMPDIR}" => (Self::Temp, rest),
            "$REPO" | "${REPO}" => (Self::Repository, rest),
            "" if !pattern.is_empty() => (Self::Root, rest),
            _ => (Self::Relative, pattern),
        }
    }
}

impl PathPattern {
    /// Resolves the pattern `rest` under each of `bases`. Only a pattern that `restricts` follows a link in its last
    /// name: allowing a link must not open its target.
    pub(super) fn new(bases: &[Base], rest: &str, restricts: bool, disk: &dyn FileSystem) -> Self {
        let (literal, tail) = split_at_wildcards(rest);
        let follows_last = restricts || !tail.is_empty();
        let anchors = bases.iter().flat_map(|base| anchors(base, literal, follows_last, disk)).collect();
        Self { anchors, tail: tail.to_owned(), at_any_depth: None }
    }

    /// Makes the pattern, which is the bare `name`, also cover that name in every folder below `bases`.
    pub(super) fn in_every_folder(self, bases: &[Base], name: &str) -> Self {
        let anchors = bases.iter().flat_map(|base| base.names.clone()).collect();
        Self { at_any_depth: Some(Box::new(Self { anchors, tail: format!("*/{name}"), at_any_depth: None })), ..self }
    }

    /// The same pattern, for matching [folded](fold_name) paths.
    pub(super) fn folded(self) -> Self {
        let anchors = self.anchors.iter().map(|anchor| fold_name(anchor).into_owned()).collect();
        let at_any_depth = self.at_any_depth.map(|deeper| Box::new(deeper.folded()));
        Self { anchors, tail: fold_name(&self.tail).into_owned(), at_any_depth }
    }

    /// The pattern written out from each of its anchors.
    pub(super) fn absolute_patterns(&self) -> impl Iterator<Item = String> {
        let slash = if self.tail.is_empty() { "" } else { "/" };
        self.anchors.iter().map(move |anchor| [anchor, slash, &self.tail].concat())
    }

    /// Whether the pattern covers `path`, which is absolute. For `reading`, `dir/*` covers the folder itself.
    pub(super) fn matches(&self, path: &str, reading: bool) -> bool {
        let path = path.strip_suffix('/').unwrap_or(path);
        if self.at_any_depth.as_ref().is_some_and(|deeper| deeper.matches(path, reading)) {
            return true;
        }
        self.anchors.iter().filter_map(|anchor| path.strip_prefix(anchor.as_str())).any(|rest| {
            let tail = &self.tail;
            match rest.strip_prefix('/') {
                Some(below) => matches_as_text(tail, below, reading),
                None => rest.is_empty() && (tail.is_empty() || (reading && tail.bytes().all(|it| it == b'*'))),
            }
        })
    }
}

/// Whether `pattern` is a name with no folder, such as `.env` or `appsettings.*.json`.
pub(crate) fn is_bare_name(pattern: &str) -> bool {
    !pattern.contains('/') && !matches!(pattern, "." | "..") && Start::of(pattern).0 == Start::Relative
}

/// The names of `literal` under `base`: as written, and where its links lead.
fn anchors(base: &Base, literal: &str, follows_last: bool, disk: &dyn FileSystem) -> Vec<String> {
    let below = |folder: &String| {
        let path = [folder, "/", literal].concat();
        if is_normal(literal.as_bytes()) { path } else { as_anchor(&normalise(Path::new(&path))) }
    };
    let mut anchors: Vec<String> = base.names.iter().map(below).collect();
    let followed = match literal.rsplit_once('/').unwrap_or(("", literal)) {
        _ if follows_last => disk.resolve_from(&base.resolved, Path::new(literal)),
        (folder, name) => disk.resolve_from(&base.resolved, Path::new(folder)).map(|it| normalise(&it.join(name))),
    };
    match followed.map(|path| as_anchor(&path)) {
        Ok(elsewhere) if !anchors.contains(&elsewhere) => anchors.push(elsewhere),
        Ok(_) => {}
        Err(error) => tracing::debug!(%error, "a pattern matches only as it is written"),
    }
    anchors
}

/// Whether `pattern` covers `path` with no help from the disk. That is all there is to a pattern that starts with a
/// star: it covers any folder, so the absolute path alone decides.
pub(super) fn matches_as_text(pattern: &str, path: &str, reading: bool) -> bool {
    let folder = || pattern.strip_suffix('*')?.trim_end_matches('*').strip_suffix('/');
    wildcard::matches(pattern, path) || (reading && folder().is_some_and(|folder| wildcard::matches(folder, path)))
}

/// Whether `path` lacks the literal ending of `pattern`. It then cannot match, wherever the pattern's links lead.
pub(super) fn ends_otherwise(pattern: &str, path: &str) -> bool {
    let end = pattern.bytes().rposition(|byte| byte == b'*' || byte == b'?').map(|last| &pattern[last + 1..]);
    end.is_some_and(|end| !path.ends_with(end))
}

/// The folders before the first wildcard, and the rest.
pub(super) fn split_at_wildcards(pattern: &str) -> (&str, &str) {
    let Some(wildcard) = pattern.bytes().position(|byte| byte == b'*' || byte == b'?') else { return (pattern, "") };
    let slash = pattern.as_bytes()[..wildcard].iter().rposition(|&byte| byte == b'/');
    slash.map_or(("", pattern), |slash| (&pattern[..slash], &pattern[slash + 1..]))
}

/// The text before the first slash, and the rest from that slash on. On short text this is quicker than `split_once`.
pub(super) fn split_first_name(path: &str) -> (&str, &str) {
    path.split_at(path.bytes().take_while(|&byte| byte != b'/').count())
}
