use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_adapters::config::{MAX_BYTES, PolicyLoader, own_global_file};
use toolgate_adapters::disk::Disk;
use toolgate_domain::trust::{TrustStatus, TrustStore};
use toolgate_domain::{AccessIntent, Check, Decision, Places, Policy, PolicyFiles, PolicySource};

use super::*;

pub(super) const OLD: &str = ".pi/agent/extensions/pi-permission-system/config.json";
pub(super) const ADMIN: &str = "etc/toolgate/config.json";
pub(super) const OWN: &str = ".config/toolgate/config.json";
pub(super) const PROJECT: &str = "app/.toolgate/config.json";
pub(super) const PROJECT_AGENT: &str = "app/.pi/agents/a.md";
pub(super) const JSON: &str = r#"{"extends": [], "permission": {"write": "deny"}}"#;
pub(super) const AGENT: &str = "---\npermission:\n  write: deny\n---\n";

pub(super) struct Home {
    _folder: tempfile::TempDir,
    pub(super) places: Arc<Places>,
    pub(super) loader: PolicyLoader,
    pub(super) root: PathBuf,
}

impl Home {
    /// A home folder with a sound policy in each of `files`, and an agent started in `app/src`.
    pub(super) fn with(files: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let places = Arc::new(Places { admin_file: Some(home.join(ADMIN)), ..Places::under(home) });
        let (loader, root) = (PolicyLoader::new(Arc::clone(&places)), places.home.join("app/src"));
        fs::create_dir_all(&root).unwrap();
        let home = Self { _folder: folder, places, loader, root };
        files.iter().for_each(|file| home.write(file, if file.ends_with(".md") { AGENT } else { JSON }));
        home
    }

    pub(super) fn path(&self, file: &str) -> PathBuf {
        let path = self.places.home.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(super) fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(file), content).unwrap();
    }

    pub(super) fn load(&self, agent: Option<&str>) -> PolicyFiles {
        self.loader.load(&self.root, agent)
    }

    pub(super) fn names(&self, files: &PolicyFiles) -> Vec<String> {
        let name = |path: &Path| path.strip_prefix(&self.places.home).unwrap().display().to_string();
        files.files.iter().map(|file| file.path().map_or_else(|| file.preset().unwrap().into(), name)).collect()
    }

    pub(super) fn check(&self, intent: &AccessIntent) -> Check {
        Policy::new(self.load(Some("a")), &self.root, Arc::clone(&self.places), Arc::new(Disk)).check_rules(intent)
    }

    pub(super) fn skill(&self, name: &str) -> Decision {
        self.check(&AccessIntent::Value { surface: "skill".into(), values: vec![name.into()] }).decision
    }

    pub(super) fn trust(&self) {
        self.loader.pin(&self.loader.snapshot(&self.root)).unwrap();
    }
}

#[test]
fn the_layers_come_in_order() {
    let files = [
        OLD,
        OWN,
        "app/.pi/extensions/pi-permission-system/config.json",
        PROJECT,
        ".pi/agent/agents/a.md",
        ".config/toolgate/agents/a.md",
        PROJECT_AGENT,
        "app/.toolgate/agents/a.md",
    ];
    let home = Home::with(&files);
    home.write(".toolgate/config.json", JSON);
    let loaded = home.load(Some("a"));
    assert_eq!(home.names(&loaded), files);
    let app = Some(home.path("app"));
    let bases: Vec<_> = loaded.files.iter().map(|file| file.base.clone()).collect();
    assert_eq!(bases, [None, None, app.clone(), app.clone(), None, None, app.clone(), app]);
    assert_eq!(home.names(&home.load(Some("b"))), files[..4]);
}

#[test]
fn the_starter_stands_in_until_a_global_file_has_a_permission() {
    let home = Home::with(&[PROJECT]);
    home.write(OLD, r#"{"debugLog": true}"#);
    assert_eq!(
        (home.names(&home.load(None)), own_global_file(&home.places)),
        (["readonly", "secrets", "guardrails", OLD, PROJECT].map(String::from).to_vec(), home.path(OWN))
    );
    home.write(OLD, r#"{"permission": {}}"#);
    assert_eq!(
        (home.names(&home.load(None)), own_global_file(&home.places)),
        (vec![OLD.into(), PROJECT.into()], home.path(OLD))
    );
}

#[test]
fn a_given_file_replaces_the_global_and_project_files_but_not_the_agents() {
    let home = Home::with(&[OWN, PROJECT, PROJECT_AGENT, "given.json"]);
    let load = |file| PolicyLoader::only(Arc::clone(&home.places), home.path(file)).load(&home.root, Some("a"));
    assert_eq!(home.names(&load("given.json")), ["given.json", PROJECT_AGENT]);
    assert_eq!(load("missing.json").faults[0].problem, "there is no such file");
}

#[test]
fn an_agents_name_is_never_a_path() {
    let home = Home::with(&[OWN, ".config/toolgate/a.md", ".config/toolgate/agents/b/a.md", "a.md"]);
    for name in ["../a", "b/a", home.path("a").to_str().unwrap(), "", "..", "a\0", &"a".repeat(5000)] {
        let loaded = home.load(Some(name));
        assert_eq!((home.names(&loaded), loaded.faults), (vec![OWN.to_owned()], vec![]), "{name}");
    }
}

#[test]
fn what_cannot_be_read_as_text_is_a_fault() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let fifo = |path: &Path| assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
    let dangling_folder = |path: &Path| {
        fs::remove_dir(path.parent().unwrap()).unwrap();
        symlink("nowhere", path.parent().unwrap()).unwrap();
    };
    type Planter<'a> = &'a dyn Fn(&Path);
    let cases: [(Planter<'_>, &str); 9] = [
        (&fifo, "not a regular file"),
        (&|path| fs::create_dir(path).unwrap(), "not a regular file"),
        (&|path| symlink("nowhere", path).unwrap(), "leads nowhere"),
        (&dangling_folder, "leads nowhere"),
        (&|path| symlink(path, path).unwrap(), "symbolic links"),
        (&|path| fs::File::create(path).unwrap().set_len(MAX_BYTES << 10).unwrap(), "over the limit of 4194304 bytes"),
        (&|path| fs::write(path, b"\n// caf\xe9").unwrap(), ":2: the file is not UTF-8"),
        (&|path| fs::write(path, utf16(AGENT)).unwrap(), "not UTF-8"),
        (&|path| fs::write(path, utf16(&format!("\u{feff}{JSON}"))).unwrap(), "not UTF-8"),
    ];
    for (plant, cause) in cases {
        for file in [OWN, PROJECT, ".config/toolgate/agents/a.md", PROJECT_AGENT] {
            let home = Home::with(&[]);
            plant(&home.path(file));
            let faults = home.load(Some("a")).faults;
            let is_named = |fault: &str| fault.contains(file) && fault.contains(cause);
            assert!(faults.iter().any(|fault| is_named(&fault.to_string())), "{file}, {cause}: {faults:?}");
        }
    }
}

#[test]
fn a_file_is_parsed_again_exactly_when_its_bytes_change() {
    let home = Home::with(&[OWN]);
    let first = home.load(None);
    home.write(OWN, JSON);
    assert!(Arc::ptr_eq(&first.files[0], &home.load(None).files[0]));
    home.write(OWN, JSON.replace("\"deny\"", " \"ask\""));
    assert_eq!(rules(&home.load(None).files[0]), [r#"write "*": ask"#]);
}

#[test]
fn a_long_run_lets_go_of_old_files() {
    let home = Home::with(&[OWN, ".pi/agent/agents/a.md"]);
    let first = Arc::downgrade(&home.load(Some("a")).files[1]);
    for name in (0..40).map(|number| number.to_string()) {
        home.write(&format!(".pi/agent/agents/{name}.md"), AGENT);
        assert_eq!(home.load(Some(&name)).files.len(), 2);
    }
    assert_eq!(first.upgrade(), None);
}

#[test]
fn a_change_that_could_loosen_ends_the_trust() {
    let changes: [fn(&Home); 6] = [
        |home| home.write(PROJECT, JSON.replace("deny", "ask")),
        |home| home.write(PROJECT_AGENT, AGENT.replace("deny", "allow")),
        |home| home.write("app/.toolgate/agents/a.md", AGENT.replace("deny", "allow")),
        |home| home.write("app/src/.toolgate/config.json", JSON),
        |home| home.write(PROJECT_AGENT, "The rules that held this agent in check are gone."),
        |home| fs::remove_file(home.path(PROJECT)).unwrap(),
    ];
    for (number, change) in changes.iter().enumerate() {
        let home = Home::with(&[PROJECT, PROJECT_AGENT]);
        let is_trusted = || home.load(Some("a")).project_trusted;
        assert!(!is_trusted());
        home.trust();
        assert!(is_trusted() && home.load(None).project_trusted);
        change(&home);
        assert!(!is_trusted() && home.loader.snapshot(&home.root).status != TrustStatus::Trusted, "change {number}");
    }
}

#[test]
fn trust_pins_the_bytes_that_were_shown() {
    let home = Home::with(&[PROJECT]);
    let shown = home.loader.snapshot(&home.root);
    home.write(PROJECT, r#"{"permission": {"*": "allow"}}"#);
    home.loader.pin(&shown).unwrap();
    assert_eq!(
        (home.load(None).project_trusted, home.loader.snapshot(&home.root).status),
        (false, TrustStatus::Changed)
    );
}

#[test]
fn trust_holds_for_the_folder_by_any_name_and_for_no_copy_of_it() {
    let home = Home::with(&[PROJECT, "copy/.toolgate/config.json"]);
    symlink(&home.root, home.path("link")).unwrap();
    home.trust();
    let trusted = ["app", "link", "copy"].map(|root| home.loader.load(&home.path(root), None).project_trusted);
    assert_eq!(trusted, [true, true, false]);
}

#[test]
fn a_stray_byte_breaks_a_file_but_its_denies_hold() {
    let json = b"// caf\xe9\n{\"permission\": {\"skill\": {\"*\": \"allow\", \"a\": \"deny\"}}}";
    let agent = b"---\npermission:\n  skill:\n    a: deny\n---\nIt\x92s a prompt.\n";
    for (file, bytes) in [(OWN, &json[..]), (".config/toolgate/agents/a.md", agent)] {
        let home = Home::with(&[]);
        home.write(file, bytes);
        assert_eq!([home.skill("a"), home.skill("b")], [Decision::Deny, Decision::Ask], "{file}");
    }
}
