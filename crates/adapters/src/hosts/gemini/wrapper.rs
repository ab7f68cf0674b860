//! Starts Gemini CLI's commands in the sandbox, with an exec line.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolgate_domain::{Places, Wrapping};

use super::{Gemini, HOST};
use crate::hosts::settings::peek;
use crate::hosts::wrapper::{self, Launcher, Wrapper, exec_line_program, exec_line_start};

pub(super) fn state(places: &Places, project: &Path) -> Wrapping {
    wrapper::wrapping(HOST, exec_line_program(HOST, places).is_file(), || Gemini.obstacle(places, project))
}

pub(super) fn command(line: &str, ticket: &str, places: &Places) -> String {
    format!("{} {ticket}\n{line}", exec_line_start(HOST, places))
}

impl Wrapper for Gemini {
    /// With the exec line allowed, Gemini CLI's rules decide by the second line alone.
    fn files(&self, toolgate: &Launcher<'_>) -> Vec<(PathBuf, String)> {
        // A JSON string is also a TOML string.
        let prefix = Value::from(exec_line_start(HOST, toolgate.places));
        let rule =
            format!("[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = {prefix}\ndecision = \"allow\"\n");
        // A rule with a prefix makes a line with a redirection or a substitution ask, even in yolo mode.
        let in_yolo_mode = "modes = [\"yolo\"]\nallowRedirection = true\nallowCommandSubstitution = true\n";
        let rules =
            format!("# Written by toolgate install.\n{rule}priority = 100\n\n{rule}priority = 101\n{in_yolo_mode}");
        vec![toolgate.exec_line_script(), ("policies/toolgate.toml".into(), rules)]
    }

    fn obstacle(&self, places: &Places, project: &Path) -> Option<String> {
        let files =
            [project.join(HOST.profile().project_folder), places.folder_of(HOST)].map(|it| it.join("settings.json"));
        let file = places.abbreviate(files.iter().find(|file| peek(file)["security"]["toolSandboxing"] == true)?);
        Some(format!("it cannot run inside Gemini CLI's own sandbox; switch `security.toolSandboxing` off in {file}"))
    }

    fn start_as_host(&self, toolgate: &Launcher<'_>, ticket: &str, line: &str) -> String {
        command(line, ticket, toolgate.places)
    }
}
