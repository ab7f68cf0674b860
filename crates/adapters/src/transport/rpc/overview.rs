//! What is in force in a session: the status line, and the review that `/permissions` opens.

use std::sync::Arc;

use serde_json::json;
use toolgate_domain::{GateError, Places, Policy, PolicyFile};

use super::messages::{Reply, RpcError};
use super::permission::{abbreviate, pattern};
use super::prompter::Cancellation;
use super::question::{Choice, Kind, Question};
use super::queue::Turn;
use super::session::Session;
use super::{locked, trust};
use crate::store::{Listing, StoredApproval};
use crate::terminal::visible;

const REVOKE: &str = "revoke";
const REVOKE_SESSION: &str = "revokeSession";
const TRUST: &str = "trust";

/// The policy and the approvals, as they are on the disk now.
struct Overview {
    policy: Arc<Policy>,
    listing: Listing,
}

impl Overview {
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
        let rules = files.files.iter().map(|file| file.rules().len() + usize::from(file.fallback().is_some())).sum();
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

    fn text(&self, places: &Places) -> String {
        let mut lines = self.problems();
        lines.extend(self.is_yolo().then(|| "yoloMode is on: asks are approved without a dialog.".to_owned()));
        lines.push(if self.listing.approvals.is_empty() { "No approvals." } else { "Approvals" }.to_owned());
        lines.extend(self.listing.approvals.iter().map(|stored| format!("  {}", describe(stored, places))));
        for file in &self.policy.files().files {
            let name = file.path().map_or_else(|| "the starter policy".to_owned(), |path| places.abbreviate(path));
            let note = if self.is_untrusted(file) { " (not trusted: they only tighten)" } else { "" };
            lines.extend([String::new(), format!("Rules in {name}{note}")]);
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

fn describe(stored: &StoredApproval, places: &Places) -> String {
    format!("{:7}  {}", if stored.session.is_some() { "session" } else { "always" }, pattern(&stored.approval, places))
}

pub(super) fn warn(session: &Session, text: &str) {
    session.notify("session/notice", "text", &format!("toolgate: {}", visible(text)));
}

/// Tells the host the session's status if it has changed, and then of any problem.
pub(super) fn send_status(session: &Session) {
    let mut sent = locked(&session.status);
    let Ok(overview) = Overview::of(session) else { return };
    let status = overview.status();
    if status != *sent {
        session.notify("session/status", "text", &status);
        overview.problems().iter().for_each(|problem| warn(session, &abbreviate(problem, &session.backend.places)));
        *sent = status;
    }
}

/// Lets the user look and revoke until they close it. The result has the text, for a host that cannot ask.
pub(super) async fn review(session: Arc<Session>, turn: Turn, cancellation: Cancellation) -> Reply {
    if session.start.can_ask {
        cancellation.or_cancelled(browse(&session, turn)).await.transpose().map_err(RpcError::internal)?;
    }
    Ok(json!({ "text": Overview::of(&session).map_err(RpcError::internal)?.text(&session.backend.places) }))
}

async fn browse(session: &Session, turn: Turn) -> Result<(), GateError> {
    session.user.wait_for(&turn).await;
    let places = &session.backend.places;
    loop {
        send_status(session);
        let overview = Overview::of(session)?;
        let approvals = &overview.listing.approvals;
        let of_session: Vec<_> = approvals.iter().filter(|stored| stored.session.is_some()).collect();
        let project = session.backend.trust.review(session.start.root());
        let choices = [
            (true, Choice::new("close", 'q', "Close")),
            (!approvals.is_empty(), Choice::new(REVOKE, 'r', "Revoke an approval")),
            (of_session.len() > 1, Choice::new(REVOKE_SESSION, 's', "Revoke all of this session's approvals")),
            (project.is_worth_asking(), Choice::new(TRUST, 't', "Review the project's policy")),
        ];
        let choices = choices.into_iter().filter_map(|(is_offered, choice)| is_offered.then_some(choice)).collect();
        let question = Question { body: overview.text(places), ..Question::new(Kind::Review, "Permissions", choices) };
        match choose(session, question).await?.as_deref() {
            Some(REVOKE) => {
                let listed = approvals.iter().enumerate();
                let listed = listed
                    .map(|(index, it)| Choice::new(&it.id, None, format!("{}. {}", index + 1, describe(it, places))));
                let chosen = choose(session, Question::new(Kind::Review, "Revoke which?", listed.collect())).await?;
                chosen.iter().for_each(|id| revoke(session, id));
            }
            Some(REVOKE_SESSION) => of_session.iter().for_each(|stored| revoke(session, &stored.id)),
            Some(TRUST) => trust::ask(session, &project).await?,
            _ => return Ok(()),
        }
    }
}

async fn choose(session: &Session, question: Question) -> Result<Option<String>, GateError> {
    Ok(session.user.ask(question, None, &session.settings()).await?.unwrap_or_default().choice)
}

fn revoke(session: &Session, id: &str) {
    if let Err(error) = session.backend.approvals.revoke(id) {
        warn(session, &format!("The approval still holds: {error}"));
    }
}
