//! The composition root: the one place that joins the session, the gates and the handlers.

use std::sync::Arc;

use toolgate_adapters::disk::Disk;
use toolgate_adapters::environment;
use toolgate_adapters::quiet::{AnyTool, NoReports};
use toolgate_domain::{
    ApprovalStore, DecisionReporter, FileSystem, GatePrompter, HandleLifecycle, HostContext, PermissionSession, Places,
    PolicySource, PolicyView, ToolRegistry,
};
use toolgate_gates::{GateRunner, SkillInputPipeline, ToolCallPipeline};
use toolgate_handlers::{AgentPrepHandler, PermissionGateHandler, SessionLifecycleHandler};

/// The adapters of one session.
pub(crate) struct Parts {
    pub(crate) places: Arc<Places>,
    pub(crate) policies: Arc<dyn PolicySource>,
    pub(crate) disk: Arc<dyn FileSystem>,
    pub(crate) store: Option<Arc<dyn ApprovalStore>>,
    pub(crate) prompter: Option<Arc<dyn GatePrompter>>,
    pub(crate) registry: Arc<dyn ToolRegistry>,
}

/// The handlers of one session.
pub(crate) struct Engine {
    pub(crate) calls: Arc<PermissionGateHandler>,
    pub(crate) agents: Arc<AgentPrepHandler>,
    pub(crate) lifecycle: Arc<SessionLifecycleHandler>,
    pub(crate) policy: Arc<dyn PolicyView>,
}

impl Parts {
    /// The real disk, any tool, no stored approvals and nobody to ask.
    pub(crate) fn new(places: &Arc<Places>, policies: Arc<dyn PolicySource>) -> Self {
        Self {
            places: Arc::clone(places),
            policies,
            disk: Arc::new(Disk),
            store: None,
            prompter: None,
            registry: Arc::new(AnyTool),
        }
    }

    /// Builds the handlers of a session that has not started. A reporter obeys the policy's settings, so it is built
    /// on the way.
    pub(crate) fn assemble(self, reporter: impl FnOnce(Arc<dyn PolicyView>) -> Arc<dyn DecisionReporter>) -> Engine {
        let Self { places, policies, disk, store, prompter, registry } = self;
        let mut session = PermissionSession::new(policies, Arc::clone(&disk), Arc::clone(&places))
            .with_request_prefix(environment::request_prefix());
        if let Some(store) = store {
            session = session.with_store(store);
        }
        if let Some(prompter) = prompter {
            session = session.with_prompter(prompter);
        }
        let session = Arc::new(session);
        let reporter = reporter(session.clone());
        Engine {
            calls: Arc::new(PermissionGateHandler {
                session: session.clone(),
                lifecycle: session.clone(),
                registry: Arc::clone(&registry),
                tool_calls: Arc::new(ToolCallPipeline::new(session.clone(), session.clone(), disk, places)),
                skill_input: Arc::new(SkillInputPipeline),
                runner: Arc::new(GateRunner::new(
                    session.clone(),
                    session.clone(),
                    session.clone(),
                    Arc::clone(&reporter),
                )),
                reporter,
            }),
            agents: Arc::new(AgentPrepHandler {
                session: session.clone(),
                lifecycle: session.clone(),
                skills: session.clone(),
                inputs: session.clone(),
                resolver: session.clone(),
                registry,
            }),
            lifecycle: Arc::new(SessionLifecycleHandler::new(session.clone(), session.clone())),
            policy: session,
        }
    }

    /// A started engine that leaves no trace, for judging the calls of a session.
    pub(crate) fn checker(self, context: HostContext) -> Engine {
        let engine = self.assemble(|_| Arc::new(NoReports));
        engine.lifecycle.start(context);
        engine
    }
}
