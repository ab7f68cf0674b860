//! The reader of git's state, against repositories that real git made.

#![allow(clippy::unwrap_used, reason = "the helpers of a test may panic too")]

mod ignore_files;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use toolgate_adapters::git::GitFiles;
use toolgate_domain::{Checkout, GitState, Head, Remote, Repository};

struct Scratch {
    home: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    /// A home folder with the repository `app`, which has one commit.
    fn new(init_options: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let scratch = Self { home: folder.path().canonicalize().unwrap(), _folder: folder };
        scratch.write("app/src/a.rs", "a");
        scratch.write("app/b.txt", "b");
        scratch.git(&format!("init -b main {init_options}"));
        scratch.git("add .");
        scratch.git("commit -m start");
        scratch
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn git(&self, words: &str) {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.home);
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(words.split_whitespace());
        let output = git.current_dir(self.home.join("app")).output().unwrap();
        assert!(output.status.success(), "git {words}: {output:?}");
    }

    fn checkout(&self, folder: &str) -> Checkout {
        GitFiles.checkout(&self.home.join(folder)).unwrap()
    }

    fn repository(&self, folder: &str) -> Option<Vec<String>> {
        let repository = Repository::around(&GitFiles, &self.home.join(folder), &self.home)?;
        Some(repository.folders.iter().map(|it| it.strip_prefix(&self.home).unwrap().display().to_string()).collect())
    }
}

#[test]
fn a_repository_is_the_worktrees_that_point_back() {
    let scratch = Scratch::new("");
    scratch.git("worktree add -b topic ../wt/topic");
    scratch.write("other/file", "");
    scratch.write("app/.git/worktrees/fake/gitdir", "../../../../other/.git\n");
    scratch.write("app/src/.git/not-a-repository", "");
    for folder in ["app", "app/src", "wt/topic/src"] {
        assert_eq!(scratch.repository(folder).unwrap(), ["app", "wt/topic"]);
    }
    assert_eq!(scratch.repository("other"), None);
    assert_eq!(GitFiles.head(&scratch.checkout("wt/topic")), Ok(Head::Branch("topic".to_owned())));
}

#[test]
fn a_folder_cannot_join_a_repository_by_pointing_at_it() {
    let scratch = Scratch::new("");
    scratch.git("worktree add ../topic");
    scratch.write("file/.git", "gitdir: ../app/.git\n");
    scratch.write("record/.git", "gitdir: ../app/.git/worktrees/topic\n");
    scratch.write("common/.git/commondir", "../../app/.git\n");
    scratch.write("common/.git/HEAD", "ref: refs/heads/main\n");
    scratch.write("link/file", "");
    std::os::unix::fs::symlink("../app/.git", scratch.home.join("link/.git")).unwrap();
    for folder in ["file", "record", "common", "link"] {
        assert!(scratch.repository(folder).is_none_or(|folders| folders == [folder]), "{folder}");
    }
}

#[test]
fn the_home_folder_is_no_repository() {
    let scratch = Scratch::new("");
    let top = scratch.home.join("app");
    assert_eq!(Repository::around(&GitFiles, &top.join("src"), &top), None);
    assert_eq!(Repository::around(&GitFiles, &top.join("src"), &top.join("src")), None);
}

#[test]
fn every_format_of_the_index_is_read() {
    let formats = [("", "status"), ("--object-format=sha256", "status"), ("", "update-index --index-version 4")];
    for (init, change) in formats.into_iter().chain([("", "update-index --split-index")]) {
        let scratch = Scratch::new(init);
        scratch.git(change);
        let checkout = scratch.checkout("app");
        assert!(GitFiles.tracked(&checkout).unwrap().iter().eq(["b.txt", "src/a.rs"].map(Path::new)), "{change}");
        scratch.write("app/b.txt", "changed");
        scratch.write("app/new", "a");
        let unmodified =
            ["src/a.rs", "b.txt", "new"].map(|it| GitFiles.is_unmodified(&checkout, &checkout.top.join(it)));
        assert_eq!(unmodified, [true, false, false], "{init}{change}");
        scratch.git("add new");
        assert!(GitFiles.tracked(&checkout).unwrap().contains(Path::new("new")));
    }
}

#[test]
fn refs_remotes_and_included_settings_are_read() {
    let scratch = Scratch::new("");
    for words in ["tag v1", "pack-refs --all", "branch fix/a", "remote add origin https://example.com/a", "checkout v1"]
    {
        scratch.git(words);
    }
    scratch.git("config include.path ../extra");
    scratch.write("app/extra", "[Branch \"Fix\"]\n\tPushRemote = \"up\" # note\n[remote \"origin\"]\n\tmirror\n");
    let checkout = scratch.checkout("app");
    assert_eq!(GitFiles.head(&checkout), Ok(Head::Detached));
    assert_eq!(GitFiles.refs(&checkout).unwrap(), ["refs/heads/fix/a", "refs/heads/main", "refs/tags/v1"]);
    assert_eq!(GitFiles.config(&checkout, "branch.Fix.pushRemote").unwrap(), ["up"]);
    assert_eq!(GitFiles.config(&checkout, "remote.origin.mirror").unwrap().last().unwrap(), "true");
    let origin = Remote { name: "origin".to_owned(), urls: vec!["https://example.com/a".to_owned()] };
    assert_eq!(GitFiles.remotes(&checkout).unwrap(), [origin]);
}

#[test]
fn damaged_files_are_errors_and_a_fifo_does_not_hang() {
    let scratch = Scratch::new("");
    let checkout = scratch.checkout("app");
    let index = fs::read(checkout.git_folder.join("index")).unwrap();
    fs::write(checkout.git_folder.join("index"), &index[..60]).unwrap();
    assert!(GitFiles.tracked(&checkout).is_err());
    scratch.write("app/.git/config", "[include]\npath = config\n");
    assert!(GitFiles.remotes(&checkout).is_err());
    scratch.write("app/.git/HEAD", "ref: refs/heads/../../x\n");
    assert!(GitFiles.head(&checkout).is_err());
    assert!(Command::new("mkfifo").arg(checkout.git_folder.join("packed-refs")).status().unwrap().success());
    assert!(GitFiles.refs(&checkout).is_err());
}
