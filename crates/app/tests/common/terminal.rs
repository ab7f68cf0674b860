//! The binary on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use super::Sandbox;

/// A running command, with the person's end of its terminal.
pub(crate) struct Terminal {
    child: Child,
    user: File,
    screen: Vec<u8>,
}

impl Terminal {
    /// Starts `command`, with `keys` already typed.
    pub(crate) fn start(mut command: Command, keys: &str) -> Self {
        let user = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&user, FdFlags::CLOEXEC).and(grantpt(&user)).and(unlockpt(&user)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(ptsname(&user, []).unwrap(), flags, Mode::empty()).unwrap();
        let mut modes = tcgetattr(&device).unwrap();
        modes.local_modes.remove(LocalModes::ECHO);
        tcsetattr(&device, OptionalActions::Now, &modes).unwrap();
        command
            .env("NO_COLOR", "1")
            .stdin(device.try_clone().unwrap())
            .stdout(device.try_clone().unwrap())
            .stderr(device);
        let mut user = File::from(user);
        user.write_all(keys.as_bytes()).unwrap();
        Self { child: command.spawn().unwrap(), user, screen: Vec::new() }
    }

    pub(crate) fn press(&mut self, keys: &str) {
        self.user.write_all(keys.as_bytes()).unwrap();
    }

    /// Reads the screen until it ends with `text`.
    pub(crate) fn wait_for(&mut self, text: &str) {
        while !self.screen.ends_with(text.as_bytes()) {
            let mut byte = [0];
            self.user.read_exact(&mut byte).unwrap();
            self.screen.extend(byte);
        }
    }

    /// The exit status and the whole screen.
    pub(crate) fn finish(mut self) -> (Option<i32>, String) {
        // Linux ends a terminal's output with an error.
        _ = self.user.read_to_end(&mut self.screen);
        (self.child.wait().unwrap().code(), String::from_utf8(self.screen).unwrap().replace("\r\n", "\n"))
    }
}

/// The exit status and the screen, after `keys` are typed.
pub(crate) fn on_terminal(command: Command, keys: &str) -> (Option<i32>, String) {
    Terminal::start(command, keys).finish()
}

pub(crate) fn approve(sandbox: &Sandbox, code: &str, choice: &str) {
    let (status, screen) = on_terminal(sandbox.command(&["approve", code]), &format!("{choice}\n\u{4}"));
    assert_eq!(status, Some(0), "{screen}");
}
