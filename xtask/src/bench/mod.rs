//! `cargo xtask bench`: toolgate beside its peers, and beside itself with more to do.
//!
//! The contenders of a row take turns, so that a change in the machine's load meets them all. Every answer is checked,
//! so that no failure is timed. No command that is judged is ever run.

mod batch;
mod corpus;
mod hook;
mod log;
mod measure;
mod pi_start;
mod rates;
mod report;
mod sandbox;
mod scaling;
mod serve;
mod trees;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use self::report::Report;
use crate::cache::{Cache, Package};
use crate::e2e::{self, Host, Programs, Sandbox};
use crate::process::checked;
use crate::workspace::{self, Profile};

const RIPPY_VERSION: &str = "0.2.6";
const PREDECESSOR: Package = Package { name: "predecessor", npm: "@gotgenes/pi-permission-system", version: "20.7.3" };
const TIME: &str = "/usr/bin/time";
const CASES: &str = "crates/app/tests/data/cases";

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
enum Row {
    /// `hook claude` beside rippy
    Hook,
    /// `hook claude` with 500 rules
    LargePolicy,
    /// `check --batch` over the corpus, beside pi-permission-system
    Batch,
    /// What each extension adds to Pi's start
    PiStart,
    /// Ten times the command, the rules and the files
    Scaling,
    /// Searches in a monorepo, beside ripgrep's listing of it
    Trees,
    /// `serve`'s memory over a million calls
    Serve,
    /// `log --summary`, `suggest` and `diff` over a million lines made from the corpus
    Log,
    /// How often the corpus prompts, and how many prompts `suggest` removes
    Rates,
    /// `run` beside bubblewrap and sandbox-runtime
    Sandbox,
}

const ROWS_ON_THE_CORPUS: [Row; 3] = [Row::Batch, Row::Log, Row::Rates];

#[derive(clap::Args, Serialize, Deserialize)]
pub(crate) struct Options {
    /// The rows to measure [default: all]
    rows: Vec<Row>,
    /// Measure this binary, and make no release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// The commands for `batch`, `log` and `rates`, one {"command": …} a line, with /home/user for the home folder
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
    /// The policy for `batch` [default: the tests' allowlist.json]
    #[arg(long, value_name = "FILE")]
    allowlist: Option<PathBuf>,
    /// Repeat a hundredth as often: enough to see that it works, too little for figures
    #[arg(long)]
    quick: bool,
}

/// What the measuring needs, all found or installed while there was a network.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    options: Options,
    binary: PathBuf,
    scratch: PathBuf,
    programs: Programs,
    rippy: Option<PathBuf>,
    predecessor: Option<PathBuf>,
    sandbox_peers: Option<sandbox::Peers>,
}

impl Options {
    fn wants(&self, row: Row) -> bool {
        self.selects(row) && (self.corpus.is_some() || !ROWS_ON_THE_CORPUS.contains(&row))
    }

    fn selects(&self, row: Row) -> bool {
        self.rows.is_empty() || self.rows.contains(&row)
    }
}

/// Prints the figures, and says whether every target holds.
pub(crate) fn run(options: Options) -> Result<bool> {
    if let Some(corpus) = &options.corpus {
        corpus.metadata().with_context(|| format!("cannot find {}", corpus.display()))?;
    }
    e2e::ensure_isolation()?;
    checked(Command::new(TIME).arg("--version")).context("install GNU time, which measures memory")?;
    let (cache, scratch) = (Cache::open()?, e2e::scratch()?);
    let needs_pi = options.wants(Row::Batch) || options.wants(Row::PiStart);
    let rippy = options.wants(Row::Hook).then(|| cache.cargo("rippy-cli", RIPPY_VERSION)).transpose()?;
    let setup = Setup {
        binary: workspace::binary(options.binary.as_deref(), Profile::Release)?,
        scratch: scratch.path().to_owned(),
        programs: if needs_pi { Programs::of(Host::Pi, &cache)? } else { Programs::default() },
        rippy: rippy.map(|folder| folder.join("rippy")),
        predecessor: needs_pi.then(|| cache.npm(&PREDECESSOR)).transpose()?.map(|folder| folder.join(PREDECESSOR.npm)),
        sandbox_peers: options.wants(Row::Sandbox).then(|| sandbox::Peers::find(&cache)).transpose()?,
        options,
    };
    Ok(e2e::isolated()?.arg("measure").arg(serde_json::to_string(&setup)?).status()?.success())
}

pub(crate) fn run_inside(setup: &Setup) -> Result<bool> {
    type Measure = fn(&Setup, &mut Report) -> Result<()>;
    let parts: [(&[Row], Measure); 9] = [
        (&[Row::Hook, Row::LargePolicy], hook::measure),
        (&[Row::Batch], batch::measure),
        (&[Row::PiStart], pi_start::measure),
        (&[Row::Scaling], scaling::measure),
        (&[Row::Trees], trees::measure),
        (&[Row::Serve], serve::measure),
        (&[Row::Log], log::measure),
        (&[Row::Rates], rates::measure),
        (&[Row::Sandbox], sandbox::measure),
    ];
    let mut report = Report::default();
    for (_, measure) in parts.iter().filter(|(rows, _)| rows.iter().any(|&row| setup.options.wants(row))) {
        if let Err(error) = measure(setup, &mut report) {
            report.failure(&error)?;
        }
    }
    let skipped = ROWS_ON_THE_CORPUS.into_iter().filter(|&row| setup.options.selects(row) && !setup.options.wants(row));
    for row in skipped.filter_map(|row| row.to_possible_value()) {
        report.heading(format!("`{}` was skipped: it needs --corpus", row.get_name()))?;
    }
    report.finish()
}

impl Setup {
    /// A new scratch user.
    fn sandbox(&self) -> Result<Sandbox> {
        Sandbox::new(&tempfile::tempdir_in(&self.scratch)?.keep(), &self.binary, &self.programs)
    }

    /// A scratch user whose Pi talks to the scripted model.
    fn pi_sandbox(&self) -> Result<Sandbox> {
        let sandbox = self.sandbox()?;
        sandbox.configure_pi(&[])?;
        Ok(sandbox)
    }

    /// How often to do what a full run does `full` times.
    fn times(&self, full: usize) -> usize {
        if self.options.quick { full.div_ceil(100) } else { full }
    }

    fn predecessor(&self) -> Result<&Path> {
        self.predecessor.as_deref().context("pi-permission-system was not installed")
    }
}
