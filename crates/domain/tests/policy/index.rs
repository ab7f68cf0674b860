//! A long list of rules is looked up through an index, which must never change an answer.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use toolgate_domain::shell::{Argument, ArgumentKind, ShellCommand, Word};

use super::*;

const STARTS: &[&str] = &["", "", "*", "*/", "./", "~/", "/home/me/", "$TMPDIR/", "../", "$REPO/", "~*"];
const NAMES: &[&str] = &[
    "keys", "link", "Vault", "vault", ".env", "a b", "é.key", "x", "*", "ke?s", "*.key", "..", "", "notes *", ".", "yz",
];
const FOLDERS: &[&str] = &["/home/me/app", "/home/me", "/scratch", "/srv/vault"];
const WORDS: &[&str] =
    &["git", "g", "g*", "./git", "/bin/git", "bin/*", "*", "push", "gi?", "\"push\"", "|", "Git", "7z", "g++"];

fn disk() -> MemoryFileSystem {
    MemoryFileSystem::default()
        .file("/srv/vault/keys/x")
        .link("/home/me/link", "/srv/vault")
        .link("/home/me/app/link", "../Vault")
        .link("/home/me/app/keys/link", "/srv/vault/.env")
}

/// The rules as one file, and as one file each. Those are too short for an index, and mean the same while no rule is a
/// catch-all.
fn both_ways(surface: &str, rules: &[(String, Decision)]) -> [Policy; 2] {
    let rules =
        || rules.iter().filter(|(it, _)| !["", "*"].contains(&&**it)).map(|(it, action)| (it.as_str(), *action));
    let empty = || PolicyFile::new(Layer::Global, None);
    let apart = rules().map(|rule| empty().with(surface, [rule])).collect();
    [PolicyFiles::from_iter([empty().with(surface, rules())]), apart].map(|files| in_force(files, disk()))
}

fn joined(parts: &'static [&'static str], joint: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(select(parts), 1..3).prop_map(move |parts| parts.join(joint))
}

fn rules(pattern: impl Strategy<Value = String>) -> impl Strategy<Value = Vec<(String, Decision)>> {
    prop::collection::btree_map(pattern, select(&Decision::ALL), 12..60).prop_map(Vec::from_iter).prop_shuffle()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_misses_no_path(
        rules in rules((select(STARTS), joined(NAMES, "/")).prop_map(|(start, rest)| format!("{start}{rest}"))),
        paths in prop::collection::vec((select(FOLDERS), joined(NAMES, "/")), 40),
    ) {
        let [whole, apart] = both_ways("path", &rules);
        for path in paths.iter().map(|(folder, rest)| normalise(&Path::new(folder).join(rest.trim_end_matches(" *")))) {
            let intent = access(PathRules::EveryAccess, Direction::Read, PathTarget::Named(spelled(path.to_str().unwrap())));
            let check = apart.check_rules(&intent);
            prop_assert_eq!(&whole.check_rules(&intent), &check, "{:?}", path);
            let is_screened = |policy: &Policy| policy.could_restrict(path.to_str().unwrap(), Direction::Read, &|_| true);
            let is_restricted = check.rule.is_some_and(|rule| rule.is_restriction());
            prop_assert!(!is_restricted || (is_screened(&whole) && is_screened(&apart)), "{:?}", path);
        }
    }

    #[test]
    fn it_misses_no_command(rules in rules(joined(WORDS, " ")), lines in prop::collection::vec(joined(WORDS, " "), 20)) {
        let [whole, apart] = both_ways("bash", &rules);
        for typed in lines {
            let mut words = typed.split(' ');
            let program = words.next().unwrap().to_owned();
            let arguments = words.map(|it| Argument { word: Word::known(it), kind: ArgumentKind::Operand, file: None }).collect();
            let command = Arc::new(ShellCommand { typed: typed.clone(), program, arguments, ..Default::default() });
            for intent in [AccessIntent::Pipeline(vec![vec![Arc::clone(&command)]; 2]), AccessIntent::Command(command)] {
                prop_assert_eq!(decide(&whole, &intent), decide(&apart, &intent), "{}", typed);
            }
        }
    }
}
