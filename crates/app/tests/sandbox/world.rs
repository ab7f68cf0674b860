//! A small machine for one test: its own mounts, network and processes, a home folder with secrets, and neighbours.

use std::fmt::Debug;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

/// What every made-up secret holds.
pub(crate) const SECRET: &str = "made-up-secret";

/// The conditions under which the sandbox must hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    Root,
    OrdinaryUser,
    /// With Landlock held to this version.
    Abi(u8),
    /// Under a filter that imitates Docker's.
    Docker,
}

pub(crate) const SETTINGS: [Setting; 5] =
    [Setting::Root, Setting::OrdinaryUser, Setting::Abi(2), Setting::Abi(4), Setting::Docker];

pub(crate) struct World {
    /// It holds the namespaces. When its input closes, everything in them is killed.
    holder: Child,
    setting: Setting,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    /// The output of a line that succeeded with no refusal.
    #[track_caller]
    pub(crate) fn ok(&self) -> &str {
        assert!(self.code == Some(0) && !self.stderr.contains("toolgate:"), "{self:#?}");
        self.stdout.trim()
    }

    /// Asserts that the line failed, that nothing leaked, and that the report holds `told`.
    #[track_caller]
    pub(crate) fn refused(&self, told: &str) {
        assert!(
            self.code != Some(0) && !self.stdout.contains(SECRET) && self.stderr.contains(told),
            "{told}: {self:#?}"
        );
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Runs `test` in a new world for each setting.
pub(crate) fn in_every_setting(test: impl Fn(&World)) {
    for setting in SETTINGS.into_iter().filter(|setting| is_root() || *setting != Setting::OrdinaryUser) {
        println!("{setting:?}");
        test(&World::with(setting));
    }
}

impl World {
    pub(crate) fn new() -> Self {
        Self::with(Setting::Root)
    }

    pub(crate) fn with(setting: Setting) -> Self {
        let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sandbox/scripts");
        let mut holder = Command::new("unshare")
            .args(["--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"])
            .args((!is_root()).then_some("--map-root-user"))
            .args([Path::new("bash"), &scripts.join("world.sh"), Path::new(env!("CARGO_BIN_EXE_toolgate"))])
            .arg(env::current_exe().unwrap())
            .arg(if setting == Setting::OrdinaryUser { "65534" } else { "0" })
            .env_clear()
            .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("unshare, from util-linux");
        let mut line = String::new();
        BufReader::new(holder.stdout.take().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n", "the world could not be built");
        Self { holder, setting }
    }

    /// Runs a line of bash in the project, with no sandbox. In it, `sandboxed LINE` runs a line in the sandbox.
    pub(crate) fn outside(&self, line: &str) -> Ran {
        self.run(&["bash", "-c", line], &[])
    }

    pub(crate) fn inside(&self, line: &str) -> Ran {
        self.run(&["sandboxed", line], &[])
    }

    /// As [`Self::inside`], through the [rig](crate::rig) with one of its variables set.
    pub(crate) fn inside_with(&self, variable: &str, value: &str, line: &str) -> Ran {
        self.run(&["sandboxed", line], &[("RIG", "1"), (variable, value)])
    }

    /// Writes the user's policy: the `auto` preset, and these members of `permission`.
    pub(crate) fn policy(&self, permission: &str) {
        let text = format!(r#"{{"extends": ["auto"], "permission": {{{permission}}}}}"#);
        self.run(&["bash", "-c", r#"echo "$0" > ~/.config/toolgate/config.json"#, &text], &[]).ok();
    }

    /// Whether `program` is installed. In CI it must be.
    pub(crate) fn has(&self, program: impl AsRef<str> + Debug) -> bool {
        let is_there = self.outside(program.as_ref()).code == Some(0);
        assert!(is_there || env::var_os("TOOLGATE_COMPARE_ALL").is_none(), "{program:?} fails");
        is_there
    }

    fn run(&self, words: &[&str], variables: &[(&str, &str)]) -> Ran {
        let first = fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.holder.id())).unwrap();
        let mut command = Command::new("nsenter");
        command.args(["--target", first.trim(), "--mount", "--net", "--pid"]);
        command.args(if is_root() { &[][..] } else { &["--user", "--preserve-credentials"] });
        command.args(["setsid", "--wait", "timeout", "--signal=KILL", "150", "env", "--chdir=/mnt/home/app"]);
        let home = env::home_dir().unwrap();
        let mut path = format!("/mnt/bin:/usr/bin:/bin:{}", env::var("PATH").unwrap());
        command.env_clear().env("HOME", "/mnt/home").env("LANG", "C.UTF-8").env("API_TOKEN", SECRET);
        command.env("RUSTUP_HOME", env::var_os("RUSTUP_HOME").unwrap_or(home.join(".rustup").into()));
        match self.setting {
            Setting::Root => {}
            Setting::OrdinaryUser => {
                path = "/mnt/bin:/usr/bin:/bin".to_owned();
                command.args(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
            }
            Setting::Abi(version) => _ = command.env("RIG", "1").env("RIG_ABI", version.to_string()),
            Setting::Docker => _ = command.args(["python3", "/mnt/bin/filter.py", "docker"]),
        }
        let output = command
            .args(words)
            .env("PATH", path)
            .envs(variables.iter().copied())
            .stdin(Stdio::null())
            .output()
            .unwrap();
        // The rig is a test binary, which announces itself.
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace("\nrunning 1 test\n", "");
        Ran { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        drop(self.holder.stdin.take());
        self.holder.wait().unwrap();
    }
}
