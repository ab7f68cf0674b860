//! Code for what the table's syntax cannot say. An entry names its scanner, such as `scanner: text::sed`.
//!
//! A scanner may change the roles of the operands, then asks `effects` for the table's answer, and amends that.

mod archives;
mod containers;
mod copying;
mod downloads;
mod fd;
mod find;
pub(super) mod gh;
mod git;
mod grep;
mod interpreters;
mod packages;
mod remote;
mod system;
mod tasks;
mod text;
pub(super) mod wrappers;

use super::parsed_args::ParsedArgs;
use super::{Invocation, effects};

const MAX_WORK: usize = 100_000;

/// The effects of one parse, by the scanner of its subcommand, or else of its program, or else by the table alone.
pub(super) fn scan(args: &mut ParsedArgs<'_>) -> Invocation {
    // Scanners build a tree's filter from the options once for each operand.
    if args.options.len().saturating_mul(args.operands.len()) > MAX_WORK {
        return Invocation { unknown: Some("it has too many options and operands".into()), ..effects::of(args) };
    }
    call(if args.entry.scanner != 0 { args.entry.scanner } else { args.program_entry.scanner }, args)
}

// Defines `call`, with one arm for each scanner that the table names.
include!(concat!(env!("OUT_DIR"), "/scanners.rs"));
