use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::PossibleValuesParser;
use toolgate_adapters::config::{self, NEW_FILE, PolicyLoader, Preset};
use toolgate_adapters::store::{ApprovalFiles, Grants};
use toolgate_adapters::terminal::visible;
use toolgate_domain::Layer;
use toolgate_domain::trust::{TrustProject, TrustStatus};
use toolgate_handlers::trust::TrustHandler;

use super::Exit;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create your policy file, which extends the starter preset
    ///
    /// It overwrites nothing: a file with only settings keeps them. It writes nothing if you have a policy from
    /// pi-permission-system.
    Init {
        /// Print that file instead, or the preset of this name
        #[arg(long, value_name = "PRESET", value_parser = PossibleValuesParser::new(Preset::all().iter().map(Preset::name)))]
        print: Option<Option<String>>,
        /// Extend this preset instead. `auto` runs commands in the sandbox, so it first tests that on this machine
        #[arg(long, conflicts_with = "print", default_value = "starter", value_parser = PossibleValuesParser::new(Preset::all().iter().map(Preset::name)))]
        preset: String,
    },
    Trust(Trust),
    Grants(ListGrants),
    /// Print the JSON Schema of policy files
    Schema,
}

/// Show what this project's policy files would loosen, and trust them as they are now
///
/// Until then, and after a change that could loosen them, they can only tighten your policy. On a terminal it asks first.
#[derive(clap::Args)]
pub(crate) struct Trust {
    /// Only show it
    #[arg(long, conflicts_with_all = ["yes", "revoke"])]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Withdraw the trust
    #[arg(long)]
    revoke: bool,
    /// The project root [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
}

/// List your approvals, revoke them, or turn them into rules
#[derive(clap::Args)]
pub(crate) struct ListGrants {
    /// Those of every project
    #[arg(long, conflicts_with = "cwd")]
    all: bool,
    /// List them as JSON
    #[arg(long, conflicts_with_all = ["revoke", "revoke_all"])]
    json: bool,
    /// Revoke the approvals with these ids
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with = "revoke_all")]
    revoke: Vec<String>,
    /// Turn the approvals with these ids into rules in your global file, which hold in every project
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with_all = ["revoke", "revoke_all", "json"])]
    to_rule: Vec<String>,
    /// With --to-rule, use this project's .toolgate/config.json instead
    #[arg(long, requires = "to_rule")]
    project: bool,
    /// Revoke all that would be listed
    #[arg(long)]
    revoke_all: bool,
    /// The project root [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
}

impl Command {
    pub(crate) fn run(self) -> Exit {
        let output = &mut io::stdout().lock();
        match self {
            Self::Trust(trust) => return trust.run(output),
            Self::Grants(grants) => return grants.run(output),
            Self::Schema => output.write_all(config::schema().as_bytes())?,
            Self::Init { print: Some(name), .. } => {
                let preset = name.as_deref().and_then(Preset::named);
                output.write_all(preset.map_or(NEW_FILE, Preset::text).as_bytes())?;
            }
            Self::Init { print: None, preset } => return init(&preset, output),
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn init(name: &str, output: &mut impl Write) -> Exit {
    let (places, preset) = (super::places()?, Preset::named(name).ok_or("there is no such preset")?);
    let needs_sandbox = preset.file(Layer::Global).settings.sandbox_enabled == Some(true);
    if needs_sandbox {
        super::run::try_sandbox(&places)
            .map_err(|error| format!("nothing was written, as {name} needs the sandbox: {error}"))?;
        writeln!(output, "The sandbox works on this machine.")?;
    }
    let path = places.abbreviate(&config::init(&places, preset)?);
    let base = if name == "starter" { "the starter".to_owned() } else { format!("the {name} preset") };
    writeln!(output, "Wrote {}, which extends {base}. An edit applies to the next call.", visible(&path))?;
    if needs_sandbox {
        writeln!(output, "Run `toolgate install` next, so that your agents start their commands in the sandbox.")?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Trust {
    fn run(self, output: &mut impl Write) -> Exit {
        let (places, root) = (super::places()?, super::project_root(self.cwd.as_deref())?);
        let handler = TrustHandler::new(Arc::new(PolicyLoader::new(Arc::clone(&places))));
        if self.revoke {
            match handler.revoke(&root)? {
                true => writeln!(output, "Trust is withdrawn. The project's files can only tighten your policy.")?,
                false => writeln!(output, "This project was not trusted.")?,
            }
            return Ok(ExitCode::SUCCESS);
        }
        let review = handler.review(&root);
        config::write_review(&review, &places, output)?;
        let is_up_to_date = review.project.status == TrustStatus::Trusted && review.project.changes.is_empty();
        if self.dry_run || is_up_to_date || review.project.status == TrustStatus::NoFiles {
            return Ok(ExitCode::SUCCESS);
        }
        let asks = !self.yes && review.loosens() && review.project.faults.is_empty() && io::stdin().is_terminal();
        if asks && !config::confirm_trust(&mut io::stdin().lock(), &mut io::stderr())? {
            writeln!(output, "Nothing was trusted.")?;
            return Ok(ExitCode::FAILURE);
        }
        handler.trust(&review)?;
        writeln!(output, "\nTrusted until a change could loosen them. `toolgate trust --revoke` undoes this.")?;
        Ok(ExitCode::SUCCESS)
    }
}

impl ListGrants {
    fn run(self, output: &mut impl Write) -> Exit {
        let places = super::places()?;
        let store = ApprovalFiles::new(Arc::clone(&places));
        let everywhere = self.all || !self.revoke.is_empty() || !self.to_rule.is_empty();
        let project = (!everywhere).then(|| super::project_root(self.cwd.as_deref())).transpose()?;
        let grants = Grants::new(store.list_all(), project.map(|root| store.scope(&root)).as_ref());
        if !self.to_rule.is_empty() {
            let grants = grants.with_ids(&self.to_rule)?;
            let approvals: Vec<_> = grants.shown.iter().map(|it| &it.approval).collect();
            super::tuning::add_rules_for(&approvals, self.project, self.cwd.as_deref())?;
            // A project's rule waits for trust, so until then the approval is still needed.
            if !self.project {
                store.revoke_each(&grants.shown)?;
                grants.write_revoked(output)?;
            }
        } else if self.revoke_all || !self.revoke.is_empty() {
            let grants = if self.revoke_all { grants } else { grants.with_ids(&self.revoke)? };
            store.revoke_each(&grants.shown)?;
            grants.write_revoked(output)?;
        } else if self.json {
            grants.write_json(output)?;
        } else {
            grants.write(&places, output)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
