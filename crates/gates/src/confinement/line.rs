//! A shell call as the sandbox's questions see it: which of its commands do the work, and what the user has approved.

use std::sync::Arc;

use toolgate_domain::shell::{RuleRequirement, ShellCommand};
use toolgate_domain::{
    AccessIntent, Approval, Approvals, AskKey, Basis, Check, Decision, Finding, Gate, GateDescriptor, Grant, Layer,
    PolicyView, surface,
};

use crate::analysis::effects::CallEffects;
use crate::context::GateContext;

/// Programs that only pass text on, or print what they are given. Any file that one opens, and any command that it
/// starts, is a separate part of the analysis.
const FILTERS: &str = "awk base64 cat column cut echo egrep false fgrep fold grep head jq nl paste printf rev rg sed \
                       sleep sort tac tail tee tr true uniq wc";

/// Builtins that change only the shell, and wrappers that only start the command after them.
const GLUE: &str = ": [ [[ bash break builtin cd command continue dash declare env exec exit export local nice nohup popd \
                    pushd pwd read return set sh shift stdbuf test time timeout unset wait xargs zsh";

/// Whether `command` is the real program behind one of these names.
pub(super) fn is_one_of(names: &str, command: &ShellCommand) -> bool {
    command.hijacked_by.is_none() && names.split(' ').any(|name| name == command.allowed_name())
}

pub(super) struct Line<'a> {
    pub effects: &'a CallEffects,
    pub context: &'a GateContext<'a>,
    pub approvals: Arc<Approvals>,
}

impl<'a> Line<'a> {
    pub(super) fn new(effects: &'a CallEffects, context: &'a GateContext<'a>, view: &dyn PolicyView) -> Self {
        Self { effects, context, approvals: view.approvals(context.call) }
    }

    /// The commands as they were typed, without the other spellings that exist for restrictions to match.
    pub(super) fn commands(&self) -> impl Iterator<Item = &'a Arc<ShellCommand>> + use<'a> {
        self.effects.commands().filter(|command| command.spelling_of.is_none())
    }

    /// The commands that do more than filter text or wrap another command.
    pub(super) fn work(&self) -> impl Iterator<Item = &'a Arc<ShellCommand>> + use<'a> {
        self.commands().filter(|it| it.requirement != RuleRequirement::NoRuleNeeded && !is_one_of(FILTERS, it))
    }

    /// The commands that need no rule of their own, but do work all the same, as `make` does in `sudo make`.
    pub(super) fn inner_work(&self) -> impl Iterator<Item = &'a Arc<ShellCommand>> + use<'a> {
        let needs_no_rule = self.commands().filter(|it| it.requirement == RuleRequirement::NoRuleNeeded);
        needs_no_rule.filter(|it| !is_one_of(FILTERS, it) && !is_one_of(GLUE, it))
    }

    pub(super) fn has_unknowns(&self) -> bool {
        self.effects.analyses.iter().any(|analysis| !analysis.unknowns.is_empty())
            || self.effects.accesses.iter().any(|access| access.resolved().is_none())
            || self.effects.over_limit.is_some()
    }

    /// The one command that does the line's work, if nothing else on the line could make use of a right that it is given.
    pub(super) fn only_command(&self) -> Option<&'a Arc<ShellCommand>> {
        let reads_unseen_files = self.effects.accesses.iter().any(|access| access.mode.tree.is_some());
        let mut work = self.work();
        work.next().filter(|_| work.next().is_none() && !self.has_unknowns() && !reads_unseen_files)
    }

    /// The approvals of this very call, and if `command` is given, those of exactly that command.
    pub(super) fn exact_approvals(&self, command: Option<&Arc<ShellCommand>>) -> Vec<Arc<Approval>> {
        let intent = command.map_or(AccessIntent::UnknownCommand, |it| AccessIntent::Command(Arc::clone(it)));
        let mut covering = self.approvals.covering(self.context.call, &intent);
        covering.retain(|approval| matches!(approval.grant, Grant::Call(_) | Grant::Command(_)));
        covering
    }

    /// What a lasting yes to one of the sandbox's questions is tied to: exactly `command`, or else the whole call.
    pub(super) fn exact_grant(&self, command: Option<&Arc<ShellCommand>>) -> Grant {
        let call = self.context.call;
        command.and_then(|it| Grant::for_exact_command(it, call)).unwrap_or_else(|| Grant::Call(call.as_exact()))
    }
}

/// One of the sandbox's own questions.
pub(super) struct Question {
    pub about: GateDescriptor,
    pub basis: Basis,
    /// The ask that a lasting yes would answer, and what it would cover. `None` if the user must be asked each time.
    pub lasting: Option<(AskKey, Grant)>,
}

impl Question {
    /// An ask, unless one of `approvals` has answered it. No allow rule and no `yoloMode` does.
    pub(super) fn into_finding(self, approvals: &[Arc<Approval>]) -> Finding {
        let Self { about, basis, lasting } = self;
        match lasting {
            Some((key, _)) if approvals.iter().any(|approval| approval.lifts.contains(&key)) => Finding {
                about: GateDescriptor { gate: Gate::Tool, ..about },
                check: Check::new(Decision::Allow, Basis::Approval, surface::BASH),
            },
            lasting => {
                let (key, grant) = lasting.unzip();
                let check =
                    Check { asks: key.into_iter().collect(), ..Check::new(Decision::Ask, basis, surface::BASH) };
                Finding { about: GateDescriptor { gate: Gate::Sandbox, grant, ..about }, check }
            }
        }
    }
}

/// Whether `check` defers only because nobody has said otherwise. A defer that the user wrote for this very command, or
/// that stands for one of the host's own asks, is deliberate.
pub(super) fn is_default_defer(check: &Check) -> bool {
    let is_default = |rule: &toolgate_domain::Rule| {
        rule.origin.layer != Layer::Host && (rule.is_catch_all() || rule.origin.preset.is_some())
    };
    check.decision == Decision::Defer && check.rule.as_ref().is_none_or(is_default)
}

/// Whether an administrator's file switches the sandbox on.
pub(super) fn is_required(context: &GateContext<'_>) -> bool {
    let policy = context.inputs.policy(context.call);
    policy.files().files.iter().any(|file| file.layer() == Layer::Admin && file.settings.sandbox_enabled == Some(true))
}
