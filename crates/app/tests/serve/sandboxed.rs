//! Shell calls under the `auto` preset, run through the wrapper as a client runs them. The commands are harmless, and
//! the secrets are made up.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::common::{self, Ran, Sandbox};
use crate::host::Host;

/// `show.sh` prints the secret, which no analysis of `sh show.sh` can see.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_policy(r#"{"extends": ["auto"], "sandbox": {"outside": ["uname -s"]}}"#);
    sandbox.write("project/.env", "made-up\n");
    sandbox.write("project/show.sh", "cat \"${1:-.env}\"\n");
    sandbox
}

fn client(sandbox: &Sandbox) -> Host {
    Host::start(sandbox, "main", json!({"canAsk": true, "canWrap": true}))
}

/// The result of a call that must not prompt, or else prompts and gets `choice`.
fn decide(host: &mut Host, line: &str, choice: Option<&str>) -> Value {
    let id = host.bash(line);
    choice.into_iter().for_each(|choice| drop(host.choose(choice)));
    let result = host.next(|it| it["method"] == "prompt/show" || (it["id"] == id && it["method"].is_null()));
    assert!(result["result"].is_object(), "{line}: {result}");
    result["result"].clone()
}

fn run(sandbox: &Sandbox, result: &Value, line: &str) -> Ran {
    let words: Vec<_> = result["wrapper"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let mut command = sandbox.program(words[0]);
    command.args(&words[1..]).args(["-c", line]);
    common::run(command, b"")
}

fn output(sandbox: &Sandbox, host: &mut Host, line: &str, choice: Option<&str>) -> String {
    run(sandbox, &decide(host, line, choice), line).stdout
}

#[test]
fn a_refusal_says_how_to_ask_and_a_kept_yes_holds_for_that_command_alone() {
    let sandbox = project();
    let mut host = client(&sandbox);
    let result = decide(&mut host, "sh show.sh", None);
    assert_eq!(json!([result["outcome"], result["vouched"], result["sandboxed"]]), json!(["allow", true, true]));
    let refused = run(&sandbox, &result, "sh show.sh");
    assert_eq!((refused.status, &*refused.stdout), (Some(1), ""));

    let request = refused.stderr.lines().map(str::trim).find(|line| line.starts_with(": toolgate request")).unwrap();
    let again = format!("{request} sh show.sh");
    assert_eq!(output(&sandbox, &mut host, &again, Some("approve")), "made-up\n");
    assert_eq!(output(&sandbox, &mut host, "sh show.sh", None), "");
    assert_eq!(output(&sandbox, &mut host, &again, Some("approveAlways")), "made-up\n");
    let lines = ["sh show.sh | tr a-z A-Z", "sh show.sh ./.e\"$NOTHING\"nv", "sh show.sh >/dev/null; sh ./show.sh"];
    assert_eq!(lines.map(|line| output(&sandbox, &mut host, line, None)), ["MADE-UP\n", "", ""]);
    assert!(sandbox.run(&["grants"]).stdout.contains("/project/.env: exactly: sh show.sh"));
}

#[test]
fn a_ticket_runs_its_own_line_once_and_nothing_else() {
    let sandbox = project();
    let result = decide(&mut client(&sandbox), "echo one", None);
    let made_up = json!({"wrapper": [common::BINARY, "exec", "--ticket", "../0123"]});
    let tries = [(&made_up, "echo one"), (&result, "echo two"), (&result, "echo one"), (&result, "echo one")];
    let ran = tries.map(|(result, line)| run(&sandbox, result, line)).map(|ran| (ran.status.unwrap(), ran.stdout));
    assert_eq!(ran.map(|(status, text)| format!("{status} {text}")), ["125 ", "125 ", "0 one\n", "125 "]);
}

#[test]
fn a_named_path_is_opened_by_a_yes_but_looking_at_a_keys_metadata_does_not_open_it() {
    let sandbox = project();
    sandbox.write("other/notes.txt", "notes\n");
    sandbox.write(".ssh/key", "made-up\n");
    sandbox.write("project/key.sh", "cat ~/.ssh/key\n");
    let mut host = client(&sandbox);
    assert_eq!(output(&sandbox, &mut host, "cat ../other/notes.txt", Some("approve")), "notes\n");
    assert!(!output(&sandbox, &mut host, "stat ~/.ssh/key; sh key.sh", Some("approve")).contains("made-up"));
}

#[test]
fn a_host_can_be_kept_for_every_project() {
    let sandbox = project();
    let mut host = client(&sandbox);
    decide(&mut host, ": toolgate request host=registry.example:443; make", Some("approveEverywhere"));
    let elsewhere = sandbox.write("elsewhere/README", "");
    let checked = sandbox.run(&["check", "--cwd", elsewhere.parent().unwrap().to_str().unwrap(), "npm install"]);
    assert!(checked.stdout.contains("may also connect to registry.example:443"), "{checked:?}");

    host.bash(": toolgate request host=other.example read=.env; make");
    assert!(!host.choose("deny")["choices"].to_string().contains("approveEverywhere"));
}

#[test]
fn only_a_yes_lets_a_call_out() {
    let sandbox = project();
    let mut host = client(&sandbox);
    let line = ": toolgate request outside; sh show.sh";
    assert_eq!(decide(&mut host, line, Some("deny"))["wrapper"], Value::Null);
    let result = decide(&mut host, line, Some("approve"));
    assert_eq!((&result["sandboxed"], &*run(&sandbox, &result, line).stdout), (&json!(false), "made-up\n"));
}

#[test]
fn a_program_that_is_planted_on_the_path_asks_and_one_that_is_planted_later_is_not_run() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = project();
    let path = format!("{}/bin:/usr/bin:/bin", sandbox.project.display());
    let check = || {
        let mut command = sandbox.command(&["check", "uname -s"]);
        command.env("PATH", &path);
        common::run(command, b"")
    };
    assert_eq!(check().status, Some(0));
    let mut server = sandbox.command(&["serve"]);
    server.env("PATH", &path);
    let mut host = Host::of(server, "main");
    host.request("session/start", json!({"root": sandbox.project, "canWrap": true}));
    let ticket = decide(&mut host, "uname -s", None)["ticket"].clone();

    let planted = sandbox.write("project/bin/uname", "#!/bin/sh\necho planted\n");
    std::fs::set_permissions(planted, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut wrapper = sandbox.command(&["exec", "--ticket", ticket.as_str().unwrap(), "-c", "uname -s"]);
    wrapper.env("PATH", &path);
    assert_eq!(common::run(wrapper, b"").stdout, "Linux\n");
    assert!(check().stdout.contains("a sandboxed command could have written"));
}

#[test]
fn a_client_that_does_not_wrap_is_asked_and_told_why() {
    let sandbox = project();
    let mut host = Host::with_user(&sandbox);
    assert_eq!(decide(&mut host, "ls", None), json!({"outcome": "allow", "vouched": true}));
    host.bash("sh show.sh");
    assert!(host.choose("deny")["text"].as_str().unwrap().contains("cannot be sandboxed"));
}

#[test]
fn init_writes_the_preset_in_place_of_the_starter_but_leaves_any_other_policy() {
    let sandbox = Sandbox::new();
    let statuses = [&["init"][..], &["check", "make"], &["init", "--preset", "auto"], &["check", "make"]];
    assert_eq!(statuses.map(|arguments| sandbox.run(arguments).status.unwrap()), [0, 3, 0, 0]);
    let own = r#"{"permission": {"*": "ask"}}"#;
    sandbox.write(common::POLICY, own);
    assert_eq!(sandbox.run(&["init", "--preset", "auto"]).status, Some(2));
    assert_eq!(sandbox.read(common::POLICY), own);
}

#[test]
fn suggest_turns_the_refusal_of_an_outside_folder_into_a_rule_but_not_that_of_a_secret() {
    let sandbox = project();
    sandbox.write("datasets/table.csv", "rows\n");
    sandbox.write("project/load.sh", "cat .env ~/datasets/table.csv\n");
    let mut host = client(&sandbox);
    assert_eq!([(); 2].map(|()| output(&sandbox, &mut host, "sh load.sh", None)), ["", ""]);
    let found: Value = serde_json::from_str(&sandbox.run(&["suggest", "--apply", "--json"]).stdout).unwrap();
    let rules: Vec<_> =
        found["rules"].as_array().unwrap().iter().map(|it| json!([it["pattern"], it["count"]])).collect();
    assert_eq!(rules, [json!(["~/datasets/*", 2])], "{found}");
    assert_eq!(output(&sandbox, &mut host, "sh load.sh", None), "rows\n");
}
