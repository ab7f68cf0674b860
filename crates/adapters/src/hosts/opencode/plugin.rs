//! OpenCode's plugin, whose source the binary carries.

use serde_json::json;
use toolgate_domain::ToolCall;

use super::{OpenCode, tools};
use crate::hosts::adapter::{SentCall, ShimFiles, ShimProtocol};

const SOURCE: &str = include_str!("../../../shims/opencode/toolgate.js");

impl ShimProtocol for OpenCode {
    fn files(&self, binary: &str, arguments: &[String]) -> ShimFiles {
        let command = format!("const SERVER = {};", json!({ "path": binary, "arguments": arguments }));
        let source = SOURCE.replacen(r#"const SERVER = { path: "toolgate", arguments: ["serve"] };"#, &command, 1);
        ShimFiles { entry: ("plugins/toolgate.js".into(), source), imports: Vec::new() }
    }

    fn read_call(&self, sent: &SentCall<'_>) -> ToolCall {
        tools::call(sent)
    }

    /// A plugin cannot open a dialog, and OpenCode's own is never certain to appear.
    fn has_dialog(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plugin_holds_the_binarys_path_as_text() {
        let (_, source) = OpenCode.files("/my \"tools\"/`$&\\/toolgate", &["serve".to_owned()]).entry;
        let declarations: Vec<_> = source.lines().filter(|line| line.starts_with("const SERVER")).collect();
        assert_eq!(declarations, [r#"const SERVER = {"path":"/my \"tools\"/`$&\\/toolgate","arguments":["serve"]};"#]);
    }
}
