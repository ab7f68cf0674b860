//! What a review says that a project would loosen.

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::Decision::{Allow, Ask, Defer, Deny};
use toolgate_domain::trust::*;
use toolgate_domain::*;
use toolgate_handlers::trust::TrustHandler;

type Rules<'a> = &'a [(&'a str, &'a str, Decision)];

fn file(layer: Layer, path: &str, rules: Rules<'_>) -> PolicyFile {
    let empty = PolicyFile::new(layer, Some(Path::new(path)));
    rules.iter().fold(empty, |file, &(key, pattern, action)| file.with(key, [(pattern, action)]))
}

fn review(files: Vec<PolicyFile>) -> TrustReview {
    let files = files.into_iter().map(Arc::new).collect();
    let snapshot =
        ProjectSnapshot { folder: "/app".into(), files, status: TrustStatus::Untrusted, ..Default::default() };
    let mut store = MockTrustStore::new();
    store.expect_snapshot().return_const(snapshot);
    TrustHandler::new(Arc::new(store)).review(Path::new("/app"))
}

#[test]
fn a_rule_is_shown_if_it_could_loosen_one_of_the_users() {
    let own: Rules<'_> = &[
        ("*", "*", Ask),
        ("bash", "git push *", Deny),
        ("path_read", "*.env", Deny),
        ("read", "*", Allow),
        ("write", "*", Deny),
    ];
    let cases = [
        (("*", "*", Defer), true),
        (("*", "*", Ask), false),
        (("bash", "make *", Allow), true),
        (("bash", "make *", Defer), true),
        (("bash", "make *", Ask), false),
        (("bash", "git push origin", Ask), true),
        (("bash", "* --dry-run", Ask), true),
        (("bash", "*", Deny), false),
        (("path", "*", Allow), false),
        (("path", "test.env", Allow), true),
        (("path_write", "*.lock", Ask), false),
        (("read", "*", Allow), false),
        (("read", "src/*", Allow), true),
        (("write", "docs/*", Ask), true),
        (("external_directory", "~/*", Allow), true),
        (("w*", "*", Ask), true),
        (("mcp__git__push", "*", Allow), true),
    ];
    let is_shown = |rule| {
        let files = vec![file(Layer::Global, "/own.json", own), file(Layer::Project, "/app/c.json", &[rule])];
        review(files).is_worth_asking()
    };
    assert_eq!(cases.map(|(rule, _)| (rule, is_shown(rule))), cases);
}

#[test]
fn an_agents_file_is_compared_with_the_users_file_for_that_agent() {
    let review = review(vec![
        file(Layer::Agent, "/own/a.md", &[("write", "*", Deny)]),
        file(Layer::ProjectAgent, "/app/.pi/agents/a.md", &[("write", "*", Ask)]),
        file(Layer::ProjectAgent, "/app/.pi/agents/b.md", &[("write", "*", Ask)]),
    ]);
    assert_eq!(review.lines(), [r#"write "*": ask (.pi/agents/a.md:1)"#]);
}

#[test]
fn every_setting_is_shown_but_a_matter_of_taste_is_not_worth_a_question() {
    let with = |settings| {
        let mut file = file(Layer::Project, "/app/c.json", &[]);
        file.settings = settings;
        let review = review(vec![file]);
        (review.lines().join("\n"), review.is_worth_asking())
    };
    let effects = CommandEffects { operands: Some(OperandEffect::Text), ..Default::default() };
    assert_eq!(
        with(Settings { command_effects: [("cat".into(), effects)].into(), ..Default::default() }),
        ("commandEffects: no operand of cat is judged as a file (c.json)".into(), true)
    );
    assert_eq!(
        with(Settings { debug_log: Some(true), yolo_mode: Some(true), ..Default::default() }),
        ("debugLog: true (c.json)".into(), false)
    );
}
