//! The binary on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use super::Sandbox;

/// The exit status and the screen, after `keys` are typed.
pub(crate) fn on_terminal(mut command: Command, keys: &str) -> (Option<i32>, String) {
    let user = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    fcntl_setfd(&user, FdFlags::CLOEXEC).and(grantpt(&user)).and(unlockpt(&user)).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let device = rustix::fs::open(ptsname(&user, []).unwrap(), flags, Mode::empty()).unwrap();
    let mut modes = tcgetattr(&device).unwrap();
    modes.local_modes.remove(LocalModes::ECHO);
    tcsetattr(&device, OptionalActions::Now, &modes).unwrap();
    command.env("NO_COLOR", "1").stdin(device.try_clone().unwrap()).stdout(device.try_clone().unwrap()).stderr(device);
    let mut user = File::from(user);
    user.write_all(keys.as_bytes()).unwrap();
    let mut child = command.spawn().unwrap();
    drop(command);
    let mut screen = Vec::new();
    // Linux ends a terminal's output with an error.
    _ = user.read_to_end(&mut screen);
    (child.wait().unwrap().code(), String::from_utf8(screen).unwrap().replace("\r\n", "\n"))
}

pub(crate) fn approve(sandbox: &Sandbox, code: &str, choice: &str) {
    let (status, screen) = on_terminal(sandbox.command(&["approve", code]), &format!("{choice}\n\u{4}"));
    assert_eq!(status, Some(0), "{screen}");
}
