//! Describes a call's raw input for an approval code, on the hosts that use codes in place of a dialog.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;
use toolgate_domain::{CodeRoute, Request, ToolCall};

/// Fields of the hosts' own tools that a model rewords on a retry, and that change nothing of what the call does.
const INCIDENTAL: [&str; 4] = ["description", "instruction", "timeout", "timeout_ms"];

/// The route for `call`, which was read from `input`, on a host with no dialog.
pub(crate) fn code_route(call: &ToolCall, input: &RawValue) -> CodeRoute {
    let is_known = !matches!(call.request, Request::Mcp { .. } | Request::Other { .. });
    let input = match serde_json::from_str::<Option<BTreeMap<String, &RawValue>>>(input.get()) {
        Ok(fields) => (fields.into_iter().flatten())
            .filter(|(name, _)| !(is_known && INCIDENTAL.contains(&name.as_str())))
            .map(|(name, value)| (name, canonical(value)))
            .collect(),
        Err(_) => vec![("input".to_owned(), canonical(input))],
    };
    CodeRoute { input, ..CodeRoute::default() }
}

/// A value as text that does not depend on the order of its keys.
fn canonical(raw: &RawValue) -> String {
    match serde_json::from_str(raw.get()) {
        Ok(Value::String(text)) => text,
        Ok(mut value) => {
            value.sort_all_objects();
            value.to_string()
        }
        Err(_) => raw.get().to_owned(),
    }
}
