//! What `toolgate trust` says and asks.

use std::io::{self, BufRead, Write};

use toolgate_domain::Places;
use toolgate_domain::trust::{TrustReview, TrustStatus};

use crate::terminal::visible;

/// Shows the project's files, and everything that trusting them changes. Nothing is cut: all of it will be trusted.
pub fn write_review(review: &TrustReview, places: &Places, output: &mut impl Write) -> io::Result<()> {
    let project = &review.project;
    let folder = places.abbreviate(&project.folder);
    let status = match &project.status {
        TrustStatus::NoFiles => return writeln!(output, "There are no policy files at or above {}.", visible(&folder)),
        TrustStatus::Untrusted | TrustStatus::Damaged(_) => "not trusted",
        TrustStatus::Changed => "changed since you trusted them",
        TrustStatus::Trusted if project.changes.is_empty() => "trusted",
        TrustStatus::Trusted => "still trusted, as no change loosens them",
    };
    writeln!(output, "The policy files of {} ({status}):", visible(&folder))?;
    for pin in &project.pins {
        writeln!(
            output,
            "  {}",
            visible(&places.abbreviate(pin.path.strip_prefix(&project.folder).unwrap_or(&pin.path)))
        )?;
    }
    let (lines, settings, outer) = (review.rule_lines(), review.setting_lines(), review.outer_lines());
    let mut faults: Vec<_> = project.faults.iter().map(ToString::to_string).collect();
    if let TrustStatus::Damaged(damage) = &project.status {
        faults.push(damage.clone());
    }
    if lines.is_empty() && settings.is_empty() && outer.is_empty() && project.faults.is_empty() {
        writeln!(output, "\nThey only tighten your policy, so they apply without being trusted.")?;
    }
    let sections = [
        ("Changes since you trusted them", review.change_lines()),
        ("Rules that can loosen your policy", lines),
        ("Settings that need trust", settings),
        ("With trust, they replace the files further up", outer),
        ("Errors", faults),
    ];
    for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(output, "\n{heading}:")?;
        lines.iter().try_for_each(|line| writeln!(output, "  {}", visible(line)))?;
    }
    Ok(())
}

/// Asks a person. Anything but a yes is a no.
pub fn confirm_trust(input: &mut impl BufRead, output: &mut impl Write) -> io::Result<bool> {
    write!(output, "\nTrust these files as they are now? [y/N] ")?;
    output.flush()?;
    let mut answer = String::new();
    input.read_line(&mut answer)?;
    Ok(["y", "yes"].iter().any(|yes| answer.trim().eq_ignore_ascii_case(yes)))
}
