//! The one writer of JSON output. Its text is safe to show on a terminal.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use super::is_deceptive;

/// Writes `value` as one line of JSON.
///
/// JSON requires escapes only for the ASCII controls. This also escapes the other characters that a terminal would obey
/// or hide, such as U+009B and the marks that reverse the direction of text. A parser reads the same value either way.
///
/// ```
/// let mut line = Vec::new();
/// toolgate_adapters::terminal::write_json(&mut line, &["é\u{202e}"]).unwrap();
/// assert_eq!(String::from_utf8(line).unwrap(), "[\"é\\u202e\"]\n");
/// ```
pub fn write_json(output: &mut (impl Write + ?Sized), value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *output, TerminalSafe))?;
    output.write_all(b"\n")
}

struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        let mut written = 0;
        for (at, found) in fragment.match_indices(is_deceptive) {
            writer.write_all(&fragment.as_bytes()[written..at])?;
            found.encode_utf16().try_for_each(|unit| write!(writer, "\\u{unit:04x}"))?;
            written = at + found.len();
        }
        writer.write_all(&fragment.as_bytes()[written..])
    }

    /// In text that is already JSON, tabs and line breaks can only stand between tokens, so they are dropped.
    fn write_raw_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        fragment.split(['\t', '\r', '\n']).try_for_each(|piece| self.write_string_fragment(writer, piece))
    }
}
