//! Ignore files as ripgrep and fd read them.
//!
//! The `ignore` crate matches the lines, but the files are read here: its own walker blocks on a FIFO, and it ignores
//! some files that older versions of ripgrep search.

use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use toolgate_domain::{EntryKind, IgnoreDialect, IgnoreMatch, IgnoreRules, WalkOptions};

use super::git_ignores::{exclude_file, read_ignore_file};

/// The kinds of ignore file, the strongest first. Within a kind, the deepest file is the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Program,
    DotIgnore,
    GitIgnore,
    GitExclude,
    GitGlobal,
}

/// Which lines of a file can be relied on to leave something out. Lines with `!` always count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reliable {
    None,
    /// Those that match a name at any depth. ripgrep 13 misapplies the others in files above the folder that it searches.
    Names,
    All,
}

#[derive(Clone)]
pub(super) struct SearchIgnores {
    options: WalkOptions,
    in_repository: bool,
    /// The strongest first.
    files: Vec<(Source, Rc<Gitignore>)>,
}

impl SearchIgnores {
    /// The rules of the folders above `root`.
    pub(super) fn above(root: &Path, options: WalkOptions) -> Self {
        let mut rules = Self { options, in_repository: false, files: Vec::new() };
        for folder in Vec::from_iter(root.ancestors().skip(1)).into_iter().rev() {
            rules.add_folder(folder, Reliable::Names, &|name| folder.join(name).exists());
        }
        rules
    }

    fn own_file(&self) -> &'static str {
        if self.options.dialect == IgnoreDialect::Fd { ".fdignore" } else { ".rgignore" }
    }

    fn add_folder(&mut self, folder: &Path, reliable: Reliable, holds: &dyn Fn(&str) -> bool) {
        let reliable_if = |is_heeded: bool| if is_heeded { reliable } else { Reliable::None };
        if holds(".git") {
            self.in_repository = true;
            self.files.retain(|(source, _)| *source < Source::GitIgnore);
            let reliable = reliable_if(self.options.git_ignore);
            self.add_file(Source::GitExclude, folder, &exclude_file(folder), reliable);
            if let Some(global) = gitconfig_excludes_path() {
                self.add_file(Source::GitGlobal, folder, &global, reliable.min(Reliable::Names));
            }
        }
        let files = [
            (Source::Program, self.own_file(), self.options.dot_ignore),
            (Source::DotIgnore, ".ignore", self.options.dot_ignore),
            (Source::GitIgnore, ".gitignore", self.options.git_ignore && self.in_repository),
        ];
        for (source, name, is_heeded) in files.into_iter().filter(|(_, name, _)| holds(name)) {
            self.add_file(source, folder, &folder.join(name), reliable_if(is_heeded));
        }
    }

    fn add_file(&mut self, source: Source, folder: &Path, file: &Path, mut reliable: Reliable) {
        let mut builder = GitignoreBuilder::new(folder);
        for line in read_ignore_file(file).split(|&byte| byte == b'\n') {
            // ripgrep stops at the first line that is not UTF-8.
            let Ok(line) = str::from_utf8(line) else {
                reliable = Reliable::None;
                continue;
            };
            let exception = Some(line.trim_start_matches('\u{feff}')).filter(|line| line.starts_with('!'));
            if let Some(line) = exception.or(is_reliable(line, reliable).then_some(line)) {
                // ripgrep passes over a line that it cannot parse.
                _ = builder.add_line(None, line);
            }
        }
        let matcher = builder.build().or_else(|_| GitignoreBuilder::new(folder).add_line(None, "!*")?.build());
        if let Some(matcher) = matcher.ok().filter(|matcher| !matcher.is_empty()) {
            let place = self.files.partition_point(|(stronger, _)| *stronger < source);
            self.files.insert(place, (source, Rc::new(matcher)));
        }
    }
}

fn is_reliable(line: &str, reliable: Reliable) -> bool {
    // Versions differ on named classes, classes that are not closed, nested or empty alternatives, and escaped slashes.
    let differs = ["[:", "\\/", ",}", "{,"].iter().any(|it| line.contains(it))
        || line.matches('{').count() > 1
        || line.matches('[').count() != line.matches(']').count();
    let is_name = !line.trim_end().trim_start_matches("**/").trim_end_matches('/').contains('/');
    !differs && reliable >= if is_name { Reliable::Names } else { Reliable::All }
}

impl IgnoreRules for SearchIgnores {
    fn test(&self, path: &Path, is_folder: bool) -> IgnoreMatch {
        let answer = |(_, file): &(_, Rc<Gitignore>)| match file.matched(path, is_folder) {
            Match::None => None,
            Match::Ignore(_) => Some(IgnoreMatch::Ignored),
            Match::Whitelist(_) => Some(IgnoreMatch::Excepted),
        };
        self.files.iter().find_map(answer).unwrap_or(IgnoreMatch::None)
    }

    fn enter(self: Rc<Self>, folder: &Path, entries: &[(OsString, EntryKind)]) -> Rc<dyn IgnoreRules> {
        let holds = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if ![".git", ".gitignore", ".ignore", self.own_file()].into_iter().any(holds) {
            return self;
        }
        let mut inner = Rc::unwrap_or_clone(self);
        inner.add_folder(folder, Reliable::All, &holds);
        Rc::new(inner)
    }
}
