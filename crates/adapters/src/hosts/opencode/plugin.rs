//! OpenCode's plugin, whose source the binary carries.

use std::path::Path;

use toolgate_domain::ToolCall;

use super::{OpenCode, tools};
use crate::hosts::adapter::{SentCall, ShimFiles, ShimProtocol};

const SOURCE: &str = include_str!("../../../shims/opencode/toolgate.js");

impl ShimProtocol for OpenCode {
    fn files(&self, binary: &Path) -> ShimFiles {
        let literal = serde_json::Value::from(binary.to_string_lossy()).to_string();
        let source = SOURCE.replacen(r#"const BINARY = "toolgate";"#, &format!("const BINARY = {literal};"), 1);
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
        let (_, source) = OpenCode.files(Path::new("/my \"tools\"/`$&\\/toolgate")).entry;
        let declarations: Vec<_> = source.lines().filter(|line| line.starts_with("const BINARY")).collect();
        assert_eq!(declarations, [r#"const BINARY = "/my \"tools\"/`$&\\/toolgate";"#]);
    }
}
