use std::sync::Arc;

use toolgate_domain::{GateHandlerSession, HandleLifecycle, HostContext, SessionLifecycle};

/// Handles a session's start, reload and shutdown.
pub struct SessionLifecycleHandler {
    session: Arc<dyn GateHandlerSession>,
    lifecycle: Arc<dyn SessionLifecycle>,
}

impl SessionLifecycleHandler {
    /// A handler over these roles.
    pub fn new(session: Arc<dyn GateHandlerSession>, lifecycle: Arc<dyn SessionLifecycle>) -> Self {
        Self { session, lifecycle }
    }
}

impl HandleLifecycle for SessionLifecycleHandler {
    fn start(&self, context: HostContext) {
        self.session.activate(context);
    }

    fn reload(&self) {
        self.lifecycle.deactivate();
    }

    fn shutdown(&self) {
        self.lifecycle.end();
    }
}
