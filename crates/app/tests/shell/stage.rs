//! A scratch folder in which a real shell can reach nothing but stubs and a few wrappers.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use toolgate_adapters::disk::Disk;
use toolgate_domain::shell::Shell;
use toolgate_domain::{Places, Settings};
use toolgate_gates::shell::{Analysis, AnalysisContext, analyse};

/// The stub that programs call where the analysis may rightly report an unknown command. No other call is excused.
pub(crate) const INDIRECT: &str = "via";
/// Each stub logs its call, and then does this.
pub(crate) const STUBS: [(&str, &str); 5] = [
    (INDIRECT, "exit 0"),
    ("ok", "exit 0"),
    ("no", "exit 1"),
    ("say", r#"printf '%s\n' "$*""#),
    ("take", r#"read -r line && echo "$line" >> "$READ""#),
];
const WRAPPERS: [&str; 9] = ["basename", "bash", "dirname", "realpath", "env", "find", "nice", "timeout", "xargs"];
const FILES: [&str; 6] = ["a.txt", "b.txt", "a b.txt", ".hidden", "sub/c.txt", "sub/a.rs"];

pub(crate) struct Stage {
    _folder: tempfile::TempDir,
    top: PathBuf,
    shell: Shell,
    /// The name of its program.
    program: &'static str,
    /// The home folder, and where programs start.
    work: PathBuf,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StubCall {
    pub(crate) words: Vec<String>,
    pub(crate) folder: PathBuf,
}

#[derive(Debug)]
pub(crate) struct Happened {
    pub(crate) calls: BTreeSet<StubCall>,
    pub(crate) read: BTreeSet<PathBuf>,
    pub(crate) written: BTreeSet<PathBuf>,
}

impl Stage {
    /// `None` without bash 5.2 and the wrappers, as on a plain macOS.
    pub(crate) fn bash() -> Option<Self> {
        let stage = Self::new(Shell::Bash, "bash")?;
        let happened = stage.run("(( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 502 )) && >.orecent");
        (happened.written.len() == 1).then_some(stage)
    }

    /// `None` if `program` or a wrapper is not installed.
    pub(crate) fn new(shell: Shell, program: &'static str) -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (bin, work) = (top.join("bin"), top.join("work"));
        fs::create_dir(&bin).unwrap();
        fs::create_dir_all(work.join("sub")).unwrap();
        for (name, action) in STUBS {
            let log = format!(r#"printf '%s\0' "$#" "$PWD" {name} "$@" >> "$CALLS""#);
            fs::write(bin.join(name), format!("#!/bin/sh\n{log}\n{action}\n")).unwrap();
            fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        for name in WRAPPERS.into_iter().chain([program]) {
            let path =
                std::env::split_paths(&std::env::var_os("PATH")?).map(|it| it.join(name)).find(|it| it.exists())?;
            // Not a link, through which a stray redirect could reach the real program.
            assert!(Command::new("cp").arg(path).arg(bin.join(name)).status().unwrap().success());
        }
        for name in FILES {
            fs::write(work.join(name), format!("{}\n", work.join(name).display())).unwrap();
        }
        Some(Self { _folder: folder, top, work, shell, program })
    }

    pub(crate) fn analyse(&self, program: &str) -> Analysis {
        let places = Places::under(&self.work);
        analyse(
            program,
            AnalysisContext {
                folder: &self.work,
                places: &places,
                settings: &Settings::default(),
                disk: &Disk,
                replaced_programs: &[],
                shells: self.shell.into(),
            },
        )
    }

    /// What `program` prints.
    pub(crate) fn output(&self, program: &str) -> String {
        String::from_utf8(self.command(program).output().unwrap().stdout).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut shell = Command::new(self.top.join("bin").join(self.program));
        shell.env_clear().env("PATH", self.top.join("bin")).env("HOME", &self.work).env("LC_ALL", "C.UTF-8");
        shell.args((self.shell == Shell::Bash).then_some("--norc")).args(["-c", program]);
        shell.current_dir(&self.work).stdin(Stdio::null());
        shell
    }

    pub(crate) fn run(&self, program: &str) -> Happened {
        let [calls, read] = ["calls", "read"].map(|name| self.top.join(name));
        [&calls, &read].into_iter().for_each(|log| fs::write(log, "").unwrap());
        // Every process inherits this copy of the pipe, so `output` also waits for those in the background.
        self.command(&format!("exec 9>&1\n{program}")).env("CALLS", &calls).env("READ", &read).output().unwrap();

        let entries = ["", "sub"].into_iter().flat_map(|folder| fs::read_dir(self.work.join(folder)).unwrap());
        let outputs =
            entries.map(Result::unwrap).filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".o"));
        let written: BTreeSet<PathBuf> = outputs.map(|entry| entry.path()).collect();
        written.iter().for_each(|path| fs::remove_file(path).unwrap());
        let read = fs::read_to_string(read).unwrap().lines().map(PathBuf::from).collect();
        Happened { calls: stub_calls(&String::from_utf8_lossy(&fs::read(calls).unwrap())), read, written }
    }
}

fn stub_calls(log: &str) -> BTreeSet<StubCall> {
    let mut fields = log.split_terminator('\0');
    let next = || {
        let (count, folder) = (fields.next()?.parse::<usize>().unwrap(), fields.next()?.into());
        Some(StubCall { folder, words: fields.by_ref().take(count + 1).map(str::to_owned).collect() })
    };
    std::iter::from_fn(next).collect()
}
