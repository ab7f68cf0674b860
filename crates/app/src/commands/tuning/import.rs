//! `toolgate import`.

use std::path::PathBuf;
use std::process::ExitCode;

use toolgate_adapters::config::{PolicyText, own_global_file, own_project_file};
use toolgate_adapters::hosts;
use toolgate_adapters::tuning::import::Source;
use toolgate_adapters::tuning::render::Printer;
use toolgate_domain::{Host, Layer};
use toolgate_handlers::tuning::Draft;

use super::Workbench;
use crate::commands::{Exit, host_parser};

/// Turn a host's own permission settings into a policy
///
/// On that host the result is never looser than those settings, and it lifts no deny or specific ask of the policy that it goes into.
/// Each rule that cannot be carried over is listed. Nothing is written without --apply.
#[derive(clap::Args)]
pub(crate) struct Import {
    /// Whose settings
    #[arg(value_parser = host_parser(hosts::with_own_rules()))]
    host: Host,
    /// The host's settings files [default: the user's]
    files: Vec<PathBuf>,
    /// Import the settings that this project shares, into its .toolgate/config.json
    #[arg(long, conflicts_with = "policy")]
    project: bool,
    /// Import into this file, instead of your global policy file
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Save the result
    #[arg(long)]
    apply: bool,
    /// The project root [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Answer in JSON, with the whole text of the resulting policy
    #[arg(long)]
    json: bool,
}

impl Import {
    pub(super) fn run(self) -> Exit {
        let bench = Workbench::new(self.cwd.as_deref())?;
        let Workbench { places, project, .. } = &bench;
        let source = Source::of(self.host).ok_or("toolgate cannot read this host's rules")?;
        let settings = source.read(&self.files, places, project, self.project)?;
        let mut translation = source.translate(&settings, places, self.project.then_some(project))?;
        translation.notes.extend(source.unread(&settings, places, project));
        let file = match self.project {
            true => PolicyText::open(&own_project_file(project), Layer::Project),
            false => PolicyText::open(&self.policy.clone().unwrap_or_else(|| own_global_file(places)), Layer::Global),
        }?;
        source.ensure_private(&settings, file.path(), places, project)?;
        let draft = Draft { policy: bench.policy(self.policy.as_deref()), document: &file };
        let import = bench.tuning().import(translation, &draft)?;
        if self.apply && !import.edits.is_empty() {
            file.save(&import.edits)?;
        }
        let mut printer = Printer::new(self.json, places);
        printer.import(&import, &settings, &file, self.apply)?;
        printer.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}
