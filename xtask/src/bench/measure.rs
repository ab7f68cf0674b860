//! Timing whole processes.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::TIME;
use crate::e2e::Sandbox;
use crate::process::checked;

/// The peak memory of a process hardly varies.
const MEMORY_ROUNDS: usize = 15;

/// The medians of one contender.
#[derive(Clone, Copy)]
pub(super) struct Figures {
    pub(super) seconds: f64,
    /// Peak resident memory.
    pub(super) mebibytes: f64,
}

/// A program to measure, with its input, in a sandbox of its own.
pub(super) struct Contender {
    pub(super) sandbox: Sandbox,
    program: PathBuf,
    arguments: Vec<String>,
    /// What its output must hold.
    expected: &'static str,
}

impl Contender {
    pub(super) fn new(
        sandbox: Sandbox,
        program: &Path,
        arguments: &[&str],
        input: &str,
        expected: &'static str,
    ) -> Result<Self> {
        fs::write(sandbox.tmp.join("input"), input)?;
        let program = fresh_copy(program, &sandbox.tmp)?;
        let arguments = arguments.iter().map(ToString::to_string).collect();
        Ok(Self { sandbox, program, arguments, expected })
    }

    pub(super) fn toolgate(sandbox: Sandbox, arguments: &[&str], input: &str, expected: &'static str) -> Result<Self> {
        let binary = sandbox.binary.clone();
        Self::new(sandbox, &binary, arguments, input, expected)
    }

    /// From before its start to after its end.
    pub(super) fn seconds(&self) -> Result<f64> {
        self.run(self.sandbox.command(&self.program))
    }

    pub(super) fn mebibytes(&self) -> Result<f64> {
        Ok(self.figures()?.mebibytes)
    }

    /// Of one run. A child is charged with the memory of the process that started it, so a small one has to.
    pub(super) fn figures(&self) -> Result<Figures> {
        let file = self.sandbox.tmp.join("peak");
        let mut time = self.sandbox.command(TIME);
        time.args([OsStr::new("--format=%M"), "--output".as_ref(), file.as_ref(), self.program.as_ref()]);
        let seconds = self.run(time)?;
        Ok(Figures { seconds, mebibytes: fs::read_to_string(file)?.trim().parse::<f64>()? / 1024.0 })
    }

    /// What it printed last.
    pub(super) fn output(&self) -> Result<String> {
        Ok(fs::read_to_string(self.sandbox.tmp.join("output"))?)
    }

    fn run(&self, mut command: Command) -> Result<f64> {
        let (input, output) =
            (File::open(self.sandbox.tmp.join("input"))?, File::create(self.sandbox.tmp.join("output"))?);
        command.args(&self.arguments).stdin(input).stdout(output).stderr(Stdio::inherit());
        let started = Instant::now();
        let status = command.status().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let seconds = started.elapsed().as_secs_f64();
        let (output, program, expected) = (self.output()?, self.program.display(), self.expected);
        ensure!(
            status.success() && output.contains(expected),
            "{program} ({status}) did not say {expected}: {output:.300}"
        );
        Ok(seconds)
    }
}

/// A copy in `folder` that will be read from the disk. A file that was just written stays cached in larger pieces, which
/// adds up to a quarter to the resident memory of its process.
fn fresh_copy(program: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join(program.file_name().context("a program needs a name")?);
    fs::copy(program, &copy)?;
    File::open(&copy)?.sync_all()?;
    checked(Command::new("dd").args(["iflag=nocache", "count=0"]).stdin(File::open(&copy)?))?;
    Ok(copy)
}

/// The figures of contenders that take turns.
pub(super) fn compare(contenders: &[Contender], rounds: usize) -> Result<Vec<Figures>> {
    // This comes first, and warms the caches.
    let memory = take_turns(contenders, rounds.min(MEMORY_ROUNDS), Contender::mebibytes)?;
    let time = take_turns(contenders, rounds, Contender::seconds)?;
    Ok(time.into_iter().zip(memory).map(|(seconds, mebibytes)| Figures { seconds, mebibytes }).collect())
}

/// Each contender's median. Each round starts with another.
pub(super) fn take_turns<C>(contenders: &[C], rounds: usize, sample: impl Fn(&C) -> Result<f64>) -> Result<Vec<f64>> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for turn in (round..round + contenders.len()).map(|turn| turn % contenders.len()) {
            samples[turn].push(sample(&contenders[turn])?);
        }
    }
    Ok(samples.into_iter().map(median).collect())
}

pub(super) fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}
