use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use toolgate_domain::shell::{Argument, ArgumentKind, RuleRequirement, ShellCommand, Uncertainty, Word};

use super::*;

const KEYS: &[&str] =
    &["*", "bash", "mcp", "path", "path_read", "path_write", "external_directory", "read", "write", "*a*"];
const PATTERNS: &[&str] = &["*", "*", "git *", "git push *", "sudo *", "*.env", "src/*", "~/*", "git_*", "mcp_list"];
const PATHS: &[&str] = &["/home/me/app/.env", "/home/me/app/src/a", "/home/me/app/src/a.env", "/etc/hosts"];

fn any_file(layers: &'static [Layer]) -> impl Strategy<Value = PolicyFile> {
    let rules = prop::collection::btree_map(select(PATTERNS), select(&Decision::ALL), 1..4);
    let keys = prop::collection::vec((select(KEYS), rules.prop_map(Vec::from_iter).prop_shuffle()), 0..6);
    (select(layers), keys, any::<Option<bool>>()).prop_map(|(layer, keys, yolo_mode)| {
        let mut file = keys.into_iter().fold(PolicyFile::new(layer, None), |file, (key, rules)| file.with(key, rules));
        file.settings.yolo_mode = yolo_mode;
        file
    })
}

fn any_files(layers: &'static [Layer]) -> impl Strategy<Value = Vec<PolicyFile>> {
    prop::collection::vec(any_file(layers), 1..4)
}

const OWN: &[Layer] = &[Layer::Global, Layer::Agent];
const THEIRS: &[Layer] = &[Layer::Project, Layer::ProjectAgent];
const ALL: &[Layer] = &[Layer::Global, Layer::Project, Layer::Agent, Layer::ProjectAgent];

fn joined(mut files: Vec<PolicyFile>, project_trusted: bool) -> Policy {
    files.sort_by_key(|file| file.layer().precedence());
    let faults = files.iter().filter(|file| file.broken).map(|_| fault()).collect();
    in_force(PolicyFiles { faults, project_trusted, ..files.into_iter().collect() }, MemoryFileSystem::default())
}

fn without_yolo(files: &[PolicyFile]) -> Vec<PolicyFile> {
    let mut files = files.to_vec();
    files.iter_mut().for_each(|file| file.settings.yolo_mode = None);
    files
}

fn command(program: &str, word: Word, requirement: RuleRequirement) -> AccessIntent {
    let typed = format!("{program} {word}");
    let arguments = vec![Argument { word, kind: ArgumentKind::Operand, file: None }];
    AccessIntent::Command(
        ShellCommand { typed, program: program.into(), arguments, requirement, ..Default::default() }.into(),
    )
}

fn intents() -> Vec<AccessIntent> {
    let mut intents = vec![
        command("git", Word::known("push"), RuleRequirement::Ordinary),
        command("git", Word::known("log"), RuleRequirement::NoRuleNeeded),
        command("git", Word::unknown(Uncertainty::Words), RuleRequirement::Ordinary),
        command("sudo", Word::known("ls"), RuleRequirement::Privileged),
        value("mcp", &["git_push", "git", "mcp_call"]),
        value("mcp", &["mcp_list"]),
        value("task", &["a"]),
        AccessIntent::Bookkeeping("read".into()),
        AccessIntent::WholeSurface("bash".into()),
        AccessIntent::UnknownCommand,
        AccessIntent::SelfProtection,
        AccessIntent::OverLimit,
        AccessIntent::Malformed,
    ];
    let named = PATHS.iter().map(|path| PathTarget::Named(spelled(path)));
    for target in named.chain([PathTarget::InTree(spelled(PATHS[0])), PathTarget::Unknown]) {
        intents.extend([
            access(PathRules::EveryAccess, Direction::Both, target.clone()),
            access(PathRules::Boundary, Direction::Read, target.clone()),
            access(PathRules::Tool(FileTool::Write), Direction::Write, target),
        ]);
    }
    intents
}

/// More than any user could have approved: this very call, against every ask there could be.
fn every_approval() -> Vec<Arc<Approval>> {
    let surfaces = surface::ALL.iter().chain([&surface::FALLBACK]);
    let keys = surfaces
        .flat_map(|it| PATTERNS.iter().map(|pattern| AskKey { surface: it.to_string(), pattern: pattern.to_string() }));
    vec![Arc::new(Approval {
        grant: Grant::Call(toolgate_domain::ExactCall::new("ls", "".into())),
        lifts: keys.collect(),
    })]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_untrusted_file_loosens_any_answer(own in any_files(OWN), theirs in any_files(THEIRS), approved: bool) {
        let approvals = if approved { every_approval() } else { Vec::new() };
        let (without, with) = (joined(own.clone(), false), joined([own, theirs].concat(), false));
        for intent in intents() {
            let [without, with] = [&without, &with].map(|policy| policy.check(&intent, &|| approvals.clone()));
            prop_assert!(with.decision >= without.decision, "{intent:?}: {without:?} became {with:?}");
            let is_theirs = with.rule.as_ref().is_some_and(|rule| rule.origin.layer.needs_trust());
            prop_assert!(!(is_theirs && with.decision == Decision::Allow && with.basis == Basis::Rule));
        }
    }

    #[test]
    fn no_approval_and_no_yolo_mode_lifts_a_deny_or_self_protection(files in any_files(ALL), trusted: bool) {
        let approvals = every_approval();
        let (plain, lifted) = (joined(without_yolo(&files), trusted), joined(files, trusted));
        for intent in intents() {
            let before = decide(&plain, &intent);
            let after = lifted.check(&intent, &|| approvals.clone()).decision;
            let stays = before == Decision::Deny || intent == AccessIntent::SelfProtection;
            prop_assert_eq!(after, if stays { before } else { Decision::Allow }, "{:?}", intent);
        }
    }

    #[test]
    fn yolo_mode_lifts_no_ask_that_stands_in_for_a_deny(files in any_files(ALL), trusted: bool) {
        let (plain, lifted) = (joined(without_yolo(&files), trusted), joined(files, trusted));
        for intent in intents() {
            if plain.check_rules(&intent).is_possible_deny() {
                prop_assert_eq!(decide(&lifted, &intent), Decision::Ask, "{:?}", intent);
            }
        }
    }

    #[test]
    fn a_broken_file_allows_nothing_and_lifts_no_deny(files in any_files(ALL), mut broken in any_file(ALL), trusted: bool) {
        broken.broken = true;
        let approvals = every_approval();
        let (without, with) = (joined(files.clone(), trusted), joined([files, vec![broken]].concat(), trusted));
        for intent in intents() {
            let check = with.check(&intent, &|| approvals.clone());
            prop_assert!(check.decision.restricts() || (check.is_silent() && matches!(intent, AccessIntent::Path(_))));
            prop_assert!(check.decision == Decision::Deny || decide(&without, &intent) != Decision::Deny, "{intent:?}");
        }
    }

    #[test]
    fn an_unknown_path_is_allowed_only_if_every_path_is(files in any_files(ALL), trusted: bool) {
        let policy = joined(without_yolo(&files), trusted);
        for rules in [PathRules::EveryAccess, PathRules::Boundary, PathRules::Tool(FileTool::Read)] {
            let answer = |target| decide(&policy, &access(rules, Direction::Read, target));
            let worst = PATHS.iter().map(|path| answer(PathTarget::Named(spelled(path)))).max();
            let unknown = answer(PathTarget::Unknown);
            prop_assert!(unknown <= Decision::Ask && Some(unknown) >= worst.min(Some(Decision::Ask)), "{rules:?}");
        }
    }
}
