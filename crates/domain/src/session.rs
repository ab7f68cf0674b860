use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use crate::{
    AccessIntent, Answer, Approval, ApprovalStore, CallFacts, Check, FileSystem, GateError, GateHandlerSession,
    GatePrompter, HostContext, Lifetime, PermissionResolver, Places, Policy, PolicySource, PolicyView, Prompt,
    SessionApprovalRecorder, SessionLifecycle, Settings, Skill, SkillRecorder, Source, ToolCall, ToolCallContext,
    ToolCallGateInputs,
};

/// One host session: its context, its policy and its approvals.
pub struct PermissionSession {
    policies: Arc<dyn PolicySource>,
    disk: Arc<dyn FileSystem>,
    places: Arc<Places>,
    store: Option<Arc<dyn ApprovalStore>>,
    prompter: Option<Arc<dyn GatePrompter>>,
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
    /// The approvals in force, by the folder in which a call starts, read on first need.
    approvals: HashMap<PathBuf, Arc<[Approval]>>,
    /// By agent, read on first need.
    policies: Vec<(Option<String>, Arc<Policy>)>,
}

impl PermissionSession {
    /// A session that is not active yet, can ask nobody, and keeps approvals in memory.
    pub fn new(policies: Arc<dyn PolicySource>, disk: Arc<dyn FileSystem>, places: Arc<Places>) -> Self {
        Self {
            policies,
            disk,
            places,
            store: None,
            prompter: None,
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

    fn state(&self) -> MutexGuard<'_, State> {
        // Each field is replaced whole, so a panic under the lock leaves nothing half done.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn context(&self) -> Result<Arc<HostContext>, GateError> {
        self.state().context.clone().ok_or(GateError::NotActive)
    }

    fn policy(&self, project_root: &Path, agent: &Option<String>) -> Arc<Policy> {
        let mut state = self.state();
        if let Some((_, policy)) = state.policies.iter().find(|(name, _)| name == agent) {
            return Arc::clone(policy);
        }
        let files = self.policies.load(project_root, agent.as_deref());
        let policy = Arc::new(Policy::new(files, project_root, Arc::clone(&self.places), Arc::clone(&self.disk)));
        state.policies.push((agent.clone(), Arc::clone(&policy)));
        policy
    }

    fn policy_for(&self, call: &ToolCallContext) -> Arc<Policy> {
        self.policy(&call.session.project_root, &call.agent)
    }

    fn approvals(&self, call: &ToolCallContext) -> Arc<[Approval]> {
        let (state, context) = (&mut *self.state(), &call.session);
        Arc::clone(state.approvals.entry(call.starting_folder()).or_insert_with_key(|folder| {
            let stored = self.store.iter().flat_map(|store| store.load(context));
            // A host may start another session without ending the last.
            let unstored = state.unstored.iter().filter(|(given_in, _)| {
                given_in.session_id == context.session_id && given_in.project_root == context.project_root
            });
            let all = stored.chain(unstored.map(|(_, approval)| approval.clone()));
            all.filter(|approval| approval.grant.holds_in(folder)).collect()
        }))
    }

    fn active_prompter(&self) -> Option<&dyn GatePrompter> {
        self.prompter.as_deref().filter(|_| self.state().context.is_some())
    }
}

impl PermissionResolver for PermissionSession {
    fn resolve(&self, call: &ToolCallContext, intent: &AccessIntent) -> Check {
        self.policy_for(call).check(&call.call, intent, &|| self.approvals(call))
    }
}

impl SessionApprovalRecorder for PermissionSession {
    fn record(&self, approvals: &[Approval], lifetime: Lifetime) {
        // An answer that outlives its session must not carry over to the next.
        let Ok(context) = self.context() else { return };
        let stored = self.store.as_ref().is_some_and(|store| store.add(&context, approvals, lifetime).is_ok());
        let mut state = self.state();
        if !stored {
            state.unstored.extend(approvals.iter().map(|approval| (Arc::clone(&context), approval.clone())));
        }
        state.approvals.clear();
    }
}

#[async_trait]
impl GatePrompter for PermissionSession {
    fn can_ask(&self) -> bool {
        self.active_prompter().is_some_and(GatePrompter::can_ask)
    }

    async fn wait_turn(&self) {
        let Some(prompter) = self.active_prompter() else { return };
        prompter.wait_turn().await;
        // The wait may have been long, and the call is about to be judged again.
        self.refresh();
    }

    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError> {
        let answer = self.active_prompter().ok_or(GateError::NotActive)?.ask(call, prompt).await?;
        // A call is judged once more after its yes.
        if answer.is_yes() {
            self.refresh();
        }
        Ok(answer)
    }
}

impl GateHandlerSession for PermissionSession {
    fn activate(&self, context: HostContext) {
        self.state().context = Some(Arc::new(context));
        self.refresh();
    }

    fn set_active_agent(&self, agent: Option<String>) {
        if let Some(context) = &mut self.state().context {
            Arc::make_mut(context).agent = agent;
        }
    }

    fn begin_call(&self, call: ToolCall, facts: CallFacts) -> Result<ToolCallContext, GateError> {
        let session = self.context()?;
        Ok(ToolCallContext {
            call,
            source: Source::ToolCall,
            request_id: format!("{}-{}", self.request_prefix, self.requests.fetch_add(1, Ordering::Relaxed)),
            id: facts.id,
            agent: facts.agent.or_else(|| session.agent.clone()),
            folder: facts.folder.unwrap_or_else(|| session.project_root.clone()),
            forwarded_from: facts.forwarded_from,
            session,
        })
    }
}

impl SessionLifecycle for PermissionSession {
    fn refresh(&self) {
        let mut state = self.state();
        state.policies.clear();
        state.approvals.clear();
    }

    fn deactivate(&self) {
        self.state().context = None;
    }

    fn end(&self) {
        let ended = std::mem::take(&mut *self.state());
        if let (Some(store), Some(context)) = (&self.store, ended.context) {
            store.end_session(&context);
        }
    }
}

impl SkillRecorder for PermissionSession {
    fn set_skills(&self, skills: Vec<Skill>) {
        self.state().skills = skills.into();
    }
}

impl PolicyView for PermissionSession {
    fn active_policy(&self) -> Result<Arc<Policy>, GateError> {
        let context = self.context()?;
        Ok(self.policy(&context.project_root, &context.agent))
    }
}

impl ToolCallGateInputs for PermissionSession {
    fn project_root(&self, call: &ToolCallContext) -> Arc<Path> {
        self.policy_for(call).project_root()
    }

    fn skills(&self) -> Arc<[Skill]> {
        Arc::clone(&self.state().skills)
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

    fn policy_files(&self, call: &ToolCallContext) -> Vec<PathBuf> {
        let policy = self.policy_for(call);
        policy.files().in_effect().filter_map(|file| file.path().map(Path::to_path_buf)).collect()
    }
}
