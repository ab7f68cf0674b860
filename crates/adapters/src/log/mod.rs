//! The review log: every decision of every host, as JSON lines in the state folder.

mod files;
mod here_documents;
mod line;
mod reader;
mod redaction;
mod secret_names;
mod secrets;
mod stored_call;

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use toolgate_domain::{DecisionEvent, DecisionReporter, Places, PolicyView, ReviewEntry, ToolCallContext};

pub use files::LogFiles;
use line::Line;
pub use line::harmless_json;
pub use reader::LogReader;
pub use secrets::mask;

/// The default of `reviewLogFieldMaxWidth`.
const FIELD_WIDTH: usize = 1000;
/// A call that is left to its host's dialog waits for ever, so the oldest are forgotten.
const MAX_WAITING: usize = 4096;

/// Writes the review log. Whatever goes wrong costs an entry and nothing else.
pub struct ReviewLog {
    places: Arc<Places>,
    policy: Arc<dyn PolicyView>,
    /// The requests whose last entry said that they were waiting.
    waiting: Mutex<VecDeque<String>>,
}

impl ReviewLog {
    /// A log in the state folder of `places`, which obeys the settings of `policy`. It touches nothing yet.
    pub fn new(places: Arc<Places>, policy: Arc<dyn PolicyView>) -> Self {
        Self { places, policy, waiting: Mutex::default() }
    }

    /// Notes whether the request waits now, and says whether it did before.
    fn has_waited(&self, request_id: &str, waits: bool) -> bool {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = waiting.iter().rposition(|id| id == request_id).and_then(|at| waiting.remove(at)).is_some();
        if waits {
            if waiting.len() == MAX_WAITING {
                waiting.pop_front();
            }
            waiting.push_back(request_id.to_owned());
        }
        waited
    }
}

impl DecisionReporter for ReviewLog {
    fn log(&self, call: &ToolCallContext, entry: &ReviewEntry) {
        let settings = self.policy.active_policy().map(|policy| Arc::clone(policy.settings())).unwrap_or_default();
        if settings.review_log == Some(false) {
            return;
        }
        let waited = self.has_waited(&call.request_id, entry.resolution.is_none());
        let width = settings.review_log_field_width.unwrap_or(FIELD_WIDTH);
        let line = Line::new(call, entry, waited, width, &self.places).to_bytes();
        // Gemini CLI would take a warning on standard error for the hook's answer, so `doctor` reports a broken log.
        _ = line.and_then(|line| LogFiles::of(&self.places).append(&line));
    }

    fn emit(&self, _call: &ToolCallContext, _event: &DecisionEvent) {}
}

/// Logs a no that came after its call was over, as in `toolgate approve`, so that `suggest` heeds it. A call that is
/// not in the log gets no entry.
pub fn log_late_refusal(places: &Places, request_id: &str) -> io::Result<()> {
    let log = LogFiles::of(places);
    let mut reader = LogReader::open(log.clone())?;
    while let Some(record) = reader.next_record()? {
        if record.request_id == request_id && record.opens_call() {
            return log.append(&serde_json::from_slice::<Line>(reader.line())?.refused().to_bytes()?);
        }
    }
    Ok(())
}
