//! One of the host's sessions: its handlers, and the roles that the server plays for them.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use toolgate_domain::{GatePrompter, Outcome, Request, Settings, ToolCall};

use super::messages::{Peer, Reply, RpcError};
use super::prompter::{Cancellation, InFlightCall, Prompter};
use super::queue::Turn;
use super::tools::HostTools;
use super::user::User;
use super::wire::{self, AgentStart, Call, Input, Start};
use super::{Backend, Events, Handlers, Roles, overview};
use crate::hosts::{self, SentCall};
use crate::terminal;
use crate::transport::hook::SessionCodes;

pub(super) struct Session {
    pub start: Start,
    pub backend: Arc<Backend>,
    pub handlers: Handlers,
    pub events: Events,
    pub user: User,
    pub peer: Arc<Peer>,
    /// The fingerprints of the project's policy that the user has been asked to trust.
    pub asked_to_trust: Mutex<HashSet<String>>,
    /// The status that the host was last sent.
    pub status: Mutex<String>,
    tools: Arc<HostTools>,
    codes: Option<Arc<SessionCodes>>,
}

impl Session {
    pub(super) fn open(start: Start, backend: &Arc<Backend>, peer: &Arc<Peer>) -> Self {
        let tools = Arc::new(HostTools::default());
        let events = Events::new(&start.session, Arc::clone(peer));
        let codes = (!hosts::shim(start.host()).has_dialog()).then(|| Arc::new(SessionCodes::new(&backend.places)));
        let prompter: Arc<dyn GatePrompter> = match &codes {
            Some(codes) => codes.clone(),
            None => Arc::new(Prompter),
        };
        let handlers = (backend.assemble)(Roles { prompter, registry: tools.clone(), events: events.clone() });
        handlers.lifecycle.start(start.context(&backend.places));
        Self {
            backend: Arc::clone(backend),
            handlers,
            events,
            user: User::new(&start.session, Arc::clone(peer)),
            peer: Arc::clone(peer),
            asked_to_trust: Mutex::new(start.declined.iter().cloned().collect()),
            status: Mutex::default(),
            tools,
            codes,
            start,
        }
    }

    pub(super) fn settings(&self) -> Arc<Settings> {
        self.handlers.policy.active_policy().map(|policy| Arc::clone(policy.settings())).unwrap_or_default()
    }

    /// Sends the host a notification about this session.
    pub(super) fn notify(&self, method: &str, field: &str, text: &str) {
        self.peer.notify(method, json!({ "session": self.start.session, field: text }));
    }

    pub(super) fn prepare(&self, run: AgentStart) -> Reply {
        if let Some(tools) = run.tools {
            self.tools.replace(tools);
        }
        let skills = run.skills.into_iter().map(Into::into).collect();
        let hidden = self.handlers.agents.prepare(run.agent, skills).map_err(RpcError::internal)?;
        Ok(json!({ "tools": hidden.tools, "skills": hidden.skills }))
    }

    pub(super) fn mcp_servers(&self) -> Vec<String> {
        let configured = hosts::standard_mcp_servers(&self.backend.places, self.start.root());
        [self.tools.servers(), self.start.mcp_servers.clone(), configured].concat()
    }

    /// What a call in the standard tool names and fields would do.
    pub(super) fn read_call(&self, sent: &Call) -> ToolCall {
        if let Err(cause) = sent.read_input() {
            return ToolCall::new(&sent.tool, Request::Malformed(format!("its input has {cause}")));
        }
        let mut call = hosts::standard_call(&sent.tool, &sent.input, &|| self.mcp_servers());
        if let Request::Other { paths } | Request::Mcp { paths, .. } = &mut call.request {
            paths.extend(sent.path.clone().filter(|path| !paths.contains(path)));
        }
        call
    }

    pub(super) async fn tool_call(self: Arc<Self>, sent: Call, turn: Turn, cancellation: Cancellation) -> Reply {
        let calls = &*self.handlers.calls;
        if let Some(codes) = &self.codes {
            let facts = sent.facts();
            let call = hosts::shim(self.start.host()).read_call(&SentCall {
                tool: &sent.tool,
                input: &sent.input,
                folder: facts.folder.as_deref(),
                mcp_servers: &|| self.start.mcp_servers.clone(),
            });
            let settling = codes.tool_call(calls, call, &sent.input, facts);
            return Ok(wire::outcome(settling.await));
        }
        let settling = calls.tool_call(self.read_call(&sent), sent.facts());
        self.settle(sent, turn, cancellation, settling).await
    }

    pub(super) async fn input(
        self: Arc<Self>,
        Input { text, agent }: Input,
        turn: Turn,
        cancellation: Cancellation,
    ) -> Reply {
        let sent = Call { agent, ..Call::of("skill", &Value::Null) };
        let facts = sent.facts();
        // This reason is for the user's terminal, and may quote a project that nobody has trusted.
        let settling = async {
            match self.handlers.calls.input(&text, facts).await {
                Outcome::Block { reason, stop } => Outcome::Block { reason: terminal::visible_lines(&reason), stop },
                outcome => outcome,
            }
        };
        self.settle(sent, turn, cancellation, settling).await
    }

    async fn settle(
        self: &Arc<Self>,
        sent: Call,
        turn: Turn,
        cancellation: Cancellation,
        settling: impl Future<Output = Outcome>,
    ) -> Reply {
        let asked_before = self.user.questions_asked();
        let outcome = InFlightCall::new(Arc::clone(self), sent, turn, cancellation).during(settling).await;
        if self.user.questions_asked() > asked_before {
            overview::send_status(self);
        }
        Ok(wire::outcome(outcome))
    }
}
