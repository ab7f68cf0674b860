//! The commands that add a rule and list the rules.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use toolgate_adapters::check::warn_if_without_file;
use toolgate_adapters::config::{PolicyText, own_global_file, own_project_file};
use toolgate_adapters::tuning::render::Printer;
use toolgate_domain::tuning::NewRule;
use toolgate_domain::{Approval, Decision, Layer, surface};
use toolgate_handlers::tuning::Draft;

use super::Workbench;
use crate::commands::Exit;

#[derive(clap::Args)]
pub(crate) struct AddRule {
    /// The pattern, in quotes if it has a star: 'npm test *'. Several words are joined by spaces
    #[arg(required = true)]
    pattern: Vec<String>,
    /// The surface: bash, read, write, edit, path, external_directory, webfetch, mcp, skill, env, network, or a tool
    #[arg(long, visible_alias = "on", default_value = surface::BASH)]
    surface: String,
    /// What to tell the agent about an ask or a deny
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Add it to this project's .toolgate/config.json, instead of your global file
    #[arg(long, conflicts_with = "policy")]
    project: bool,
    /// Add it to this file, instead of your global file
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Only show the change
    #[arg(long)]
    dry_run: bool,
    /// The project root [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Answer in JSON
    #[arg(long)]
    json: bool,
}

impl AddRule {
    pub(super) fn run(self, action: Decision) -> Exit {
        let bench = Workbench::new(self.cwd.as_deref())?;
        let rule = NewRule {
            reason: self.reason,
            ..NewRule::new(self.surface.to_lowercase(), self.pattern.join(" "), action)
        };
        let target = Target { is_project: self.project, policy: self.policy.as_deref(), is_dry_run: self.dry_run };
        target.add(vec![rule], &bench, self.json)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Adds the allows that say what `approvals` say, to the global file or to the project's.
pub(crate) fn add_rules_for(
    approvals: &[&Approval],
    is_project: bool,
    cwd: Option<&Path>,
) -> Result<(), Box<dyn Error>> {
    let bench = Workbench::new(cwd)?;
    let rules = approvals.iter().map(|approval| bench.tuning().rules_for(approval)).collect::<Result<Vec<_>, _>>()?;
    Target { is_project, policy: None, is_dry_run: false }.add(rules.concat(), &bench, false)
}

/// The file that takes new rules.
struct Target<'a> {
    is_project: bool,
    policy: Option<&'a Path>,
    is_dry_run: bool,
}

impl Target<'_> {
    fn add(&self, rules: Vec<NewRule>, bench: &Workbench, json: bool) -> Result<(), Box<dyn Error>> {
        let file = match self.policy {
            Some(path) => PolicyText::open(path, Layer::Global),
            None if self.is_project => PolicyText::open(&own_project_file(&bench.project), Layer::Project),
            None => PolicyText::open(&own_global_file(&bench.places), Layer::Global),
        }?;
        let draft = Draft { policy: bench.policy(self.policy), document: &file };
        let (mut edits, mut warnings) = (Vec::new(), Vec::new());
        for rule in rules {
            let addition = bench.tuning().add_rule(rule, &draft)?;
            edits.push(addition.edit);
            warnings.extend(addition.warnings);
        }
        if !self.is_dry_run {
            file.save(&edits)?;
        }
        let mut printer = Printer::new(json, &bench.places);
        printer.edits(&file, &edits, &warnings, !self.is_dry_run)?;
        Ok(printer.flush()?)
    }
}

/// Print the rules in force, with the file and line of each
#[derive(clap::Args)]
pub(crate) struct ShowPolicy {
    /// Only the rules that apply to this surface, such as bash
    #[arg(long, visible_alias = "on")]
    surface: Option<String>,
    /// Leave out the rules of the built-in presets
    #[arg(long)]
    no_presets: bool,
    /// Include this agent's files
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The project root [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Answer in JSON
    #[arg(long)]
    json: bool,
}

impl ShowPolicy {
    pub(super) fn run(self) -> Exit {
        let bench = Workbench::new(self.cwd.as_deref())?;
        let source = bench.policy(None);
        self.agent.iter().try_for_each(|agent| warn_if_without_file(agent, &*source, &bench.project))?;
        let mut policy = source.load(&bench.project, self.agent.as_deref());
        policy.files.retain(|file| !self.no_presets || file.preset().is_none());
        let mut printer = Printer::new(self.json, &bench.places);
        printer.policy(&policy, self.surface.as_deref())?;
        printer.flush()?;
        Ok(if policy.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
