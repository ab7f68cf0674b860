//! The real session, pipelines, runner and handlers over a disk in memory, with the host's roles mocked.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use toolgate::{Engine, EngineBuilder};
use toolgate_adapters::hosts;
use toolgate_domain::*;

pub(crate) const ROOT: &str = "/home/me/app";
pub(crate) const OUTSIDE: &str = "/home/me/other/file.txt";

/// One way to touch a path, and the direction in which it does.
pub(crate) struct Way {
    pub(crate) call: Box<dyn Fn(&str) -> ToolCall>,
    pub(crate) direction: Direction,
}

/// Every file tool, and bash in both directions.
pub(crate) fn every_way() -> Vec<Way> {
    let tool =
        |tool: FileTool| Way { call: Box::new(move |path| ToolCall::file(tool, path)), direction: tool.direction() };
    let bash = |start: &'static str, direction| Way {
        call: Box::new(move |path| ToolCall::shell(format!("{start} {path}"))),
        direction,
    };
    FileTool::ALL
        .map(tool)
        .into_iter()
        .chain([bash("cat", Direction::Read), bash("echo hi >", Direction::Write)])
        .collect()
}

/// Everything is allowed but the boundary, which has this action.
pub(crate) fn boundary(action: Decision) -> PolicyFile {
    PolicyFile::new(Layer::Global, None).with("*", [("*", Decision::Allow)]).with("external_directory", [("*", action)])
}

pub(crate) fn disk() -> MemoryFileSystem {
    MemoryFileSystem::default()
        .folder(ROOT)
        .file(OUTSIDE)
        .file("/home/me/other/next.txt")
        .file("/home/me/third/file.txt")
}

#[derive(Default)]
pub(crate) struct Record {
    pub(crate) prompts: Vec<Prompt>,
    pub(crate) events: Vec<DecisionEvent>,
    pub(crate) log: Vec<ReviewEntry>,
    answers: VecDeque<Answer>,
    is_attended: bool,
}

pub(crate) struct Fixture {
    pub(crate) engine: Engine,
    record: Arc<Mutex<Record>>,
}

impl Fixture {
    /// A started Pi session with nobody to ask.
    pub(crate) fn new(policy: PolicyFile) -> Self {
        Self::on(hosts::named("pi"), policy, Arc::new(disk()))
    }

    pub(crate) fn on(host: Host, policy: PolicyFile, disk: Arc<dyn FileSystem>) -> Self {
        let record = Arc::new(Mutex::new(Record::default()));
        let places = Arc::new(Places::under("/home/me").with_hosts(hosts::all()));
        let policies = Arc::new(PolicyFiles::from_iter([policy]));
        let builder = EngineBuilder::new(places).policies(policies).disk(disk);
        let engine =
            builder.prompter(prompter(&record)).reporter(reporter(&record)).start(HostContext::new(host, ROOT));
        Self { engine, record }
    }

    /// A person is there, gives these answers, and refuses any further prompt.
    pub(crate) fn answering(self, answers: impl IntoIterator<Item = Answer>) -> Self {
        *self.record() = Record { answers: answers.into_iter().collect(), is_attended: true, ..Record::default() };
        self
    }

    pub(crate) fn call(&self, call: ToolCall) -> Outcome {
        pollster::block_on(self.engine.tool_call(call))
    }

    pub(crate) fn record(&self) -> std::sync::MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    pub(crate) fn prompt_count(&self) -> usize {
        self.record().prompts.len()
    }

    pub(crate) fn logged(&self) -> Vec<Option<Resolution>> {
        self.record().log.iter().map(|entry| entry.resolution).collect()
    }

    pub(crate) fn events_on(&self, surface: &str) -> Vec<(String, Resolution)> {
        let record = self.record();
        record.events.iter().filter(|it| it.surface == surface).map(|it| (it.value.clone(), it.resolution)).collect()
    }

    /// The boundary's decisions in the entries that settle a call.
    pub(crate) fn logged_at_boundary(&self) -> Vec<(String, Decision)> {
        let record = self.record();
        let findings = record.log.iter().filter(|entry| entry.resolution.is_some()).flat_map(|entry| &entry.findings);
        findings
            .filter(|it| it.about.gate == Gate::ExternalDirectory)
            .map(|it| (it.about.value.clone(), it.check.decision))
            .collect()
    }
}

fn prompter(record: &Arc<Mutex<Record>>) -> Arc<MockGatePrompter> {
    let mut prompter = MockGatePrompter::new();
    let (watched, written) = (record.clone(), record.clone());
    prompter.expect_can_ask().returning(move || watched.lock().unwrap().is_attended);
    prompter.expect_has_queue().return_const(true);
    prompter.expect_wait_turn().return_const(());
    prompter.expect_ask().returning(move |_, prompt| {
        let mut record = written.lock().unwrap();
        record.prompts.push(prompt.clone());
        Ok(record.answers.pop_front().unwrap_or(Answer::Refused { reason: None, stop: false }))
    });
    Arc::new(prompter)
}

fn reporter(record: &Arc<Mutex<Record>>) -> Arc<MockDecisionReporter> {
    let mut reporter = MockDecisionReporter::new();
    let (log, events) = (record.clone(), record.clone());
    reporter.expect_log().returning(move |_, entry| log.lock().unwrap().log.push(entry.clone()));
    reporter.expect_emit().returning(move |_, event| events.lock().unwrap().events.push(event.clone()));
    Arc::new(reporter)
}

pub(crate) fn runs(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Allow { .. })
}

/// What the model is told of a blocked call.
pub(crate) fn reason(outcome: Outcome) -> String {
    match outcome {
        Outcome::Block { reason, .. } => reason,
        other => panic!("not blocked: {other:?}"),
    }
}
