//! The way in for the fuzz targets, which cannot start a process for each input.

use std::path::Path;

use toolgate_domain::{Places, ToolCall};

use super::claude::Claude;
use super::codex::Codex;
use super::event::{Dialect, Event, Payload};
use super::gemini::Gemini;

/// The call that each host's module finds in `bytes`, with `folder` as both the working and the home folder.
pub fn calls(bytes: &[u8], folder: &Path) -> Vec<ToolCall> {
    let Ok(mut payload) = Payload::parse(bytes) else { return Vec::new() };
    payload.cwd = Some(folder.to_path_buf());
    let places = Places::under(folder);
    let dialects: [&dyn Dialect; 3] = [&Claude, &Codex, &Gemini { attended: false }];
    let call = |dialect: &dyn Dialect| match dialect.event(&payload, &places) {
        Ok(Event::Call(found)) => Some(found.call),
        Ok(Event::HostPrompt(call)) => Some(call),
        _ => None,
    };
    dialects.into_iter().filter_map(call).collect()
}
