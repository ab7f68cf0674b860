//! How long a session keeps the approvals that no store holds.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails the test")]

use std::sync::Arc;

use toolgate_domain::*;

fn context(id: &str, root: &str) -> HostContext {
    HostContext { session_id: Some(id.into()), ..HostContext::new(Host::Other, root) }
}

fn check(session: &PermissionSession) -> Check {
    let call = session.begin_call(ToolCall::new("skill", Request::Skill("x".into())), CallFacts::default()).unwrap();
    session.resolve(&call, &AccessIntent::Value { surface: "skill".into(), values: vec!["x".into()] })
}

#[test]
fn an_approval_outlasts_a_reload_and_reaches_no_other_session() {
    let (disk, places) = (Arc::new(MemoryFileSystem::default()), Arc::new(Places::under("/home/me")));
    let session = PermissionSession::new(Arc::new(PolicyFiles::default()), disk, places);
    session.activate(context("one", "/app"));
    let grant = Grant::Value { surface: "skill".into(), value: "x".into() };
    session
        .record(&ToolCall::shell(""), &[Approval { grant, lifts: check(&session).asks.to_vec() }], Lifetime::Session)
        .unwrap();
    let is_approved_in = |id, root| {
        session.deactivate();
        session.activate(context(id, root));
        check(&session).basis == Basis::Approval
    };
    assert!(!is_approved_in("two", "/app") && !is_approved_in("one", "/other") && is_approved_in("one", "/app"));
    session.end();
    assert!(!is_approved_in("one", "/app"));
}
