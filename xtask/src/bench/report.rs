//! The figures and the verdicts, printed as they come.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;

use super::measure::Figures;

#[derive(Default)]
pub(super) struct Report {
    held: usize,
    missed: usize,
}

impl Report {
    pub(super) fn heading(&self, text: impl Display) -> Result<()> {
        Ok(writeln!(io::stdout(), "\n{text}")?)
    }

    pub(super) fn line(&self, label: &str, text: impl Display) -> Result<()> {
        Ok(writeln!(io::stdout(), "  {label:<46}{text}")?)
    }

    pub(super) fn figures(&self, label: &str, figures: Figures) -> Result<()> {
        self.line(label, format!("{:>10.3} ms {:>8.1} MiB", figures.seconds * 1e3, figures.mebibytes))
    }

    pub(super) fn at_most(&mut self, what: &str, ratio: f64, target: f64) -> Result<()> {
        self.verdict(ratio <= target, format!("{what}: {ratio:.2}x; the target is at most {target}x"))
    }

    pub(super) fn at_least(&mut self, what: &str, ratio: f64, target: f64) -> Result<()> {
        self.verdict(ratio >= target, format!("{what}: {ratio:.2}x; the target is at least {target}x"))
    }

    /// A row that could not be measured misses its target.
    pub(super) fn failure(&mut self, error: &anyhow::Error) -> Result<()> {
        self.verdict(false, format!("not measured: {error:#}"))
    }

    /// Says whether every target holds.
    pub(super) fn finish(self) -> Result<bool> {
        self.heading(format!("{} held, {} missed", self.held, self.missed))?;
        Ok(self.missed == 0)
    }

    pub(super) fn verdict(&mut self, holds: bool, text: String) -> Result<()> {
        *if holds { &mut self.held } else { &mut self.missed } += 1;
        Ok(writeln!(io::stdout(), "  {:<7} {text}", if holds { "holds" } else { "MISSED" })?)
    }
}
