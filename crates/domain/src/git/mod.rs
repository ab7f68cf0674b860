//! What toolgate knows of git repositories, and the port through which it learns it.

mod repository;
mod state;
mod tracked;

pub use repository::Repository;
pub use state::{Checkout, GitError, GitState, Head, NoGit, Remote};
pub use tracked::TrackedFiles;
