//! The batch format: one `{"tool", "input", "agent"?}` a line, in the standard tool names and fields.

use std::io::{self, BufRead, BufReader, Read, Write};

use serde::Deserialize;
use serde_json::value::RawValue;
use toolgate_domain::typography::{CURLY_QUOTES, USE_STRAIGHT_QUOTES};
use toolgate_domain::{CallFacts, CheckCall, ToolCall};

use super::Answer;
use crate::hosts;

/// The longest line. A 20 MB `write` fits, even with every character escaped once.
pub const MAX_LINE_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
struct Line<'a> {
    tool: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    agent: Option<String>,
}

/// Reads the next line into `line`, and says whether there was one. Of a line past the limit, only enough is kept for
/// [`parse_line`] to refuse it.
pub fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    input.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', line)?;
    if line.len() > MAX_LINE_BYTES && line.last() != Some(&b'\n') {
        input.skip_until(b'\n')?;
    }
    Ok(!line.is_empty())
}

/// Whether a line holds no call and gets no answer: it is blank, or starts with `//`.
pub fn is_blank_or_comment(line: &[u8]) -> bool {
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    text.is_empty() || text.starts_with(b"//")
}

/// The call on one line, or why it cannot be read. `servers` is as for [`hosts::standard_call`].
pub fn parse_line(line: &[u8], servers: &dyn Fn() -> Vec<String>) -> Result<(ToolCall, CallFacts), String> {
    if line.len() > MAX_LINE_BYTES {
        return Err(format!("the line is over the limit of {MAX_LINE_BYTES} bytes"));
    }
    let line = str::from_utf8(line).map_err(|_| "the line is not UTF-8 text; save it as UTF-8")?;
    let line = line.trim_start_matches('\u{feff}').trim_ascii_end();
    if !line.trim_ascii_start().starts_with('{') {
        return Err("the line is not a call: expected an object with \"tool\" and \"input\"".to_owned());
    }
    let Line { tool, input, agent } = serde_json::from_str(line).map_err(|error| not_a_call(line, &error))?;
    Ok((
        hosts::standard_call(&tool, input.unwrap_or(RawValue::NULL), servers),
        CallFacts { agent, ..CallFacts::default() },
    ))
}

fn not_a_call(line: &str, error: &serde_json::Error) -> String {
    let problem = format!("the line is not a call: {error}");
    match line.split_at_checked(error.column().saturating_sub(1)) {
        Some((_, rest)) if rest.starts_with(CURLY_QUOTES) => format!("{problem}; {USE_STRAIGHT_QUOTES}"),
        Some((before, _)) if before.ends_with('\r') => {
            format!("{problem}; end each line with LF or CRLF, not CR alone")
        }
        _ => problem,
    }
}

/// Answers lines, in order and as they come.
pub struct Batch<'a> {
    /// Judges each call.
    pub checker: &'a dyn CheckCall,
    /// The configured MCP servers.
    pub servers: &'a dyn Fn() -> Vec<String>,
    /// Called whenever more input has been waited for. Lines that arrived together may share one look at the disk.
    pub on_new_input: &'a dyn Fn(),
    /// Whether each answer lists its findings.
    pub with_findings: bool,
}

impl Batch<'_> {
    /// Answers every line of `input` that is not blank or a comment. A line that cannot be read gets a deny, and the rest go on.
    pub fn run(&self, input: impl Read, mut output: impl Write) -> io::Result<()> {
        let mut input = BufReader::with_capacity(1 << 16, input);
        let mut line = Vec::new();
        loop {
            let must_wait = !input.buffer().contains(&b'\n');
            if must_wait {
                output.flush()?;
            }
            if !read_line(&mut input, &mut line)? {
                return Ok(());
            }
            if must_wait {
                (self.on_new_input)();
                self.checker.refresh();
            }
            if is_blank_or_comment(&line) {
                continue;
            }
            let call = parse_line(&line, self.servers);
            match call.and_then(|(call, facts)| self.checker.check(call, facts).map_err(|error| error.to_string())) {
                Ok(verdict) if self.with_findings => Answer::full(&verdict).write_line(&mut output)?,
                Ok(verdict) => Answer::brief(&verdict).write_line(&mut output)?,
                Err(cause) => Answer::refusal(cause).write_line(&mut output)?,
            }
        }
    }
}
