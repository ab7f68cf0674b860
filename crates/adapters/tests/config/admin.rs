//! The administrator's file. It lies in the scratch home folder here, and the system's answers are stood in for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use toolgate_adapters::disk::Disk;
use toolgate_domain::Decision::{Allow, Ask, Defer, Deny};
use toolgate_domain::loading::{self, LoadedFile, PolicyFinder};
use toolgate_domain::trust::Pin;
use toolgate_domain::*;

use super::loading::{ADMIN, Home, OWN, PROJECT};

/// The real loader, for a user who can write to just `writable` and whose account's home is `/home/account`.
struct User<'h> {
    home: &'h Home,
    writable: Option<PathBuf>,
}

impl PolicyFinder for User<'_> {
    fn writable_part(&self, path: &Path) -> Option<PathBuf> {
        self.writable.clone().filter(|part| path.starts_with(part))
    }
    fn account_home(&self) -> Option<PathBuf> {
        Some("/home/account".into())
    }
    fn extended(&self, name: &str, from: &PolicyFile) -> Result<Arc<LoadedFile>, Diagnostic> {
        self.home.loader.extended(name, from)
    }
    fn global_files(&self) -> Vec<Arc<LoadedFile>> {
        self.home.loader.global_files()
    }
    fn is_own_global_file(&self, file: &PolicyFile) -> bool {
        self.home.loader.is_own_global_file(file)
    }
    fn replaces_project_files(&self) -> bool {
        false
    }
    fn agent_files(&self, agent: &str) -> Vec<Arc<LoadedFile>> {
        self.home.loader.agent_files(agent)
    }
    fn project_files(&self, folder: &Path, agent: Option<&str>) -> Vec<Arc<LoadedFile>> {
        self.home.loader.project_files(folder, agent)
    }
    fn project_agents(&self, folder: &Path) -> BTreeSet<String> {
        self.home.loader.project_agents(folder)
    }
    fn admin_file(&self) -> Option<Arc<LoadedFile>> {
        self.home.loader.admin_file()
    }
    fn repository(&self, folder: &Path) -> Option<Repository> {
        self.home.loader.repository(folder)
    }
    fn parse_as(&self, file: &PolicyFile, text: &str) -> PolicyFile {
        self.home.loader.parse_as(file, text)
    }
    fn trusted_pins(&self, folder: &Path) -> Result<Option<Vec<Pin>>, String> {
        self.home.loader.trusted_pins(folder)
    }
}

fn home(admins: &Value, users: &Value) -> Home {
    let home = Home::with(&[]);
    home.write(ADMIN, admins.to_string());
    home.write(OWN, users.to_string());
    home
}

fn policy(home: &Home, writable: Option<&str>) -> Policy {
    let user = User { home, writable: writable.map(|part| home.path(part)) };
    Policy::new(loading::files_in_force(&user, &home.root, None), &home.root, Arc::clone(&home.places), Arc::new(Disk))
}

fn skill(name: &str) -> AccessIntent {
    AccessIntent::Value { surface: "skill".into(), values: vec![name.into()] }
}

fn read(path: impl AsRef<Path>) -> AccessIntent {
    let target = PathTarget::Named(PathSpellings::new(path.as_ref(), path.as_ref().into()));
    AccessIntent::Path(PathIntent { rules: PathRules::EveryAccess, target, direction: Direction::Read })
}

#[test]
fn nothing_of_the_users_loosens_it_and_it_loosens_nothing_of_theirs() {
    let allows = json!({"skill": {"asked": "allow", "denied": "allow", "own": "deny"}, "path": {"./.env": "allow"}});
    let admins = json!({"extends": ["secrets"], "permission": {"skill": {"asked": "ask", "denied": "deny", "own": "allow", "open": "allow"}}});
    let home = home(&admins, &json!({"extends": [], "yoloMode": true, "permission": allows}));
    home.write(PROJECT, json!({"permission": allows}).to_string());
    home.trust();
    let policy = policy(&home, None);
    let approval = Approval {
        grant: Grant::Call(ExactCall::new("asked", PathBuf::new())),
        lifts: [AskKey { surface: "skill".into(), pattern: "asked".into() }].into(),
    };
    let check = |intent| policy.check(&intent, &|| vec![Arc::new(approval.clone())]);
    let answers =
        [skill("asked"), skill("denied"), skill("own"), read(home.root.join(".env")), skill("other")].map(check);
    assert_eq!(answers.each_ref().map(|check| check.decision), [Ask, Deny, Deny, Deny, Allow]);
    assert_eq!((answers[0].overridable_by(), answers[0].asks.len()), (OverridableBy::User, 0));

    home.write(OWN, "{}");
    assert_eq!(self::policy(&home, None).check_rules(&skill("open")).decision, Defer);
}

#[test]
fn its_catch_all_asks_stay_asks_and_are_no_defaults() {
    let home =
        home(&json!({"permission": {"*": "ask", "skill": {"open": "allow"}}}), &json!({"permission": {"*": "allow"}}));
    let [open, other] = ["open", "other"].map(|name| policy(&home, None).check_rules(&skill(name)));
    assert_eq!((open.decision, other.decision, other.is_default_ask()), (Allow, Ask, false));
}

#[test]
fn its_settings_win_and_the_users_cannot_hide_a_call_from_it() {
    let admins = json!({"yoloMode": false, "sandbox": {"enabled": true}, "permission": {"bash": {"rm *": "deny"}, "drop": "deny"}});
    let users = json!({
        "yoloMode": true, "sandbox": {"enabled": false}, "piInfrastructureReadPaths": ["/"],
        "commandEffects": {"cat": {"effects": []}}, "commandWrappers": {"sudo": {"transparent": true}},
        "shellTools": {"drop": {"commandArgument": "a"}, "run": {"commandArgument": "a"}},
    });
    let policy = policy(&home(&admins, &users), None);
    let settings = policy.settings();
    assert_eq!((settings.yolo_mode, settings.sandbox_enabled), (Some(false), Some(true)));
    assert!(settings.command_effects.is_empty() && settings.infrastructure_read_paths.is_empty());
    assert!(settings.command_wrappers.values().all(|wrapper| !wrapper.transparent && wrapper.only_if_unknown));
    assert_eq!(settings.shell_tools.keys().collect::<Vec<_>>(), ["run"]);
}

#[test]
fn setting_home_moves_no_restriction_and_widens_no_exception() {
    let home =
        home(&json!({"permission": {"path": {"~/keys/*": "deny", "*.db": "deny", "~/open/*": "allow"}}}), &json!({}));
    let paths =
        ["/home/account/keys/a".into(), home.path("keys/a"), "/home/account/open/a.db".into(), home.path("open/a.db")];
    assert_eq!(paths.map(|path| policy(&home, None).check_rules(&read(path)).decision), [Deny, Deny, Allow, Deny]);
}

#[test]
fn one_that_is_broken_or_that_the_user_could_change_breaks_the_policy() {
    let admins = json!({"extends": ["../../team/rules.json"], "permission": {"skill": {"denied": "deny"}}});
    let home = home(&admins, &json!({"permission": {"*": "allow"}}));
    home.write("team/rules.json", "{}");
    let answers = |writable| ["denied", "other"].map(|name| policy(&home, writable).check_rules(&skill(name)).decision);
    assert_eq!(answers(None), [Deny, Allow]);
    for part in [ADMIN, "etc", "team/rules.json"] {
        assert_eq!(answers(Some(part)), [Deny, Ask], "{part}");
        assert!(policy(&home, Some(part)).files().faults[0].problem.ends_with(part));
    }
    home.write(ADMIN, admins.to_string() + "}");
    assert_eq!(answers(None), [Deny, Ask]);
}
