//! `toolgate log`.

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use toolgate_adapters::log::LogFiles;
use toolgate_adapters::tuning::Entries;
use toolgate_adapters::tuning::render::Printer;
use toolgate_domain::Decision;
use toolgate_domain::tuning::LogFilter;
use toolgate_handlers::tuning::{Recent, summarise};

use super::Filter;
use crate::commands::{Exit, places};

/// Show recent decisions, or what causes the most prompts
#[derive(clap::Args)]
pub(crate) struct Log {
    /// How many calls to show, or causes with --summary
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 20)]
    limit: usize,
    /// Go on showing decisions as they are made
    #[arg(short, long, conflicts_with_all = ["summary", "until"])]
    follow: bool,
    /// Count the calls that were allowed, asked and denied, and name what prompts most
    #[arg(long)]
    summary: bool,
    /// Print the log's own lines, or the summary as one object
    #[arg(long)]
    json: bool,
    /// Only calls with these decisions
    #[arg(long, value_delimiter = ',', value_parser = decision_parser(), help_heading = "Filters for the log")]
    decision: Vec<Decision>,
    #[command(flatten)]
    filter: Filter,
}

fn decision_parser() -> impl TypedValueParser<Value = Decision> {
    PossibleValuesParser::new(Decision::ALL.map(Decision::name))
        .try_map(|name| Decision::named(&name).ok_or("no such decision"))
}

impl Log {
    pub(super) fn run(self) -> Exit {
        let places = places()?;
        let filter = LogFilter { decisions: self.decision, ..self.filter.to_log_filter()? };
        let mut entries = Entries::open(LogFiles::of(&places), filter)?;
        let mut printer = Printer::new(self.json, &places);
        if self.summary {
            printer.summary(&summarise(&mut entries, self.limit)?, entries.torn())?;
            printer.flush()?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut recent = Recent::new(self.limit);
        let mut is_empty = !self.follow;
        while let Some(record) = entries.next() {
            recent.add(record?, entries.line());
            is_empty = false;
        }
        recent.into_iter().try_for_each(|(record, line)| printer.entry(&record, &line))?;
        printer.listing_notes(is_empty, entries.torn())?;
        if !self.follow {
            return Ok(ExitCode::SUCCESS);
        }
        loop {
            match entries.next().transpose()? {
                Some(record) if record.is_bypass() => {}
                Some(record) => printer.entry(&record, &entries.line())?,
                None if printer.has_lost_its_reader() => return Ok(ExitCode::SUCCESS),
                None => {
                    printer.flush()?;
                    entries.wait()?;
                }
            }
        }
    }
}
