use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::tuning::render::Printer;
use toolgate_adapters::tuning::written_policy;
use toolgate_domain::tuning::{self, Severity, WrittenPolicy};

use super::Workbench;
use crate::commands::Exit;

/// Find rules that do not do what they say, and allows that hand over everything
///
/// Exits 1 if there is an error.
#[derive(clap::Args)]
pub(crate) struct Lint {
    /// Policy files [default: the global ones, the project's, and those of all agents]
    files: Vec<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// The project root [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Answer in JSON
    #[arg(long)]
    json: bool,
}

impl Lint {
    pub(super) fn run(self) -> Exit {
        let bench = Workbench::new(self.cwd.as_deref())?;
        let mut policies = Vec::new();
        for file in &self.files {
            policies.push(written_policy(&std::path::absolute(file)?, &bench.places)?);
        }
        if self.files.is_empty() {
            policies = files_in_force(&bench)?;
        }
        let lints: Vec<_> = policies.iter().flat_map(|policy| bench.tuning().lint(policy)).collect();
        let mut printer = Printer::new(self.json, &bench.places);
        printer.lints(&lints, policies.len())?;
        printer.flush()?;
        let fails = lints.iter().any(|lint| self.strict || lint.severity == Severity::Error);
        Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// What `lint` finds in the files in force at `project`.
pub(crate) fn lints_in_force(project: &Path) -> Result<Vec<tuning::Lint>, Box<dyn Error>> {
    let bench = Workbench::new(Some(project))?;
    Ok(files_in_force(&bench)?.iter().flat_map(|policy| bench.tuning().lint(policy)).collect())
}

fn files_in_force(bench: &Workbench) -> Result<Vec<WrittenPolicy>, Box<dyn Error>> {
    let mut policies = Vec::new();
    for file in PolicyLoader::new(bench.places.clone()).every_file(&bench.project) {
        policies.extend(file.path().map(|path| written_policy(path, &bench.places)).transpose()?);
    }
    Ok(policies)
}
