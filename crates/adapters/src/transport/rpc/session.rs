//! One of the host's sessions: its handlers, and the roles that the server plays for them.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use serde_json::json;
use toolgate_domain::{DecisionReporter, GateError, Request, Settings, ToolCall};

use super::backend::{Backend, Handlers, Roles};
use super::events::Events;
use super::messages::{Peer, Reply};
use super::off_thread::{self, Pool};
use super::tools::HostTools;
use super::user::User;
use super::wire::{AgentStart, Call, Start};
use crate::hosts::{self, SentCall};

pub(super) struct Session {
    pub start: Start,
    pub backend: Arc<Backend>,
    pub handlers: Handlers,
    pub events: Arc<Events>,
    pub user: User,
    pub peer: Arc<Peer>,
    /// The fingerprints of the project's policy that the user has been asked to trust.
    pub asked_to_trust: Mutex<HashSet<String>>,
    /// The status that the host was last sent.
    pub status: Mutex<String>,
    tools: Arc<HostTools>,
}

impl Session {
    pub(super) fn open(start: Start, backend: &Arc<Backend>, peer: &Arc<Peer>) -> Self {
        let tools = Arc::new(HostTools::default());
        let events = Arc::new(Events::new(&start.session, Arc::clone(peer)));
        let handlers = (backend.assemble)(Roles {
            host: start.host(),
            registry: tools.clone(),
            events: events.clone(),
            pool: Arc::new(Pool),
        });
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
            start,
        }
    }

    pub(super) async fn settings(&self) -> Result<Arc<Settings>, GateError> {
        let view = Arc::clone(&self.handlers.policy);
        off_thread::run(move || view.active_policy().map(|it| Arc::clone(it.settings())).unwrap_or_default()).await
    }

    /// Shows the user a warning.
    pub(super) fn warn(&self, text: &str) {
        self.events.warn(text);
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
        let hidden = self.handlers.agents.prepare(run.agent, skills)?;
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

    /// What a call in the host's own tool names and fields would do.
    pub(super) fn read_host_call(&self, sent: &Call) -> ToolCall {
        if !self.asks_by_code() {
            return self.read_call(sent);
        }
        hosts::shim(self.start.host()).read_call(&SentCall {
            tool: &sent.tool,
            input: &sent.input,
            folder: sent.facts().folder.as_deref(),
            mcp_servers: &|| self.start.mcp_servers.clone(),
        })
    }

    pub(super) fn asks_by_code(&self) -> bool {
        !hosts::shim(self.start.host()).has_dialog()
    }
}
