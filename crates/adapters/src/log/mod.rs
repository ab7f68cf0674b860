//! The review log: every decision of every host, as JSON lines in the state folder.

mod derived;
mod files;
mod line;
mod reader;
mod redaction;
mod secret_signs;
mod secrets;
mod stored_call;

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};

use toolgate_domain::sync::lock;
use toolgate_domain::{DecisionEvent, DecisionReporter, Places, PolicyView, Resolution, ReviewEntry, ToolCallContext};

pub use derived::Secrets;
pub use files::LogFiles;
use line::Line;
pub use reader::LogReader;
pub use secrets::mask;

/// The default of `reviewLogFieldMaxWidth`.
const DEFAULT_FIELD_WIDTH: usize = 1000;
/// How many unanswered requests are remembered. A host never reports the answer given in its own dialog.
const MAX_WAITING: usize = 4096;

/// Writes the review log. If writing fails, the entry is lost and the decision stands.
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

    /// Returns whether the request was already waiting for an answer, and records whether it `waits` now.
    fn has_waited(&self, request_id: &str, waits: bool) -> bool {
        let mut waiting = lock(&self.waiting);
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
        let width = settings.review_log_field_width.unwrap_or(DEFAULT_FIELD_WIDTH);
        let line = Line::new(call, entry, waited, width, &self.places).to_bytes();
        // A host may take anything on standard error for the hook's answer, so it is `doctor` that reports a broken log.
        if let Err(error) = line.and_then(|line| LogFiles::of(&self.places).append(&line)) {
            tracing::warn!(%error, "cannot write the review log");
        }
    }

    fn emit(&self, _call: &ToolCallContext, _event: &DecisionEvent) {}
}

/// Logs an answer that came after its call had ended, as in `toolgate approve`. A call that is not in the log gets no
/// entry.
pub fn log_late_answer(places: &Places, request_id: &str, resolution: Resolution) -> io::Result<()> {
    let log = LogFiles::of(places);
    let mut reader = LogReader::open(log.clone())?;
    while let Some(record) = reader.next_record()? {
        if record.request_id == request_id && record.opens_call() {
            return log.append(&serde_json::from_slice::<Line>(reader.line())?.answered(resolution).to_bytes()?);
        }
    }
    Ok(())
}
