use Decision::{Allow, Ask, Defer, Deny};
use Layer::{Agent, Global, Project, ProjectAgent};

use super::*;

fn policy(files: &[(Layer, &str)], project_trusted: bool) -> Policy {
    let files = files.iter().map(|(layer, text)| file(*layer, text)).collect();
    in_force(PolicyFiles { project_trusted, ..files }, MemoryFileSystem::default())
}

#[track_caller]
fn skill_x(files: &[(Layer, &str)], expected: Decision) {
    assert_eq!(decide(&policy(files, true), &value("skill", &["x"])), expected, "{files:?}");
}

#[test]
fn within_a_file_the_last_match_wins() {
    skill_x(&[(Global, "skill: *=deny, x=allow")], Allow);
    skill_x(&[(Global, "skill: x=deny, *=allow")], Allow);
    skill_x(&[(Global, "skill: x=ask, *=deny")], Deny);
    skill_x(&[(Global, "skill: x=allow\nsk*: ?=ask")], Ask);
    skill_x(&[(Global, "SKILL: X=allow, y=deny")], Defer);
}

#[test]
fn the_last_fallback_speaks_only_where_no_rule_does() {
    skill_x(&[], Defer);
    skill_x(&[(Global, "*: *=deny"), (Agent, "*: *=allow")], Allow);
    skill_x(&[(Global, "*: *=deny"), (Agent, "skill: y=allow")], Deny);
    skill_x(&[(Global, "skill: *=allow"), (Agent, "*: *=deny")], Allow);
}

#[test]
fn a_later_catch_all_overrides_allows_but_loosens_no_restriction() {
    skill_x(&[(Global, "skill: x=allow"), (Agent, "skill: *=deny")], Deny);
    skill_x(&[(Global, "skill: x=deny"), (Agent, "skill: *=allow")], Deny);
    skill_x(&[(Global, "skill: x=ask"), (Agent, "skill: *=defer")], Ask);
    skill_x(&[(Global, "skill: x=ask"), (Agent, "skill: *=deny")], Deny);
    skill_x(&[(Global, "skill: x=deny"), (Agent, "skill: x=ask, *=ask")], Deny);
    skill_x(&[(Global, "skill: x=deny, *=ask")], Ask);
    skill_x(&[(Global, "skill: *=deny"), (Agent, "skill: *=allow")], Allow);
    skill_x(&[(Global, "skill: x=deny"), (Agent, "skill: x=allow")], Allow);
    skill_x(&[(Global, "skill: x=deny"), (Project, "skill: x=allow"), (Agent, "skill: *=ask")], Ask);
}

#[test]
fn a_project_loosens_only_with_trust_and_tightens_without() {
    for layer in [Project, ProjectAgent] {
        let answers = |own, theirs| {
            [false, true]
                .map(|trusted| decide(&policy(&[(Global, own), (layer, theirs)], trusted), &value("skill", &["x"])))
        };
        assert_eq!(answers("skill: x=deny", "skill: x=allow"), [Deny, Allow]);
        assert_eq!(answers("*: *=ask", "*: *=allow"), [Ask, Allow]);
        assert_eq!(answers("", "skill: *=allow"), [Defer, Allow]);
        assert_eq!(answers("skill: *=allow", "skill: x=deny"), [Deny, Deny]);
    }
}

#[test]
fn yolo_mode_counts_in_a_global_file_only() {
    let answers = [Global, Project, Agent, ProjectAgent].map(|layer| {
        let mut file = file(layer, "*: *=ask");
        file.settings.yolo_mode = Some(true);
        let files = PolicyFiles { project_trusted: true, ..PolicyFiles::from_iter([file]) };
        decide(&in_force(files, MemoryFileSystem::default()), &value("skill", &["x"]))
    });
    assert_eq!(answers, [Allow, Ask, Ask, Ask]);
}

#[test]
fn a_broken_file_allows_nothing_and_lifts_nothing_but_its_denies_hold() {
    let mut broken = file(Agent, "skill: a=allow, b=allow, c=deny, c?=deny, cc=allow");
    broken.broken = true;
    let files = PolicyFiles::from_iter([file(Global, "skill: *=allow, b=deny"), broken]);
    let policy = in_force(PolicyFiles { faults: vec![fault()], ..files }, MemoryFileSystem::default());
    let check = |name| policy.check_rules(&value("skill", &[name]));
    assert_eq!(["a", "b", "c", "cc", "d"].map(|name| check(name).decision), [Ask, Deny, Deny, Ask, Ask]);
    assert!(["a", "b"].iter().all(|name| check(name).explain().ends_with("/broken.json:3: it is bad; fix it")));
}

#[test]
fn an_unknown_path_asks_only_where_a_restriction_could_win() {
    let unknown = access(PathRules::EveryAccess, Direction::Read, PathTarget::Unknown);
    let cases: [(&[(Layer, &str)], Decision); 7] = [
        (&[(Global, "path: *=allow")], Allow),
        (&[(Global, "path: *.env=deny")], Ask),
        (&[(Global, "path_write: *.env=deny")], Allow),
        (&[(Global, "path: *.env=deny, *=allow")], Allow),
        (&[(Global, "path: *.env=deny\npath_read: *.env=allow")], Allow),
        (&[(Global, "path: *.env=deny"), (Agent, "path: *.env=allow")], Allow),
        // The catch-all hides the allow, and then loosens nothing.
        (&[(Global, "path: *.env=deny"), (Agent, "path: *.env=allow, *=allow")], Ask),
    ];
    for (files, expected) in cases {
        assert_eq!(decide(&policy(files, true), &unknown), expected, "{files:?}");
    }
}

#[test]
fn a_key_for_an_mcp_tool_reaches_every_way_of_calling_it() {
    let proxied = value("mcp", &["git_push", "git:push", "git", "push", "mcp_call"]);
    let joined = value("mcp", &["git_push", "git", "mcp_call"]);
    let cases = [
        ("mcp__git__push: *=deny", [Deny, Deny]),
        ("MCP__Git__*: *=deny", [Deny, Deny]),
        ("mcp__git: *=deny", [Deny, Deny]),
        ("mcp__git__push: *=allow", [Allow, Defer]),
        ("mcp__git__pull: *=deny\nmcp__push: *=deny", [Defer, Defer]),
    ];
    for (text, expected) in cases {
        let policy = policy(&[(Global, text)], true);
        assert_eq!([&proxied, &joined].map(|intent| decide(&policy, intent)), expected, "{text}");
    }
}

#[test]
fn a_star_leaves_the_host_of_a_url_only_to_restrict() {
    let url = AccessIntent::Url { host: "evil.test".into(), url: "https://evil.test/.docs.test/secret".into() };
    let cases = [
        ("webfetch: https://*.docs.test/*=allow", Defer),
        ("webfetch: https://*secret=deny", Deny),
        ("webfetch: https://EVIL.test/*=allow", Allow),
        ("webfetch: evil.test/.docs*=deny", Deny),
        ("webfetch: evil.test/*=allow, evil.test:8080=deny, evil.test/other=deny", Defer),
        ("webfetch: https://evil.test=deny", Deny),
        ("webfetch: https://evil.test=allow", Defer),
        ("webfetch: *.docs.test*=allow, *.TEST=ask", Ask),
    ];
    for (text, expected) in cases {
        assert_eq!(decide(&policy(&[(Global, text)], true), &url), expected, "{text}");
    }
}

#[test]
fn an_approval_lifts_only_the_ask_that_it_answered() {
    let intent = value("skill", &["x"]);
    let lifts = policy(&[(Global, "skill: *=ask")], true).check_rules(&intent).asks.to_vec();
    let approvals: toolgate_domain::Approvals =
        [Approval { grant: Grant::Value { surface: "skill".into(), value: "x".into() }, lifts }].into_iter().collect();
    let call = toolgate_domain::ToolCallContext::new(
        call(),
        Arc::new(toolgate_domain::HostContext::new(toolgate_domain::Host::Other, "/")),
    );
    let answer =
        |text, intent| policy(&[(Global, text)], true).check(intent, &|| approvals.covering(&call, intent)).decision;
    let other = value("skill", &["y"]);
    assert_eq!(
        [answer("skill: *=ask", &intent), answer("skill: *=ask, x=ask", &intent), answer("skill: *=ask", &other)],
        [Allow, Ask, Ask]
    );
}

#[test]
fn a_key_with_wildcards_sees_an_mcp_tools_name() {
    let call = value("mcp", &["git:push", "git_push", "git", "push", "mcp__Git__push", "mcp_call"]);
    let cases = [
        ("mcp: *=allow\n*push*: *=deny", Deny),
        ("*: *=allow\nmcp_*: *=ask", Ask),
        ("*git*: *=deny\nmcp: git:push=allow", Allow),
        ("*: *=allow\n*pull*: *=deny", Allow),
    ];
    for (text, expected) in cases {
        assert_eq!(decide(&policy(&[(Global, text)], true), &call), expected, "{text}");
    }
}

#[test]
fn a_restriction_reaches_every_name_by_which_a_host_finds_a_skill_or_a_subagent() {
    let text =
        "*: *=allow\nskill: deploy-*=deny\ntask: code-reviewer=deny, db-*=deny, safe=ask, safe?=ask, safe1=allow";
    let cases = [
        ("skill", "Deploy-Prod", Deny),
        ("skill", "deployment-guide", Allow),
        ("task", "Code_Reviewer", Deny),
        ("task", "code\u{2011}re viewer", Deny),
        ("task", "code-reviewers", Allow),
        ("task", "DB-admin", Deny),
        ("task", "dbadmin", Ask),
        ("task", "safe1", Allow),
        ("task", "SAFE1", Ask),
    ];
    for (surface, name, expected) in cases {
        assert_eq!(decide(&policy(&[(Global, text)], true), &value(surface, &[name])), expected, "{name}");
    }
}
