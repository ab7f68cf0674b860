//! One session of a host: its context, and the policy and approvals that it has read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use crate::sync::lock;
use crate::{
    AccessIntent, Answer, Approval, ApprovalStore, Approvals, CallFacts, Check, FileSystem, GateError,
    GateHandlerSession, GatePrompter, HostContext, Lifetime, PermissionResolver, Places, Policy, PolicySource,
    PolicyView, Prompt, SessionApprovalRecorder, Settings, Skill, StoreError, ToolCall, ToolCallContext,
    ToolCallGateInputs,
};

/// One host session: its context, its policy and its approvals.
pub struct PermissionSession {
    policies: Arc<dyn PolicySource>,
    disk: Arc<dyn FileSystem>,
    places: Arc<Places>,
    store: Option<Arc<dyn ApprovalStore>>,
    prompter: Option<Arc<dyn GatePrompter>>,
    on_load: Option<SettingsListener>,
    request_prefix: String,
    requests: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    context: Option<Arc<HostContext>>,
    skills: Arc<[Skill]>,
    /// Approvals that no store holds, each with the session in which it was given.
    unstored: Vec<(Arc<HostContext>, Approval)>,
    cache: Arc<Cache>,
}

/// What has been read from the disk since the last refresh. It has locks of its own, so that a slow disk holds up only
/// the calls that need it.
#[derive(Default)]
struct Cache {
    /// By the folder in which a call starts.
    approvals: Mutex<HashMap<PathBuf, Arc<Approvals>>>,
    policies: Mutex<Vec<AgentPolicy>>,
}

type AgentPolicy = (Option<String>, Arc<Policy>);
type SettingsListener = Box<dyn Fn(&Settings) + Send + Sync>;

impl PermissionSession {
    /// A session that is not active yet, can ask nobody, and keeps approvals in memory.
    pub fn new(policies: Arc<dyn PolicySource>, disk: Arc<dyn FileSystem>, places: Arc<Places>) -> Self {
        Self {
            policies,
            disk,
            places,
            store: None,
            prompter: None,
            on_load: None,
            request_prefix: "request".to_owned(),
            requests: AtomicU64::new(1),
            state: Mutex::default(),
        }
    }

    /// Keeps approvals in `store`.
    pub fn with_store(self, store: Arc<dyn ApprovalStore>) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Asks through `prompter` while the session is active.
    pub fn with_prompter(self, prompter: Arc<dyn GatePrompter>) -> Self {
        Self { prompter: Some(prompter), ..self }
    }

    /// Starts request ids with `prefix`, to tell them from those of other processes in a shared log.
    pub fn with_request_prefix(self, request_prefix: String) -> Self {
        Self { request_prefix, ..self }
    }

    /// Calls `listener` with the settings whenever the policy has been read.
    pub fn with_settings_listener(self, listener: impl Fn(&Settings) + Send + Sync + 'static) -> Self {
        Self { on_load: Some(Box::new(listener)), ..self }
    }

    fn context(&self) -> Result<Arc<HostContext>, GateError> {
        lock(&self.state).context.clone().ok_or(GateError::NotActive)
    }

    fn cache(&self) -> Arc<Cache> {
        Arc::clone(&lock(&self.state).cache)
    }

    fn policy(&self, project_root: &Path, agent: &Option<String>) -> Arc<Policy> {
        let cache = self.cache();
        let mut policies = lock(&cache.policies);
        if let Some((_, policy)) = policies.iter().find(|(name, _)| name == agent) {
            return Arc::clone(policy);
        }
        let _span = tracing::debug_span!("load_policy").entered();
        let files = self.policies.load(project_root, agent.as_deref());
        let policy = Arc::new(Policy::new(files, project_root, Arc::clone(&self.places), Arc::clone(&self.disk)));
        self.on_load.iter().for_each(|listener| listener(policy.settings()));
        policies.push((agent.clone(), Arc::clone(&policy)));
        policy
    }

    fn policy_for(&self, call: &ToolCallContext) -> Arc<Policy> {
        self.policy(&call.session.project_root, &call.agent)
    }

    fn load_approvals(&self, context: &HostContext) -> Vec<Approval> {
        let mut approvals = self.store.as_ref().map(|store| store.load(context)).unwrap_or_default();
        let state = lock(&self.state);
        // A host may start another session without ending the last.
        let unstored = state.unstored.iter().filter(|(given_in, _)| {
            given_in.session_id == context.session_id && given_in.project_root == context.project_root
        });
        approvals.extend(unstored.map(|(_, approval)| approval.clone()));
        approvals
    }

    fn active_prompter(&self) -> Option<&dyn GatePrompter> {
        self.prompter.as_deref().filter(|_| self.context().is_ok())
    }
}

impl PermissionResolver for PermissionSession {
    fn resolve(&self, call: &ToolCallContext, intent: &AccessIntent) -> Check {
        self.policy_for(call).check(intent, &|| self.approvals(call).covering(call, intent))
    }
}

impl SessionApprovalRecorder for PermissionSession {
    fn record(&self, call: &ToolCall, approvals: &[Approval], lifetime: Lifetime) -> Result<(), StoreError> {
        // An answer that outlives its session must not carry over to the next.
        let Ok(context) = self.context() else { return Ok(()) };
        let stored = self.store.as_ref().map(|store| store.add(&context, &call.text(), approvals, lifetime));
        if stored != Some(Ok(())) {
            let unstored = approvals.iter().map(|approval| (Arc::clone(&context), approval.clone()));
            lock(&self.state).unstored.extend(unstored);
        }
        self.refresh();
        stored.unwrap_or(Ok(()))
    }
}

#[async_trait]
impl GatePrompter for PermissionSession {
    fn can_ask(&self) -> bool {
        self.active_prompter().is_some_and(GatePrompter::can_ask)
    }

    fn has_queue(&self) -> bool {
        self.active_prompter().is_some_and(GatePrompter::has_queue)
    }

    async fn wait_turn(&self) {
        if let Some(prompter) = self.active_prompter() {
            prompter.wait_turn().await;
        }
    }

    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError> {
        self.active_prompter().ok_or(GateError::NotActive)?.ask(call, prompt).await
    }
}

impl GateHandlerSession for PermissionSession {
    fn activate(&self, context: HostContext) {
        lock(&self.state).context = Some(Arc::new(context));
        self.refresh();
    }

    fn set_active_agent(&self, agent: Option<String>, skills: Vec<Skill>) {
        let mut state = lock(&self.state);
        state.skills = skills.into();
        if let Some(context) = &mut state.context {
            Arc::make_mut(context).agent = agent;
        }
    }

    fn begin_call(&self, call: ToolCall, facts: CallFacts) -> Result<ToolCallContext, GateError> {
        let session = self.context()?;
        let call = ToolCallContext {
            request_id: format!("{}-{}", self.request_prefix, self.requests.fetch_add(1, Ordering::Relaxed)),
            id: facts.id,
            agent: facts.agent.or_else(|| session.agent.clone()),
            folder: facts.folder.unwrap_or_else(|| session.project_root.clone()),
            forwarded_from: facts.forwarded_from,
            ..ToolCallContext::new(call, session)
        };
        // The policy may switch the debug log on, which should happen before the call's first span.
        self.policy_for(&call);
        Ok(call)
    }

    fn refresh(&self) {
        lock(&self.state).cache = Arc::default();
    }

    fn deactivate(&self) {
        lock(&self.state).context = None;
    }

    fn end(&self) -> Option<Arc<HostContext>> {
        let context = std::mem::take(&mut *lock(&self.state)).context?;
        self.store.iter().for_each(|store| store.end_session(&context));
        Some(context)
    }
}

impl PolicyView for PermissionSession {
    fn active_policy(&self) -> Result<Arc<Policy>, GateError> {
        let context = self.context()?;
        Ok(self.policy(&context.project_root, &context.agent))
    }

    fn approvals(&self, call: &ToolCallContext) -> Arc<Approvals> {
        let cache = self.cache();
        Arc::clone(lock(&cache.approvals).entry(call.starting_folder()).or_insert_with_key(|folder| {
            let all = self.load_approvals(&call.session).into_iter();
            Arc::new(all.filter(|approval| approval.grant.holds_in(folder)).collect())
        }))
    }
}

impl ToolCallGateInputs for PermissionSession {
    fn project_root(&self, call: &ToolCallContext) -> Arc<Path> {
        self.policy_for(call).project_root()
    }

    fn skills(&self) -> Arc<[Skill]> {
        Arc::clone(&lock(&self.state).skills)
    }

    fn infrastructure_paths(&self, call: &ToolCallContext) -> Vec<PathBuf> {
        let host = call.session.host;
        let readable = host.profile().readable_files;
        if readable.is_empty() {
            return Vec::new();
        }
        let policy = self.policy_for(call);
        let mut paths = call.session.install_folders.clone();
        let folder = self.places.folder_of(host);
        paths.extend(readable.iter().map(|name| folder.join(name)));
        paths.extend(policy.settings().infrastructure_read_paths.iter().filter_map(|path| policy.absolute(path)));
        paths
    }

    fn settings(&self, call: &ToolCallContext) -> Arc<Settings> {
        Arc::clone(self.policy_for(call).settings())
    }

    fn policy(&self, call: &ToolCallContext) -> Arc<Policy> {
        self.policy_for(call)
    }

    fn policy_files(&self, call: &ToolCallContext) -> Vec<PathBuf> {
        let policy = self.policy_for(call);
        policy.files().in_effect().filter_map(|file| file.path().map(Path::to_path_buf)).collect()
    }
}
