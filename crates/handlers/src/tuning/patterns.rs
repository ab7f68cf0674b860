//! How two patterns stand to each other, whatever the call.

use std::path::{Path, PathBuf};

use toolgate_domain::wildcard::{self, HOLE, has_wildcards};
use toolgate_domain::{normalise, surface};

use super::Tuning;

/// A pattern as the texts that it matches: its wildcards are unknown text, and a final ` *` may be nothing.
fn texts(pattern: &str) -> impl Iterator<Item = String> {
    let forms = std::iter::once(pattern).chain(pattern.strip_suffix(" *"));
    forms.map(|form| form.replace(['*', '?'], HOLE.encode_utf8(&mut [0; 4])))
}

/// Whether `wide` surely matches all that `narrow` does.
pub(super) fn covers(wide: &str, narrow: &str) -> bool {
    wide == narrow || texts(narrow).all(|text| wildcard::matches(wide, &text))
}

fn texts_overlap(one: &str, other: &str) -> bool {
    texts(other).any(|text| wildcard::could_match(one, &text))
}

/// A restriction reaches a program in any folder and options in any place, so only other words tell commands apart.
fn commands_overlap(one: &str, other: &str) -> bool {
    fn words(pattern: &str) -> impl Iterator<Item = &str> {
        let mut words = pattern.split_whitespace();
        let program = words.next().and_then(|program| program.rsplit('/').next());
        program
            .into_iter()
            .chain(words.take_while(|word| !word.starts_with(['-', '.', '~', '$']) && !word.contains('/')))
    }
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

impl Tuning<'_> {
    /// Whether one call might meet both patterns. In doubt it might.
    pub(super) fn overlap(self, surface: &str, one: &str, other: &str) -> bool {
        match surface {
            surface::BASH => commands_overlap(one, other),
            // One call has several names there.
            surface::MCP => !(one.contains(':') && other.contains(':')) || texts_overlap(one, other),
            surface::WEBFETCH if one.contains("://") || other.contains("://") => true,
            surface::WEBFETCH => texts_overlap(&one.to_lowercase(), &other.to_lowercase()),
            _ if surface::takes_paths(surface) => self.paths_overlap(one, other),
            _ => texts_overlap(one, other),
        }
    }

    fn paths_overlap(self, one: &str, other: &str) -> bool {
        // A global file's relative patterns start wherever the project is.
        let is_relative = |pattern: &str| !pattern.starts_with(['/', '~', '$', '*']);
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
            "$TMPDIR" | "${TMPDIR}" => self.places.temp.as_deref().unwrap_or(Path::new("/tmp")).join(rest),
            _ if pattern.starts_with('*') => return None,
            _ => base.join(pattern),
        };
        Some(normalise(&path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_another_only_if_it_matches_all_of_its_texts() {
        let cases = [
            ("git *", "git push *", true),
            ("git push*", "git push *", true),
            ("git push *", "git push*", false),
            ("git push ?*", "git push *", false),
            ("*.env", "config/*.env", true),
            ("a?", "a*", false),
            ("a*", "a?", true),
        ];
        assert_eq!(cases.map(|(wide, narrow, _)| (wide, narrow, covers(wide, narrow))), cases);
    }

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
