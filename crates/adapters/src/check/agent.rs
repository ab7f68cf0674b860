//! The agent that a call is judged as.

use std::io::{self, Write};
use std::path::Path;

use toolgate_domain::PolicySource;

use crate::terminal::visible;

/// Any name is accepted as an agent's, so without a warning a typo would silently drop that agent's rules.
pub fn warn_if_without_file(agent: &str, policies: &dyn PolicySource, root: &Path) -> io::Result<()> {
    if policies.load(root, Some(agent)).files.iter().any(|file| file.layer().is_agent_scoped()) {
        return Ok(());
    }
    let agent = visible(agent);
    writeln!(io::stderr(), "toolgate: no agents/{agent}.md has a `permission`, so this agent has no rules of its own")
}
