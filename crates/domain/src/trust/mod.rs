//! Trust in a project's policy files. Until the user gives it, they can only tighten.

mod change;
mod ports;
mod review;
mod snapshot;

pub use change::{Change, ChangeKind};
#[cfg(feature = "mocks")]
pub use ports::{MockTrustProject, MockTrustStore};
pub use ports::{TrustProject, TrustStore};
pub use review::{SettingChange, TrustReview};
pub use snapshot::{Pin, ProjectSnapshot, TrustStatus};
