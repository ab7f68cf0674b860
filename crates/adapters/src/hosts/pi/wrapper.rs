//! Starts Pi's commands in the sandbox. Pi has no rules of its own that need to see the line, so the extension simply
//! quotes the line after the wrapper, and nothing more is installed.

use std::path::PathBuf;

use super::Pi;
use crate::hosts::setup::shell_quote;
use crate::hosts::wrapper::{Launcher, Wrapper};

impl Wrapper for Pi {
    fn files(&self, _: &Launcher<'_>) -> Vec<(PathBuf, String)> {
        Vec::new()
    }

    fn start_as_host(&self, toolgate: &Launcher<'_>, ticket: &str, line: &str) -> String {
        toolgate.exec(&format!("exec --ticket {ticket}"), &format!("-c {}", shell_quote(line)))
    }
}
