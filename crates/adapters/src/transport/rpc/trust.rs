//! The one question about a project's policy, asked when it would loosen something.

use std::sync::Arc;

use serde_json::Value;
use toolgate_domain::GateError;
use toolgate_domain::sync::lock;
use toolgate_domain::text::sha256;
use toolgate_domain::trust::{TrustReview, TrustStatus};

use super::messages::Reply;
use super::question::{Choice, Kind, Question};
use super::queue::Task;
use super::session::Session;
use super::{off_thread, status};

const TRUST: &str = "trust";

/// Sends the status, and asks about the project's files unless the user has been asked about them as they are.
pub(super) async fn ask_if_due(session: Arc<Session>, Task { turn, cancellation, head_start }: Task) -> Reply {
    status::send(&session).await;
    let review = review(&session).await?;
    drop(head_start);
    if review.is_worth_asking() && lock(&session.asked_to_trust).insert(fingerprint(&review)) {
        let asking = async {
            session.user.wait_for(&turn).await;
            ask(&session, review).await
        };
        cancellation.or_cancelled(asking).await.transpose()?;
    }
    Ok(Value::Null)
}

/// What the project's files would loosen, as they are now.
pub(super) async fn review(session: &Arc<Session>) -> Result<TrustReview, GateError> {
    let session = Arc::clone(session);
    off_thread::run(move || session.backend.trust.review(session.start.root())).await
}

/// Asks, during the caller's turn, and trusts exactly the bytes that `review` was made from.
pub(super) async fn ask(session: &Arc<Session>, review: TrustReview) -> Result<(), GateError> {
    let title = match review.project.status {
        TrustStatus::Changed => "This project's policy has changed. Trust it to loosen yours?",
        _ => "Trust this project's policy to loosen yours?",
    };
    let choices = vec![
        Choice::new(TRUST, 't', "Trust it, until it changes"),
        Choice::new("decline", 'n', "No, let it only tighten"),
    ];
    // A line break in the project's own text must not start a line of the list.
    let lines: Vec<_> = review.lines().iter().map(|line| crate::terminal::visible(line).into_owned()).collect();
    let question = Question { body: lines.join("\n"), ..Question::new(Kind::Trust, title, choices) };
    let chosen = session.user.ask(question, None, &*session.settings().await?).await?.unwrap_or_default();
    let trust = Arc::clone(&session.backend.trust);
    if chosen.choice.as_deref() != Some(TRUST) {
        session.notify("session/declined", "fingerprint", &fingerprint(&review));
    } else if let Err(error) = off_thread::run(move || trust.trust(&review)).await? {
        session.warn(&format!("The project's policy is still not trusted: {error}"));
    }
    status::send(session).await;
    Ok(())
}

fn fingerprint(review: &TrustReview) -> String {
    sha256(format!("{:?}", review.project.pins).as_bytes())[..32].to_owned()
}
