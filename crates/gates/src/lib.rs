//! The gates and shell analysis of toolgate, a permission engine for AI coding agents.
//!
//! A pipeline turns a call into questions for the policy, and [`GateRunner`] gets the answers, prompting if it must.
//! Nothing here does I/O or needs a runtime. The `embed` example judges whole calls with this crate and
//! `toolgate-domain` alone; the shell analysis is also useful by itself:
//!
//! ```
//! use std::path::Path;
//! use toolgate_domain::{MemoryFileSystem, Places, Settings};
//! use toolgate_gates::shell::{AnalysisContext, analyse};
//!
//! let context = AnalysisContext {
//!     folder: Path::new("/home/me/app"),
//!     places: &Places::under("/home/me"),
//!     settings: &Settings::default(),
//!     replaced_programs: &[],
//!     disk: &MemoryFileSystem::default(),
//!     shells: Default::default(),
//! };
//! let analysis = analyse("tool=rm; echo \"$($tool -r build)\"", context);
//! assert!(analysis.commands.iter().any(|command| command.words().eq(["rm", "-r", "build"])));
//! ```

mod analysis;
mod checks;
mod confinement;
mod context;
mod gates;
mod pipeline;
mod runner;

pub use analysis::programs::ProgramTable;
pub use analysis::shell;
pub use confinement::SandboxGate;
pub use pipeline::{SkillInputPipeline, ToolCallPipeline};
pub use runner::GateRunner;
