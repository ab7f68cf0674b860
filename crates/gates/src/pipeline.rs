//! The order in which a call goes through the gates.

use std::borrow::Cow;
use std::sync::Arc;

use toolgate_domain::{
    Approval, AskKey, Direction, FileSystem, FileTool, Gate, GateError, GatePipeline, GateResult, Grant,
    PermissionResolver, Places, Request, Settings, ToolCall, ToolCallContext, ToolCallGateInputs,
};

use crate::analysis::effects::CallEffects;
use crate::analysis::removals;
use crate::confinement::{Plan, SandboxGate};
use crate::context::GateContext;
use crate::gates::self_protection::SelfProtection;
use crate::gates::{environment, external_directory, path, skill_read, tool, tree_scan};

/// Puts a tool call through the skill-read, path, external-directory, tool and environment gates.
pub struct ToolCallPipeline {
    inputs: Arc<dyn ToolCallGateInputs>,
    resolver: Arc<dyn PermissionResolver>,
    disk: Arc<dyn FileSystem>,
    places: Arc<Places>,
    protection: SelfProtection,
    sandbox: Option<SandboxGate>,
}

impl ToolCallPipeline {
    /// Some gates need the resolver to choose what to check, such as which file of a tree is restricted.
    pub fn new(
        inputs: Arc<dyn ToolCallGateInputs>,
        resolver: Arc<dyn PermissionResolver>,
        disk: Arc<dyn FileSystem>,
        places: Arc<Places>,
    ) -> Self {
        Self { inputs, resolver, disk, places, protection: SelfProtection::default(), sandbox: None }
    }

    /// Lets decisions rest on the sandbox where the policy switches it on. Without this, no call can be sandboxed.
    pub fn with_sandbox(self, sandbox: SandboxGate) -> Self {
        Self { sandbox: Some(sandbox), ..self }
    }

    fn run(&self, call: &ToolCallContext, may_walk: bool) -> Result<Vec<GateResult>, GateError> {
        let context = GateContext::new(call, &*self.inputs, &*self.resolver, &*self.disk, &self.places);
        let settings = self.inputs.settings(call);
        let request = with_shell_alias(&call.call, &settings);
        let mut all = Vec::new();
        for request in [&*request].into_iter().chain(&call.call.side_requests) {
            let mut effects = CallEffects::of(request, &settings, &context)?;
            if !may_walk && effects.accesses.iter().any(|access| access.mode.tree.is_some()) {
                return Err(GateError::NeedsWalk);
            }
            effects.analyses.iter_mut().for_each(|analysis| removals::add_risks(analysis, &context));
            let plan = Plan::of(self.sandbox.as_ref(), request, &effects, &context);
            if !plan.as_ref().is_some_and(Plan::is_inside) {
                tree_scan::add_restricted_files(&mut effects, &context);
            }
            let gates = [
                skill_read::gate(&effects, &context),
                path::gate(&effects, &context, &self.protection),
                external_directory::gate(&effects, &context),
                tool::gate(request, &effects, &context),
                environment::gate(&effects),
            ];
            all.reserve(gates.iter().map(Vec::len).sum());
            match plan {
                Some(plan) => all.extend(plan.apply(gates.into_iter().flatten().collect(), &effects, &context)),
                None => all.extend(gates.into_iter().flatten()),
            }
        }
        all.extend(all_edits(&request, &context).map(GateResult::AllEdits));
        Ok(all)
    }
}

impl GatePipeline for ToolCallPipeline {
    fn gates(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError> {
        self.run(call, true)
    }

    fn gates_without_walks(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError> {
        self.run(call, false)
    }
}

/// For a file tool's change, the approval that answers the catch-alls of `write` and `edit` in the whole project. There
/// is none if the agent was started in the home folder or above it.
fn all_edits(request: &Request, context: &GateContext<'_>) -> Option<Approval> {
    let changes_files = matches!(request, Request::Files(files) if files.iter().any(|it| it.tool.direction().writes()));
    (changes_files && !context.home().starts_with(&context.root)).then(|| {
        let catch_all = |tool: FileTool| AskKey { surface: tool.surface().to_owned(), pattern: "*".to_owned() };
        let grant = Grant::Folder(context.root.to_path_buf(), Direction::Write);
        Approval { grant, lifts: vec![catch_all(FileTool::Write), catch_all(FileTool::Edit)] }
    })
}

/// What the call would do. A tool that `shellTools` names runs a command line.
fn with_shell_alias<'c>(call: &'c ToolCall, settings: &Settings) -> Cow<'c, Request> {
    let is_open_to_aliases = matches!(call.request, Request::Other { .. } | Request::Mcp { .. } | Request::Bookkeeping);
    let Some(alias) = settings.shell_alias(&call.tool).filter(|_| is_open_to_aliases) else {
        return Cow::Borrowed(&call.request);
    };
    let folder = alias.workdir_argument.as_ref().and_then(|name| Some((name, call.arguments.get(name)?)));
    Cow::Owned(match (call.arguments.get(&alias.command_argument), folder) {
        (_, Some((name, None))) => Request::Malformed(format!("`{name}` must be text")),
        (Some(Some(line)), folder) => {
            Request::Shell { line: line.clone(), folder: folder.and_then(|(_, it)| it.clone()) }
        }
        _ => Request::Malformed(format!("`{}` must be text", alias.command_argument)),
    })
}

/// Gates `/skill:name`, which the user types and no tool call follows.
#[derive(Debug, Clone, Copy, Default)]
pub struct SkillInputPipeline;

impl GatePipeline for SkillInputPipeline {
    fn gates(&self, call: &ToolCallContext) -> Result<Vec<GateResult>, GateError> {
        Ok(match &call.call.request {
            Request::Skill(name) => vec![skill_read::descriptor(Gate::SkillInput, name).into()],
            _ => Vec::new(),
        })
    }
}
