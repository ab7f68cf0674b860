//! A session's start, reload and end.

use std::sync::Arc;

use toolgate_domain::{GateHandlerSession, HandleLifecycle, HostContext, PendingAsks};

use crate::prompting::withdraw_unused_approvals;

/// Starts a session, and ends its approvals when it is really over.
pub struct SessionLifecycleHandler {
    /// The session to start and end.
    pub session: Arc<dyn GateHandlerSession>,
    /// The approval codes, if the session's calls can be approved by code.
    pub codes: Option<Arc<dyn PendingAsks>>,
}

impl HandleLifecycle for SessionLifecycleHandler {
    fn start(&self, context: HostContext) {
        self.session.activate(context);
    }

    fn reload(&self) {
        self.session.deactivate();
    }

    fn shutdown(&self) {
        if let (Some(ended), Some(codes)) = (self.session.end(), &self.codes) {
            withdraw_unused_approvals(&**codes, &ended);
        }
    }
}
