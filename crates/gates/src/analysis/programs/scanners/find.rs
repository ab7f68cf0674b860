//! find: which files its expression hands to each action.
//!
//! The scanner parses the expression by recursive descent, and keeps the tests that an entry must have passed to get to
//! the current place. Each action takes a copy of those. In `find . -name .git -prune -o -type f -exec cat {} +`, `-prune`
//! gets "named .git", and `-exec` gets "not named .git, and a file". A test that is not modelled, such as `-mtime`, may go
//! either way. After an unknown primary, every entry reaches every action.

use std::borrow::Cow;

use toolgate_domain::shell::{ArgumentKind, OptionUse, Uncertainty, Word};
use toolgate_domain::{Direction, EntryKind, EntryTest, Glob, GlobSyntax, Tree, TreeFilter, TreeFolders, WalkOptions};

use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::{Arity, Options, Role};
use crate::analysis::programs::words::splits;
use crate::analysis::programs::{Feed, FileUse, Inner, Invocation, Listing, Output, Runs, effects};
use crate::analysis::usage::{Cause, Usage};

/// Past these limits the tests are ignored, and every file reaches every action.
const MAX_NESTING: usize = 16;
const MAX_WORK: usize = 1024;
/// Past this many, roots count as unknown for each action.
const MAX_ROOTS: usize = 256;

const ALWAYS: EntryTest = EntryTest::All(Vec::new());

pub(super) fn find(args: &mut ParsedArgs<'_>) -> Invocation {
    let invocation = Invocation {
        kinds: vec![ArgumentKind::Operand; args.words.len()],
        folder_use: Some(Direction::Read),
        ..Invocation::default()
    };
    let mut scan = Scan {
        words: args.words,
        table: args.entry.options,
        next: 0,
        invocation,
        roots: Vec::new(),
        walk: WalkOptions::default(),
        min_depth: 0,
        respects_prune: true,
        is_followed: true,
        guard: Vec::new(),
        actions: Vec::new(),
    };
    scan.roots();
    if scan.roots.is_empty() {
        scan.roots.push((Word::known("."), None));
    }
    scan.is_followed = (args.words.len() - scan.next) * scan.roots.len().max(1) <= MAX_WORK;
    let whole = scan.list(0);
    if scan.actions.iter().all(|(action, _)| matches!(action, Action::Prune)) {
        scan.actions.push((Action::Print, whole));
    }
    scan.finish()
}

enum Action<'w> {
    Print,
    /// Prints something other than plain names, or prints to a file.
    Report,
    Prune,
    Delete,
    Run {
        words: &'w [Word],
        in_place: bool,
        batches: bool,
    },
}

struct Scan<'w> {
    words: &'w [Word],
    table: Options,
    next: usize,
    invocation: Invocation,
    roots: Vec<(Word, Option<usize>)>,
    walk: WalkOptions,
    min_depth: usize,
    respects_prune: bool,
    /// Whether every part of the expression is understood.
    is_followed: bool,
    /// The tests that an entry has passed if it gets this far in the expression.
    guard: Vec<EntryTest>,
    actions: Vec<(Action<'w>, EntryTest)>,
}

impl<'w> Scan<'w> {
    fn peek(&self) -> Option<&'w str> {
        self.words.get(self.next).map(|word| word.text.as_str())
    }

    fn take(&mut self, kind: ArgumentKind) -> Option<&'w Word> {
        let word = self.words.get(self.next)?;
        if splits(word) || (kind != ArgumentKind::OptionValue && word.could_be_option()) {
            match kind {
                // As a root, it is an unknown path already.
                ArgumentKind::Operand => self.invocation.hijacked_by = Some(effects::MAY_BE_OPTION.to_owned()),
                _ => self.invocation.unknown = Some(effects::HIDDEN_OPTION.into()),
            }
        }
        self.invocation.kinds[self.next] = kind;
        self.next += 1;
        Some(word)
    }

    /// The options before the roots, and the roots.
    fn roots(&mut self) {
        let is_flags = |text: &str| {
            text.len() > 1 && text.starts_with('-') && text[1..].chars().all(|it| "HLPEXdsx-".contains(it))
        };
        while let Some(text) =
            self.peek().filter(|text| is_flags(text) || text.starts_with("-O") || ["-D", "-f"].contains(text))
        {
            self.take(ArgumentKind::Option);
            self.invocation.options.push(OptionUse { spellings: vec![text.to_owned().into()], value: None });
            self.walk.follow_links |= text.contains('L');
            self.respects_prune &= !text.contains('d');
            let value = ["-D", "-f"].contains(&text).then(|| self.take(ArgumentKind::OptionValue)).flatten();
            self.roots.extend(value.filter(|_| text == "-f").map(|root| (root.clone(), Some(self.next - 1))));
        }
        while self.peek().is_some_and(|text| !(text.starts_with('-') && text.len() > 1 || ["(", "!"].contains(&text))) {
            let at = Some(self.next);
            let root = self.take(ArgumentKind::Operand);
            self.roots.extend(root.map(|root| (root.clone(), at)));
        }
    }

    fn skip_any(&mut self, operators: &[&str]) -> bool {
        let found = self.peek().is_some_and(|text| operators.contains(&text));
        if found {
            self.take(ArgumentKind::Option);
        }
        found
    }

    /// Expressions divided by commas, up to the closing parenthesis.
    fn list(&mut self, depth: usize) -> EntryTest {
        loop {
            let test = self.alternatives(depth);
            if self.skip_any(&[","]) {
                continue;
            }
            if !self.skip_any(&[")"]) || depth > 0 {
                return test;
            }
            self.is_followed = false;
        }
    }

    fn alternatives(&mut self, depth: usize) -> EntryTest {
        let start = self.guard.len();
        loop {
            let test = self.conjunction(depth);
            self.guard.push(!test);
            if !self.skip_any(&["-o", "-or"]) {
                return EntryTest::Any(self.guard.drain(start..).map(|failed| !failed).collect());
            }
        }
    }

    fn conjunction(&mut self, depth: usize) -> EntryTest {
        let start = self.guard.len();
        while self.peek().is_some_and(|text| !["-o", "-or", ",", ")"].contains(&text)) {
            if self.skip_any(&["-a", "-and"]) {
                continue;
            }
            let mut is_negated = false;
            while self.skip_any(&["!", "-not"]) {
                is_negated = !is_negated;
            }
            let test = match self.skip_any(&["("]) {
                true if depth < MAX_NESTING => self.list(depth + 1),
                true => self.lose_track(),
                false => self.primary(),
            };
            self.guard.push(if is_negated { !test } else { test });
        }
        EntryTest::All(self.guard.drain(start..).collect())
    }

    fn lose_track(&mut self) -> EntryTest {
        self.is_followed = false;
        EntryTest::Perhaps
    }

    fn act(&mut self, action: Action<'w>) -> EntryTest {
        let guard = if self.is_followed { self.guard.clone() } else { Vec::new() };
        self.actions.push((action, EntryTest::All(guard)));
        ALWAYS
    }

    fn primary(&mut self) -> EntryTest {
        let at = self.next;
        let is_option = self.peek().is_some_and(|text| text.starts_with('-'));
        let kind = if is_option { ArgumentKind::Option } else { ArgumentKind::OperandOrValue };
        let Some(word) = self.take(kind) else { return ALWAYS };
        let name = word.text.as_str();
        // The two letters of `-newerXY` say which times are compared, and `t` that the second is written out.
        let listed = match name.strip_prefix("-newer").filter(|letters| letters.len() == 2) {
            Some(letters) if letters.ends_with('t') => "-newermt",
            Some(_) => "-newer",
            None => name,
        };
        let Some(spec) = self.table.find(listed) else {
            match is_option {
                true => {
                    self.invocation.hijacked_by.get_or_insert_with(|| word.to_string());
                    self.invocation.options.push(OptionUse { spellings: vec![name.to_owned().into()], value: None });
                }
                // It is the value of an unknown primary or, to bfs, one more root.
                false => {
                    self.invocation.files.push(FileUse::new(word.clone(), Role::Guess).at(Some(at)));
                    self.roots.push((word.clone(), None));
                }
            }
            return self.lose_track();
        };
        if spec.role() == Role::Command {
            self.invocation.options.push(OptionUse { spellings: spec.spellings(), value: None });
            return self.run(name.ends_with("dir"));
        }
        let value = (spec.arity() != Arity::None).then(|| self.take(ArgumentKind::OptionValue)).flatten();
        if spec.arity() == Arity::Two {
            self.take(ArgumentKind::OptionValue);
        }
        self.invocation.options.push(OptionUse { spellings: spec.spellings(), value: value.cloned() });
        match (spec.role(), value) {
            (Role::Text, _) | (_, None) => {}
            (Role::Output, Some(path)) => {
                self.invocation.files.push(FileUse::written_by(path.clone(), spec.spellings()).at(Some(at + 1)));
            }
            (role, Some(path)) => self.invocation.files.push(FileUse::new(path.clone(), role).at(Some(at + 1))),
        }
        self.meaning(name, value.and_then(Word::literal))
    }

    fn meaning(&mut self, name: &str, value: Option<&str>) -> EntryTest {
        let glob = |pattern: &str| Glob {
            pattern: pattern.to_owned(),
            syntax: GlobSyntax::Posix,
            ignores_case: name.starts_with("-i"),
        };
        match (name, value) {
            ("-name" | "-iname", Some(pattern)) => return EntryTest::Name(glob(pattern)),
            ("-path" | "-ipath" | "-wholename" | "-iwholename", Some(pattern)) => {
                return EntryTest::Path { start: String::new(), glob: glob(pattern) };
            }
            ("-type", Some(letters)) => return EntryTest::Any(letters.split(',').map(kind_test).collect()),
            ("-false", _) => return !ALWAYS,
            ("-print" | "-print0", _) => return self.act(Action::Print),
            ("-printf" | "-ls" | "-fls" | "-fprint" | "-fprint0" | "-fprintf", _) => return self.act(Action::Report),
            ("-prune", _) => return self.act(Action::Prune),
            ("-delete" | "-rm", _) => {
                self.respects_prune = false;
                self.act(Action::Delete);
                return EntryTest::Perhaps;
            }
            ("-maxdepth", _) => self.walk.max_depth = value.and_then(|depth| depth.parse().ok()),
            ("-mindepth", _) => self.min_depth = value.and_then(|depth| depth.parse().ok()).unwrap_or(0),
            ("-follow", _) => self.walk.follow_links = true,
            ("-depth" | "-d", _) => self.respects_prune = false,
            ("-files0-from", _) => self.roots.push((Word::unknown(Uncertainty::Text), None)),
            ("-true", _) => {}
            _ => return EntryTest::Perhaps,
        }
        ALWAYS
    }

    /// The command ends at `;`, or at a `+` that follows `{}`.
    fn run(&mut self, in_place: bool) -> EntryTest {
        let start = self.next;
        let mut end = self.words.len();
        while let Some(word) = self.take(ArgumentKind::OptionValue) {
            if word.text == ";" || (word.text == "+" && self.words[self.next - 2].text.contains("{}")) {
                end = self.next - 1;
                break;
            }
        }
        // An unknown word could be the `;`, which would make primaries of the words after it.
        let mut later = self.words[start..end].iter().skip_while(|word| !word.could_be_option());
        if later.any(|word| ["-exec", "-ok", "-delete", "-fprint", "-fls"].iter().any(|it| word.text.starts_with(it))) {
            self.invocation.unknown = Some(effects::HIDDEN_OPTION.into());
        }
        let batches = self.words.get(end).is_some_and(|word| word.text == "+");
        self.act(Action::Run { words: &self.words[start..end], in_place, batches });
        EntryTest::Perhaps
    }

    /// The entries below `root` that pass `test`.
    fn listing(&self, root: &Word, test: &EntryTest) -> Listing {
        let mut filter = TreeFilter::default();
        if self.is_followed {
            let keep = EntryTest::All(vec![EntryTest::Depth(self.min_depth), test.clone()]);
            let prunes =
                self.actions.iter().filter(|(action, _)| self.respects_prune && matches!(action, Action::Prune));
            let prunes: Vec<_> = prunes.map(|(_, test)| test.clone()).collect();
            let prune = (!prunes.is_empty())
                .then(|| EntryTest::All(vec![EntryTest::Depth(self.min_depth), EntryTest::Any(prunes)]));
            filter =
                TreeFilter { keep: Some(rooted(keep, root)), prune: prune.map(|it| rooted(it, root)), admit: None };
        }
        let tree = Tree {
            walk: self.walk,
            opens_links: true,
            filter,
            folders: TreeFolders::Named,
            leave_out: Some("! -name '{}'"),
            ..Tree::default()
        };
        Listing { root: root.clone(), tree, bare: false }
    }

    fn finish(mut self) -> Invocation {
        let mut invocation = std::mem::take(&mut self.invocation);
        invocation.files.extend(self.roots.iter().map(|(root, at)| FileUse::new(root.clone(), Role::List).at(*at)));
        if self.roots.len() * self.actions.len() > MAX_ROOTS {
            self.roots = vec![(Word::unknown(Uncertainty::Text), None)];
        }
        let mut printed = Some(Vec::new());
        for (action, test) in &self.actions {
            let listings = self.roots.iter().map(|(root, _)| self.listing(root, test));
            match action {
                Action::Prune => continue,
                Action::Print => {
                    printed.iter_mut().zip([listings]).for_each(|(all, listings)| all.extend(listings));
                    continue;
                }
                Action::Report | Action::Run { words: [], .. } => {}
                Action::Delete => invocation.files.extend(listings.map(|Listing { root, tree, .. }| FileUse {
                    usage: Usage::Remove,
                    cause: Cause::WritingOption(vec![Cow::Borrowed("-delete")]),
                    tree: Some(Tree { opens_links: false, ..tree }),
                    ..FileUse::new(root, Role::Remove)
                })),
                Action::Run { words, in_place, batches } => {
                    invocation
                        .inner
                        .push(Inner { elsewhere: *in_place, ..command(words, *batches, listings.collect()) });
                }
            }
            printed = None;
        }
        invocation.output = printed.filter(|_| self.is_followed).map_or(Output::Unknown, Output::Names);
        invocation
    }
}

fn command(words: &[Word], batches: bool, names: Vec<Listing>) -> Inner {
    let (words, placeholder) = match words.split_last() {
        Some((last, rest)) if batches && last.text == "{}" && !rest.is_empty() && !rest.iter().any(holds_name) => {
            (rest, None)
        }
        _ => (words, Some("{}".to_owned())),
    };
    Inner { feed: Some(Feed { names: Some(names), placeholder }), ..Inner::new(Runs::Words(words.to_vec())) }
}

fn holds_name(word: &Word) -> bool {
    word.text.contains("{}")
}

fn kind_test(letter: &str) -> EntryTest {
    match letter {
        "f" => EntryTest::Kind(EntryKind::File),
        "d" => EntryTest::Kind(EntryKind::Folder),
        "l" => EntryTest::Kind(EntryKind::Link),
        _ => EntryTest::All(vec![EntryTest::Kind(EntryKind::Special), EntryTest::Perhaps]),
    }
}

/// `-path` sees each path as find prints it, with the root as it was written.
fn rooted(test: EntryTest, root: &Word) -> EntryTest {
    let each = |tests: Vec<EntryTest>| tests.into_iter().map(|test| rooted(test, root)).collect();
    match test {
        EntryTest::Path { glob, .. } => match root.literal() {
            Some(root) if root.ends_with('/') => EntryTest::Path { start: root.to_owned(), glob },
            Some(root) => EntryTest::Path { start: format!("{root}/"), glob },
            None => EntryTest::Perhaps,
        },
        EntryTest::Not(test) => !rooted(*test, root),
        EntryTest::All(tests) => EntryTest::All(each(tests)),
        EntryTest::Any(tests) => EntryTest::Any(each(tests)),
        test => test,
    }
}
