//! The Pi extension's files, which the binary carries.

use std::path::Path;

use serde_json::json;

macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../shims/pi/", $name)))),*] };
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn the_binarys_path_stays_text() {
        let path = "/my \"tools\"/${x}`\\\n/toolgate";
        let files = BTreeMap::from_iter(pi_extension(Path::new(path)));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&files["binary.json"]).unwrap(), json!({ "path": path }));
    }

    #[test]
    fn every_import_is_node_or_one_of_the_files() {
        for (_, source) in SOURCES {
            for module in
                source.lines().filter(|line| line.starts_with("import ")).filter_map(|line| line.split('"').nth(1))
            {
                let is_carried = SOURCES.iter().any(|(name, _)| module.strip_prefix("./") == Some(name));
                assert!(is_carried || module.starts_with("node:"), "{module}");
            }
        }
    }
}
