//! What a sandboxed command may do, and the port through which one is run.
//!
//! [`SandboxPolicy`] answers for files, hosts and variables with the policy's own matcher. A mechanism behind the
//! [`Sandbox`] port asks it about each access, and holds the command to its [floor](SandboxPolicy::floor) besides.

mod access;
mod files;
mod git_config;
mod git_files;
mod network;
mod policy;
mod port;
mod refusal;
mod rules;
mod run_outside;
#[cfg(test)]
mod tests;
mod toolchains;
mod variables;
mod writable;
mod zones;

pub use access::{Access, Operation, Permit};
pub use network::Destination;
pub use policy::{SandboxContext, SandboxPolicy, withholds_variable};
#[cfg(feature = "mocks")]
pub use port::MockSandbox;
pub use port::{ExitStatus, Finished, Grants, PathGrant, Sandbox, SandboxError, SandboxedCommand, Unavailable};
pub use refusal::{Refusal, Refusals, Subject, review_entry};
pub use toolchains::{SharedCache, cache_variables, shared_caches};
pub use variables::Variables;
pub use writable::WritablePlaces;
pub use zones::{FloorEntry, PrivateFolders, Project};
