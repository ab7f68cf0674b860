//! Running other programs, and never waiting for one for ever.

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// How long a running program may stay silent.
const TIMEOUT: Duration = Duration::from_secs(60);

/// What a finished program left.
#[derive(Debug)]
pub(crate) struct Output {
    /// `None` if a signal ended it.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "exit status {:?}\n{}{}", self.code, self.stdout, self.stderr)
    }
}

/// The standard output of a build tool, which must succeed and may take its time.
pub(crate) fn checked(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs `command` with no input. Its output goes through files, since its orphans could hold a pipe open.
pub(crate) fn bounded(command: &mut Command, limit: Duration) -> Result<Output> {
    let folder = tempfile::tempdir()?;
    let (stdout, stderr) = (folder.path().join("stdout"), folder.path().join("stderr"));
    command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
    let ended = wait(&mut start(command)?, limit);
    let (stdout, stderr) = (text_of(&stdout)?, text_of(&stderr)?);
    let code = ended.with_context(|| format!("{} printed:\n{stdout}{stderr}", command.get_program().display()))?;
    Ok(Output { code, stdout, stderr })
}

fn start(command: &mut Command) -> Result<Child> {
    command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))
}

fn text_of(file: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned())
}

fn wait(child: &mut Child, limit: Duration) -> Result<Option<i32>> {
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(status.code());
        }
        thread::sleep(Duration::from_millis(10));
    }
    child.kill()?;
    child.wait()?;
    anyhow::bail!("it did not end within {limit:?}")
}

/// A running program that is spoken to in lines. Dropping it ends it.
pub(crate) struct Process {
    child: Child,
    lines: Receiver<String>,
    stderr: tempfile::NamedTempFile,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Result<Self> {
        let stderr = tempfile::NamedTempFile::new()?;
        let mut child = start(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.reopen()?))?;
        let stdout = BufReader::new(child.stdout.take().context("no standard output")?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Self { child, lines, stderr })
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn send(&mut self, line: impl Display) -> Result<()> {
        let stdin = self.child.stdin.as_mut().context("no standard input")?;
        Ok(stdin.write_all(format!("{line}\n").as_bytes())?)
    }

    pub(crate) fn read_line(&mut self) -> Result<String> {
        let stderr = || text_of(self.stderr.path()).unwrap_or_default();
        self.lines.recv_timeout(TIMEOUT).with_context(|| format!("no further line came; stderr:\n{}", stderr()))
    }

    /// Closes its input and waits for its end. The output holds the lines that were not read.
    pub(crate) fn finish(mut self) -> Result<Output> {
        drop(self.child.stdin.take());
        let code = wait(&mut self.child, TIMEOUT)?;
        let rest = std::iter::from_fn(|| self.lines.recv_timeout(Duration::from_secs(1)).ok());
        Ok(Output { code, stdout: rest.map(|line| line + "\n").collect(), stderr: text_of(self.stderr.path())? })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
