//! What toolgate 0.1.0 stored still opens, and still means the same.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use toolgate_domain::text::sha256;

use crate::common::{POLICY, Sandbox};
use crate::host::Host;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/version-0.1");
const OLD_HOME: &str = "/var/tmp/released-home";

/// The stored files in a new home folder. Some are named by a hash of the project's path, so those are renamed.
fn upgraded() -> Sandbox {
    let sandbox = Sandbox::new();
    let name_for = |project: &str| sha256(project.as_bytes())[..32].to_owned();
    let (old_name, new_name) = (name_for(&format!("{OLD_HOME}/project")), name_for(sandbox.project.to_str().unwrap()));
    let copy = |from: &Path, to: &str| {
        let text = fs::read_to_string(from).unwrap().replace(OLD_HOME, sandbox.home.to_str().unwrap());
        sandbox.write(to.replace(&old_name, &new_name), text);
    };
    let data = Path::new(DATA);
    copy(&data.join("global.json"), POLICY);
    copy(&data.join("project.json"), "project/.toolgate/config.json");
    copy(&data.join("state/review.jsonl"), ".local/state/toolgate/review.jsonl");
    for folder in ["trust", "approvals/projects", "approvals/sessions"] {
        for file in fs::read_dir(data.join("state").join(folder)).unwrap().map(Result::unwrap) {
            copy(&file.path(), &format!(".local/state/toolgate/{folder}/{}", file.file_name().display()));
        }
    }
    for file in ["other/notes.txt", "other/more.txt", "todo.txt", "diary.txt", "project/build/out.txt"] {
        sandbox.write(file, "");
    }
    sandbox
}

#[test]
fn its_policy_its_trust_and_each_kind_of_approval_decide_as_they_did() {
    let sandbox = upgraded();
    let mut host = Host::start(&sandbox, "main", json!({"host": "pi"}));
    let bash = |command: &str| ("bash", json!({"command": command}));
    let table = [
        (bash("ls"), "allow"),
        (bash("cat .env"), "block"),
        (bash("just lint src"), "allow"),
        (bash("cargo build --tests"), "allow"),
        (bash("cargo run"), "block"),
        (bash("rm -r build"), "allow"),
        (bash("rm -r src"), "block"),
        (bash("cat \"$NOTES\""), "allow"),
        (bash("cat \"$DIARY\""), "block"),
        (("read", json!({"path": "../other/more.txt"})), "allow"),
        (("read", json!({"path": "../todo.txt"})), "allow"),
        (("read", json!({"path": "../diary.txt"})), "block"),
        (("webfetch", json!({"url": "https://docs.example/b"})), "allow"),
        (("webfetch", json!({"url": "https://other.example/"})), "block"),
        (bash("npm test"), "allow"),
    ];
    for ((tool, input), expected) in table {
        let result = host.request("tool/call", json!({"tool": tool, "input": input}));
        assert_eq!(result["outcome"], expected, "{input}: {result}");
    }
}

#[test]
fn its_approvals_are_listed_and_its_log_is_read() {
    let sandbox = upgraded();
    let grants: Value = serde_json::from_str(&sandbox.run(&["grants", "--json"]).stdout).unwrap();
    let kind = |it: &Value| it["approval"]["grant"].as_object().unwrap().keys().next().unwrap().clone();
    let kinds: Vec<_> = grants["approvals"].as_array().unwrap().iter().map(kind).collect();
    assert_eq!(kinds, ["commandPrefix", "command", "call", "folder", "file", "value", "commandPrefix"]);
    assert_eq!(grants["damaged"], json!([]));

    let log = sandbox.run(&["log"]);
    assert_eq!(log.stderr, "");
    for call in ["cargo build --release", "rm -r build", "webfetch https://docs.example/a", "make deploy", "cat .env"] {
        assert_eq!(log.stdout.matches(&format!("~/project  {call}")).count(), 1, "{call} in {}", log.stdout);
    }
}

#[test]
fn an_approval_that_it_stored_with_a_secret_still_holds_and_is_shown_and_rewritten_without() {
    let sandbox = upgraded();
    let folder = sandbox.home.join(".local/state/toolgate/approvals/projects");
    let file = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    fs::write(
        &file,
        fs::read_to_string(&file).unwrap().replace(r#"cat \"$NOTES\""#, r#"TOKEN=swordfish cat \"$NOTES\""#),
    )
    .unwrap();
    assert!(fs::read_to_string(&file).unwrap().contains("swordfish"));
    assert!(!sandbox.run(&["grants", "--json"]).stdout.contains("swordfish"));

    let mut host = Host::with_user(&sandbox);
    assert_eq!(host.unasked("TOKEN=swordfish cat \"$NOTES\""), "allow");
    host.asked("make all", "approveAlways");
    assert!(!fs::read_to_string(&file).unwrap().contains("swordfish"));
    assert_eq!(host.unasked("TOKEN=swordfish cat \"$NOTES\""), "allow");
}
