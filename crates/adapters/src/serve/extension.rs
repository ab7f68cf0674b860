//! The Pi extension's files, which the binary carries.

use std::path::Path;

use serde_json::json;

macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../shims/pi/", $name)))),*] };
}

const SOURCES: [(&str, &str); 8] = sources!(
    "index.js",
    "connection.js",
    "places.js",
    "prompts.js",
    "service.js",
    "session.js",
    "subagents.js",
    "tools.js"
);

/// The name and content of each file of the extension that runs `binary`. They go in one folder under Pi's
/// `extensions`.
pub fn pi_extension(binary: &Path) -> Vec<(&'static str, String)> {
    let generated = [
        // As plain modules, the sources are loaded without being compiled first.
        ("package.json", json!({ "name": "toolgate", "private": true, "type": "module" })),
        ("binary.json", json!({ "path": binary.to_string_lossy() })),
    ];
    let sources = SOURCES.into_iter().map(|(name, source)| (name, source.to_owned()));
    sources.chain(generated.map(|(name, content)| (name, format!("{content:#}\n")))).collect()
}
