//! Whatever goes wrong blocks the call, in the one form that all three hosts obey.

use std::fs::File;
use std::io::Read;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use crate::hosts::Host;
use serde_json::json;

use crate::common::{BINARY, Ran, Sandbox, run};
use crate::hosts::{Effect, HOOKED, call, hear, hook, payload, shell, with, write};

const ALLOW_ALL: &str = r#"{"permission": {"*": "allow"}}"#;

#[track_caller]
fn assert_blocks(ran: &Ran, cause: &str) {
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(2), ""), "{ran:?}");
    assert!(ran.stderr.contains(cause), "{ran:?}");
}

#[test]
fn a_payload_that_cannot_be_read_blocks() {
    let sandbox = Sandbox::with_policy(ALLOW_ALL);
    for host in HOOKED {
        let good = payload(&sandbox, host, shell(host, "ls"));
        let changed = |field, value: serde_json::Value| with(good.clone(), field, value).to_string().into_bytes();
        let foreign = if host == Host::Gemini { "PreToolUse" } else { "BeforeTool" };
        let table = [
            (Vec::new(), "cannot be read"),
            (b"ls".to_vec(), "cannot be read"),
            (b"{}".to_vec(), "hook_event_name"),
            (good.to_string().into_bytes()[..60].to_vec(), "cannot be read"),
            (format!("{good}{good}").into_bytes(), "cannot be read"),
            (b"{\"hook_event_name\": \"\xff\"}".to_vec(), "not UTF-8"),
            (b"[".repeat(1 << 20), "cannot be read"),
            (changed("tool_name", json!(null)), "tool_name"),
            (changed("cwd", json!(7)), "cannot be read"),
            (changed("hook_event_name", json!(foreign)), "another host's event"),
        ];
        for (bytes, cause) in table {
            assert_blocks(&run(hook(&sandbox, host), &bytes), cause);
        }
    }
}

#[test]
fn a_judged_field_that_is_missing_or_not_text_is_denied() {
    let sandbox = Sandbox::with_policy(ALLOW_ALL);
    for host in HOOKED {
        for input in [json!({}), json!(null), json!("ls"), json!({"command": ["ls"]}), json!({"command": null})] {
            assert_eq!(call(&sandbox, host, (shell(host, "").0, input.clone())).effect(), Effect::Denied, "{input}");
        }
    }
}

#[test]
fn half_a_surrogate_pair_hides_no_path_and_spoils_no_content() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow", "path": {".env": "deny"}}}"#);
    let table = [
        (("mcp__notes__get", json!({"path": ".env", "HALF": 1})), Effect::Denied),
        (("mcp__notes__get", json!({"path": "HALF/../.env"})), Effect::Denied),
        (("Artifact", json!({"file_paths": ["HALF", ".env"]})), Effect::Denied),
        (write(Host::Claude, "a.txt", "HALF"), Effect::Passes),
    ];
    for (call, expected) in table {
        let whole = payload(&sandbox, Host::Claude, call);
        let ran = run(hook(&sandbox, Host::Claude), whole.to_string().replace("HALF", r"\ud800").as_bytes());
        assert_eq!(hear(Host::Claude, &whole, &ran).effect(), expected, "{whole}");
    }
}

#[test]
fn an_ask_or_a_deny_that_cannot_be_printed_still_blocks() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"write": {"asked": "ask", "denied": "deny"}}}"#);
    for (host, path) in HOOKED.into_iter().flat_map(|host| [(host, "asked"), (host, "denied")]) {
        let bytes = payload(&sandbox, host, write(host, path, "x")).to_string();
        let mut closed = sandbox.program("/bin/sh");
        closed.args(["-c", r#"exec "$@" >&-"#, "sh", BINARY, "hook", host.name()]);
        assert_blocks(&run(closed, bytes.as_bytes()), "cannot write the answer");

        // Unlike a pipe's closed end, this holds even while another test's child has a copy of it.
        let (unread, _reader) = UnixStream::pair().unwrap();
        unread.shutdown(Shutdown::Write).unwrap();
        let mut broken = hook(&sandbox, host);
        broken.stdin(File::open(sandbox.write("payload", bytes)).unwrap()).stdout(OwnedFd::from(unread));
        assert_eq!(broken.output().unwrap().status.code(), Some(2));
    }
}

#[test]
fn bad_arguments_and_a_home_that_is_no_absolute_path_block() {
    let sandbox = Sandbox::with_policy(ALLOW_ALL);
    let good = payload(&sandbox, Host::Claude, shell(Host::Claude, "ls")).to_string();
    for arguments in [&["hook"][..], &["hook", "cursor"], &["hook", "codex", "--attended"], &["hook", "claude", "x"]] {
        assert_blocks(&sandbox.run_with_input(arguments, &good), "");
    }
    let mut homeless = hook(&sandbox, Host::Claude);
    homeless.env("HOME", "relative");
    assert_blocks(&run(homeless, good.as_bytes()), "set HOME");
}

#[test]
fn a_payload_that_never_ends_blocks_at_the_deadline() {
    let sandbox = Sandbox::with_policy(ALLOW_ALL);
    let mut command = hook(&sandbox, Host::Gemini);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    let mut ran = Ran { status: child.wait().unwrap().code(), stdout: String::new(), stderr: String::new() };
    child
        .stdout
        .unwrap()
        .read_to_string(&mut ran.stdout)
        .and(child.stderr.unwrap().read_to_string(&mut ran.stderr))
        .unwrap();
    assert_blocks(&ran, "limit of 10 seconds");
}

#[test]
fn under_a_cap_on_memory_a_large_write_passes_and_an_oversized_one_names_the_limit() {
    let sandbox = Sandbox::with_policy(ALLOW_ALL);
    for host in HOOKED {
        let small = payload(&sandbox, host, write(host, "big.txt", "CONTENT"));
        let of_size = |mebibytes: usize| {
            let mut capped = sandbox.program("/bin/sh");
            capped.args(["-c", r#"ulimit -d 200000; exec "$@""#, "sh", BINARY, "hook", host.name()]);
            run(capped, small.to_string().replace("CONTENT", &"x".repeat(mebibytes << 20)).as_bytes())
        };
        assert_eq!(hear(host, &small, &of_size(20)).effect(), Effect::Passes);
        assert_blocks(&of_size(65), "limit of 64 MiB");
    }
}

#[test]
fn deep_nesting_in_an_input_is_judged_like_any_other() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "ask"}}"#);
    let shallow = payload(&sandbox, Host::Codex, ("mcp__notes__put", json!({"note": "NESTED"})));
    let deep = shallow.to_string().replace(r#""NESTED""#, &("[".repeat(200_000) + &"]".repeat(200_000)));
    assert_eq!(hear(Host::Codex, &shallow, &run(hook(&sandbox, Host::Codex), deep.as_bytes())).effect(), Effect::Asks);
}

#[test]
fn under_a_cap_on_memory_too_many_paths_or_urls_name_the_limit() {
    let sandbox = Sandbox::with_policy(ALLOW_ALL);
    let (names, urls) = (r#"a",""#.repeat(2_000_000), "http://a ".repeat(1_000_000));
    let table = [
        (Host::Claude, ("mcp__notes__get", json!({"paths": ["MANY"]})), &names, "limit of 10000 paths"),
        (Host::Codex, ("unknown", json!({"file_paths": ["MANY"]})), &names, "limit of 10000 paths"),
        (Host::Gemini, ("read_many_files", json!({"include": ["MANY"]})), &names, "limit of 10000 paths"),
        (Host::Gemini, ("web_fetch", json!({"prompt": "MANY"})), &urls, "limit of 10000 URLs"),
    ];
    for (host, call, many, limit) in table {
        let small = payload(&sandbox, host, call);
        let mut capped = sandbox.program("/bin/sh");
        capped.args(["-c", r#"ulimit -d 120000; exec "$@""#, "sh", BINARY, "hook", host.name()]);
        let heard = hear(host, &small, &run(capped, small.to_string().replace("MANY", many).as_bytes()));
        assert!(heard.effect() == Effect::Denied && heard.reason().contains(limit), "{heard:?}");
    }
}
