//! Judges one command under the policy of whoever runs it: `cargo run --example check`.

use toolgate::Engine;
use toolgate::domain::{Host, HostContext, ToolCall};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = Engine::builder()?.stored_approvals().start(HostContext::new(Host::Other, std::env::current_dir()?));
    let verdict = engine.check(ToolCall::shell("git status && cat .env"))?;
    for finding in verdict.non_silent() {
        eprintln!("{:5} {finding}", finding.check.decision);
    }
    Ok(())
}
