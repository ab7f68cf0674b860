//! The composition root: the one place that joins the session, the gates, the handlers and the adapters.

use std::sync::Arc;

use toolgate_adapters::any_tool::AnyTool;
use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::debug_log;
use toolgate_adapters::disk::Disk;
use toolgate_adapters::environment::{self, NoHome};
use toolgate_adapters::hosts;
use toolgate_adapters::log::ReviewLog;
use toolgate_adapters::sandbox::SystemSandbox;
use toolgate_adapters::store::{ApprovalFiles, CodeFiles, TicketFiles};
use toolgate_domain::sandbox::Sandbox;
use toolgate_domain::{
    ApprovalStore, BlockingPool, CallFacts, CheckCall, CurrentThread, DecisionReporter, FileSystem, GateError,
    GatePrompter, HandleCall, HandleForwardedAsk, HandleLifecycle, Host, HostContext, Outcome, PendingAsks,
    PermissionSession, Places, PolicySource, PolicyView, PrepareAgent, Settings, ToolCall, ToolRegistry, Verdict,
};
use toolgate_gates::{GateRunner, SandboxGate, SkillInputPipeline, ToolCallPipeline};
use toolgate_handlers::{AgentPrepHandler, ForwardedAskHandler, PermissionGateHandler, SessionLifecycleHandler};

/// The handlers of one session. [`check`](Self::check) and [`tool_call`](Self::tool_call) are enough for most agents.
#[non_exhaustive]
pub struct Engine {
    /// Decides calls, with prompts and reports.
    pub calls: Arc<dyn HandleCall>,
    /// Judges calls without acting on them.
    pub checks: Arc<dyn CheckCall>,
    /// Answers subagents.
    pub forwarded: Arc<dyn HandleForwardedAsk>,
    /// Says which tools and skills to hide from an agent.
    pub agents: Arc<dyn PrepareAgent>,
    /// Starts, reloads and ends the session.
    pub lifecycle: Arc<dyn HandleLifecycle>,
    /// The policy and the approvals in force.
    pub policy: Arc<dyn PolicyView>,
}

impl Engine {
    /// A builder for the user whose home folder the environment names.
    pub fn builder() -> Result<EngineBuilder, NoHome> {
        Ok(EngineBuilder::new(Arc::new(environment::places()?)))
    }

    /// What the policy, as it is now, says of a call in the project root. Nobody is asked, and nothing is logged. Treat
    /// an error as a deny.
    pub fn check(&self, call: ToolCall) -> Result<Verdict, GateError> {
        self.checks.refresh();
        self.checks.check(call, CallFacts::default())
    }

    /// Decides a call in the project root, and prompts at most once. Any error or panic blocks it. The future needs no
    /// particular runtime, but blocks while it judges.
    pub async fn tool_call(&self, call: ToolCall) -> Outcome {
        self.calls.tool_call(call, CallFacts::default()).await
    }
}

/// Builds an [`Engine`]. Unless it is told otherwise, the engine reads the user's policy files and the real disk, can
/// ask nobody, keeps approvals in memory and writes nothing.
#[must_use]
pub struct EngineBuilder {
    places: Arc<Places>,
    policies: Option<Arc<dyn PolicySource>>,
    host_rules: Host,
    disk: Arc<dyn FileSystem>,
    approvals: Option<Arc<dyn ApprovalStore>>,
    codes: Option<Arc<dyn PendingAsks>>,
    prompter: Option<Arc<dyn GatePrompter>>,
    registry: Arc<dyn ToolRegistry>,
    reporters: Vec<Arc<dyn DecisionReporter>>,
    pool: Arc<dyn BlockingPool>,
    sandbox: Option<Arc<dyn Sandbox>>,
    has_review_log: bool,
    has_debug_log: bool,
}

impl EngineBuilder {
    /// A builder for the user whose folders are `places`.
    pub fn new(places: Arc<Places>) -> Self {
        Self {
            places,
            policies: None,
            host_rules: Host::Other,
            disk: Arc::new(Disk),
            approvals: None,
            codes: None,
            prompter: None,
            registry: Arc::new(AnyTool),
            reporters: Vec::new(),
            pool: Arc::new(CurrentThread),
            sandbox: None,
            has_review_log: false,
            has_debug_log: false,
        }
    }

    /// Takes the policy from `policies`, in place of the user's files.
    pub fn policies(self, policies: Arc<dyn PolicySource>) -> Self {
        Self { policies: Some(policies), ..self }
    }

    /// Defers, rather than allows, wherever an ask or a deny in `host`'s own settings could object.
    pub fn host_rules(self, host: Host) -> Self {
        Self { host_rules: host, ..self }
    }

    /// Looks at `disk`, in place of the real one.
    pub fn disk(self, disk: Arc<dyn FileSystem>) -> Self {
        Self { disk, ..self }
    }

    /// Shares the user's stored approvals and approval codes with the `toolgate` binary.
    pub fn stored_approvals(self) -> Self {
        let approvals = Arc::new(ApprovalFiles::new(Arc::clone(&self.places)));
        Self { codes: Some(Arc::new(CodeFiles::new(Arc::clone(&self.places)))), ..self.approvals(approvals) }
    }

    /// Keeps approvals in a store of your own.
    pub fn approvals(self, store: Arc<dyn ApprovalStore>) -> Self {
        Self { approvals: Some(store), ..self }
    }

    /// Asks through `prompter`. Without one, a call that needs an answer is blocked.
    pub fn prompter(self, prompter: Arc<dyn GatePrompter>) -> Self {
        Self { prompter: Some(prompter), ..self }
    }

    /// Blocks any tool that `registry` does not have.
    pub fn registry(self, registry: Arc<dyn ToolRegistry>) -> Self {
        Self { registry, ..self }
    }

    /// Reports decisions to `reporter`, as well as to any others.
    pub fn reporter(mut self, reporter: Arc<dyn DecisionReporter>) -> Self {
        self.reporters.push(reporter);
        self
    }

    /// Writes the user's review log, which `toolgate log` and `suggest` read.
    pub fn review_log(self) -> Self {
        Self { has_review_log: true, ..self }
    }

    /// Writes the debug log while `debugLog` or `TOOLGATE_DEBUG` says so. That sets the process's `tracing` subscriber,
    /// so leave it out if you have your own.
    pub fn debug_log(self) -> Self {
        Self { has_debug_log: true, ..self }
    }

    /// Does the blocking parts of prompting in `pool`, rather than on the thread that polls the call.
    pub fn pool(self, pool: Arc<dyn BlockingPool>) -> Self {
        Self { pool, ..self }
    }

    /// Asks `sandbox` whether commands can be sandboxed, in place of this machine's.
    pub fn sandbox(self, sandbox: Arc<dyn Sandbox>) -> Self {
        Self { sandbox: Some(sandbox), ..self }
    }

    /// An engine whose session has started in `context`.
    pub fn start(self, context: HostContext) -> Engine {
        let engine = self.build();
        engine.lifecycle.start(context);
        engine
    }

    /// An engine that blocks every call until its [`lifecycle`](Engine::lifecycle) starts a session.
    pub fn build(self) -> Engine {
        let session = Arc::new(self.session());
        let Self { places, disk, codes, registry, mut reporters, pool, .. } = self;
        if self.has_review_log {
            reporters.insert(0, Arc::new(ReviewLog::new(Arc::clone(&places), session.clone())));
        }
        let reporter = Arc::new(reporters);
        let runner = GateRunner::new(session.clone(), session.clone(), session.clone(), reporter.clone());
        let runner = Arc::new(runner.with_pool(Arc::clone(&pool)));
        // The engine only probes the sandbox. Commands are run by `toolgate exec`, which starts the supervisor.
        let sandbox = self.sandbox.unwrap_or_else(|| Arc::new(SystemSandbox::new(None::<&str>)));
        let sandbox = SandboxGate::new(sandbox, session.clone(), std::env::var_os("PATH").unwrap_or_default());
        let tickets = Arc::new(TicketFiles::new(Arc::clone(&places)));
        let tool_calls =
            Arc::new(ToolCallPipeline::new(session.clone(), session.clone(), disk, places).with_sandbox(sandbox));
        let calls = Arc::new(PermissionGateHandler {
            session: session.clone(),
            policy: session.clone(),
            registry: Arc::clone(&registry),
            tool_calls: tool_calls.clone(),
            skill_input: Arc::new(SkillInputPipeline),
            runner: runner.clone(),
            reporter,
            codes: codes.clone(),
            tickets: Some(tickets),
            pool: Arc::clone(&pool),
        });
        let forwarded =
            ForwardedAskHandler { session: session.clone(), policy: session.clone(), tool_calls, runner, pool };
        Engine {
            calls: calls.clone(),
            checks: calls,
            forwarded: Arc::new(forwarded),
            agents: Arc::new(AgentPrepHandler { session: session.clone(), policy: session.clone(), registry }),
            lifecycle: Arc::new(SessionLifecycleHandler { session: session.clone(), codes }),
            policy: session,
        }
    }

    fn session(&self) -> PermissionSession {
        let places = Arc::clone(&self.places);
        let policies = self.policies.clone().unwrap_or_else(|| Arc::new(PolicyLoader::new(Arc::clone(&places))));
        let policies = hosts::constrained(policies, self.host_rules, Arc::clone(&places));
        let mut session = PermissionSession::new(policies, Arc::clone(&self.disk), Arc::clone(&places))
            .with_request_prefix(environment::request_prefix());
        if let Some(store) = &self.approvals {
            session = session.with_store(Arc::clone(store));
        }
        if let Some(prompter) = &self.prompter {
            session = session.with_prompter(Arc::clone(prompter));
        }
        if self.has_debug_log {
            // The variable can switch it on before any policy has been read.
            debug_log::follow_variable(&places);
            session = session.with_settings_listener(move |settings: &Settings| debug_log::follow(&places, settings));
        }
        session
    }
}
