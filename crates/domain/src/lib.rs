//! The vocabulary, the policy and the roles of toolgate, a permission engine for AI coding agents.
//!
//! This crate does no I/O: the disk reaches it through [`FileSystem`], and the environment as [`Places`].
//!
//! ```
//! use std::path::Path;
//! use std::sync::Arc;
//! use toolgate_domain::*;
//!
//! let file = PolicyFile::new(Layer::Global, None).with("skill", [("*", Decision::Allow), ("deploy-*", Decision::Deny)]);
//! let places = Arc::new(Places::under("/home/me"));
//! let disk = Arc::new(MemoryFileSystem::default());
//! let policy = Policy::new([file].into_iter().collect(), Path::new("/home/me/app"), places, disk);
//!
//! let call = ToolCall::new("skill", Request::Skill("deploy-prod".into()));
//! let intent = AccessIntent::Value { surface: "skill".into(), values: vec!["deploy-prod".into()] };
//! assert_eq!(policy.check(&call, &intent, &Arc::default).decision, Decision::Deny);
//! ```
//!
//! With the `mocks` feature, every role has a `mockall` mock named after it, such as `MockGatePrompter`.

mod approval;
mod call;
mod decision;
pub mod doctor;
mod fs;
mod git;
mod policy;
mod ports;
mod protection;
mod rule;
mod session;
pub mod shell;
pub mod sync;
pub mod text;
pub mod trust;
pub mod tuning;
pub mod typography;
pub mod wildcard;

pub use approval::{Approval, AskKey, Choice, ExactCall, ExactCommand, Grant, Lifetime, PendingAsk};
pub use call::{
    AccessIntent, CallFacts, FileRequest, FileTool, Hidden, Host, HostContext, HostProfile, PathIntent, PathRules,
    PathSyntax, PathTarget, ProtectedCommand, ProtectedFiles, RegisteredTool, Request, Requester, Search, Skill,
    Source, ToolCall, ToolCallContext, surface,
};
pub use decision::{
    Addition, Answer, Basis, Bypass, Check, DecisionEvent, Evaluation, Finding, ForwardedAsk, Gate, GateDescriptor,
    GateError, GateResult, NonDefaultAsk, Outcome, OverridableBy, PendingCall, Prompt, Remedy, Resolution, ReviewEntry,
    Settlement, Verdict, describe,
};
pub use fs::{
    Direction, EntryKind, EntryTest, FileSystem, FileSystemError, Glob, GlobSyntax, MemoryFileSystem, PathSpellings,
    Places, Tree, TreeFilter, TreeFolders, WalkOptions, WalkStep, below, follow_links, normalise,
};
pub use git::{Checkout, GitError, GitState, Head, NoGit, Remote, Repository, TrackedFiles};
pub use policy::{
    CommandEffects, CommandWrapper, Diagnostic, OperandEffect, Policy, PolicyFile, PolicyFiles, Settings, ShellAlias,
    WrittenRule,
};
pub use ports::{
    ApprovalStore, Approver, AskRoute, Audience, BlockingPool, CheckCall, CodePrefix, CodeRoute, CurrentThread,
    DecisionReporter, GateHandlerSession, GatePipeline, GatePrompter, HandleCall, HandleForwardedAsk, HandleLifecycle,
    HostDialog, PendingAsks, PermissionResolver, PolicySource, PolicyView, PrepareAgent, ProgramCatalog, RunGates,
    SessionApprovalRecorder, StoreError, ToolCallGateInputs, ToolRegistry, Verb,
};
#[cfg(feature = "mocks")]
pub use ports::{
    MockApprovalStore, MockApprover, MockCheckCall, MockDecisionReporter, MockGateHandlerSession, MockGatePipeline,
    MockGatePrompter, MockHandleCall, MockHandleForwardedAsk, MockHandleLifecycle, MockHostDialog, MockPendingAsks,
    MockPermissionResolver, MockPolicySource, MockPolicyView, MockPrepareAgent, MockRunGates,
    MockSessionApprovalRecorder, MockToolCallGateInputs, MockToolRegistry,
};
pub use protection::ProtectedPlaces;
pub use rule::{Decision, Layer, Origin, Rule};
pub use session::PermissionSession;
