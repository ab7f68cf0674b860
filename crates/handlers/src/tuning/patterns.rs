//! Compares patterns with each other, without any call.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use toolgate_domain::tuning::NewRule;
use toolgate_domain::wildcard::{self, has_wildcards};
use toolgate_domain::{FileTool, Request, ToolCall, normalise, surface};

use super::Tuning;
use super::index::PrefixIndex;

fn texts_overlap(one: &str, other: &str) -> bool {
    // A final ` *` may match nothing.
    [other]
        .into_iter()
        .chain(other.strip_suffix(" *"))
        .any(|form| wildcard::could_match(one, &wildcard::with_holes(form)))
}

/// The words that tell commands apart. A restriction reaches a program in any folder and options in any place, so these
/// are the program's name and the plain words that follow it.
fn words(pattern: &str) -> impl Iterator<Item = &str> {
    let mut words = pattern.split_whitespace();
    let program = words.next().and_then(|program| program.rsplit('/').next());
    program.into_iter().chain(words.take_while(|word| !word.starts_with(['-', '.', '~', '$']) && !word.contains('/')))
}

/// The text before the first wildcard. The space of a final ` *` is optional, so it is left out.
fn literal_start(pattern: &str) -> String {
    pattern.split(['*', '?']).next().unwrap_or_default().trim_end().to_owned()
}

/// Whether a path pattern starts at the project root, which for a global file can be anywhere.
fn is_relative(pattern: &str) -> bool {
    !pattern.starts_with(['/', '~', '$', '*'])
}

fn commands_overlap(one: &str, other: &str) -> bool {
    for (one, other) in words(one).zip(words(other)) {
        if has_wildcards(one) || has_wildcards(other) {
            let start = |word: &str| format!("{}*", word.split(['*', '?']).next().unwrap_or_default());
            return texts_overlap(&start(one), &start(other));
        }
        if one != other {
            return false;
        }
    }
    true
}

/// Patterns of one surface, among which to find those that [overlap](Tuning::overlap) another.
pub(super) struct Overlaps<'a> {
    tuning: Tuning<'a>,
    surface: &'a str,
    patterns: HashMap<usize, &'a str>,
    index: PrefixIndex,
    /// On a surface of paths, the positions of the absolute patterns and of the relative ones. Each of one kind may
    /// overlap each of the other.
    by_kind: [Vec<usize>; 2],
}

impl<'a> Overlaps<'a> {
    /// Starts with `patterns`, each with a position of the caller's choosing.
    pub(super) fn new(
        tuning: Tuning<'a>,
        surface: &'a str,
        patterns: impl IntoIterator<Item = (usize, &'a str)>,
    ) -> Self {
        let mut overlaps = Self {
            tuning,
            surface,
            patterns: HashMap::new(),
            index: PrefixIndex::default(),
            by_kind: Default::default(),
        };
        patterns.into_iter().for_each(|(position, pattern)| overlaps.insert(position, pattern));
        overlaps
    }

    pub(super) fn insert(&mut self, position: usize, pattern: &'a str) {
        self.patterns.insert(position, pattern);
        self.starts(pattern).into_iter().for_each(|start| self.index.insert(start, position));
        if surface::takes_paths(self.surface) {
            self.by_kind[usize::from(is_relative(pattern))].push(position);
        }
    }

    /// The positions of the patterns that overlap `pattern`, in no order. One may come twice.
    pub(super) fn with(&self, pattern: &str) -> impl Iterator<Item = usize> {
        let other_kind = self.by_kind[usize::from(!is_relative(pattern))].iter().copied();
        let indexed = self.starts(pattern).into_iter().flat_map(|start| self.index.candidates(start));
        other_kind.chain(indexed).filter(move |at| self.tuning.overlap(self.surface, self.patterns[at], pattern))
    }

    /// The texts of which every match of `pattern` starts with one, in the form in which the surface compares them.
    fn starts(&self, pattern: &str) -> Vec<String> {
        match self.surface {
            surface::BASH => {
                let words: String = words(pattern).flat_map(|word| [word, " "]).collect();
                vec![words.split(['*', '?']).next().unwrap_or_default().to_owned()]
            }
            surface::MCP if !pattern.contains(':') => vec![String::new()],
            surface::WEBFETCH if pattern.contains("://") => vec![String::new()],
            surface::WEBFETCH => vec![literal_start(&pattern.to_lowercase())],
            name if surface::takes_paths(name) => {
                self.tuning.spellings(pattern).iter().map(|it| literal_start(it)).collect()
            }
            _ => vec![literal_start(pattern)],
        }
    }
}

impl Tuning<'_> {
    /// Whether one call might meet both patterns. When in doubt, the answer is yes.
    pub(super) fn overlap(self, surface: &str, one: &str, other: &str) -> bool {
        match surface {
            surface::BASH => commands_overlap(one, other),
            // An MCP call also goes by names that have no colon.
            surface::MCP => !(one.contains(':') && other.contains(':')) || texts_overlap(one, other),
            surface::WEBFETCH if one.contains("://") || other.contains("://") => true,
            surface::WEBFETCH => texts_overlap(&one.to_lowercase(), &other.to_lowercase()),
            _ if surface::takes_paths(surface) => self.paths_overlap(one, other),
            _ => texts_overlap(one, other),
        }
    }

    fn paths_overlap(self, one: &str, other: &str) -> bool {
        let others = self.spellings(other);
        is_relative(one) != is_relative(other)
            || self.spellings(one).iter().any(|one| others.iter().any(|other| texts_overlap(one, other)))
    }

    /// A path pattern as absolute ones: as written, through its links, and as the folder that `dir/*` covers.
    fn spellings(self, pattern: &str) -> Vec<String> {
        let Some(written) = self.absolute(pattern, self.project) else { return vec![pattern.to_owned()] };
        let resolved = self.disk.resolve(&written).ok();
        let both = std::iter::once(written).chain(resolved).map(|path| path.to_string_lossy().into_owned());
        both.flat_map(|text| [text.strip_suffix("/*").map(str::to_owned), Some(text)]).flatten().collect()
    }

    /// Where a path pattern points, unless it starts with a star.
    pub(super) fn absolute(self, pattern: &str, base: &Path) -> Option<PathBuf> {
        let (first, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let path = match first {
            "~" | "$HOME" | "${HOME}" => self.places.home.join(rest),
            "$REPO" | "${REPO}" => self.project.join(rest),
            "$TMPDIR" | "${TMPDIR}" => self.places.temp.as_deref().unwrap_or(Path::new("/tmp")).join(rest),
            _ if pattern.starts_with('*') => return None,
            _ => base.join(pattern),
        };
        Some(normalise(&path))
    }
}

/// An example of a call that the rule matches, with `filler` for each star.
pub(super) fn call_matching(rule: &NewRule, filler: &str) -> ToolCall {
    let text = rule.pattern.replace('*', filler).replace('?', "x");
    let request = match &*rule.surface {
        surface::BASH => return ToolCall::shell(text),
        surface::PATH_WRITE | surface::EXTERNAL_WRITE => return ToolCall::file(FileTool::Write, text),
        name if surface::takes_paths(name) => {
            return ToolCall::file(FileTool::named(name).unwrap_or(FileTool::Read), text);
        }
        surface::MCP => Request::Mcp { targets: vec![text, "mcp_call".to_owned()], paths: Vec::new() },
        surface::SKILL => Request::Skill(text),
        surface::TASK => Request::Task(text),
        surface::WEBFETCH if text.contains("://") => Request::WebFetch(vec![text]),
        surface::WEBFETCH => Request::WebFetch(vec![format!("https://{text}/")]),
        _ => Request::Other { paths: Vec::new() },
    };
    ToolCall::new(rule.surface.replace(['*', '?'], "x"), request)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_overlap_unless_a_plain_word_tells_them_apart() {
        let cases = [
            ("git push *", "git commit *", false),
            ("git push *", "git * --force", true),
            ("git push *", "git --no-verify *", true),
            ("/usr/bin/git push *", "git push -f", true),
            ("cargo test *", "*secret*", true),
            ("rm a *", "rm /etc/*", true),
            ("npm test *", "rm *", false),
            ("git p*", "git commit *", false),
        ];
        assert_eq!(cases.map(|(one, other, _)| (one, other, commands_overlap(one, other))), cases);
    }
}
