//! `session/review`: lets the user browse the rules in force and revoke approvals.

use std::sync::Arc;

use serde_json::json;
use toolgate_domain::GateError;

use super::messages::Reply;
use super::question::{Choice, Kind, Question};
use super::queue::{Task, Turn};
use super::session::Session;
use super::status::{self, Overview, describe};
use super::{off_thread, trust};
use crate::store::StoredApproval;

const REVOKE: &str = "revoke";
const REVOKE_SESSION: &str = "revokeSession";
const TRUST: &str = "trust";

/// Lasts until the user closes the review. The result has its text, for a host that cannot ask.
pub(super) async fn review(session: Arc<Session>, Task { turn, cancellation, head_start }: Task) -> Reply {
    drop(head_start);
    if session.start.can_ask {
        cancellation.or_cancelled(browse(&session, turn)).await.transpose()?;
    }
    Ok(json!({ "text": Overview::read(&session).await?.text(&session.backend.places) }))
}

async fn browse(session: &Arc<Session>, turn: Turn) -> Result<(), GateError> {
    session.user.wait_for(&turn).await;
    let places = &session.backend.places;
    loop {
        status::send(session).await;
        let (overview, project) = (Overview::read(session).await?, trust::review(session).await?);
        let approvals = &overview.listing.approvals;
        let of_session: Vec<_> = approvals.iter().filter(|stored| stored.session.is_some()).cloned().collect();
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
                let id = choose(session, Question::new(Kind::Review, "Revoke which?", listed.collect())).await?;
                revoke(session, approvals.iter().filter(|it| id.as_ref() == Some(&it.id)).cloned().collect()).await?;
            }
            Some(REVOKE_SESSION) => revoke(session, of_session).await?,
            Some(TRUST) => trust::ask(session, project).await?,
            _ => return Ok(()),
        }
    }
}

async fn choose(session: &Arc<Session>, question: Question) -> Result<Option<String>, GateError> {
    Ok(session.user.ask(question, None, &*session.settings().await?).await?.unwrap_or_default().choice)
}

async fn revoke(session: &Session, approvals: Vec<StoredApproval>) -> Result<(), GateError> {
    let backend = Arc::clone(&session.backend);
    if let Err(error) = off_thread::run(move || backend.approvals.revoke_each(&approvals)).await? {
        session.warn(&format!("The approval still holds: {error}"));
    }
    Ok(())
}
