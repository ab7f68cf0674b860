//! Code for what the table's syntax cannot say. A scanner may recast a reading's operands, asks `effects` what the
//! table makes of them, and amends that.

mod archives;
mod containers;
mod copying;
mod downloads;
mod fd;
mod find;
mod gh;
mod git;
mod git_config;
mod grep;
mod interpreters;
mod packages;
mod remote;
mod ripgrep_types;
mod system;
mod tasks;
mod text;
mod wrappers;

use super::reading::Reading;
use super::{Invocation, effects};

const MAX_WORK: usize = 100_000;

type Scanner = fn(&mut Reading<'_>) -> Invocation;

/// What a reading does, by the scanner of its subcommand, or else of its program, or else by the table alone.
pub(super) fn scan(reading: &mut Reading<'_>) -> Invocation {
    // Scanners build a tree's filter from the options once for each operand.
    if reading.options.len().saturating_mul(reading.operands.len()) > MAX_WORK {
        return Invocation { unknown: Some("it has too many options and operands".into()), ..effects::of(reading) };
    }
    match named(reading.entry.scanner).or_else(|| named(reading.top.scanner)) {
        Some(scanner) => scanner(reading),
        None => effects::of(reading),
    }
}

pub(super) fn named(name: &str) -> Option<Scanner> {
    Some(match name {
        "after-dashes" => tasks::after_dashes,
        "awk" => text::awk,
        "aws" => containers::aws,
        "cargo" => packages::cargo,
        "chmod" => system::chmod,
        "compress" => archives::compress,
        "container" => containers::container,
        "cp" => copying::cp,
        "curl" => downloads::curl,
        "date" => system::date,
        "dd" => copying::dd,
        "diff" => text::diff,
        "env" => wrappers::env,
        "fd" => fd::fd,
        "find" => find::find,
        "flock" => wrappers::flock,
        "gh-api" => gh::api,
        "gh-assets" => gh::assets,
        "gh-clone" => gh::clone,
        "gh-fields" => gh::fields,
        "git" => git::git,
        "go" => packages::go,
        "grep" => grep::grep,
        "image-build" => containers::image_build,
        "jq" => text::jq,
        "kill" => system::kill,
        "kubectl" => containers::kubectl,
        "line-filter" => interpreters::line_filter,
        "ln" => copying::ln,
        "ls" => system::ls,
        "make" => tasks::make,
        "mv" => copying::mv,
        "netcat" => remote::netcat,
        "nix" => tasks::nix,
        "npm" => packages::npm,
        "package-runner" => packages::runner,
        "package-scripts" => packages::scripts,
        "pod" => containers::pod,
        "python" => interpreters::python,
        "remote-copy" => remote::copy,
        "rg" => grep::rg,
        "rsync" => remote::rsync,
        "scp" => remote::scp,
        "sed" => text::sed,
        "sftp" => remote::sftp,
        "seq" => system::seq,
        "shell" => wrappers::shell,
        "sqlite" => interpreters::sqlite,
        "ssh" => remote::ssh,
        "strings" => text::strings,
        "su" => wrappers::su,
        "sudo" => wrappers::sudo,
        "tar" => archives::tar,
        "test" => system::test,
        "tmux" => tasks::tmux,
        "tr" => system::tr,
        "unzip" => archives::unzip,
        "watch" => wrappers::watch,
        "wget" => downloads::wget,
        "xargs" => wrappers::xargs,
        "yarn-workspace" => packages::yarn_workspace,
        "yq" => text::yq,
        "zip" => archives::zip,
        _ => return None,
    })
}
