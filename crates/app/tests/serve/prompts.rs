//! Asks: what is shown, what each answer does, and the queue.

use serde_json::{Value, json};

use crate::host::{Host, sandbox};

#[test]
fn one_prompt_has_all_of_a_calls_asks() {
    let sandbox = sandbox(json!({}));
    sandbox.write("notes/todo.txt", "");
    let mut host = Host::with_user(&sandbox);
    let call = host.bash("ls && cat ~/notes/todo.txt | wc -l; git fetch '\u{1b}[2J\u{202e}'");
    let prompt = host.choose("approve");
    insta::assert_snapshot!(prompt["text"].as_str().unwrap(), @r#"
    Allow bash?
    - read ~/notes/todo.txt
      no external_directory_read rule, so "*": ask (~/.config/toolgate/config.json:1)
    - run cat ~/notes/todo.txt
      bash "*": ask (~/.config/toolgate/config.json:1)
    - run wc -l
      bash "*": ask (~/.config/toolgate/config.json:1)
    - run git fetch \u{1b}[2J\u{202e}
      bash "*": ask (~/.config/toolgate/config.json:1)
    Session and always cover: read ~/notes/* · cat * · wc * · git fetch *
    │ ls && cat ~/notes/todo.txt | wc -l; git fetch '\u{1b}[2J\u{202e}'
    "#);
    assert_eq!((host.outcome(call), host.drain("prompt/show")), ("allow".to_owned(), vec![]));
}

#[test]
fn each_answer_has_its_outcome_and_closes_the_prompt_with_a_decision() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let cases = [
        (json!({"choice": "approve"}), json!(["allow", null, "user_approved"])),
        (json!({"choice": "deny"}), json!(["block", false, "user_denied"])),
        (json!({"choice": null}), json!(["block", false, "user_denied"])),
        (json!({"choice": "denyAndStop"}), json!(["block", true, "user_denied"])),
        (json!({"choice": "approveEveryAgent"}), json!(["block", false, "gate_error"])),
        (json!(true), json!(["block", false, "gate_error"])),
        (json!({"choice": "approveSession"}), json!(["allow", null, "user_approved_for_session"])),
    ];
    for (answer, expected) in cases {
        let call = host.bash("make");
        let prompt = host.message("prompt/show");
        host.reply(&prompt, answer.clone());
        let (result, decision) = (host.result(call), host.drain("decision").pop().unwrap());
        assert_eq!(json!([result["outcome"], result["stop"], decision["resolution"]]), expected, "{answer}");
        assert_eq!(decision["requestId"], prompt["params"]["request"]["requestId"]);
    }
}

#[test]
fn the_users_reason_reaches_the_model() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let call = host.bash("make");
    let prompt = host.message("prompt/show");
    host.reply(&prompt, json!({"choice": "denyWithReason", "input": "use just"}));
    assert!(host.result(call)["reason"].as_str().unwrap().contains("Reason: use just"));
}

#[test]
fn prompts_queue_in_order_hold_up_no_other_call_and_one_approval_settles_its_twins() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let first = host.bash("git fetch origin");
    let open = host.message("prompt/show");
    let mut calls = vec![first];
    for command in ["make a", "git fetch upstream", "cargo fix"] {
        calls.push(host.bash(command));
        host.await_queue(calls.len() - 1);
    }
    assert_eq!([host.unasked("ls"), host.unasked("rm x")], ["allow", "block"]);

    host.reply(&open, json!({"choice": "approveSession"}));
    let shown = [host.choose("deny"), host.choose("approve")].map(|it| json!([it["request"]["value"], it["waiting"]]));
    assert_eq!(shown, [json!(["make a", 2]), json!(["cargo fix", 0])]);
    assert_eq!(
        calls.into_iter().map(|call| host.outcome(call)).collect::<Vec<_>>(),
        ["allow", "block", "allow", "allow"]
    );
}

#[test]
fn a_call_that_is_slow_to_judge_keeps_its_place_in_the_queue() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    host.bash(&format!("{}make slow", "ls x\n".repeat(3000)));
    host.bash("make quick");
    let shown = [host.choose("deny"), host.choose("deny")].map(|it| it["request"]["value"].clone());
    assert_eq!(shown, ["make slow", "make quick"]);
}

#[test]
fn a_stop_also_refuses_the_calls_that_wait_but_no_later_one() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let shown = host.bash("make a");
    let prompt = host.message("prompt/show");
    let queued = host.bash("make b");
    host.await_queue(1);
    host.reply(&prompt, json!({"choice": "denyAndStop"}));
    assert_eq!([shown, queued].map(|call| host.result(call)["stop"].clone()), [true, true]);
    assert_eq!(host.asked("make c", "approve"), "allow");
}

#[test]
fn more_waiting_calls_than_there_are_threads_hold_up_no_allowed_call() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    host.bash("make");
    host.message("prompt/show");
    (0..600).for_each(|_| _ = host.bash("make"));
    host.await_queue(600);
    assert_eq!(host.unasked("ls"), "allow");
}

#[test]
fn a_cancelled_call_is_blocked_and_its_prompt_withdrawn() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let shown = host.bash("make a");
    let prompt = host.message("prompt/show");
    let queued = host.bash("make b");
    host.await_queue(1);
    for call in [queued, shown] {
        host.send("cancel", json!({"id": call}));
        assert_eq!(host.outcome(call), "block");
        assert_eq!(host.drain("decision").pop().unwrap()["resolution"], "prompt_unanswered");
    }
    assert_eq!((host.drain("cancel"), host.drain("prompt/show")), (vec![json!({"id": prompt["id"]})], vec![]));

    host.reply(&prompt, json!({"choice": "approveSession"}));
    assert_eq!(host.asked("make a", "deny"), "block");
}

#[test]
fn a_prompt_that_runs_out_of_time_denies() {
    let sandbox = sandbox(json!({"promptTimeoutMs": 1}));
    let mut host = Host::with_user(&sandbox);
    let call = host.bash("make");
    assert_eq!(host.outcome(call), "block");
    assert_eq!(host.drain("decision").pop().unwrap()["resolution"], "prompt_unanswered");
    assert_eq!(host.drain("cancel").len(), 1);
}

#[test]
fn with_no_user_an_ask_is_blocked() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::start(&sandbox, "main", json!({}));
    assert_eq!(host.unasked("make"), "block");
    assert_eq!(host.drain("decision").pop().unwrap()["resolution"], "confirmation_unavailable");
}

#[test]
fn the_dialogs_settings_are_honoured() {
    let keys = json!({"approve": "n", "denyWithReason": "w"});
    let settings = json!({"permissionDialogKeys": keys, "promptNotifications": ["bell"], "promptMaxRows": 9});
    let sandbox = sandbox(settings);
    let mut host = Host::with_user(&sandbox);
    host.bash("make a\nmake b\nmake c\nmake d");
    let prompt = host.message("prompt/show")["params"].clone();
    let keys: Vec<_> = prompt["choices"].as_array().unwrap().iter().map(|choice| &choice["key"]).collect();
    assert_eq!(json!([keys, prompt["alert"]]), json!([["n", "s", "a", null, "w", "x"], "\u{7}"]));

    let frame =
        host.request("prompt/draw", json!({"prompt": prompt["prompt"], "columns": 80, "rows": 50, "key": "\u{1b}"}));
    assert_eq!((frame["lines"].as_array().unwrap().len(), &frame["answer"]), (9, &json!({"choice": null})));
}

#[test]
fn a_prompt_shows_what_an_edit_changes_or_the_hosts_own_preview() {
    let sandbox = sandbox(json!({"shellTools": {"exec": {"commandArgument": "cmd"}}}));
    let mut host = Host::with_user(&sandbox);
    let edits = json!([{"oldText": "a\nb", "newText": "\tc"}]);
    let cases = [
        (json!({"tool": "edit", "input": {"path": "x", "edits": edits}}), "- a\n- b\n+ →   c"),
        (json!({"tool": "deploy", "input": {"to": "staging", "ports": [80]}}), "to: staging\nports: [80]"),
        (json!({"tool": "deploy", "input": {"to": "staging"}, "preview": "to staging"}), "to staging"),
        (json!({"tool": "bash", "input": {"command": "make"}, "preview": "nothing"}), "make"),
        (json!({"tool": "exec", "input": {"cmd": "make"}, "preview": "nothing"}), "cmd: make"),
    ];
    for (call, body) in cases {
        host.send("tool/call", call);
        assert_eq!(host.choose("deny")["body"], body);
    }
}

#[test]
fn an_authorizer_is_told_all_that_its_yes_would_allow() {
    let sandbox = sandbox(json!({"authorizerChain": ["judge"]}));
    let mut host = Host::start(&sandbox, "main", json!({}));
    let line = "make && git push";
    let cases = [
        (json!({"tool": "bash", "input": {"command": line}}), json!([line, line, null, null])),
        (json!({"tool": "write", "input": {"path": "a.txt"}}), json!(["a.txt", null, "a.txt", null])),
        (json!({"tool": "skill", "input": {"name": "greet"}}), json!(["greet", null, null, "greet"])),
    ];
    for (call, expected) in cases {
        host.send("tool/call", call);
        let asked = host.message("authorizer/ask");
        let it = &asked["params"]["request"];
        assert_eq!(json!([it["value"], it["command"], it["path"], it["skillName"]]), expected);
        host.reply(&asked, Value::Null);
    }
}

#[test]
fn authorizers_are_consulted_in_order_and_cannot_allow_a_path() {
    let sandbox = sandbox(json!({"authorizerChain": ["first", "second"]}));
    let mut host = Host::start(&sandbox, "main", json!({}));
    let kind = |kind: &str| json!({"kind": kind});
    let cases = [
        ("make", vec![kind("allow")], "authorizer_allowed"),
        ("make", vec![kind("defer"), kind("deny")], "authorizer_denied"),
        ("make", vec![Value::Null, json!("allow")], "confirmation_unavailable"),
        ("ls /etc", vec![kind("allow"), kind("allow")], "confirmation_unavailable"),
    ];
    for (command, answers, resolution) in cases {
        let call = host.bash(command);
        for (name, answer) in ["first", "second"].into_iter().zip(answers) {
            let request = host.message("authorizer/ask");
            assert_eq!(
                (&request["params"]["name"], &request["params"]["request"]["input"]),
                (&json!(name), &json!({"command": command}))
            );
            host.reply(&request, answer);
        }
        host.result(call);
        assert_eq!(host.drain("decision")[0]["resolution"], resolution, "{command}");
    }
}

#[test]
fn a_yes_does_not_stand_against_a_deny_or_an_ask_that_came_while_the_prompt_was_open() {
    for (rule, outcome) in [("deny", "block"), ("ask", "block"), ("allow", "allow")] {
        let sandbox = sandbox(json!({}));
        let mut host = Host::with_user(&sandbox);
        let call = host.bash("make x");
        let prompt = host.message("prompt/show");
        sandbox.write(crate::common::POLICY, json!({"permission": {"bash": {"*": "ask", "make *": rule}}}).to_string());
        host.reply(&prompt, json!({"choice": "approve"}));
        assert_eq!(host.outcome(call), outcome, "{rule}");
    }
}

#[test]
fn a_yes_does_not_follow_a_link_that_moved_while_the_prompt_was_open() {
    for target in [crate::common::POLICY, "project/other.txt"] {
        let sandbox = sandbox(json!({}));
        let link = sandbox.project.join("link");
        std::os::unix::fs::symlink("notes.txt", &link).unwrap();
        let mut host = Host::with_user(&sandbox);
        let call = host.send("tool/call", json!({"tool": "write", "input": {"path": "link", "content": ""}}));
        let prompt = host.message("prompt/show");
        std::fs::remove_file(&link).and(std::os::unix::fs::symlink(sandbox.home.join(target), &link)).unwrap();
        host.reply(&prompt, json!({"choice": "approve"}));
        assert!(host.result(call)["reason"].as_str().unwrap().contains("changed while the call waited"), "{target}");
    }
}

#[test]
fn a_call_that_waited_for_its_turn_is_judged_on_the_disk_as_it_is_then() {
    let policy = r#"{"permission": {"*": "allow", "path": {"*.env": "deny"}, "external_directory": "ask"}}"#;
    let sandbox = crate::common::Sandbox::with_policy(policy);
    let [first, second, secret] = ["out/a.txt", "out/b.txt", "secret/key.env"].map(|file| sandbox.write(file, ""));
    let link = sandbox.project.join("link");
    std::os::unix::fs::symlink(second, &link).unwrap();
    let mut host = Host::with_user(&sandbox);
    let open = host.send("tool/call", json!({"tool": "read", "input": {"path": first}}));
    let prompt = host.message("prompt/show");
    let queued = host.send("tool/call", json!({"tool": "read", "input": {"path": "link"}}));
    host.await_queue(1);
    std::fs::remove_file(&link).and(std::os::unix::fs::symlink(secret, &link)).unwrap();
    host.reply(&prompt, json!({"choice": "approveSession"}));
    assert_eq!(host.outcome(open), "allow");
    assert!(host.result(queued)["reason"].as_str().unwrap().starts_with("toolgate denied this call"));
}

#[test]
fn an_approval_that_cannot_be_stored_warns_and_lasts_for_the_process() {
    let sandbox = sandbox(json!({}));
    sandbox.write(".local/state/toolgate/approvals", "a file where a folder should be");
    let mut host = Host::with_user(&sandbox);
    assert_eq!([host.asked("make all", "approveAlways"), host.unasked("make all")], ["allow", "allow"]);
    let notice = host.message("session/notice")["params"]["text"].to_string();
    assert!(notice.contains("was not stored") && notice.contains("approvals/projects"), "{notice}");
}

#[test]
fn one_answer_accepts_every_edit_in_the_project_that_no_rule_names() {
    let sandbox = crate::common::Sandbox::new();
    sandbox.write("project/docs/guide.md", "");
    let mut host = Host::with_user(&sandbox);
    let change = |host: &mut Host, tool, path| host.send("tool/call", json!({"tool": tool, "input": {"path": path}}));
    let first = change(&mut host, "write", "src/new.rs");
    host.choose("approveAllEdits");
    assert_eq!(host.outcome(first), "allow");
    let second = change(&mut host, "edit", "docs/guide.md");
    assert_eq!([host.outcome(second), host.unasked("echo hi > notes.txt")], ["allow", "allow"]);
    for path in [".env", ".git/hooks/pre-commit", ".toolgate/config.json", "../other.txt"] {
        let call = change(&mut host, "write", path);
        assert!(!host.choose("deny")["choices"].to_string().contains("approveAllEdits"), "{path}");
        assert_eq!(host.outcome(call), "block");
    }
}
