use std::sync::Arc;

use pollster::block_on;
use toolgate_adapters::hosts;
use toolgate_domain::Decision::{Allow, Ask, Defer, Deny};
use toolgate_domain::*;

use crate::fixture::*;

fn policy<'a>(surface: &str, rules: impl IntoIterator<Item = (&'a str, Decision)>) -> PolicyFile {
    boundary(Allow).with(surface, rules)
}

#[test]
fn before_activation_nobody_can_be_asked_and_prompting_is_an_error() {
    let call = ToolCallContext::new(ToolCall::shell("ls"), Arc::new(HostContext::new(Host::Other, ROOT)));
    let mut prompter = MockGatePrompter::new();
    prompter.expect_can_ask().return_const(true);
    let session =
        PermissionSession::new(Arc::new(PolicyFiles::default()), Arc::new(disk()), Arc::new(Places::under("/h")))
            .with_prompter(Arc::new(prompter));

    assert!(!session.can_ask());
    assert_eq!(block_on(session.ask(&call, &Prompt::default())), Err(GateError::NotActive));
    session.activate(HostContext::new(hosts::named("pi"), ROOT));
    assert!(session.can_ask());
}

#[test]
fn a_call_after_shutdown_is_blocked() {
    let fixture = Fixture::new(boundary(Allow));
    fixture.engine.lifecycle.shutdown();
    assert!(reason(fixture.call(ToolCall::shell("ls"))).contains("not active"));
}

#[test]
fn a_typed_skill_goes_through_the_same_runner() {
    let rules = [("deploy", Deny), ("review", Ask)];
    let fixture = Fixture::new(policy("skill", rules)).answering([Answer::Remember(Lifetime::Session)]);
    let calls = &fixture.engine.calls;
    let ran = ["deploy", "review", "review"].map(|name| {
        let call = ToolCall::new("skill", Request::Skill(name.into()));
        runs(&match calls.evaluate(call, CallFacts::default(), Source::SkillInput) {
            Evaluation::Settled(outcome) => outcome,
            Evaluation::NeedsAnswer(pending) => block_on(calls.prompt(pending, AskRoute::SessionPrompter)),
        })
    });

    assert_eq!(ran, [false, true, true]);
    assert_eq!(
        fixture.events_on("skill"),
        [
            ("deploy".to_owned(), Resolution::PolicyDeny),
            ("review".to_owned(), Resolution::UserApprovedForSession),
            ("review".to_owned(), Resolution::SessionApproved),
        ]
    );
}

#[test]
fn reading_a_file_of_a_skill_meets_that_skills_rule() {
    let fixture = Fixture::new(policy("skill", [("deploy", Deny)]));
    fixture.engine.agents.prepare(None, vec![Skill { name: "deploy".into(), path: "/home/me/other".into() }]).unwrap();
    assert!(!runs(&fixture.call(ToolCall::file(FileTool::Read, OUTSIDE))));
    assert!(!runs(&fixture.call(ToolCall::shell(format!("cat {OUTSIDE}")))));
    assert!(runs(&fixture.call(ToolCall::file(FileTool::Read, "/home/me/third/file.txt"))));
}

#[test]
fn an_approval_lifts_only_the_ask_that_it_answered() {
    let rules = [("*", Ask), ("git commit --no-verify *", Ask)];
    let fixture = Fixture::new(policy("bash", rules)).answering([Answer::Remember(Lifetime::Session)]);
    let ran = ["git commit -m a", "git commit -m b", "git commit -m c --no-verify", "git pull"];
    assert_eq!(ran.map(|line| runs(&fixture.call(ToolCall::shell(line)))), [true, true, false, false]);
}

#[test]
fn approving_a_search_that_reaches_a_secret_approves_only_that_search() {
    let disk = Arc::new(disk().file("/home/me/app/.env"));
    let fixture = Fixture::on(hosts::named("pi"), policy("path", [("*.env", Deny)]), disk)
        .answering([Answer::Remember(Lifetime::Session)]);
    let lines = ["grep -r todo .", "grep -r todo .", "grep -r KEY .", "cat .env"];
    assert_eq!(lines.map(|line| runs(&fixture.call(ToolCall::shell(line)))), [true, true, false, false]);
    assert_eq!(fixture.prompt_count(), 2);
}

#[test]
fn self_protection_is_never_remembered() {
    let fixture = Fixture::new(boundary(Allow)).answering([Answer::Remember(Lifetime::Session)]);
    let edit = || fixture.call(ToolCall::file(FileTool::Write, ".toolgate/config.json"));
    assert_eq!([runs(&edit()), runs(&edit())], [true, false]);
    assert_eq!(fixture.record().prompts[0].approvals, []);
}

#[test]
fn a_refusal_tells_the_model_the_users_reason_and_may_end_the_turn() {
    let refusal = Answer::Refused { reason: Some("use the staging folder".into()), stop: true };
    let fixture = Fixture::new(boundary(Ask)).answering([refusal]);
    let Outcome::Block { reason, stop } = fixture.call(ToolCall::file(FileTool::Read, OUTSIDE)) else {
        panic!("it ran")
    };
    assert!(stop && reason.contains("Reason: use the staging folder"));
    assert_eq!(fixture.logged(), [None, Some(Resolution::UserDenied)]);
}

#[test]
fn only_rules_given_on_purpose_skip_a_hosts_own_prompt() {
    let table = [
        (vec![("git status *", Allow)], "cd . && git status", Outcome::Allow { explicitly_allowed: true }),
        (vec![("git status *", Allow)], "git status && make", Outcome::Allow { explicitly_allowed: false }),
        (vec![("*", Allow)], "git status", Outcome::Allow { explicitly_allowed: false }),
        (vec![("*", Allow)], "X=1", Outcome::Allow { explicitly_allowed: false }),
        (vec![("echo *", Allow)], "echo hi > notes.txt", Outcome::Allow { explicitly_allowed: false }),
        (vec![("*", Defer)], "make", Outcome::Defer),
    ];
    for (rules, line, expected) in table {
        let fixture = Fixture::on(hosts::named("claude"), policy("bash", rules), Arc::new(disk()));
        assert_eq!(fixture.call(ToolCall::shell(line)), expected, "{line}");
    }
}

#[test]
fn the_unknowns_of_a_call_share_its_text_and_their_list_of_rules() {
    let fixture = Fixture::new(policy("path", [("*.env", Deny), ("*.key", Deny)])).answering([]);
    let line: String = (0..50).map(|number| format!("cat \"$F{number}\"\n")).collect();
    assert!(!runs(&fixture.call(ToolCall::shell(line))));
    let Prompt { asks, approvals, .. } = &fixture.record().prompts[0];
    let shared = |ask: &Finding| match &ask.about.grant {
        Some(Grant::Call(exact)) => (exact.text.as_ptr(), ask.check.asks.as_ptr()),
        other => panic!("{other:?}"),
    };
    assert!(asks.len() == 50 && asks.iter().all(|ask| shared(ask) == shared(&asks[0])));
    assert_eq!(approvals.iter().map(|approval| approval.lifts.len()).collect::<Vec<_>>(), [2]);
}
