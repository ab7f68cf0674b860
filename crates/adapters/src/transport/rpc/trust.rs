//! The one question about a project's policy, asked when it would loosen something.

use std::sync::Arc;

use serde_json::Value;
use toolgate_domain::GateError;
use toolgate_domain::trust::{TrustReview, TrustStatus};

use super::messages::{Reply, RpcError};
use super::prompter::Cancellation;
use super::question::{Choice, Kind, Question};
use super::queue::Turn;
use super::session::Session;
use super::{locked, overview, socket};

const TRUST: &str = "trust";

/// Sends the status, and asks about the project's files unless the user has been asked about them as they are.
pub(super) async fn look_over(session: Arc<Session>, turn: Turn, cancellation: Cancellation) -> Reply {
    overview::send_status(&session);
    let review = session.backend.trust.review(session.start.root());
    if review.is_worth_asking() && locked(&session.asked_to_trust).insert(fingerprint(&review)) {
        let asking = async {
            session.user.wait_for(&turn).await;
            ask(&session, &review).await
        };
        cancellation.or_cancelled(asking).await.transpose().map_err(RpcError::internal)?;
    }
    Ok(Value::Null)
}

/// Asks, during the caller's turn, and trusts exactly the bytes that `review` was made from.
pub(super) async fn ask(session: &Session, review: &TrustReview) -> Result<(), GateError> {
    let title = match review.project.standing {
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
    let chosen = session.user.ask(question, None, &session.settings()).await?.unwrap_or_default();
    if chosen.choice.as_deref() != Some(TRUST) {
        session.notify("session/declined", "fingerprint", &fingerprint(review));
    } else if let Err(error) = session.backend.trust.trust(review) {
        overview::warn(session, &format!("The project's policy is still not trusted: {error}"));
    }
    overview::send_status(session);
    Ok(())
}

fn fingerprint(review: &TrustReview) -> String {
    socket::fingerprint(&format!("{:?}", review.project.pins), 16)
}
