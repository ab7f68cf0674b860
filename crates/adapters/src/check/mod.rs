//! The input and output of `toolgate check`.

mod agent;
pub mod batch;
mod json;
mod report;

pub use agent::warn_if_without_file;
pub use json::Answer;
pub use report::Report;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use toolgate_domain::FileTool;

/// The input for `tool` from one word on the command line: JSON if it is an object, otherwise the tool's main field.
pub fn input_from_word(tool: &str, word: Option<&str>) -> Result<Box<RawValue>, serde_json::Error> {
    let tool = tool.to_lowercase();
    let field = match tool.as_str() {
        // A line of bash may start with `{`.
        "bash" | "powershell" => return to_raw_value(&json!({ "command": word })),
        _ if word.is_some_and(|word| word.trim_start().starts_with("{\"") || word == "{}") => None,
        "skill" | "task" => Some("name"),
        "webfetch" => Some("url"),
        "mcp" => Some("tool"),
        _ if FileTool::named(&tool).is_none() && word.is_some_and(|word| word.starts_with('{')) => None,
        _ => Some("path"),
    };
    match field {
        Some(field) => to_raw_value(&json!({ field: word })),
        None => serde_json::from_str(word.unwrap_or_default()),
    }
}
