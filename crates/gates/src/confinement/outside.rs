//! A call that would leave the sandbox. It does so only after a yes, or if specific rules allow each command that needs
//! to and the rest of the line only filters their output.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::sync::Arc;

use toolgate_domain::shell::ShellCommand;
use toolgate_domain::{AccessIntent, AskKey, Basis, Confinement, Decision, Finding, Gate, GateDescriptor, Grant};

use super::line::{Line, Question, is_default_defer, is_one_of, is_required};
use super::planted::Planted;
use super::{outside_commands, requests};
use crate::analysis::file_access::FileAccess;

const COMMAND_LEAVES: &str = "run outside the sandbox";
const LINE_LEAVES: &str = "run outside the sandbox as a whole";
/// The command that one of these starts runs in a container or on another machine, and not here.
const REMOTE_RUNNERS: &str = "docker docker-compose kubectl nerdctl oc podman ssh";
const CANNOT_WORK_INSIDE: &str = "it needs your credentials, a daemon or root";

pub(super) fn adjust(findings: &mut Vec<Finding>, line: &Line<'_>, search_path: &OsStr) -> Confinement {
    let settings = line.context.inputs.settings(line.context.call);
    let leaving: Vec<_> = line.effects.commands().filter(|it| outside_commands::lists(it, &settings)).collect();
    // A command that is listed under another spelling leaves as it was typed.
    let leaving: Vec<_> = leaving.into_iter().map(|it| it.spelling_of.as_ref().unwrap_or(it)).collect();
    let is_leaving: HashSet<&ShellCommand> = leaving.iter().map(|command| &***command).collect();
    let request = line.commands().find(|command| requests::asks_to_leave(command));
    let Some(&first) = request.as_ref().or(leaving.first()) else {
        return Confinement::Outside { unsafe_folders: Vec::new() };
    };

    let takes_whole_line = request.is_some() || has_other_work(line, &is_leaving);
    let mut questions = Vec::new();
    if takes_whole_line {
        // One question about the whole line takes the place of one for each of its commands.
        findings.retain(|it| !(matches!(it.about.intent, AccessIntent::Command(_)) && is_default_defer(&it.check)));
        questions.push(whole_line(first, request.is_some(), line));
    } else {
        for finding in findings.iter_mut() {
            if matches!(&finding.about.intent, AccessIntent::Command(command) if is_leaving.contains(&**command)) {
                ask_unless_named(finding, line);
            }
        }
    }
    for finding in findings.iter_mut().filter(|finding| finding.check.decision == Decision::Defer) {
        (finding.check.decision, finding.check.basis) = (Decision::Ask, Basis::Outside);
        finding.about.gate = Gate::Sandbox;
    }

    let command = Some(first).filter(|_| !takes_whole_line && is_leaving.len() == 1);
    let planted = Planted::find(line, first, line.exact_grant(command), search_path);
    questions.extend(planted.questions);
    let approvals = line.exact_approvals(command);
    findings.extend(questions.into_iter().map(|question| question.into_finding(&approvals)));
    Confinement::Outside { unsafe_folders: planted.unsafe_folders }
}

/// Whether the line does more than run the commands that must leave and filter their output.
///
/// Any file of its own counts, even one that is only read: a sandboxed process in the background could swap it for a
/// link between the check and the run.
fn has_other_work(line: &Line<'_>, leaving: &HashSet<&ShellCommand>) -> bool {
    let operands = leaving.iter().flat_map(|command| &command.arguments).filter_map(|it| it.file.as_ref());
    let operands: HashSet<_> = operands.filter_map(|file| line.context.resolve(&file.path).ok()).collect();
    let is_others_file = |access: &FileAccess| {
        let is_working_folder = |path| access.mode.tree.is_none() && line.context.disk.is_folder(path);
        access.resolved().is_none_or(|path| !operands.contains(path) && !is_working_folder(path))
    };
    let mut files = line.effects.accesses.iter().filter(|access| access.mode.checks_path && access.mode.is_certain);
    let stays = |command: &Arc<ShellCommand>| !leaving.contains(&**command);
    line.has_unknowns()
        || line.work().any(stays)
        || (line.inner_work().any(stays) && !line.work().all(|command| is_one_of(REMOTE_RUNNERS, command)))
        || files.any(is_others_file)
}

fn whole_line(first: &Arc<ShellCommand>, is_requested: bool, line: &Line<'_>) -> Question {
    let note = match is_requested {
        true => "the agent asks for that, and no rule on files or hosts is enforced there".to_owned(),
        false => format!(
            "`{}` cannot work inside and takes the rest of the line with it",
            toolgate_domain::text::truncate(&first.typed, 60)
        ),
    };
    let about =
        GateDescriptor::new(Gate::Sandbox, AccessIntent::Command(Arc::clone(first)), line.context.call.call.text());
    let about = if is_requested { about } else { about.advising("split the line, so that the rest runs inside") };
    // No lasting approval loosens what an administrator requires.
    let lasting = (!is_required(line.context)).then(|| (AskKey::of_sandbox(LINE_LEAVES), line.exact_grant(None)));
    Question { about: about.noting(note), basis: Basis::Outside, lasting }
}

/// Makes a command that must leave ask, unless a specific rule or an approval allows it. A catch-all, the fallback and
/// `yoloMode` say nothing about the sandbox.
fn ask_unless_named(finding: &mut Finding, line: &Line<'_>) {
    let Finding { about, check } = finding;
    let key = AskKey::of_sandbox(COMMAND_LEAVES);
    match (check.decision, &check.basis) {
        (Decision::Deny, _) | (_, Basis::Silent | Basis::Approval | Basis::Broken(_)) => return,
        (Decision::Allow, Basis::Rule) if check.rule.as_ref().is_some_and(|rule| !rule.is_catch_all()) => return,
        (Decision::Allow, _) => {
            let approvals = line.approvals.covering(line.context.call, &about.intent);
            if approvals.iter().any(|approval| approval.lifts.contains(&key)) {
                check.basis = Basis::Approval;
                return;
            }
            (check.decision, check.basis, check.asks) = (Decision::Ask, Basis::Outside, Arc::from([key]));
            about.grant = Grant::offer(line.context.call, &about.intent, check, None);
            about.note = Some(CANNOT_WORK_INSIDE.to_owned());
        }
        (decision, _) => {
            if !check.asks.is_empty() {
                check.asks = check.asks.iter().cloned().chain([key]).collect();
            }
            let note =
                if decision == Decision::Defer { CANNOT_WORK_INSIDE } else { "it would run outside the sandbox" };
            about.note = Some(about.note.take().map_or_else(|| note.to_owned(), |own| format!("{own}; {note}")));
        }
    }
    about.gate = Gate::Sandbox;
}
