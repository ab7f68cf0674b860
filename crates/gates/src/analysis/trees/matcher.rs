//! Answers an [`EntryTest`]. A pattern is compiled only when it is first needed and no cheaper matcher will do.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use toolgate_domain::{EntryKind, EntryTest, Glob, GlobSyntax, wildcard};

/// Longer patterns are not matched, so that no command can make a walk slow.
const MAX_PATTERN: usize = 512;
/// A test with more patterns than this is not answered either.
const MAX_PATTERNS: usize = 128;

/// Ordered, so that `max` is "or" and `min` is "and".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Answer {
    No,
    Perhaps,
    Yes,
}

impl From<bool> for Answer {
    fn from(passes: bool) -> Self {
        if passes { Self::Yes } else { Self::No }
    }
}

/// One entry, as tests see it.
pub(super) struct Candidate<'p> {
    below_root: &'p Path,
    /// For the root, its name unless the command called it `.` or `..`.
    name: Option<&'p OsStr>,
    /// `None` for a link that is followed.
    pub(super) kind: Option<EntryKind>,
    /// The root's own entries are at depth 1.
    pub(super) depth: usize,
}

impl<'p> Candidate<'p> {
    pub(super) fn new(below_root: &'p Path, name: &'p OsStr, kind: Option<EntryKind>, depth: usize) -> Self {
        Self { below_root, name: Some(name), kind, depth }
    }

    pub(super) fn root(name: Option<&'p OsStr>) -> Self {
        Self { below_root: Path::new(""), name, kind: Some(EntryKind::Folder), depth: 0 }
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.name.is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    }
}

/// An [`EntryTest`] that keeps its patterns once they are compiled.
pub(super) enum Matcher<'t> {
    Name(Pattern<'t>),
    Path(&'t str, Pattern<'t>),
    Kind(EntryKind),
    Depth(usize),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    LastMatch(Vec<(Self, bool)>, bool),
    Perhaps,
}

impl<'t> Matcher<'t> {
    pub(super) fn new(test: &'t EntryTest) -> Self {
        if patterns_in(test) > MAX_PATTERNS { Self::Perhaps } else { Self::of(test) }
    }

    fn of(test: &'t EntryTest) -> Self {
        let pattern = |glob: &'t Glob| {
            let has_syntax = glob.pattern.contains(['[', '{', '\\', ' ']);
            Pattern { glob, has_syntax, compiled: OnceCell::new() }
        };
        match test {
            EntryTest::Name(glob) => Self::Name(pattern(glob)),
            EntryTest::Path { start, glob } => Self::Path(start, pattern(glob)),
            EntryTest::Kind(kind) => Self::Kind(*kind),
            EntryTest::Depth(least) => Self::Depth(*least),
            EntryTest::Not(test) => Self::Not(Box::new(Self::of(test))),
            EntryTest::All(tests) => Self::All(tests.iter().map(Self::of).collect()),
            EntryTest::Any(tests) => Self::Any(tests.iter().map(Self::of).collect()),
            EntryTest::LastMatch { rules, otherwise } => {
                Self::LastMatch(rules.iter().map(|(test, answer)| (Self::of(test), *answer)).collect(), *otherwise)
            }
            EntryTest::Perhaps => Self::Perhaps,
        }
    }

    pub(super) fn answer(&self, entry: &Candidate<'_>) -> Answer {
        let path = entry.below_root;
        match self {
            // The root goes by the name that the command gave it, which is one of these.
            Self::Name(pattern) if entry.depth == 0 => {
                let mut names = [".", ".."].into_iter().chain(entry.name.and_then(OsStr::to_str));
                let may_match = names.any(|name| pattern.answer(Some(name), true) != Answer::No);
                if may_match { Answer::Perhaps } else { Answer::No }
            }
            Self::Name(pattern) => pattern.answer(entry.name.and_then(OsStr::to_str), true),
            Self::Path(start, pattern) if path.as_os_str().is_empty() => {
                pattern.answer(Some(start), false).max(pattern.answer(Some(start.trim_end_matches('/')), false))
            }
            Self::Path(start, pattern) => {
                pattern.answer(path.to_str().map(|path| [start, path].concat()).as_deref(), false)
            }
            Self::Kind(wanted) => entry.kind.map_or(Answer::Perhaps, |kind| (kind == *wanted).into()),
            Self::Depth(least) => (entry.depth >= *least).into(),
            Self::Not(test) => match test.answer(entry) {
                Answer::No => Answer::Yes,
                Answer::Perhaps => Answer::Perhaps,
                Answer::Yes => Answer::No,
            },
            Self::All(tests) => answers_until(tests, entry, Answer::No).min().unwrap_or(Answer::Yes),
            Self::Any(tests) => answers_until(tests, entry, Answer::Yes).max().unwrap_or(Answer::No),
            Self::LastMatch(rules, otherwise) => {
                rules.iter().fold(Answer::from(*otherwise), |earlier, (test, answer)| match test.answer(entry) {
                    Answer::Yes => Answer::from(*answer),
                    Answer::Perhaps if earlier != Answer::from(*answer) => Answer::Perhaps,
                    _ => earlier,
                })
            }
            Self::Perhaps => Answer::Perhaps,
        }
    }
}

/// The answers of `tests`, up to the first that is `decisive`.
fn answers_until(tests: &[Matcher<'_>], entry: &Candidate<'_>, decisive: Answer) -> impl Iterator<Item = Answer> {
    let mut is_decided = false;
    tests.iter().map_while(move |test| {
        let answer = (!is_decided).then(|| test.answer(entry))?;
        is_decided = answer == decisive;
        Some(answer)
    })
}

fn patterns_in(test: &EntryTest) -> usize {
    match test {
        EntryTest::Not(test) => patterns_in(test),
        EntryTest::All(tests) | EntryTest::Any(tests) => tests.iter().map(patterns_in).sum(),
        EntryTest::LastMatch { rules, .. } => rules.iter().map(|(test, _)| patterns_in(test)).sum(),
        _ => 1,
    }
}

pub(super) struct Pattern<'t> {
    glob: &'t Glob,
    /// Whether it has more than `*` and `?`, so that the cheap matcher will not do.
    has_syntax: bool,
    /// Holds `None` if it cannot be compiled.
    compiled: OnceCell<Option<GlobSet>>,
}

impl Pattern<'_> {
    fn answer(&self, text: Option<&str>, is_name: bool) -> Answer {
        let Glob { pattern, syntax, ignores_case } = self.glob;
        let Some(text) = text.filter(|_| pattern.len() <= MAX_PATTERN) else { return Answer::Perhaps };
        // Whether `?`, a class or a letter's case takes in more than ASCII depends on the program and the locale.
        if !text.is_ascii() && (*ignores_case || pattern.contains(['?', '['])) {
            return Answer::Perhaps;
        }
        let is_plain = !self.has_syntax && (is_name || *syntax == GlobSyntax::Posix);
        match (is_plain, ignores_case) {
            (true, false) => wildcard::matches(pattern, text).into(),
            (true, true) => wildcard::matches(&pattern.to_lowercase(), &text.to_ascii_lowercase()).into(),
            (false, _) => {
                let compiled = self.compiled.get_or_init(|| compile(self.glob));
                compiled.as_ref().map_or(Answer::Perhaps, |set| set.is_match(text).into())
            }
        }
    }
}

fn compile(glob: &Glob) -> Option<GlobSet> {
    let pattern = match glob.syntax {
        GlobSyntax::Ripgrep => glob.pattern.clone(),
        GlobSyntax::Posix => from_posix(&glob.pattern)?,
    };
    let mut builder = GlobBuilder::new(&pattern);
    builder.literal_separator(glob.syntax == GlobSyntax::Ripgrep).case_insensitive(glob.ignores_case);
    GlobSetBuilder::new().add(builder.backslash_escape(true).build().ok()?).build().ok()
}

/// Writes an `fnmatch` pattern in globset's syntax, unless it has something that globset would read otherwise.
fn from_posix(pattern: &str) -> Option<String> {
    let has_class = pattern.contains('[');
    let has_named_class = ["[:", "[=", "[."].iter().any(|opening| pattern.contains(opening));
    if has_named_class || (pattern.contains('\\') && (has_class || pattern.contains(['{', '}', '*']))) {
        return None;
    }
    let mut text = String::with_capacity(pattern.len());
    for character in pattern.chars() {
        match character {
            '{' | '}' if has_class => return None,
            '{' | '}' => text.extend(['\\', character]),
            '*' if text.ends_with('*') => {}
            _ => text.push(character),
        }
    }
    Some(text)
}
