//! A session's life: its approvals, its tools and skills, its trust, and what can be asked about it.

use serde_json::{Value, json};

use crate::common::{POLICY, Sandbox};
use crate::host::{Host, sandbox};

const PROJECT_POLICY: &str = "project/.toolgate/config.json";

#[test]
fn a_sessions_approvals_outlive_a_reload_and_a_crash_but_not_its_end() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    host.asked("git push", "approveSession");
    host.asked("git fetch", "approveAlways");
    host.request("session/reload", json!({}));
    host.hang_up();
    assert_eq!(Host::with_user(&sandbox).unasked("git push"), "allow");

    let mut host = Host::with_user(&sandbox);
    assert_eq!(host.unasked("git push"), "allow");
    assert_eq!(Host::start(&sandbox, "another", json!({})).unasked("git push"), "block");
    host.request("session/end", json!({}));

    let mut host = Host::with_user(&sandbox);
    assert_eq!([host.unasked("git fetch"), host.asked("git push", "approveSession")], ["allow", "allow"]);
    host.hang_up();
    assert_eq!(Host::with_user(&sandbox).asked("git push", "deny"), "block");
}

#[test]
fn the_same_start_again_leaves_a_prompt_open_and_the_end_withdraws_it() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let call = host.bash("make");
    host.request("session/start", json!({"host": "pi", "canAsk": true, "root": sandbox.project}));
    host.choose("approve");
    assert_eq!(host.outcome(call), "allow");

    let call = host.bash("make");
    host.message("prompt/show");
    host.request("session/end", json!({}));
    assert_eq!(host.outcome(call), "block");
}

#[test]
fn wholly_denied_tools_and_skills_are_hidden_and_refused() {
    let sandbox = sandbox(json!({}));
    let skill =
        |name: &str| json!({"name": name, "path": sandbox.write(format!("project/{name}/SKILL.md"), "").parent()});
    let mcp = |name: &str| json!({"name": name, "server": "my-notes"});
    let tools = json!([{"name": "bash"}, {"name": "read"}, {"name": "webfetch"}, mcp("mcp__my_notes__get"), mcp("mcp__my_notes__drop")]);
    let mut host = Host::with_user(&sandbox);
    let hidden = host.request("agent/start", json!({"tools": tools, "skills": [skill("deploy"), skill("greet")]}));
    assert_eq!(hidden, json!({"tools": ["webfetch", "mcp__my_notes__drop"], "skills": ["deploy"]}));

    let cases = [
        ("tool/call", json!({"tool": "mcp__my_notes__get"}), "allow"),
        ("tool/call", json!({"tool": "mcp__my_notes__drop"}), "block"),
        ("tool/call", json!({"tool": "unlisted"}), "block"),
        ("tool/call", json!({"tool": "read", "input": {"path": "deploy/SKILL.md"}}), "block"),
        ("input", json!({"text": "/skill:deploy now"}), "block"),
        ("input", json!({"text": "tell me of /skill:deploy"}), "allow"),
    ];
    for (method, params, outcome) in cases {
        assert_eq!(host.request(method, params.clone())["outcome"], outcome, "{params}");
    }
    let typed = host.send("input", json!({"text": "/skill:greet"}));
    assert_eq!(host.choose("approve")["request"]["source"], "skill_input");
    assert_eq!(host.outcome(typed), "allow");
}

#[test]
fn a_projects_reason_for_refusing_a_typed_skill_stays_text() {
    let sandbox = sandbox(json!({}));
    sandbox.write(PROJECT_POLICY, r#"{"permission": {"skill": {"x": {"action": "deny", "reason": "\u001b[2J"}}}}"#);
    let refusal = Host::with_user(&sandbox).request("input", json!({"text": "/skill:x"}));
    assert!(refusal["reason"].as_str().unwrap().contains(r": \u{1b}[2J"), "{refusal}");
}

#[test]
fn an_agents_policy_and_an_edit_to_the_policy_apply_to_the_next_call() {
    let sandbox = sandbox(json!({}));
    sandbox.write(".pi/agent/agents/reviewer.md", "---\npermission:\n  bash: deny\n---\n");
    let mut host = Host::with_user(&sandbox);
    host.request("agent/start", json!({"agent": "reviewer"}));
    assert_eq!(host.unasked("ls"), "block");
    host.request("agent/start", json!({}));
    assert_eq!(host.unasked("ls"), "allow");
    sandbox.write(POLICY, r#"{"permission": {"bash": "deny"}}"#);
    assert_eq!(host.unasked("ls"), "block");
}

#[test]
fn a_path_that_the_host_extracts_meets_the_path_rules() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow", "path": {"*.env": "deny"}}}"#);
    let mut host = Host::with_user(&sandbox);
    let outcomes = [Value::Null, json!(".env")]
        .map(|path| host.request("tool/call", json!({"tool": "peek", "input": {"target": ".env"}, "path": path})));
    assert_eq!(outcomes.map(|result| result["outcome"].clone()), ["allow", "block"]);
}

#[test]
fn a_project_policy_that_would_loosen_is_asked_about_once() {
    let sandbox = sandbox(json!({}));
    sandbox.write(PROJECT_POLICY, r#"{"permission": {"bash": {"make *": "allow"}}}"#);
    let mut host = Host::with_user(&sandbox);
    insta::assert_snapshot!(host.choose("decline")["text"].as_str().unwrap(), @r#"
    Trust this project's policy to loosen yours?
    │ bash "make *": allow (.toolgate/config.json:1)
    "#);
    let declined = host.message("session/declined")["params"]["fingerprint"].clone();
    host.request("agent/start", json!({}));
    assert_eq!(host.asked("make", "deny"), "block");
    drop(host);
    assert_eq!(
        Host::start(&sandbox, "main", json!({"canAsk": true, "declined": [declined]})).asked("make", "approve"),
        "allow"
    );

    let mut host = Host::with_user(&sandbox);
    host.choose("trust");
    assert_eq!(host.unasked("make"), "allow");
    assert_eq!(Host::with_user(&sandbox).unasked("make"), "allow");
}

#[test]
fn an_unanswered_trust_question_runs_out_as_a_no_and_lets_the_calls_behind_it_end() {
    let sandbox = sandbox(json!({"promptTimeoutMs": 1}));
    sandbox.write(PROJECT_POLICY, r#"{"permission": {"bash": {"make *": "allow"}}}"#);
    let mut host = Host::with_user(&sandbox);
    let call = host.bash("make");
    assert_eq!((host.outcome(call), host.drain("session/declined").len()), ("block".to_owned(), 1));
}

#[test]
fn an_edit_while_the_trust_question_is_open_is_not_trusted() {
    let sandbox = sandbox(json!({}));
    sandbox.write(PROJECT_POLICY, r#"{"permission": {"bash": {"make *": "allow"}}}"#);
    let mut host = Host::with_user(&sandbox);
    let prompt = host.message("prompt/show");
    sandbox.write(PROJECT_POLICY, r#"{"permission": {"bash": {"curl *": "allow"}}}"#);
    host.reply(&prompt, json!({"choice": "trust"}));
    assert_eq!(host.asked("curl example.com", "deny"), "block");
}

#[test]
fn a_project_policy_that_only_tightens_is_not_asked_about() {
    let sandbox = sandbox(json!({}));
    sandbox.write(PROJECT_POLICY, r#"{"permission": {"bash": {"make *": "deny"}}}"#);
    let mut host = Host::with_user(&sandbox);
    assert_eq!([host.unasked("make"), host.asked("git push", "approve")], ["block", "allow"]);
}

#[test]
fn the_review_lists_rules_and_approvals_and_revokes() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    host.asked("git commit", "approveSession");
    host.asked("git fetch", "approveAlways");
    assert_eq!(host.drain("session/status").pop().unwrap()["text"], "toolgate: 10 rules · 2 approvals");

    let review = host.send("session/review", json!({}));
    insta::assert_snapshot!(host.choose("revoke")["body"].as_str().unwrap(), @r"
    Approvals
      always   git fetch *
      session  git commit *

    Rules in ~/.config/toolgate/config.json
      ask    whatever no rule matches
      allow  read: *
      ask    bash: *
      allow  bash: ls *
      deny   bash: rm *
      ask    skill: *
      deny   skill: deploy
      allow  mcp: *
      deny   mcp: my-notes:drop
      deny   webfetch: *
    ");
    let list = host.message("prompt/show");
    host.reply(&list, json!({"choice": list["params"]["choices"][0]["id"]}));
    host.choose("close");
    host.result(review);
    assert_eq!([host.unasked("git commit"), host.asked("git fetch", "deny")], ["allow", "block"]);
}

#[test]
fn a_broken_policy_shows_in_the_status_and_a_notice() {
    let sandbox = Sandbox::with_policy("{\n\"permission\": {\"bash\": \"alow\"}}");
    let mut host = Host::with_user(&sandbox);
    assert_eq!(host.message("session/status")["params"]["text"], "toolgate: broken policy, see /permissions");
    assert!(
        host.message("session/notice")["params"]["text"].as_str().unwrap().contains("~/.config/toolgate/config.json:2")
    );
}

#[test]
fn the_policy_can_be_queried_from_another_process_without_touching_the_session() {
    let sandbox = sandbox(json!({}));
    let mut main = Host::with_user(&sandbox);
    main.asked("git fetch", "approveSession");
    let mut host = Host::spawn(&sandbox, "main");
    let checks = [
        ("bash", "ls && rm x", json!(["deny", "rm *", "bash", "global"])),
        ("bash", "git fetch origin", json!(["allow", "*", "session", "session"])),
        ("bash", "", json!(["ask", "*", "bash", "global"])),
        ("skill", "deploy", json!(["deny", "deploy", "skill", "global"])),
        ("mcp", "my-notes:drop", json!(["deny", "my-notes:drop", "mcp", "global"])),
        ("read", "a.txt", json!(["allow", "*", "tool", "global"])),
        ("external_directory", "/etc/hosts", json!(["ask", "*", "default", "global"])),
        ("path", "a.txt", json!(["allow", null, "default", "builtin"])),
        ("deploy", "x", json!(["ask", "*", "default", "global"])),
    ];
    for (surface, value, expected) in checks {
        let it = host.request(
            "policy/check",
            json!({"root": sandbox.project, "host": "pi", "surface": surface, "value": value}),
        );
        assert_eq!(
            json!([it["state"], it["matchedPattern"], it["source"], it["origin"]]),
            expected,
            "{surface} {value}"
        );
    }
    for (tool, state, is_denied) in [("bash", "ask", false), ("read", "allow", false), ("webfetch", "deny", true)] {
        let result = host.request("policy/tool", json!({"root": sandbox.project, "tool": tool}));
        assert_eq!(result, json!({"state": state, "fullyDenied": is_denied}), "{tool}");
    }
    host.hang_up();
    assert_eq!(main.unasked("git fetch"), "allow");
}

#[test]
fn opencode_gets_its_own_tools_a_defer_and_a_code_for_an_ask() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"read": {"*.lock": "ask"}}}"#);
    let mut host = Host::start(&sandbox, "main", json!({"host": "opencode"}));
    let mut read = |path: &str| host.request("tool/call", json!({"tool": "read", "input": {"filePath": path}}));
    assert_eq!(read("a.txt"), json!({"outcome": "defer"}));
    assert!(read("a.lock")["reason"].as_str().unwrap().contains("toolgate approve "));
}
