//! The commands that tune a policy.

mod import;
mod lint;
mod log;
mod replays;
mod rules;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use toolgate::EngineBuilder;
use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::disk::RememberingDisk;
use toolgate_adapters::hosts;
use toolgate_adapters::tuning::parse_moment;
use toolgate_domain::tuning::{Engine, LogFilter};
use toolgate_domain::{
    Breadth, CheckCall, Decision, FileSystem, Host, HostContext, Places, PolicySource, Wrapping, normalise,
};
use toolgate_gates::ProgramTable;
use toolgate_handlers::tuning::Tuning;

pub(super) use self::lint::lints_in_force;
use super::{Exit, host_parser};
pub(super) use rules::add_rules_for;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a rule that allows a command, or something on another surface
    ///
    /// The rule goes where it takes effect, but before your narrower asks and denies. Comments are kept.
    Allow(rules::AddRule),
    /// Add a rule that asks first
    Ask(rules::AddRule),
    /// Add a rule that denies
    Deny(rules::AddRule),
    Policy(rules::ShowPolicy),
    Log(log::Log),
    Suggest(replays::Suggest),
    Diff(replays::Diff),
    Lint(lint::Lint),
    Test(replays::Test),
    Import(import::Import),
}

impl Command {
    pub(crate) fn run(self) -> Exit {
        match self {
            Self::Allow(rule) => rule.run(Decision::Allow),
            Self::Ask(rule) => rule.run(Decision::Ask),
            Self::Deny(rule) => rule.run(Decision::Deny),
            Self::Policy(policy) => policy.run(),
            Self::Log(log) => log.run(),
            Self::Suggest(suggest) => suggest.run(),
            Self::Diff(diff) => diff.run(),
            Self::Lint(lint) => lint.run(),
            Self::Test(test) => test.run(),
            Self::Import(import) => import.run(),
        }
    }
}

/// Which part of the log to read.
#[derive(clap::Args)]
#[command(next_help_heading = "Filters for the log")]
struct Filter {
    /// Only calls from these hosts
    #[arg(long, value_delimiter = ',', value_parser = host_parser(hosts::all().chain([Host::Other])))]
    host: Vec<Host>,
    /// Only calls in projects at or below this folder
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
    /// Only calls from this time on: 30m, 2h or 7d ago, 2026-03-01, or 2026-03-01T14:00
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    since: Option<SystemTime>,
    /// Only calls before this time
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    until: Option<SystemTime>,
}

impl Filter {
    fn to_log_filter(&self) -> Result<LogFilter, Box<dyn Error>> {
        // A host names a project as it was started, with or without its links, and the folder may be gone by now.
        let mut projects = Vec::new();
        if let Some(folder) = &self.project {
            projects.push(normalise(&std::path::absolute(folder)?));
            projects.extend(folder.canonicalize());
        }
        Ok(LogFilter {
            decisions: Vec::new(),
            hosts: self.host.clone(),
            projects,
            since: self.since,
            until: self.until,
        })
    }
}

/// The real engine and disk, in one project.
struct Workbench {
    places: Arc<Places>,
    disk: Arc<dyn FileSystem>,
    project: PathBuf,
    breadth: Breadth<'static>,
}

impl Workbench {
    fn new(cwd: Option<&Path>) -> Result<Self, Box<dyn Error>> {
        Ok(Self {
            places: super::places()?,
            disk: Arc::new(RememberingDisk::default()),
            project: super::project_root(cwd)?,
            breadth: Breadth::new(&ProgramTable),
        })
    }

    fn tuning(&self) -> Tuning<'_> {
        Tuning { engine: self, disk: &*self.disk, breadth: &self.breadth, places: &self.places, project: &self.project }
    }

    /// The policy in force, or `file` in its place.
    fn policy(&self, file: Option<&Path>) -> Arc<dyn PolicySource> {
        let places = Arc::clone(&self.places);
        Arc::new(match file {
            Some(file) => PolicyLoader::only(places, file),
            None => PolicyLoader::new(places),
        })
    }
}

impl Engine for Workbench {
    fn checker(&self, policy: Arc<dyn PolicySource>, context: HostContext) -> Arc<dyn CheckCall> {
        EngineBuilder::new(Arc::clone(&self.places))
            .policies(policy)
            .disk(self.disk.clone())
            .start(HostContext { wrapping: Wrapping::Assumed, ..context })
            .checks
    }
}
