//! The traits through which trust is stored and given.

use std::path::Path;

use super::review::TrustReview;
use super::snapshot::ProjectSnapshot;
use crate::StoreError;

/// Reads a project's files, and keeps the user's trust in them.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait TrustStore: Send + Sync {
    /// The project's files as they are now.
    fn snapshot(&self, project_root: &Path) -> ProjectSnapshot;

    /// Trusts the bytes that `project` was read from, whatever the files hold by now.
    fn pin(&self, project: &ProjectSnapshot) -> Result<(), StoreError>;

    /// Forgets the trust in a project, and says whether there was any.
    fn unpin(&self, project_root: &Path) -> Result<bool, StoreError>;
}

/// The handler of trust, as commands and hosts see it.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait TrustProject: Send + Sync {
    /// What trusting the project's files would change.
    fn review(&self, project_root: &Path) -> TrustReview;

    /// Trusts exactly the bytes that were reviewed. Broken files cannot be trusted.
    fn trust(&self, review: &TrustReview) -> Result<(), StoreError>;

    /// Withdraws trust, and says whether there was any.
    fn revoke(&self, project_root: &Path) -> Result<bool, StoreError>;
}
