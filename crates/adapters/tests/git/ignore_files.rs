//! The ignore rules of the real disk, against git and ripgrep themselves.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use toolgate_adapters::disk::Disk;
use toolgate_domain::{EntryKind, FileSystem, IgnoreMatch, IgnoreRules, Tracking, WalkOptions};

use super::Scratch;

const FILES: [&str; 6] = [".env", "c.key", "src/.env", "src/d.key", "src/out/e.rs", "out/f.txt"];
const LINES: [&str; 14] = [
    "*",
    ".env",
    "/.env",
    "src/.env",
    "*.key",
    "*.{key,rs}",
    "out/",
    "/out",
    "src",
    "src/*",
    "**/out",
    "[[:alpha:].]*",
    "[c-d].key",
    "out/**",
];

/// The files below `root` that a walk with these options reaches.
fn walked(root: &Path, options: WalkOptions) -> BTreeSet<String> {
    let (mut found, mut pending) =
        (BTreeSet::new(), vec![(root.to_path_buf(), Disk.ignore_rules(root, options).unwrap())]);
    while let Some((folder, outer)) = pending.pop() {
        let entries = Disk.list(&folder);
        let rules: Rc<dyn IgnoreRules> = outer.enter(&folder, &entries);
        for (name, kind) in entries.into_iter().filter(|(name, _)| name != ".git") {
            let path = folder.join(&name);
            match rules.test(&path, kind == EntryKind::Folder) {
                IgnoreMatch::Ignored => {}
                IgnoreMatch::None if options.skip_hidden && name.to_str().unwrap().starts_with('.') => {}
                _ if kind == EntryKind::Folder => pending.push((path, Rc::clone(&rules))),
                _ => drop(found.insert(path.strip_prefix(root).unwrap().display().to_string())),
            }
        }
    }
    found
}

fn listed(scratch: &Scratch, line: &str) -> BTreeSet<String> {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &scratch.home);
    let output = command.current_dir(scratch.home.join("app")).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

/// Runs `compare` with random lines in each of `ignore_files`.
fn with_random_lines(ignore_files: &[&str], compare: impl Fn(&Scratch) -> Result<(), TestCaseError>) {
    let scratch = Scratch::new("");
    FILES.iter().for_each(|file| scratch.write(&format!("app/{file}"), ""));
    let line = ("!?", prop::sample::select(&LINES[..])).prop_map(|(sign, line)| format!("{sign}{line}\n"));
    let texts = prop::collection::vec(prop::collection::vec(line, 0..3), ignore_files.len());
    let config =
        ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let outcome = TestRunner::new(config).run(&texts, |texts| {
        ignore_files.iter().zip(texts).for_each(|(file, lines)| scratch.write(&format!("app/{file}"), &lines.concat()));
        compare(&scratch)
    });
    outcome.unwrap();
}

#[test]
fn a_git_command_sees_the_files_that_git_lists() {
    with_random_lines(&[".gitignore", "src/.gitignore", ".git/info/exclude"], |scratch| {
        for (files, options) in [(Tracking::Tracked, "-c"), (Tracking::Untracked, "-o"), (Tracking::Both, "-co")] {
            let ours = walked(&scratch.home.join("app/src"), WalkOptions::git(files, true));
            prop_assert_eq!(ours, listed(scratch, &format!("git -C src ls-files {options} --exclude-standard")));
        }
        let ours = walked(&scratch.home.join("app"), WalkOptions::git(Tracking::Both, true));
        prop_assert_eq!(ours, listed(scratch, "git ls-files -co --exclude-standard"));
        Ok(())
    });
}

#[test]
fn nothing_that_ripgrep_searches_is_taken_to_be_ignored() {
    if Command::new("rg").arg("--version").output().is_err() {
        assert!(std::env::var_os("TOOLGATE_COMPARE_ALL").is_none(), "rg is missing");
        return eprintln!("not compared with rg");
    }
    let options = WalkOptions { git_ignore: true, dot_ignore: true, skip_hidden: true, ..WalkOptions::default() };
    with_random_lines(&[".gitignore", "src/.gitignore", ".ignore", "src/.rgignore"], |scratch| {
        for folder in [".", "src"] {
            let ours = walked(&toolgate_domain::normalise(&scratch.home.join("app").join(folder)), options);
            for file in listed(scratch, &format!("rg --files {folder}")).iter().filter(|it| !it.contains(".git/")) {
                prop_assert!(ours.contains(&file[folder.len() + 1..]), "{file} is not among {ours:?}");
            }
        }
        Ok(())
    });
}

#[test]
fn an_ignore_file_that_is_a_fifo_does_not_hang_and_ignores_nothing() {
    let scratch = Scratch::new("");
    scratch.write("app/.gitignore", ".env\n");
    scratch.write("app/src/.env", "");
    assert!(Command::new("mkfifo").arg(scratch.home.join("app/src/.gitignore")).status().unwrap().success());
    let search = WalkOptions { git_ignore: true, skip_hidden: true, ..WalkOptions::default() };
    for options in [search, WalkOptions::git(Tracking::Both, true)] {
        assert!(walked(&scratch.home.join("app"), options).contains("src/.env"));
    }
}
