//! A host that a test plays.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::Sandbox;

/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Asks about everything but `ls` and reading, and denies `rm`.
pub(crate) fn sandbox(settings: Value) -> Sandbox {
    let mut policy = settings;
    policy["extends"] = json!([]);
    policy["permission"] = json!({
        "*": "ask",
        "read": "allow",
        "bash": {"*": "ask", "ls *": "allow", "rm *": "deny"},
        "skill": {"*": "ask", "deploy": "deny"},
        "mcp": {"*": "allow", "my-notes:drop": "deny"},
        "webfetch": "deny",
    });
    Sandbox::with_policy(&policy.to_string())
}

pub(crate) struct Host {
    server: Child,
    incoming: Receiver<Value>,
    /// What has come and has not been looked at.
    unread: Vec<Value>,
    session: String,
    last_id: u64,
}

impl Host {
    /// A server with no session yet.
    pub(crate) fn spawn(sandbox: &Sandbox, session: &str) -> Self {
        Self::of(sandbox.command(&["serve"]), session)
    }

    /// The server that `command` starts, with no session yet.
    pub(crate) fn of(mut command: Command, session: &str) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            lines.map(|line| serde_json::from_str(&line).unwrap()).try_for_each(|it| sender.send(it))
        });
        Self { server, incoming, unread: Vec::new(), session: session.to_owned(), last_id: 0 }
    }

    /// A session in the sandbox's project, unless `start` has another root.
    pub(crate) fn start(sandbox: &Sandbox, session: &str, mut start: Value) -> Self {
        let mut host = Self::spawn(sandbox, session);
        start.as_object_mut().unwrap().entry("root").or_insert(json!(sandbox.project));
        assert_eq!(host.request("session/start", start), json!({"protocol": 1}));
        host
    }

    pub(crate) fn with_user(sandbox: &Sandbox) -> Self {
        Self::start(sandbox, "main", json!({"host": "pi", "canAsk": true}))
    }

    pub(crate) fn write(&mut self, line: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub(crate) fn send(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        params["session"] = json!(self.session);
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    pub(crate) fn bash(&mut self, command: &str) -> u64 {
        self.send("tool/call", json!({"tool": "bash", "input": {"command": command}}))
    }

    /// The first message that fits, whether it has come or is yet to.
    pub(crate) fn next(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&fits) {
                return self.unread.remove(index);
            }
            match self.incoming.recv_timeout(TIMEOUT) {
                Ok(message) => self.unread.push(message),
                Err(error) => panic!("{error}, with these unread: {:#?}", self.unread),
            }
        }
    }

    pub(crate) fn message(&mut self, method: &str) -> Value {
        self.next(|message| message["method"] == method)
    }

    /// The parameters of the messages of this method that have come so far.
    pub(crate) fn drain(&mut self, method: &str) -> Vec<Value> {
        self.unread.extract_if(.., |message| message["method"] == method).map(|it| it["params"].clone()).collect()
    }

    pub(crate) fn result(&mut self, id: u64) -> Value {
        let response = self.next(|message| message["id"] == id && message["method"].is_null());
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    /// How a call ends, by the outcome's name.
    pub(crate) fn outcome(&mut self, id: u64) -> String {
        self.result(id)["outcome"].as_str().unwrap().to_owned()
    }

    /// How a command ends that must not prompt.
    pub(crate) fn unasked(&mut self, command: &str) -> String {
        let id = self.bash(command);
        let first = self.next(|it| it["method"] == "prompt/show" || (it["id"] == id && it["method"].is_null()));
        first["result"]["outcome"].as_str().unwrap_or_else(|| panic!("{first}")).to_owned()
    }

    pub(crate) fn reply(&mut self, request: &Value, result: Value) {
        self.write(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string());
    }

    /// Answers the next prompt, and gives its parameters.
    pub(crate) fn choose(&mut self, choice: &str) -> Value {
        let prompt = self.message("prompt/show");
        self.reply(&prompt, json!({"choice": choice}));
        prompt["params"].clone()
    }

    /// How a command ends that prompts and gets this choice.
    pub(crate) fn asked(&mut self, command: &str, choice: &str) -> String {
        let id = self.bash(command);
        self.choose(choice);
        self.outcome(id)
    }

    /// Waits until this many calls are queued behind the open prompt.
    pub(crate) fn await_queue(&mut self, waiting: usize) {
        self.next(|message| message["method"] == "prompt/waiting" && message["params"]["waiting"] == waiting);
    }

    pub(crate) fn hang_up(mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
    }
}

/// Dropping a host kills its server.
impl Drop for Host {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
