//! Stands in for the mechanism on systems that have none. Nothing runs.

use std::env::consts::OS;
use std::ffi::OsString;
use std::process::ExitCode;

use toolgate_domain::Policy;
use toolgate_domain::sandbox::{Finished, SandboxError, SandboxedCommand, Unavailable};

use super::Supervision;

fn unavailable() -> Unavailable {
    Unavailable::Platform(match OS {
        "macos" => "macOS",
        "linux" => "this processor",
        other => other,
    })
}

pub(super) fn probe() -> Result<(), Unavailable> {
    Err(unavailable())
}

pub(super) fn run(_: &[OsString], _: &SandboxedCommand, _: &Policy) -> Result<Finished, SandboxError> {
    Err(unavailable().into())
}

pub(super) fn supervise(_: &Supervision<'_>) -> ExitCode {
    ExitCode::FAILURE
}
