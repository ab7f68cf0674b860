//! JSON-RPC 2.0, a message a line: reading messages, and sending them to the other side.

use std::collections::HashMap;
use std::fmt::Display;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot, watch};
use toolgate_domain::GateError;
use toolgate_domain::sync::lock;

/// The most bytes in one message.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// How many bytes may wait to be written before no more is read.
const MAX_BACKLOG: usize = 1 << 20;

/// The error of a response.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RpcError {
    pub code: i32,
    pub message: String,
}

impl RpcError {
    pub(super) const UNREADABLE: i32 = -32700;
    pub(super) const INVALID_REQUEST: i32 = -32600;
    pub(super) const NO_SUCH_METHOD: i32 = -32601;
    pub(super) const INVALID_PARAMS: i32 = -32602;
    pub(super) const INTERNAL: i32 = -32603;
    pub(super) const NO_SUCH_SESSION: i32 = -32001;

    pub(super) fn new(code: i32, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(super) fn internal(cause: impl Display) -> Self {
        Self::new(Self::INTERNAL, cause)
    }
}

impl From<GateError> for RpcError {
    fn from(error: GateError) -> Self {
        Self::internal(error)
    }
}

pub(super) type Reply<T = Value> = Result<T, RpcError>;

/// One line from the other side.
pub(super) enum Message {
    /// A request, or with no id a notification.
    Request {
        id: Option<Value>,
        method: String,
        params: Params,
    },
    Response {
        id: Value,
        reply: Reply,
    },
    /// To be answered with this error, under the id if one could be read.
    Invalid {
        id: Value,
        error: RpcError,
    },
}

/// The parameters of a request, not yet read.
pub(super) struct Params(Option<Box<RawValue>>);

impl Params {
    pub(super) fn read<T: DeserializeOwned>(&self) -> Result<T, RpcError> {
        serde_json::from_str(self.0.as_deref().map_or("{}", RawValue::get))
            .map_err(|error| RpcError::new(RpcError::INVALID_PARAMS, format!("invalid params: {error}")))
    }
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    jsonrpc: Value,
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: Option<Value>,
    params: Option<Box<RawValue>>,
    #[serde(default, deserialize_with = "present")]
    result: Option<Value>,
    error: Option<Value>,
}

/// Tells a field that is `null` from one that is absent.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

impl Message {
    fn invalid(id: Option<Value>, code: i32, message: impl Display) -> Self {
        Self::Invalid { id: id.unwrap_or_default(), error: RpcError::new(code, message) }
    }

    fn parse(line: &[u8]) -> Self {
        let text = match str::from_utf8(line) {
            // Some programming languages' text streams start with a byte-order mark.
            Ok(text) => text.trim_start_matches('\u{feff}'),
            Err(error) => return Self::invalid(None, RpcError::UNREADABLE, format!("the line is not UTF-8: {error}")),
        };
        let envelope = match serde_json::from_str::<Envelope>(text) {
            Err(error) if !error.is_data() => {
                return Self::invalid(None, RpcError::UNREADABLE, format!("the line is not JSON: {error}"));
            }
            Ok(envelope) if text.trim_start().starts_with('{') => envelope,
            _ => return Self::invalid(None, RpcError::INVALID_REQUEST, "a line must be one JSON-RPC object"),
        };
        match envelope {
            Envelope { jsonrpc, id, .. } if jsonrpc != "2.0" => {
                Self::invalid(id, RpcError::INVALID_REQUEST, r#"`jsonrpc` must be "2.0""#)
            }
            Envelope { id, method: Some(Value::String(method)), params, .. } => {
                Self::Request { id, method, params: Params(params) }
            }
            Envelope { id: Some(id), method: None, error: Some(error), .. } => {
                Self::Response { id, reply: Err(RpcError::internal(error["message"].as_str().unwrap_or("an error"))) }
            }
            Envelope { id: Some(id), method: None, result: Some(result), .. } => {
                Self::Response { id, reply: Ok(result) }
            }
            Envelope { id, .. } => Self::invalid(id, RpcError::INVALID_REQUEST, "`method` must be a string"),
        }
    }

    /// The next message, or `None` at the end of the input.
    pub(super) async fn read(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Self>> {
        loop {
            let mut line = Vec::new();
            if (&mut *input).take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
                return Ok(None);
            }
            if line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
                while !line.is_empty() && !line.ends_with(b"\n") {
                    line.clear();
                    (&mut *input).take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await?;
                }
                let message = format!("the message is over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20);
                return Ok(Some(Self::invalid(None, RpcError::INVALID_REQUEST, message)));
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some(Self::parse(&line)));
            }
        }
    }
}

/// `message` as it goes on the wire.
pub(super) fn line(mut message: Value) -> String {
    if let Some(fields) = message.as_object_mut() {
        fields.shift_insert(0, "jsonrpc".to_owned(), "2.0".into());
    }
    // Some line readers also end a line at these two, which JSON lets stand in a string.
    message.to_string().replace('\u{2028}', r"\u2028").replace('\u{2029}', r"\u2029") + "\n"
}

pub(super) fn response(id: Value, reply: Reply) -> Value {
    match reply {
        Ok(result) => json!({ "id": id, "result": result }),
        Err(error) => json!({ "id": id, "error": error }),
    }
}

/// The host, as something to send messages to.
pub(super) struct Peer {
    /// `None` ends the output.
    outbox: mpsc::UnboundedSender<Option<String>>,
    backlog: Arc<watch::Sender<usize>>,
    next_id: AtomicU64,
    /// `None` once no response can come.
    awaited: Mutex<Option<HashMap<u64, oneshot::Sender<Reply>>>>,
}

impl Peer {
    /// A peer, and the future that writes what is sent to it until it is [closed](Self::close).
    pub(super) fn new(mut output: impl AsyncWrite + Unpin) -> (Arc<Self>, impl Future<Output = io::Result<()>>) {
        let (outbox, mut lines) = mpsc::unbounded_channel::<Option<String>>();
        let backlog = Arc::new(watch::Sender::new(0));
        let awaited = Mutex::new(Some(HashMap::new()));
        let peer = Self { outbox, backlog: Arc::clone(&backlog), next_id: AtomicU64::new(1), awaited };
        let writing = async move {
            let mut batch = Vec::new();
            while !batch.contains(&None) {
                batch.clear();
                if lines.recv_many(&mut batch, 256).await == 0 {
                    break;
                }
                let text: String = batch.iter().flatten().map(String::as_str).collect();
                output.write_all(text.as_bytes()).await?;
                output.flush().await?;
                backlog.send_modify(|bytes| *bytes -= text.len());
            }
            Ok(())
        };
        (Arc::new(peer), writing)
    }

    fn send(&self, message: Value) {
        let line = line(message);
        self.backlog.send_modify(|bytes| *bytes += line.len());
        // If the writer has failed, the server is ending with its error.
        _ = self.outbox.send(Some(line));
    }

    pub(super) fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Answers a request. A notification gets no answer.
    pub(super) fn respond(&self, id: Option<Value>, reply: Reply) {
        if let Some(id) = id {
            self.send(response(id, reply));
        }
    }

    /// Asks the host something. If this future is dropped unanswered, the host is told to cancel.
    pub(super) async fn request(&self, method: &str, params: Value) -> Reply {
        let gone = || RpcError::internal("the host has disconnected");
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, reply) = oneshot::channel();
        lock(&self.awaited).as_mut().ok_or_else(gone)?.insert(id, sender);
        let _withdrawal = Withdrawal { peer: self, id };
        self.send(json!({ "id": id, "method": method, "params": params }));
        reply.await.unwrap_or_else(|_| Err(gone()))
    }

    fn stop_awaiting(&self, id: u64) -> Option<oneshot::Sender<Reply>> {
        lock(&self.awaited).as_mut()?.remove(&id)
    }

    /// Hands a response to its request. One that comes after a cancellation is dropped.
    pub(super) fn receive(&self, id: &Value, reply: Reply) {
        if let Some(request) = id.as_u64().and_then(|id| self.stop_awaiting(id)) {
            _ = request.send(reply);
        }
    }

    /// Waits while the host is behind with its reading, so that memory stays bounded.
    pub(super) async fn keep_pace(&self) {
        _ = self.backlog.subscribe().wait_for(|bytes| *bytes < MAX_BACKLOG).await;
    }

    /// Fails every request, now and from now on.
    pub(super) fn end_of_input(&self) {
        lock(&self.awaited).take();
    }

    pub(super) fn close(&self) {
        _ = self.outbox.send(None);
    }
}

struct Withdrawal<'a> {
    peer: &'a Peer,
    id: u64,
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        if self.peer.stop_awaiting(self.id).is_some() {
            self.peer.notify("cancel", json!({ "id": self.id }));
        }
    }
}
