//! What listeners are told of a request, in the fields that pi-permission-system has.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolgate_domain::{DecisionEvent, DecisionReporter, ReviewEntry, ToolCallContext};

use super::messages::Peer;
use super::permission;
use crate::terminal;

/// A request that is about to be put to somebody.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Announcement {
    pub request_id: String,
    pub source: String,
    pub surface: String,
    pub value: String,
    pub agent_name: Option<String>,
    pub forwarding: Option<Forwarding>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Forwarding {
    pub requester_agent_name: Option<String>,
    pub requester_session_id: String,
}

/// Sends one session's decisions and warnings to its host.
pub(super) struct Events {
    session: String,
    peer: Arc<Peer>,
}

impl Events {
    pub(super) fn new(session: &str, peer: Arc<Peer>) -> Self {
        Self { session: session.to_owned(), peer }
    }

    pub(super) fn send(&self, request: &str, agent: Option<&str>, from: Option<&Forwarding>, event: &DecisionEvent) {
        let params = json!({
            "session": self.session,
            "requestId": request,
            "surface": event.surface,
            "value": permission::shorten(&event.value),
            "result": if event.resolution.blocks() { "deny" } else { "allow" },
            "resolution": event.resolution.event_name(),
            "origin": event.origin,
            "agentName": agent,
            "matchedPattern": event.matched_pattern,
            "forwarding": from,
        });
        self.peer.notify("decision", params);
    }
}

impl DecisionReporter for Events {
    fn log(&self, _call: &ToolCallContext, _entry: &ReviewEntry) {}

    fn emit(&self, call: &ToolCallContext, event: &DecisionEvent) {
        self.send(&call.request_id, call.agent.as_deref(), None, event);
    }

    fn warn(&self, text: &str) {
        let text = format!("toolgate: {}", terminal::visible(text));
        self.peer.notify("session/notice", json!({ "session": self.session, "text": text }));
    }
}
