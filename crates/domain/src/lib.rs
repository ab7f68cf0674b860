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
mod check;
mod decision;
pub mod doctor;
mod file_system;
mod gate;
mod host;
mod intent;
mod memory_file_system;
mod path;
mod pending;
mod places;
mod policy;
mod ports;
mod prompt;
mod remedy;
mod report;
mod roles;
mod rule;
mod session;
mod settings;
pub mod shell;
pub mod surface;
mod tree;
pub mod trust;
pub mod tuning;
pub mod typography;
mod verdict;
pub mod wildcard;

pub use approval::*;
pub use call::*;
pub use check::*;
pub use decision::*;
pub use file_system::*;
pub use gate::*;
pub use host::*;
pub use intent::*;
pub use memory_file_system::*;
pub use path::*;
pub use pending::*;
pub use places::*;
pub use policy::*;
pub use ports::*;
pub use prompt::*;
pub use remedy::*;
pub use report::*;
pub use roles::*;
pub use rule::*;
pub use session::*;
pub use settings::*;
pub use surface::FileTool;
pub use tree::*;
pub use verdict::*;
