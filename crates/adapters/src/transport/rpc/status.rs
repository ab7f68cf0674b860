//! What is in force in a session, as a status line and as the text of a review.

use std::sync::Arc;

use toolgate_domain::sync::lock;
use toolgate_domain::{GateError, Places, Policy, PolicyFile};

use super::off_thread;
use super::permission::{abbreviate, pattern};
use super::session::Session;
use crate::store::{Listing, StoredApproval};
use crate::terminal::visible;

/// The policy and the approvals, as they are on the disk now.
pub(super) struct Overview {
    policy: Arc<Policy>,
    pub listing: Listing,
}

impl Overview {
    pub(super) async fn read(session: &Arc<Session>) -> Result<Self, GateError> {
        let session = Arc::clone(session);
        off_thread::run(move || Self::of(&session)).await?
    }

    fn of(session: &Session) -> Result<Self, GateError> {
        session.handlers.checks.refresh();
        let policy = session.handlers.policy.active_policy()?;
        Ok(Self { policy, listing: session.backend.approvals.list(&session.start.context(&session.backend.places)) })
    }

    fn is_untrusted(&self, file: &PolicyFile) -> bool {
        file.layer().needs_trust() && !self.policy.files().project_trusted
    }

    fn is_yolo(&self) -> bool {
        self.policy.settings().yolo_mode == Some(true)
    }

    fn problems(&self) -> Vec<String> {
        let faults = self.policy.files().faults.iter().map(|fault| format!("A broken policy allows nothing: {fault}"));
        faults.chain(self.listing.damaged.iter().map(ToString::to_string)).collect()
    }

    fn status(&self) -> String {
        let files = self.policy.files();
        if !files.faults.is_empty() {
            return "toolgate: broken policy, see /permissions".to_owned();
        }
        let rules = files.files.iter().map(|file| file.rule_count()).sum();
        let approvals = self.listing.approvals.len();
        let parts = [
            self.is_yolo().then(|| "yolo".to_owned()),
            Some(count(rules, "rule")),
            (approvals > 0).then(|| count(approvals, "approval")),
            (!self.listing.damaged.is_empty()).then(|| "damaged approvals".to_owned()),
            files.files.iter().any(|file| self.is_untrusted(file)).then(|| "project only tightens".to_owned()),
        ];
        format!("toolgate: {}", parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    }

    pub(super) fn text(&self, places: &Places) -> String {
        let mut lines = self.problems();
        lines.extend(self.is_yolo().then(|| "yoloMode is on: asks are approved without a dialog.".to_owned()));
        lines.push(if self.listing.approvals.is_empty() { "No approvals." } else { "Approvals" }.to_owned());
        lines.extend(self.listing.approvals.iter().map(|stored| format!("  {}", describe(stored, places))));
        for file in &self.policy.files().files {
            let name = file.name(places);
            let note = if self.is_untrusted(file) { " (not trusted: they only tighten)" } else { "" };
            lines.extend([String::new(), format!("Rules in {name}{note}")]);
            if let Some(preset) = file.preset() {
                lines.push(format!("  {}; `toolgate init --print {preset}` shows them", file.rule_count()));
                continue;
            }
            lines.extend(file.fallback().map(|rule| format!("  {:5}  whatever no rule matches", rule.action)));
            for run in file.rules().chunk_by(|one, next| (&one.surface, one.action) == (&next.surface, next.action)) {
                let patterns: Vec<_> = run.iter().map(|rule| &*rule.pattern).collect();
                lines.push(format!("  {:5}  {}: {}", run[0].action, run[0].surface, patterns.join(" · ")));
            }
        }
        lines.iter().map(|line| visible(&abbreviate(line, places)).into_owned()).collect::<Vec<_>>().join("\n")
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(super) fn describe(stored: &StoredApproval, places: &Places) -> String {
    format!(
        "{:7}  {}",
        if stored.session.is_some() {
            "session"
        } else if stored.is_for_every_project() {
            "global"
        } else {
            "always"
        },
        pattern(&stored.approval, places)
    )
}

/// Tells the host the session's status if it has changed, and then of any problem.
pub(super) async fn send(session: &Arc<Session>) {
    let session = Arc::clone(session);
    let sending = off_thread::run(move || {
        let mut sent = lock(&session.status);
        let overview = Overview::of(&session)?;
        let status = overview.status();
        if status != *sent {
            session.notify("session/status", "text", &status);
            overview.problems().iter().for_each(|problem| session.warn(&abbreviate(problem, &session.backend.places)));
            *sent = status;
        }
        Ok(())
    });
    sending.await.flatten().unwrap_or_else(|error| tracing::warn!(%error, "cannot send the status"));
}
