//! Stored approvals and trust: whose they are, and what crashes, races and damage do to them.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails the test")]

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{env, fs, thread};

use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::hosts;
use toolgate_adapters::store::{ApprovalFiles, SESSION_LIFE, damaged_files};
use toolgate_domain::trust::{TrustStatus, TrustStore};
use toolgate_domain::*;

struct Home {
    places: Arc<Places>,
    _folder: Option<tempfile::TempDir>,
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home =
            Self { places: Arc::new(Places::under(folder.path().canonicalize().unwrap())), _folder: Some(folder) };
        fs::create_dir_all(home.project().join(".toolgate")).unwrap();
        fs::write(home.project().join(".toolgate/config.json"), "{}").unwrap();
        home
    }

    fn project(&self) -> PathBuf {
        self.places.home.join("app")
    }

    /// A new one each time, as after a restart.
    fn store(&self) -> ApprovalFiles {
        ApprovalFiles::new(Arc::clone(&self.places))
    }

    fn session(&self, id: &str) -> HostContext {
        HostContext { session_id: Some(id.into()), ..HostContext::new(hosts::named("pi"), self.project()) }
    }

    fn approve(&self, session: &str, name: &str, lifetime: Lifetime) -> Result<(), StoreError> {
        self.store().add(&self.session(session), name, &[approval(name)], lifetime)
    }

    fn load(&self, session: &str) -> Vec<Approval> {
        self.store().load(&self.session(session))
    }

    fn trust(&self) -> Result<(), StoreError> {
        let loader = PolicyLoader::new(Arc::clone(&self.places));
        loader.pin(&loader.snapshot(&self.project()))
    }

    fn status(&self) -> TrustStatus {
        PolicyLoader::new(Arc::clone(&self.places)).snapshot(&self.project()).status
    }

    fn files(&self, shelf: &str) -> Vec<PathBuf> {
        fs::read_dir(self.places.state.join(shelf)).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// Starts [`writer`] in a process of its own.
    fn spawn_writer(&self, name: usize, count: usize) -> Child {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["writer", "--exact", "--ignored", "--nocapture"]).stdout(Stdio::piped());
        command.env("WRITER", format!("{name} {count} {}", self.places.home.display())).spawn().unwrap()
    }
}

fn approval(name: &str) -> Approval {
    let lifts = vec![AskKey { surface: "bash".into(), pattern: "*".into() }];
    Approval { grant: Grant::CommandPrefix(vec![name.into()]), lifts }
}

#[test]
#[ignore = "the other tests run it as a process"]
fn writer() {
    let Ok(order) = env::var("WRITER") else { return };
    let words: Vec<_> = order.splitn(3, ' ').collect();
    let home = Home { places: Arc::new(Places::under(words[2])), _folder: None };
    for number in 0..words[1].parse().unwrap() {
        let name = format!("{}-{number}", words[0]);
        home.approve("one", &name, [Lifetime::Project, Lifetime::Session][number % 2]).unwrap();
        println!("\nstored {name}");
        home.trust().unwrap();
    }
}

#[test]
fn every_kind_of_grant_comes_back_as_it_was() {
    let odd = || "a \"b\"\n\u{0}\u{202e} é".to_owned();
    let grants = [
        Grant::CommandPrefix(vec!["git".into(), odd()]),
        Grant::Command(toolgate_domain::ExactCommand {
            digest: None,
            words: vec![odd()],
            files: vec![odd()],
            folder: odd().into(),
            entered: Some(odd()),
        }),
        Grant::Call(toolgate_domain::ExactCall::new(&odd(), odd().into())),
        Grant::Folder("/a/*".into(), Direction::Read),
        Grant::Folder("/a/*".into(), Direction::Write),
        Grant::File(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"/a\xff").into(), Direction::Both),
        Grant::Value { surface: "mcp".into(), value: odd() },
    ];
    let (home, approvals) = (Home::new(), grants.map(|grant| Approval { grant, ..approval("") }));
    for _ in 0..2 {
        home.store().add(&home.session("one"), "", &approvals, Lifetime::Project).unwrap();
    }
    assert_eq!(home.load("two"), approvals);
}

#[test]
fn a_projects_approvals_hold_there_by_any_name_and_nowhere_else() {
    let home = Home::new();
    symlink(home.project(), home.places.home.join("link")).unwrap();
    home.approve("one", "make", Lifetime::Project).unwrap();
    let count =
        |root: &str| home.store().load(&HostContext::new(hosts::named("claude"), home.places.home.join(root))).len();
    assert_eq!(["app", "link", "app/", "app/src", "other"].map(count), [1, 1, 1, 0, 0]);
}

#[test]
fn a_sessions_approvals_are_its_own_and_end_with_it() {
    let home = Home::new();
    home.approve("../one", "make", Lifetime::Session).unwrap();
    home.approve("../one", "ls", Lifetime::Project).unwrap();
    let on_other_host = home.store().load(&HostContext { host: hosts::named("codex"), ..home.session("../one") });
    assert_eq!(home.load("../one"), [approval("ls"), approval("make")]);
    assert_eq!([home.load("two"), on_other_host], [[approval("ls")], [approval("ls")]]);
    home.store().end_session(&home.session("../one"));
    assert_eq!(home.load("../one"), [approval("ls")]);
    assert_eq!(home.approve("", "make", Lifetime::Session), Err(StoreError::NoSessionId));
}

#[test]
fn a_session_that_never_ends_expires_and_is_swept() {
    let home = Home::new();
    home.approve("old", "make", Lifetime::Session).unwrap();
    let old = home.files("approvals/sessions").remove(0);
    fs::File::open(&old).unwrap().set_modified(SystemTime::now() - SESSION_LIFE - Duration::from_secs(1)).unwrap();
    assert_eq!(home.load("old"), []);
    home.approve("new", "make", Lifetime::Session).unwrap();
    assert!(!old.exists());
}

#[test]
fn revoking_removes_that_approval_alone() {
    let home = Home::new();
    for (name, lifetime) in [("ls", Lifetime::Project), ("make", Lifetime::Project), ("make", Lifetime::Session)] {
        home.approve("one", name, lifetime).unwrap();
    }
    let mut listed = home.store().list(&home.session("one"));
    let id = listed.approvals.remove(1).id;
    assert_eq!([home.store().revoke(&id), home.store().revoke(&id)], [Ok(true), Ok(false)]);
    assert_eq!(home.store().list_all(), listed);
}

#[test]
fn only_the_owner_can_reach_the_files() {
    let home = Home::new();
    home.approve("one", "make", Lifetime::Project).unwrap();
    home.trust().unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    for file in [home.files("approvals/projects"), home.files("trust")].concat() {
        assert_eq!([mode(&file), mode(file.parent().unwrap())], [0o600, 0o700]);
    }
}

#[test]
fn a_damaged_file_grants_nothing_is_reported_and_is_kept() {
    let damages: [fn(&str) -> String; 4] = [
        |_| String::new(),
        |text| text[..text.len() / 2].to_owned(),
        |text| text.replace("\"version\": 1", "\"version\": 2"),
        |text| text.replace("\"make\"", "").replace("sha256", "md5"),
    ];
    for damage in damages {
        let home = Home::new();
        home.approve("one", "make", Lifetime::Project).unwrap();
        home.trust().unwrap();
        let files = [home.files("approvals/projects"), home.files("trust")].concat();
        let contents = || files.iter().map(|file| fs::read_to_string(file).unwrap()).collect::<Vec<_>>();
        files.iter().zip(contents()).for_each(|(file, text)| fs::write(file, damage(&text)).unwrap());
        let damaged = contents();

        assert_eq!(home.load("one"), []);
        assert!(matches!(home.status(), TrustStatus::Damaged(_)));
        assert_eq!(damaged_files(&home.places).into_iter().map(|it| it.path).collect::<Vec<_>>(), files);
        assert!(home.approve("one", "ls", Lifetime::Project).is_err() && home.trust().is_err());
        assert_eq!(contents(), damaged);
    }
}

#[test]
fn a_fifo_a_folder_or_a_link_loop_in_place_of_a_file_is_damage() {
    let planters: [fn(&Path); 3] = [
        |path| assert!(Command::new("mkfifo").arg(path).status().unwrap().success()),
        |path| fs::create_dir(path).unwrap(),
        |path| symlink(path, path).unwrap(),
    ];
    for plant in planters {
        let home = Home::new();
        home.approve("one", "make", Lifetime::Session).unwrap();
        home.trust().unwrap();
        let files = [home.files("approvals/sessions"), home.files("trust")].concat();
        for file in &files {
            fs::remove_file(file).unwrap();
            plant(file);
        }
        assert!(home.load("one").is_empty() && matches!(home.status(), TrustStatus::Damaged(_)));
        assert_eq!(damaged_files(&home.places).into_iter().map(|it| it.path).collect::<Vec<_>>(), files);
    }
}

#[test]
fn a_state_folder_that_cannot_be_written_is_an_error_and_grants_nothing() {
    let home = Home::new();
    fs::write(home.places.home.join(".local"), "").unwrap();
    assert!(home.approve("one", "make", Lifetime::Project).is_err() && home.trust().is_err());
    assert_eq!((home.load("one"), home.status()), (vec![], TrustStatus::Untrusted));
}

#[test]
fn thirty_two_processes_at_once_lose_no_approval_and_show_readers_no_torn_file() {
    let home = Home::new();
    let mut writers: Vec<_> = (0..32).map(|name| home.spawn_writer(name, 2)).collect();
    while writers.iter_mut().any(|writer| writer.try_wait().unwrap().is_none()) {
        assert_eq!(damaged_files(&home.places), []);
        thread::sleep(Duration::from_millis(1));
    }
    assert!(writers.iter_mut().all(|writer| writer.wait().unwrap().success()));
    assert_eq!((home.load("one").len(), home.status()), (64, TrustStatus::Trusted));
}

#[test]
fn a_writer_that_is_killed_leaves_every_file_whole() {
    let home = Home::new();
    home.trust().unwrap();
    for round in 0..25 {
        let mut writer = home.spawn_writer(round, 1_000_000);
        let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut stored = lines.filter_map(|line| line.strip_prefix("stored ").map(approval));
        let first = stored.next();
        thread::sleep(Duration::from_micros(round as u64 * 300));
        writer.kill().unwrap();
        writer.wait().unwrap();
        let loaded = home.load("one");
        assert!(first.is_some() && first.into_iter().chain(stored).all(|it| loaded.contains(&it)));
        assert_eq!((damaged_files(&home.places), home.status()), (vec![], TrustStatus::Trusted));
    }
    home.approve("one", "last", Lifetime::Project).unwrap();
    assert_eq!(home.files("approvals/projects").len(), 1, "the drafts of killed writers are removed");
}
