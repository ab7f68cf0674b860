//! Approval codes for the calls of a long-running session.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use serde_json::value::RawValue;
use toolgate_domain::{
    Answer, CallFacts, GateError, GatePrompter, HandleCall, Outcome, Places, Prompt, ToolCall, ToolCallContext,
};

use super::prompter::CodePrompter;
use crate::store::CodeFiles;

/// The prompter of a `serve` session whose host has no dialog, so that every ask gets a code.
pub(crate) struct SessionCodes {
    codes: CodeFiles,
    /// The inputs of the calls under way, by the call's id.
    inputs: Mutex<HashMap<Option<String>, Box<RawValue>>>,
}

impl SessionCodes {
    /// A session whose codes are kept in `places`.
    pub(crate) fn new(places: &Places) -> Self {
        Self { codes: CodeFiles::new(Arc::new(places.clone())), inputs: Mutex::default() }
    }

    /// Settles a call through `handler`, whose prompter must be `self`.
    pub(crate) async fn tool_call(
        &self,
        handler: &dyn HandleCall,
        call: ToolCall,
        input: &RawValue,
        facts: CallFacts,
    ) -> Outcome {
        let id = facts.id.clone();
        self.inputs().insert(id.clone(), input.to_owned());
        let outcome = handler.tool_call(call, facts).await;
        self.inputs().remove(&id);
        outcome
    }

    fn inputs(&self) -> MutexGuard<'_, HashMap<Option<String>, Box<RawValue>>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl GatePrompter for SessionCodes {
    fn can_ask(&self) -> bool {
        true
    }

    async fn wait_turn(&self) {}

    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError> {
        let input = self.inputs().remove(&call.id).map_or(Cow::Borrowed(RawValue::NULL), Cow::Owned);
        Ok(CodePrompter { input, ..CodePrompter::new(self.codes.clone()) }.answer(call, prompt))
    }
}
