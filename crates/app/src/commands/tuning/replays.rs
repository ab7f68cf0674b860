//! The commands that judge many calls.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use toolgate_adapters::check::warn_if_without_file;
use toolgate_adapters::config::own_global_file;
use toolgate_adapters::config::{PolicyLoader, PolicyText};
use toolgate_adapters::log::LogFiles;
use toolgate_adapters::tuning::render::Printer;
use toolgate_adapters::tuning::{CallFile, LogHistory, TestFile, read_tests};
use toolgate_domain::tuning::{History, TestResult, TuningError};
use toolgate_domain::{Layer, PolicySource};
use toolgate_handlers::tuning::{Draft, SuggestLimits, edits_to_adopt};

use super::{Filter, Workbench};
use crate::commands::Exit;

/// Which calls to judge.
#[derive(clap::Args)]
struct Calls {
    /// Read calls in the format of `check --batch` from this file, or from - for standard input, instead of the log
    #[arg(long, value_name = "FILE", conflicts_with_all = ["host", "project", "since", "until"])]
    calls: Option<PathBuf>,
    /// The project root of those calls [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    filter: Filter,
}

impl Calls {
    /// What `learn` makes of the calls, and how many lines of the log were torn.
    fn replay<T>(
        &self,
        bench: &Workbench,
        learn: impl FnOnce(&mut dyn History) -> Result<T, TuningError>,
    ) -> Result<(T, u64), Box<dyn Error>> {
        if let Some(file) = &self.calls {
            return Ok((learn(&mut CallFile::open(file, &bench.project, &bench.places)?)?, 0));
        }
        let mut log = LogHistory::new(LogFiles::of(&bench.places), self.filter.to_log_filter()?);
        Ok((learn(&mut log)?, log.torn()))
    }
}

/// Propose the fewest narrow rules that would have removed the most prompts
///
/// It never proposes a rule for what you refused, a wildcard over an interpreter, a shell or a destructive command, a
/// write where reads were asked, or a rule that would lift a deny or a specific ask.
#[derive(clap::Args)]
pub(crate) struct Suggest {
    /// The most rules to propose
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 25)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=SuggestLimits::MAX_RULES as u64))]
    limit: usize,
    /// The fewest asks that a rule must remove
    #[arg(long, value_name = "COUNT", default_value_t = 2)]
    min_count: u64,
    /// Add the rules to your global policy file, keeping its comments and order
    #[arg(long)]
    apply: bool,
    /// Add only the rules with these numbers
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',', requires = "apply")]
    only: Vec<usize>,
    /// Judge by this file in place of the global and project files, and add the rules to it
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Answer in JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    calls: Calls,
}

impl Suggest {
    pub(super) fn run(self) -> Exit {
        let bench = Workbench::new(self.calls.cwd.as_deref())?;
        let file =
            PolicyText::open(&self.policy.clone().unwrap_or_else(|| own_global_file(&bench.places)), Layer::Global)?;
        let draft = Draft { policy: bench.policy(self.policy.as_deref()), document: &file };
        let limits = SuggestLimits { rules: self.limit, min_count: self.min_count };
        let (found, torn) = self.calls.replay(&bench, |history| bench.tuning().suggest(history, &draft, limits))?;
        let edits = if self.apply { edits_to_adopt(&found.rules, &self.only)? } else { Vec::new() };
        if !edits.is_empty() {
            file.save(&edits)?;
        }
        let mut printer = Printer::new(self.json, &bench.places);
        printer.suggestions(&found, torn, &file, &edits)?;
        printer.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Replay past calls under two policies, and show what changes
///
/// Each policy is a file, which stands in place of the global and project files, or the word `current` for the policy
/// in force, or `starter` for the built-in one.
#[derive(clap::Args)]
pub(crate) struct Diff {
    /// The policy before
    old: PathBuf,
    /// The policy after
    new: PathBuf,
    /// How many calls to show for each change
    #[arg(long, value_name = "COUNT", default_value_t = 5)]
    examples: u16,
    /// Answer in JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    calls: Calls,
}

impl Diff {
    pub(super) fn run(self) -> Exit {
        let bench = Workbench::new(self.calls.cwd.as_deref())?;
        let policy = |name: &Path| -> Arc<dyn PolicySource> {
            match name.to_str() {
                Some("current") => bench.policy(None),
                Some("starter") => Arc::new(PolicyLoader::new(bench.places.clone()).starter()),
                _ => bench.policy(Some(name)),
            }
        };
        let diff = |history: &mut dyn History| {
            bench.tuning().diff(history, policy(&self.old), policy(&self.new), self.examples.into())
        };
        let (differences, torn) = self.calls.replay(&bench, diff)?;
        let mut printer = Printer::new(self.json, &bench.places);
        printer.differences(&differences, torn)?;
        printer.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Check a list of calls against the decisions that you expect
///
/// Each line is {"tool", "input", "expect", "agent"?, "name"?}, where "expect" is a decision or a list of them. The
/// project's policy files count as trusted. A line such as {"files": [".env", "src/"]} replaces the disk with just those
/// files. Exits 1 if a test fails.
#[derive(clap::Args)]
pub(crate) struct Test {
    /// The tests, or - for standard input
    file: PathBuf,
    /// Use this file in place of the global and project files
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The project root [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Answer in JSON
    #[arg(long)]
    json: bool,
}

impl Test {
    pub(super) fn run(self) -> Exit {
        let mut bench = Workbench::new(self.cwd.as_deref())?;
        let file = CallFile::open(&self.file, &bench.project, &bench.places)?;
        let TestFile { tests, disk } = read_tests(file, &bench.places)?;
        if let Some(disk) = disk {
            bench.disk = Arc::new(disk);
        }
        let policy = bench.policy(self.policy.as_deref());
        let agents: BTreeSet<&str> = tests.iter().filter_map(|test| test.past.facts.agent.as_deref()).collect();
        agents.into_iter().try_for_each(|agent| warn_if_without_file(agent, &*policy, &bench.project))?;
        let results = bench.tuning().test(policy, tests)?;
        let mut printer = Printer::new(self.json, &bench.places);
        printer.test_results(&results, &self.file)?;
        printer.flush()?;
        Ok(if results.iter().all(TestResult::passed) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
