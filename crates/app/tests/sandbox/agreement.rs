//! The sandbox permits an access exactly where its manual says, given what `check` answers for the same path.

use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};
use toolgate::EngineBuilder;
use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::hosts;
use toolgate_domain::sandbox::{
    Access, Grants, Operation, PrivateFolders, Project, SandboxContext, SandboxPolicy, Variables,
};
use toolgate_domain::{
    Basis, CallFacts, Check, Decision, EntryKind, Gate, MemoryFileSystem, Places, Policy, PolicySource,
};

const ROOT: &str = "/home/me/app";
/// Each folder, and whether a command may read and write there with no rule.
const FOLDERS: &[(&str, bool, bool)] = &[
    (ROOT, true, true),
    ("/home/me/app/src", true, true),
    ("/tmp/x", true, true),
    ("/usr/lib", true, false),
    ("/home/me/.rustup", true, false),
    ("/home/me", false, false),
    ("/home/me/notes", false, false),
    ("/home/me/apple", false, false),
    ("/mnt/drive", false, false),
];
const PRESETS: &[&[&str]] = &[&[], &["starter"], &["auto"]];
const SECRET_LIKE: &[&str] = &[".env", "a.key"];
const NAMES: &[&str] = &["a.txt", "b.md", ".env", "a.key", ".env.example", ".husky/x", ".claude/settings.json"];
const SURFACES: &[&str] =
    &["path", "path_read", "path_write", "external_directory", "external_directory_read", "external_directory_write"];
const PATTERNS: &[&str] =
    &["*.txt", "*.env", "*.key", "b.md", "src/*", "./.env", "~/*", "~/notes/*", "/mnt/*", "/tmp/x/*", "/usr/lib/a.*"];

fn any_policy() -> impl Strategy<Value = Value> {
    let rules = prop::collection::vec((select(SURFACES), select(PATTERNS), select(&Decision::ALL)), 0..7);
    (rules, select(PRESETS), select(&Decision::ALL)).prop_map(|(rules, presets, fallback)| {
        let mut permission = Value::Object(Map::from_iter([("*".to_owned(), fallback.name().into())]));
        rules.into_iter().for_each(|(surface, pattern, action)| permission[surface][pattern] = action.name().into());
        json!({"extends": presets, "permission": permission})
    })
}

fn is_by_user(check: &Check) -> bool {
    check.basis == Basis::Rule && check.rule.as_ref().is_some_and(|rule| rule.origin.preset.is_none())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_sandbox_agrees_with_check(policy in any_policy()) {
        let places = Arc::new(Places::under("/home/me").with_hosts(hosts::all()));
        let disk = Arc::new(FOLDERS.iter().fold(MemoryFileSystem::default(), |disk, (folder, ..)| disk.folder(folder)));
        let load = |policy: &Value| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, policy.to_string()).unwrap();
            PolicyLoader::only(places.clone(), file.path()).load(Path::new(ROOT), None)
        };
        let checker = |policy: &Value| {
            let context = hosts::context(hosts::STANDARD, Path::new(ROOT), &places);
            let engine = EngineBuilder::new(places.clone()).policies(Arc::new(load(policy))).disk(disk.clone()).start(context);
            move |tool: &str, path: &Path, gate: Gate| -> Vec<Check> {
                let input = serde_json::value::to_raw_value(&json!({"path": path, "content": ""})).unwrap();
                let call = hosts::standard_call(tool, &input, &Vec::new);
                let findings = engine.checks.check(call, CallFacts::default()).unwrap().findings;
                findings.into_iter().filter(|it| it.about.gate == gate).map(|it| it.check).collect()
            }
        };
        let (check, check_without_presets) = (checker(&policy), checker(&json!({"extends": [], "permission": policy["permission"]})));
        let context = SandboxContext {
            project: Project::around(Path::new(ROOT), &places.home, &*disk),
            private: PrivateFolders { temp: "/tmp/own".into(), cache: "/cache".into(), reserved: Vec::new() },
            variables: Variables::default(),
            places: places.clone(),
            host: hosts::STANDARD,
            disk: disk.clone(),
        };
        let sandbox = SandboxPolicy::new(Policy::new(load(&policy), Path::new(ROOT), places.clone(), disk.clone()), &context, Grants::default());
        let floor = sandbox.floor();

        for (&(folder, is_readable, is_writable), name) in FOLDERS.iter().flat_map(|it| NAMES.iter().map(move |name| (it, name))) {
            let path = Path::new(folder).join(name);
            let restricts = |checks: Vec<Check>| checks.iter().any(|check| check.decision.restricts());
            for (tool, operation, is_open) in [("read", Operation::Read, is_readable), ("write", Operation::Write, is_writable)] {
                let by_user = check(tool, &path, Gate::ExternalDirectory).into_iter().find(is_by_user).map(|it| it.decision);
                let is_closed = check_without_presets(tool, &path, Gate::ExternalDirectory).iter().any(|it| is_by_user(it) && it.decision.restricts());
                let is_inside = !is_closed && (is_open || by_user == Some(Decision::Allow));
                // The one exception for a file that the sandbox did not make: what may be read is no secret to overwrite.
                let is_no_secret = operation == Operation::Write && is_writable && SECRET_LIKE.contains(name)
                    && !restricts(check("read", &path, Gate::Path))
                    && !restricts(check_without_presets(tool, &path, Gate::Path));
                let expected = is_inside && (!restricts(check(tool, &path, Gate::Path)) || is_no_secret);

                let judged = sandbox.judge(&Access { operation, path: &path, kind: EntryKind::File, aliases: &[], is_known: &|| false });
                prop_assert_eq!(judged.is_ok(), expected, "{} {:?}: {:?}", tool, &path, judged);
                let is_on_floor = floor.iter().any(|it| path.starts_with(&it.path) && (it.is_writable || operation == Operation::Read));
                prop_assert!(is_on_floor || !expected, "{} {:?} is not on the floor", tool, &path);
            }
        }
    }
}
