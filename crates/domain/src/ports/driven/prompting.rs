//! The ways in which a prompt reaches somebody who can answer it.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{Answer, Choice, ForwardedAsk, GateError, PendingAsk, Prompt, Settings, ToolCallContext};

/// Gets a prompt answered.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait GatePrompter: Send + Sync {
    /// Whether anybody can be asked.
    fn can_ask(&self) -> bool;

    /// Whether a call may have to [wait its turn](Self::wait_turn). If so, it is judged again when its turn comes.
    fn has_queue(&self) -> bool {
        true
    }

    /// Waits until earlier prompts are answered. A host whose calls run concurrently holds the turn until the call is
    /// over, so that the next call is judged with this one's approval.
    async fn wait_turn(&self);

    /// Shows the prompt and waits for the answer.
    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError>;
}

/// How the prompt of one call can reach a person.
#[derive(Clone)]
pub enum AskRoute {
    /// Through the prompter that the session was built with.
    SessionPrompter,
    /// By a code that the user takes to `toolgate approve`.
    Code(CodeRoute),
    /// Through the user's authorizers, and then the host's dialog or a parent session.
    Dialog(Arc<dyn HostDialog>),
}

/// What an approval code needs to know about its call.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CodeRoute {
    /// The names and values of the call's whole input, judged or not. A one-time approval covers no other input.
    pub input: Vec<(String, String)>,
    /// Whether the host shows the ask in a dialog of its own as well.
    pub has_dialog: bool,
    /// Whether a person is there to read that dialog. If not, the host gives its text to the model.
    pub is_attended: bool,
    /// Whether the host will send this call again before it runs. If so, a one-time approval is kept for that second
    /// time.
    pub comes_again: bool,
}

/// Who answers a session's prompts when no authorizer does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// The session has a user.
    User,
    /// The session is a subagent, and its parent asks for it.
    Parent,
    /// The session runs unattended.
    Nobody,
}

/// Carries the prompt of one call to the host and back. It decides nothing. Once the host has cancelled the call, every
/// method returns at once, with [`Answer::Unanswered`] if it returns an answer.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait HostDialog: Send + Sync {
    /// Who is there to be asked.
    fn audience(&self) -> Audience;

    /// Waits until the session's earlier prompts are answered.
    async fn wait_turn(&self);

    /// What the authorizer called `name` says. `None` if it is missing, fails or has no opinion.
    async fn ask_authorizer(
        &self,
        name: &str,
        call: &ToolCallContext,
        prompt: &Prompt,
        settings: &Settings,
    ) -> Option<Answer>;

    /// Shows the prompt to the session's user.
    async fn ask_user(&self, call: &ToolCallContext, prompt: &Prompt, settings: &Settings)
    -> Result<Answer, GateError>;

    /// Sends the prompt to the parent session, together with `ask`.
    async fn ask_parent(
        &self,
        ask: &ForwardedAsk,
        call: &ToolCallContext,
        prompt: &Prompt,
        settings: &Settings,
    ) -> Answer;
}

/// The person who runs `toolgate approve`.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait Approver: Send + Sync {
    /// Shows the ask, and waits for one of `choices`. `None` if the person leaves without answering.
    fn choose(&self, ask: &PendingAsk, choices: &[Choice]) -> Result<Option<Choice>, GateError>;

    /// Says that the choice has been recorded.
    fn confirm(&self, choice: Choice) -> Result<(), GateError>;

    /// Lists the asks that wait, which may be none.
    fn list(&self, waiting: &[PendingAsk]) -> Result<(), GateError>;

    /// Waits a moment for the person to pick one of the `count` asks that were last listed.
    fn pick(&self, count: usize) -> Result<Pick, GateError>;
}

/// What a person does with a list of asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pick {
    /// They pick the ask at this index.
    Ask(usize),
    /// Nothing so far.
    NotYet,
    /// They leave.
    Quit,
}
