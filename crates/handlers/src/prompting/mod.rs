//! Who gets to answer an ask, and what effect their answer has. Adapters only carry prompts and answers.

mod approval_codes;
mod authorizer_chain;
mod forwarded_ask;

use std::sync::Arc;

pub(crate) use approval_codes::{CodePrompter, withdraw_unused_approvals};
pub(crate) use authorizer_chain::AuthorizerChain;
pub use forwarded_ask::ForwardedAskHandler;
use toolgate_domain::{GateError, GateHandlerSession, GatePipeline, GateResult, ToolCallContext};

/// A pipeline for a call that has waited: it reads the policy and the approvals again before each pass.
pub(crate) struct Refreshing {
    pub session: Arc<dyn GateHandlerSession>,
    pub pipeline: Arc<dyn GatePipeline>,
}

impl GatePipeline for Refreshing {
    fn gates(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError> {
        self.session.refresh();
        self.pipeline.gates(call)
    }
}
