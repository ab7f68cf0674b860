//! A model on loopback that follows a script and remembers what it was sent.

use std::collections::{HashSet, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::Result;
use serde_json::Value;

use super::wire::{self, Api};

/// A tool call that the model makes.
pub(crate) struct Call {
    pub(super) name: String,
    /// In the Responses API a string makes this a custom tool's call.
    pub(super) input: Value,
    pub(super) namespace: Option<String>,
    /// Makes the input from the result of the call before.
    derive: Option<fn(&str) -> Value>,
}

impl Call {
    pub(crate) fn new(name: &str, input: Value) -> Self {
        Self { name: name.to_owned(), input, namespace: None, derive: None }
    }

    /// A call whose input depends on what the model was last told.
    pub(crate) fn derived(name: &str, derive: fn(&str) -> Value) -> Self {
        Self { derive: Some(derive), ..Self::new(name, Value::Null) }
    }

    /// The same call of a tool in one of the Responses API's namespaces.
    pub(crate) fn in_namespace(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self }
    }
}

/// One turn of the model.
pub(crate) enum Reply {
    Calls(Vec<Call>),
    Text(String),
}

impl Reply {
    pub(crate) fn call(name: &str, input: Value) -> Self {
        Self::Calls(vec![Call::new(name, input)])
    }
}

#[derive(Default)]
struct State {
    script: VecDeque<Reply>,
    requests: Vec<(Api, Value)>,
    turns: usize,
}

#[derive(Clone)]
pub(crate) struct Model {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Model {
    pub(crate) fn start() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let model = Self { address: listener.local_addr()?, state: Arc::default() };
        let server = model.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.serve(&stream).inspect_err(|error| eprintln!("model: {error:#}")));
            }
        });
        Ok(model)
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Starts afresh with these turns. After the last the model says "done".
    pub(crate) fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        let mut state = self.state();
        state.script = replies.into_iter().collect();
        state.requests.clear();
    }

    /// The bodies of the requests that offered tools.
    pub(crate) fn requests(&self) -> Vec<Value> {
        self.state().requests.iter().map(|(_, body)| body.clone()).collect()
    }

    /// Whether `text` was in any request since the last script began.
    pub(crate) fn was_sent(&self, text: &str) -> bool {
        self.requests().iter().any(|request| request.to_string().contains(text))
    }

    /// What the model was told of each call, in order.
    pub(crate) fn tool_results(&self) -> Vec<String> {
        // Every request repeats the conversation so far.
        let mut seen = HashSet::new();
        let state = self.state();
        let results = state.requests.iter().flat_map(|(api, body)| api.tool_results(body));
        results.filter(|(id, _)| seen.insert(id.clone())).map(|(_, text)| text).collect()
    }

    /// The names of the tools in the last request.
    pub(crate) fn offered_tools(&self) -> Vec<String> {
        self.state().requests.last().map(|(api, body)| api.offered_tools(body)).unwrap_or_default()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, mut stream: &TcpStream) -> Result<()> {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut headers = head.iter().filter_map(|line| line.split_once(':'));
        let length = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-length"));
        let mut body = vec![0; length.map_or(Ok(0), |(_, length)| length.trim().parse())?];
        reader.read_exact(&mut body)?;
        let (status, events) = match head.first().and_then(|request| Api::at(request)) {
            Some(api) => ("200 OK", self.answer(api, serde_json::from_slice(&body)?)),
            None => ("404 Not Found", String::new()),
        };
        let headers =
            format!("Content-Type: text/event-stream\r\nContent-Length: {}\r\nConnection: close", events.len());
        Ok(stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{events}").as_bytes())?)
    }

    fn answer(&self, api: Api, body: Value) -> String {
        let mut state = self.state();
        state.turns += 1;
        let is_scripted = !wire::is_side_request(&body);
        let mut scripted = if is_scripted { state.script.pop_front() } else { None };
        if let (Some(Reply::Calls(calls)), Some((_, last))) =
            (&mut scripted, api.tool_results(&body).into_iter().last())
        {
            for call in calls {
                call.input = call.derive.map_or_else(|| call.input.take(), |derive| derive(&last));
            }
        }
        let events = api.events(&scripted.unwrap_or_else(|| Reply::Text("done".to_owned())), state.turns, &body);
        if is_scripted {
            state.requests.push((api, body));
        }
        events
    }
}
