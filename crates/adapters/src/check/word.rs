//! A call as it is typed on the command line: a tool's name and one word.

use std::io::{self, Write};

use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use toolgate_domain::{FileTool, Request, ToolCall};

use crate::config::surface_meant_by;
use crate::hosts;

/// Why the command line makes no call.
#[derive(Debug, thiserror::Error)]
pub enum WordError {
    /// The word starts like a JSON object and is none.
    #[error("the input is not JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    /// The tool needs an input, and there is no word.
    #[error("--tool {tool} needs a value: {problem}")]
    NoValue {
        /// The tool's name as given.
        tool: String,
        /// Which field is missing.
        problem: String,
    },
    /// A warning could not be written.
    #[error(transparent)]
    Output(#[from] io::Error),
}

/// The line of bash that has exactly these words, with quotes only where they are needed.
pub fn line_from_words(words: &[impl AsRef<str>]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "-_./:@=+,%".contains(it));
    let quoted =
        |word: &str| if is_plain(word) { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    words.iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// The call of `tool` with `word`. A name that looks like a slip for a known tool gets a line on `warnings`.
pub fn call_from_word(
    tool: &str,
    word: Option<&str>,
    servers: &dyn Fn() -> Vec<String>,
    warnings: &mut impl Write,
) -> Result<ToolCall, WordError> {
    let call = hosts::standard_call(tool, &input_from_word(tool, word)?, servers);
    if let (Request::Malformed(problem), None) = (&call.request, word) {
        return Err(WordError::NoValue { tool: tool.to_owned(), problem: problem.clone() });
    }
    if let Some(meant) = surface_meant_by(tool) {
        writeln!(warnings, "toolgate: {tool:?} is not a known tool; did you mean {meant:?}?")?;
    }
    Ok(call)
}

/// The input for `tool` from one word on the command line: JSON if it is an object, otherwise the tool's main field.
fn input_from_word(tool: &str, word: Option<&str>) -> Result<Box<RawValue>, serde_json::Error> {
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
