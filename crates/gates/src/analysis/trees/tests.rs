use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Command;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use toolgate_domain::shell::Uncertainty;
use toolgate_domain::{
    EntryTest, FileSystemError, Glob, GlobSyntax, IgnoreMatch, IgnoreRules, MemoryFileSystem, TreeFilter, TreeFolders,
};

use super::*;

const ROOT: &str = "/app";
const FILES: [&str; 7] = [".env", "a.rs", "keys/.old/b.pem", "keys/id.pem", "out/c.rs", "src/B.RS", "src/keys/d.rs"];

/// A disk on which git ignores `out`.
struct Project(MemoryFileSystem);

impl FileSystem for Project {
    fn kind(&self, path: &Path) -> Result<Option<EntryKind>, FileSystemError> {
        self.0.kind(path)
    }

    fn link_target(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        self.0.link_target(path)
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, EntryKind)> {
        self.0.list(folder)
    }

    fn ignore_rules(&self, _: &Path, options: WalkOptions) -> Option<Rc<dyn IgnoreRules>> {
        options.git_ignore.then(|| Rc::new(IgnoreOut) as _)
    }
}

struct IgnoreOut;

impl IgnoreRules for IgnoreOut {
    fn test(&self, path: &Path, _: bool) -> IgnoreMatch {
        if path.ends_with("out") { IgnoreMatch::Ignored } else { IgnoreMatch::None }
    }

    fn enter(self: Rc<Self>, _: &Path, _: &[(OsString, EntryKind)]) -> Rc<dyn IgnoreRules> {
        self
    }
}

fn project() -> Project {
    Project(FILES.iter().fold(MemoryFileSystem::default(), |disk, file| disk.file(Path::new(ROOT).join(file))))
}

fn reached_together(trees: Vec<Tree>, budget: usize) -> Result<Vec<BTreeSet<String>>, TooLarge> {
    let mut found = vec![BTreeSet::new(); trees.len()];
    let trees: Vec<_> = trees.into_iter().map(|tree| Tree { root: ROOT.into(), ..tree }).collect();
    Walker::new(&project(), budget).walk(Path::new(ROOT), &Vec::from_iter(&trees), &mut |tree, path, kind| {
        found[tree].extend((kind != EntryKind::Folder).then(|| path.strip_prefix(ROOT).unwrap().display().to_string()));
        Step::Continue
    })?;
    Ok(found)
}

fn reached_within(tree: Tree, budget: usize) -> Result<BTreeSet<String>, TooLarge> {
    Ok(reached_together(vec![tree], budget)?.remove(0))
}

fn reached(tree: Tree) -> String {
    Vec::from_iter(reached_within(tree, MAX_ENTRIES).unwrap()).join(" ")
}

fn name(pattern: &str) -> EntryTest {
    EntryTest::Name(Glob { pattern: pattern.to_owned(), syntax: GlobSyntax::Posix, ignores_case: false })
}

fn keeping(test: EntryTest) -> Tree {
    Tree { filter: TreeFilter { keep: Some(test), ..TreeFilter::default() }, ..Tree::default() }
}

fn pruning(test: EntryTest) -> Tree {
    Tree { filter: TreeFilter { prune: Some(test), ..TreeFilter::default() }, ..Tree::default() }
}

fn rg(globs: &[&str]) -> Tree {
    let globs: Vec<Word> = globs.iter().copied().map(Word::known).collect();
    Tree {
        filter: ripgrep::filter(globs.iter().map(|glob| (glob, false)), &Word::known(".")),
        walk: WalkOptions { git_ignore: true, skip_hidden: true, ..WalkOptions::default() },
        ..Tree::default()
    }
}

#[test]
fn filters_keep_files_and_prune_folders() {
    assert_eq!(reached(Tree::default()), FILES.join(" "));
    assert_eq!(reached(keeping(name("*.rs"))), "a.rs out/c.rs src/keys/d.rs");
    assert_eq!(reached(keeping(name("[!a-c].rs"))), "src/keys/d.rs");
    assert_eq!(reached(keeping(name("*.{rs,pem}"))), "");
    assert_eq!(reached(pruning(name("keys"))), ".env a.rs out/c.rs src/B.RS");
}

#[test]
fn in_doubt_a_file_is_kept_and_a_folder_is_entered() {
    let many = EntryTest::Any(vec![name("x"); 1000]);
    for doubt in [EntryTest::Perhaps, name("[[:digit:]]"), name("[z-a]"), name(&"x".repeat(1000)), many] {
        for tree in [keeping(doubt.clone()), keeping(!doubt.clone()), pruning(doubt.clone()), pruning(!doubt)] {
            assert_eq!(reached(tree), FILES.join(" "));
        }
    }
}

#[test]
fn a_folder_that_is_handed_on_whole_brings_all_that_is_in_it() {
    let whole = |pattern| reached(Tree { folders: TreeFolders::Whole, ..keeping(name(pattern)) });
    assert_eq!(whole("keys"), "keys/.old/b.pem keys/id.pem src/keys/d.rs");
    assert_eq!(whole("app"), FILES.join(" "));
    assert_eq!(whole("."), FILES.join(" "));
}

#[test]
fn the_last_ripgrep_glob_wins_even_over_hidden_names_and_ignore_files() {
    assert_eq!(reached(rg(&[])), "a.rs keys/id.pem src/B.RS src/keys/d.rs");
    assert_eq!(reached(rg(&["*.{rs,pem}", "!/keys/"])), "a.rs src/keys/d.rs");
    assert_eq!(reached(rg(&["!.env", ".e*"])), ".env");
    assert_eq!(reached(rg(&["out", "c.*"])), "out/c.rs");
}

#[test]
fn an_unknown_glob_may_admit_anything() {
    let filter = ripgrep::filter([(&Word::unknown(Uncertainty::Text), false)].into_iter(), &Word::known("."));
    assert_eq!(reached(Tree { filter, ..rg(&[]) }), FILES.join(" "));
}

#[test]
fn a_walk_past_its_budget_fails() {
    assert_eq!(reached_within(Tree::default(), FILES.len()), Err(TooLarge));
    assert_eq!(reached_within(rg(&["*"]), FILES.len()), Err(TooLarge));
}

#[test]
fn trees_with_one_root_share_a_walk_and_each_gets_its_own_files() {
    const ENTRIES: usize = 12;
    let whole = Tree { folders: TreeFolders::Whole, ..keeping(name("keys")) };
    let trees = vec![keeping(name("*.rs")), pruning(name("keys")), rg(&[]), rg(&["out", "c.*"]), whole];
    let alone = trees.iter().map(|tree| reached_within(tree.clone(), ENTRIES)).collect::<Result<Vec<_>, _>>().unwrap();
    assert_eq!(reached_together(trees, ENTRIES), Ok(alone));
}

#[test]
fn a_walk_that_has_its_answer_stops_and_does_not_fail() {
    let (disk, mut visited) = (project(), 0);
    let mut walker = Walker::new(&disk, 4);
    let walked = walker.walk(Path::new(ROOT), &[&Tree::default()], &mut |_, _, _| {
        visited += 1;
        Step::StopAfter(2)
    });
    assert_eq!((walked, visited, walker.has_stopped()), (Ok(()), 3, true));
}

#[test]
fn globs_reach_the_files_that_ripgrep_itself_lists() {
    if Command::new("rg").arg("--version").output().is_err() {
        assert!(std::env::var_os("TOOLGATE_COMPARE_ALL").is_none(), "rg is missing");
        return eprintln!("not compared with rg");
    }
    let scratch = tempfile::tempdir().unwrap();
    for file in FILES.iter().map(|file| scratch.path().join(file)) {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, "").unwrap();
    }
    std::fs::write(scratch.path().join(".ignore"), "out\n").unwrap();
    let names =
        prop::sample::select(&["*", "**", "*.rs", ".*", "keys", "src", "out", "?.*", "[a-c]*", "*.{rs,pem}"][..]);
    let glob = ("!?/?", prop::collection::vec(names, 1..4), "/?")
        .prop_map(|(start, names, end)| format!("{start}{}{end}", names.join("/")));
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(glob, 0..4), |globs| {
        let mut command = Command::new("rg");
        command.args(["--no-config", "--no-ignore-parent", "--files"]).current_dir(&scratch);
        let output = command.args(globs.iter().map(|glob| format!("--glob={glob}"))).output().unwrap();
        let listed = String::from_utf8(output.stdout).unwrap();
        let listed: BTreeSet<_> = listed.lines().filter(|file| *file != ".ignore").map(str::to_owned).collect();
        let globs: Vec<&str> = globs.iter().map(String::as_str).collect();
        prop_assert_eq!(reached_within(rg(&globs), MAX_ENTRIES), Ok(listed));
        Ok(())
    });
    outcome.unwrap();
}
