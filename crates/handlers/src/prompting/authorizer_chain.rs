//! Asks through a host's dialog: first the programs in the user's `authorizerChain`, then the user or a parent session.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use toolgate_domain::{
    Answer, Audience, BlockingPool, ForwardedAsk, GateError, GatePrompter, HostDialog, PolicyView, Prompt, Settings,
    ToolCallContext,
};

const NOBODY_TO_ASK: &str =
    "This session has no user to ask. Tell the user what you need; an allow rule would let it run.";

/// The prompter of one call.
pub(crate) struct AuthorizerChain {
    dialog: Arc<dyn HostDialog>,
    policy: Arc<dyn PolicyView>,
    pool: Arc<dyn BlockingPool>,
    can_ask: bool,
    /// What the subagent said of the call, if it is a subagent's.
    forwarded: Option<Arc<ForwardedAsk>>,
}

impl AuthorizerChain {
    pub(crate) async fn new(
        dialog: Arc<dyn HostDialog>,
        policy: Arc<dyn PolicyView>,
        pool: Arc<dyn BlockingPool>,
        forwarded: Option<Arc<ForwardedAsk>>,
    ) -> Result<Self, GateError> {
        let mut chain = Self { can_ask: dialog.audience() != Audience::Nobody, dialog, policy, pool, forwarded };
        chain.can_ask = chain.can_ask || chain.settings().await?.authorizer_chain.is_some();
        Ok(chain)
    }

    /// The settings as they are now. A session that has just ended has the defaults, and its calls end unanswered.
    async fn settings(&self) -> Result<Arc<Settings>, GateError> {
        let view = Arc::clone(&self.policy);
        self.pool.run(move || Ok(view.active_policy().map(|it| Arc::clone(it.settings())).unwrap_or_default())).await
    }

    /// The user is shown the subagent's question, so this session may offer to remember only what that question lists.
    fn without_unshown_approvals<'p>(&self, prompt: &'p Prompt) -> Cow<'p, Prompt> {
        let Some(forwarded) = &self.forwarded else { return Cow::Borrowed(prompt) };
        let shown: HashSet<_> = forwarded.shown_grants.iter().collect();
        match prompt.approvals.iter().all(|approval| shown.contains(&approval.to_string())) {
            true => Cow::Borrowed(prompt),
            false => Cow::Owned(Prompt { asks: prompt.asks.clone(), ..Prompt::default() }),
        }
    }
}

#[async_trait]
impl GatePrompter for AuthorizerChain {
    fn can_ask(&self) -> bool {
        self.can_ask
    }

    async fn wait_turn(&self) {
        self.dialog.wait_turn().await;
    }

    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError> {
        let settings = self.settings().await?;
        let ask = self.forwarded.clone().unwrap_or_else(|| Arc::new(prompt.into()));
        let prompt = self.without_unshown_approvals(prompt);
        for name in settings.authorizer_chain.iter().flatten() {
            // An authorizer's no always counts. Its yes does not where a person must decide.
            let answer = self.dialog.ask_authorizer(name, call, &prompt, &settings).await;
            if let Some(answer) = answer.filter(|answer| ask.is_delegable || !answer.is_yes()) {
                return Ok(answer);
            }
        }
        let audience = self.dialog.audience();
        let answer = match audience {
            Audience::User => self.dialog.ask_user(call, &prompt, &settings).await?,
            Audience::Parent => self.dialog.ask_parent(&ask, call, &prompt, &settings).await,
            Audience::Nobody => Answer::Unavailable(NOBODY_TO_ASK.to_owned()),
        };
        // Only the session that showed the approvals to its user records them for every agent.
        let may_record = audience == Audience::User && !prompt.approvals.is_empty();
        Ok(if answer == Answer::RememberForEveryAgent && !may_record { Answer::Once } else { answer })
    }
}
