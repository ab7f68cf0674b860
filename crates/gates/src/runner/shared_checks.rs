//! Keeps a call's cost from growing with its unknowns times the policy's rules.
//!
//! An unknown path could meet every path rule, and its check lists them all. A script may have thousands of such paths.

use std::collections::HashSet;
use std::sync::Arc;

use toolgate_domain::{AccessIntent, AskKey, Check, PathIntent, PathTarget, PermissionResolver, ToolCallContext};

/// Checks the parts of one call.
pub(super) struct SharedChecks<'a> {
    resolver: &'a dyn PermissionResolver,
    call: &'a ToolCallContext,
    /// The answers to the few intents that say nothing but "unknown".
    unknowns: Vec<(AccessIntent, Check)>,
    lists: HashSet<Arc<[AskKey]>>,
}

impl<'a> SharedChecks<'a> {
    pub(super) fn new(resolver: &'a dyn PermissionResolver, call: &'a ToolCallContext) -> Self {
        Self { resolver, call, unknowns: Vec::new(), lists: HashSet::new() }
    }

    /// The check for `intent`. Checks whose lists of asks are equal get the same list.
    pub(super) fn check(&mut self, intent: &AccessIntent) -> Check {
        let is_unknown = matches!(
            intent,
            AccessIntent::UnknownCommand
                | AccessIntent::Variable(None)
                | AccessIntent::Path(PathIntent { target: PathTarget::Unknown, .. })
        );
        if is_unknown && let Some((_, check)) = self.unknowns.iter().find(|(earlier, _)| earlier == intent) {
            return check.clone();
        }
        let mut check = self.resolver.resolve(self.call, intent);
        if !check.asks.is_empty() {
            match self.lists.get(&check.asks) {
                Some(list) => check.asks = Arc::clone(list),
                None => _ = self.lists.insert(Arc::clone(&check.asks)),
            }
        }
        self.unknowns.extend(is_unknown.then(|| (intent.clone(), check.clone())));
        check
    }
}
