use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_adapters::hosts;
use toolgate_domain::Decision::{Allow, Ask, Deny};
use toolgate_domain::*;

use crate::fixture::*;

const SHOWN: &str = "~/other/file.txt";

#[test]
fn each_access_gets_one_decision_with_its_event_and_log_entry() {
    for way in every_way() {
        for (action, resolution) in [(Allow, Resolution::PolicyAllow), (Deny, Resolution::PolicyDeny)] {
            let fixture = Fixture::new(boundary(action));
            assert_eq!(runs(&fixture.call((way.call)(OUTSIDE))), action == Allow);
            assert_eq!(fixture.events_on("external_directory"), [(SHOWN.to_owned(), resolution)]);
            assert_eq!(fixture.logged(), [Some(resolution)]);
            assert_eq!(fixture.logged_at_boundary(), [(SHOWN.to_owned(), action)]);
        }
    }
}

#[test]
fn the_gate_does_not_apply_inside_the_project() {
    for way in every_way() {
        let fixture = Fixture::new(boundary(Deny));
        assert!(runs(&fixture.call((way.call)("notes.txt"))));
        assert_eq!((fixture.events_on("external_directory"), fixture.logged_at_boundary()), (vec![], vec![]));
    }
}

#[test]
fn a_deny_blocks_with_no_prompt_though_other_gates_ask() {
    for way in every_way() {
        let fixture = Fixture::new(boundary(Deny).with("*", [("*", Ask)])).answering([Answer::Once]);
        assert!(reason(fixture.call((way.call)(OUTSIDE))).contains("external_directory \"*\": deny"));
        assert_eq!(fixture.prompt_count(), 0);
    }
}

#[test]
fn several_asks_share_one_prompt() {
    for way in every_way() {
        let fixture = Fixture::new(boundary(Ask).with("*", [("*", Ask)])).answering([Answer::Once]);
        assert!(runs(&fixture.call((way.call)(OUTSIDE))));
        let mut gates: Vec<Vec<Gate>> =
            fixture.record().prompts.iter().map(|it| it.asks.iter().map(|ask| ask.about.gate).collect()).collect();
        gates[0].dedup();
        assert_eq!(gates, [[Gate::ExternalDirectory, Gate::Tool]]);
        assert_eq!(fixture.logged(), [None, Some(Resolution::UserApproved)]);
        assert_eq!(fixture.events_on("external_directory"), [(SHOWN.to_owned(), Resolution::UserApproved)]);
    }
}

#[test]
fn an_ask_with_nobody_to_ask_blocks() {
    for way in every_way() {
        let fixture = Fixture::new(boundary(Ask));
        assert!(reason(fixture.call((way.call)(OUTSIDE))).contains("Nobody can be asked"));
        assert_eq!((fixture.prompt_count(), fixture.logged()), (0, vec![Some(Resolution::ConfirmationUnavailable)]));
    }
}

fn approved_for_session(way: &Way) -> Fixture {
    let fixture = Fixture::new(boundary(Ask)).answering([Answer::Remember(Lifetime::Session)]);
    assert!(runs(&fixture.call((way.call)(OUTSIDE))));
    fixture
}

#[test]
fn a_session_approval_stops_the_second_prompt_for_that_folder() {
    for way in every_way() {
        let fixture = approved_for_session(&way);
        assert!(runs(&fixture.call((way.call)("/home/me/other/next.txt"))));
        assert_eq!(
            fixture.record().prompts[0].approvals[0].grant,
            Grant::Folder("/home/me/other".into(), way.direction)
        );
        assert_eq!(
            fixture.logged(),
            [None, Some(Resolution::UserApprovedForSession), Some(Resolution::SessionApproved)]
        );
    }
}

#[test]
fn a_session_approval_does_not_reach_another_folder() {
    for way in every_way() {
        let fixture = approved_for_session(&way);
        assert!(!runs(&fixture.call((way.call)("/home/me/third/file.txt"))));
        assert_eq!(fixture.prompt_count(), 2);
    }
}

#[test]
fn a_session_approval_reaches_every_tool_in_its_direction_and_none_in_the_other() {
    for approved in every_way() {
        for next in every_way() {
            let is_covered = approved.direction == Direction::Both || approved.direction == next.direction;
            assert_eq!(runs(&approved_for_session(&approved).call((next.call)(OUTSIDE))), is_covered);
        }
    }
}

#[test]
fn a_session_approval_survives_a_reload_but_not_a_shutdown() {
    for way in every_way() {
        let fixture = approved_for_session(&way);
        fixture.engine.lifecycle.reload();
        fixture.engine.lifecycle.start(HostContext::new(hosts::named("pi"), ROOT));
        assert!(runs(&fixture.call((way.call)(OUTSIDE))));
        fixture.engine.lifecycle.shutdown();
        fixture.engine.lifecycle.start(HostContext::new(hosts::named("pi"), ROOT));
        assert!(!runs(&fixture.call((way.call)(OUTSIDE))));
        assert_eq!(fixture.prompt_count(), 2);
    }
}

#[test]
fn a_file_in_the_home_folder_is_offered_alone() {
    let fixture = Fixture::new(boundary(Ask)).answering([Answer::Once]);
    assert!(runs(&fixture.call(ToolCall::file(FileTool::Read, "~/.profile"))));
    assert_eq!(
        fixture.record().prompts[0].approvals[0].grant,
        Grant::File("/home/me/.profile".into(), Direction::Read)
    );
}

struct FailingDisk;

impl FileSystem for FailingDisk {
    fn kind(&self, path: &Path) -> Result<Option<EntryKind>, FileSystemError> {
        Err(FileSystemError::Unreadable { path: path.into(), cause: "the disk is on fire".into() })
    }

    fn link_target(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        self.kind(path).map(|_| path.into())
    }

    fn list(&self, _: &Path) -> Vec<(OsString, EntryKind)> {
        Vec::new()
    }
}

#[test]
fn a_gates_error_blocks() {
    for way in every_way() {
        let fixture = Fixture::on(hosts::named("pi"), boundary(Allow), Arc::new(FailingDisk));
        assert!(reason(fixture.call((way.call)(OUTSIDE))).contains("the disk is on fire"));
        assert_eq!(fixture.logged(), [Some(Resolution::GateError)]);
    }
}

#[test]
fn reading_pis_own_files_is_a_bypass_with_its_log_entry_and_event() {
    let fixture = Fixture::new(boundary(Deny));
    assert!(runs(&fixture.call(ToolCall::file(FileTool::Read, "~/.pi/agent/prompts/a.md"))));
    let bypassed = Resolution::InfrastructureAutoAllowed;
    assert_eq!(fixture.events_on("external_directory"), [("~/.pi/agent/prompts/a.md".to_owned(), bypassed)]);
    assert_eq!(fixture.logged(), [Some(bypassed), Some(Resolution::PolicyAllow)]);
}

#[test]
fn the_bypass_is_for_pis_read_tools_and_for_nothing_private_or_denied() {
    let policy = || boundary(Ask).with("external_directory", [("~/.pi/agent/themes/*", Deny)]);
    let read = |path| ToolCall::file(FileTool::Read, format!("~/.pi/agent/{path}"));
    let calls = [
        (hosts::named("pi"), read("auth.json")),
        (hosts::named("pi"), read("extensions/a/logs/today.jsonl")),
        (hosts::named("pi"), read("themes/dark.json")),
        (hosts::named("pi"), ToolCall::file(FileTool::Write, "~/.pi/agent/prompts/a.md")),
        (hosts::named("pi"), ToolCall::shell("cat ~/.pi/agent/prompts/a.md")),
        (hosts::named("claude"), read("prompts/a.md")),
    ];
    for (host, call) in calls {
        assert!(!runs(&Fixture::on(host, policy(), Arc::new(disk())).call(call.clone())), "{call:?}");
    }
}
