//! Code for what the table's syntax cannot say. A scanner may recast a reading's operands, asks `effects` what the
//! table makes of them, and amends that.

mod archives;
mod copying;
mod fd;
mod find;
mod git;
mod git_config;
mod grep;
mod ripgrep_types;
mod system;
mod text;
mod wrappers;

use super::reading::Reading;
use super::{Invocation, effects};

type Scanner = fn(&mut Reading<'_>) -> Invocation;

/// What a reading does, by the scanner of its subcommand, or else of its program, or else by the table alone.
pub(super) fn scan(reading: &mut Reading<'_>) -> Invocation {
    match named(reading.entry.scanner).or_else(|| named(reading.top.scanner)) {
        Some(scanner) => scanner(reading),
        None => effects::of(reading),
    }
}

pub(super) fn named(name: &str) -> Option<Scanner> {
    Some(match name {
        "awk" => text::awk,
        "checksum" => text::checksum,
        "chmod" => system::chmod,
        "compress" => archives::compress,
        "cp" => copying::cp,
        "date" => system::date,
        "dd" => copying::dd,
        "diff" => text::diff,
        "env" => wrappers::env,
        "fd" => fd::fd,
        "find" => find::find,
        "flock" => wrappers::flock,
        "git" => git::git,
        "grep" => grep::grep,
        "jq" => text::jq,
        "ln" => copying::ln,
        "ls" => system::ls,
        "mv" => copying::mv,
        "rg" => grep::rg,
        "sed" => text::sed,
        "shell" => wrappers::shell,
        "strings" => text::strings,
        "su" => wrappers::su,
        "sudo" => wrappers::sudo,
        "tar" => archives::tar,
        "test" => system::test,
        "unzip" => archives::unzip,
        "watch" => wrappers::watch,
        "xargs" => wrappers::xargs,
        "yq" => text::yq,
        "zip" => archives::zip,
        _ => return None,
    })
}
