//! Claude Code's subagents. Those that a `Workflow` script starts do not come to the hook as calls.

use std::path::Path;

use toolgate_domain::Request;
use unicode_normalization::UnicodeNormalization;

use crate::hosts::settings::read_text;
use crate::hosts::tool_input::{Malformed, ToolInput, within_limit};

/// The subagent that `agent()` starts if the script names none.
const DEFAULT_AGENT: &str = "workflow-subagent";

/// The start of the subagent `name`. Claude Code finds one by the compatibility form of its name.
pub(super) fn subagent(name: &str) -> Request {
    Request::Task(name.nfkc().collect())
}

/// The default subagent, and each that the script names as `agentType: "NAME"`.
pub(super) fn of_workflow(input: &ToolInput<'_>, folder: &Path) -> Result<Vec<Request>, Malformed> {
    let mut script = input.optional("script")?.unwrap_or_default();
    if let Some(file) = input.optional("scriptPath")? {
        script.extend(read_text(&folder.join(file)).map_err(|error| error.to_string())?);
    }
    let quotes = ['"', '\'', '`'];
    let mut names = vec![DEFAULT_AGENT];
    for rest in script.split("agentType").skip(1) {
        let value = rest.trim_start_matches(quotes).trim_start().strip_prefix(':').map(str::trim_start);
        names.extend(value.and_then(|value| value.strip_prefix(quotes)?.split(quotes).next()));
    }
    names.sort_unstable();
    names.dedup();
    within_limit(names.len(), "subagents")?;
    Ok(names.into_iter().map(subagent).collect())
}
