//! Framing, errors and limits.

use serde_json::{Value, json};
use toolgate_adapters::transport::rpc::MAX_MESSAGE_BYTES;

use crate::common::BINARY;
use crate::example;
use crate::host::{Host, sandbox};

#[test]
fn the_example_client_asks_once_and_obeys() {
    let sandbox = sandbox(json!({}));
    let commands = ["ls", "git fetch origin", "git fetch", "rm x", "make"].map(String::from);
    let mut screen = Vec::new();
    example::judge(sandbox.program(BINARY), &sandbox.project, &commands, &b"s\nn\n"[..], &mut screen).unwrap();
    insta::assert_snapshot!(String::from_utf8(screen).unwrap(), @r#"
    ls: may run
    Allow bash?
    - run git fetch origin
      bash "*": ask (~/.config/toolgate/config.json:1)
    Session and always cover: git fetch *
    [y] Yes, once
    [s] Yes, for this session
    [a] Yes, always in this project
    [n] No
    [r] No, and say why
    [x] No, and stop the agent
    git fetch origin: may run
    git fetch: may run
    rm x: blocked
    Allow bash?
    - run make
      bash "*": ask (~/.config/toolgate/config.json:1)
    Session and always cover: exactly: make
    [y] Yes, once
    [s] Yes, for this session
    [a] Yes, always in this project
    [n] No
    [r] No, and say why
    [x] No, and stop the agent
    make: blocked
    "#);
}

#[test]
fn a_bad_line_gets_an_error_and_the_server_goes_on() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let request = |method: &str, params: Value| {
        json!({"jsonrpc": "2.0", "id": "x", "method": method, "params": params}).to_string().into_bytes()
    };
    let cases = [
        (b"{\"jsonrpc\":".to_vec(), json!([null, -32700])),
        (b"\"\xff\"".to_vec(), json!([null, -32700])),
        (format!("{{\"params\":{}", "[".repeat(1_000_000)).into_bytes(), json!([null, -32700])),
        (br#"["2.0",1,"ping",null,null,null]"#.to_vec(), json!([null, -32600])),
        (b"7".to_vec(), json!([null, -32600])),
        (br#"{"id":"x","method":"ping"}"#.to_vec(), json!(["x", -32600])),
        (br#"{"jsonrpc":"2.0","id":"x","method":7}"#.to_vec(), json!(["x", -32600])),
        (request("nothing", json!({})), json!(["x", -32601])),
        (request("tool/call", json!({"session": "main"})), json!(["x", -32602])),
        (request("tool/call", json!({"session": "main", "tool": "ls", "cwd": "src"})), json!(["x", -32602])),
        (request("session/start", json!({"session": "new", "root": "."})), json!(["x", -32602])),
        (request("session/start", json!({"session": "new", "root": "/", "protocol": 2})), json!(["x", -32602])),
        (
            request("prompt/draw", json!({"session": "main", "prompt": 1, "columns": 9, "rows": 9})),
            json!(["x", -32602]),
        ),
        (request("tool/call", json!({"session": "other", "tool": "ls"})), json!(["x", -32001])),
    ];
    for (line, expected) in cases {
        host.write(&line);
        let response = host.next(|message| message.get("error").is_some());
        assert_eq!(json!([response["id"], response["error"]["code"]]), expected, "{response}");
    }
    host.write("\r\n  ");
    host.write("\u{feff}{\"jsonrpc\":\"2.0\",\"id\":99,\"method\":\"ping\"}\r");
    assert_eq!(host.result(99), Value::Null);
    assert_eq!(host.unasked("ls"), "allow");
}

#[test]
fn an_input_that_cannot_be_read_blocks_its_call() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let deep = format!(r#"{{"command":"ls","x":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    for input in [r#"{"command":7}"#, r#""ls""#, r#"{"command":"ls \ud800"}"#, &deep] {
        let params = format!(r#"{{"session":"main","tool":"bash","input":{input}}}"#);
        host.write(format!(r#"{{"jsonrpc":"2.0","id":99,"method":"tool/call","params":{params}}}"#));
        assert_eq!(host.outcome(99), "block");
    }
}

#[test]
fn a_20_mb_write_is_ordinary_and_a_message_over_the_limit_is_refused_by_name() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let call =
        host.send("tool/call", json!({"tool": "write", "input": {"path": "big", "content": "x".repeat(20 << 20)}}));
    assert!(host.choose("approve")["body"].as_str().unwrap().ends_with("more bytes"));
    assert_eq!(host.outcome(call), "allow");

    host.write(vec![b'x'; MAX_MESSAGE_BYTES + 10]);
    let response = host.next(|message| message.get("error").is_some());
    assert_eq!(response["error"], json!({"code": -32600, "message": "the message is over the limit of 64 MiB"}));
    assert_eq!(host.unasked("ls"), "allow");
}

#[test]
fn an_input_with_too_many_values_is_blocked_by_name_and_text_counts_as_one() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    let mut read =
        |extra: Value| host.request("tool/call", json!({"tool": "read", "input": {"path": "a", "x": extra}}));
    assert_eq!(read(json!(format!("\"{}", ",".repeat(1_000_001))))["outcome"], "allow");
    assert!(read(json!(vec![0; 1_000_001]))["reason"].as_str().unwrap().contains("the limit of 1000000"));
}

#[test]
fn a_command_too_long_to_judge_gets_a_short_prompt_that_names_the_limit() {
    let sandbox = sandbox(json!({}));
    let mut host = Host::with_user(&sandbox);
    host.bash(&format!("ls {}", "x".repeat(5 << 20)));
    let prompt = host.choose("deny").to_string();
    assert!(prompt.len() < 200_000 && prompt.contains("4 MiB"), "{} bytes", prompt.len());
}

#[test]
fn everything_sent_before_the_end_of_the_input_is_answered() {
    let sandbox = sandbox(json!({}));
    let call = |command| ("tool/call", json!({"session": "s", "tool": "bash", "input": {"command": command}}));
    let requests =
        [("session/start", json!({"session": "s", "root": sandbox.project, "canAsk": true})), call("ls"), call("make")];
    let lines = requests.iter().enumerate().map(|(id, (method, params))| {
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
    });
    let ran = sandbox.run_with_input(&["serve"], lines.collect::<Vec<_>>().join("\n"));
    let messages = ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut outcomes: Vec<_> =
        messages.filter_map(|it| Some((it["id"].as_u64()?, it["result"].get("outcome")?.clone()))).collect();
    outcomes.sort_by_key(|(id, _)| *id);
    assert_eq!((ran.status, outcomes), (Some(0), vec![(1, json!("allow")), (2, json!("block"))]));
}
