//! What the tuning commands print, for people or as JSON. Text from the log or from a file is always escaped.

mod diff;
mod edits;
mod import;
mod lint;
mod log;
mod policy;
mod suggest;
mod test;

use std::io::{self, BufWriter, Stdout, Write};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Value, json};
use toolgate_domain::Places;
use toolgate_domain::tuning::{Coverage, NewRule};

use crate::log::mask;
use crate::terminal::{self, Style};

/// The most characters of a call on one line.
const CALL_WIDTH: usize = 160;

/// Prints reports on standard output.
pub struct Printer<'a> {
    output: BufWriter<Stdout>,
    json: bool,
    style: Style,
    places: &'a Places,
}

impl<'a> Printer<'a> {
    /// Prints JSON, or text for people.
    pub fn new(json: bool, places: &'a Places) -> Self {
        Self { output: BufWriter::new(io::stdout()), json, style: Style::of(&io::stdout()), places }
    }

    /// Whether the output is a pipe or a terminal whose other end has been closed, as after `| head -1`.
    pub fn has_lost_its_reader(&self) -> bool {
        let mut output = [PollFd::new(self.output.get_ref(), PollFlags::OUT)];
        let has_answered = poll(&mut output, Some(&Timespec::default())).is_ok();
        has_answered && output[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }

    /// Writes out what is still buffered.
    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    fn value(&mut self, value: &Value) -> io::Result<()> {
        terminal::write_json(&mut self.output, value)
    }

    fn path(&self, path: &Path) -> String {
        terminal::visible(&self.places.abbreviate(path)).into_owned()
    }

    fn examples(&mut self, examples: &[String]) -> io::Result<()> {
        examples.iter().try_for_each(|call| writeln!(self.output, "        {}", self.style.dim(call_text(call))))
    }

    /// Says what could not be replayed, if anything.
    fn gaps(&mut self, coverage: Coverage, torn: u64) -> io::Result<()> {
        let Coverage { masked, cut, .. } = coverage;
        if masked + cut > 0 {
            writeln!(
                self.output,
                "{} could not be replayed: {masked} masked, {cut} cut.",
                counted(masked + cut, "call")
            )?;
        }
        match torn {
            0 => Ok(()),
            _ => writeln!(self.output, "{}", torn_note(torn)),
        }
    }
}

fn call_text(call: &str) -> String {
    terminal::excerpt(&mask(call), CALL_WIDTH)
}

fn masked(calls: &[String]) -> Vec<String> {
    calls.iter().map(|call| mask(call).into_owned()).collect()
}

fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", part as f64 * 100.0 / whole.max(1) as f64)
}

fn torn_note(torn: u64) -> String {
    format!("Skipped {} of the log.", counted(torn, "torn line"))
}

fn rule_json(rule: &NewRule) -> Value {
    json!({ "surface": rule.surface, "pattern": rule.pattern, "action": rule.action.name() })
}

/// The members of both objects.
fn joined(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

fn coverage_json(coverage: Coverage, torn: u64) -> Value {
    json!({ "replayed": coverage.replayed, "masked": coverage.masked, "cut": coverage.cut, "torn": torn })
}
