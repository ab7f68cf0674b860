//! Files of calls in the batch format, with or without the decisions that are expected.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use toolgate_domain::tuning::{Attention, Expectation, History, Past, PastCall, TuningError};
use toolgate_domain::{Decision, MemoryFileSystem, Places, Request};

use super::described_files::{self, DescribedFiles};
use super::progress::Progress;
use crate::check::batch;
use crate::config::surface_meant_by;
use crate::hosts;

/// Calls in one project, one a line.
pub struct CallFile {
    path: PathBuf,
    file: File,
    project: PathBuf,
    servers: Vec<String>,
    passes: usize,
    /// The lines that describe files, as of the last pass.
    described: Vec<DescribedFiles>,
}

impl CallFile {
    /// Opens `path`, where `-` is standard input.
    pub fn open(path: &Path, project: &Path, places: &Places) -> Result<Self, TuningError> {
        // A pipe can be read only once, so it is copied to a temporary file.
        let spool = |pipe: &mut dyn io::Read| {
            let mut copy = tempfile::tempfile()?;
            io::copy(pipe, &mut copy).map(|_| copy)
        };
        let open = || match path == Path::new("-") {
            true => spool(&mut io::stdin().lock()),
            false => File::open(path)
                .and_then(|mut file| if file.metadata()?.is_file() { Ok(file) } else { spool(&mut file) }),
        };
        let file = open().map_err(|cause| TuningError::Unreadable { path: path.into(), cause })?;
        Ok(Self {
            path: path.into(),
            file,
            project: project.into(),
            servers: hosts::standard_mcp_servers(places, project),
            passes: 0,
            described: Vec::new(),
        })
    }

    /// Gives each call with its line and the line's number. Blank lines and `//` comments are passed over.
    fn each(&mut self, mut take: impl FnMut(PastCall, &[u8], u64) -> Result<(), String>) -> Result<(), TuningError> {
        let unreadable = |cause| TuningError::Unreadable { path: self.path.clone(), cause };
        let size = self.file.rewind().and_then(|()| self.file.metadata()).map_err(unreadable)?.len();
        let mut input = BufReader::with_capacity(1 << 16, &self.file);
        let mut progress = Progress::of_pass(&mut self.passes);
        let (mut line, mut number, mut done) = (Vec::new(), 0, 0);
        self.described.clear();
        while batch::read_line(&mut input, &mut line).map_err(unreadable)? {
            (number, done) = (number + 1, done + line.len() as u64);
            progress.show((done, size));
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if batch::is_blank_or_comment(text) {
                continue;
            }
            let bad_line = |problem| TuningError::BadLine { path: self.path.clone(), line: number, problem };
            if describes_files(text) {
                let files =
                    serde_json::from_slice(text).map_err(|error| format!("the line does not describe files: {error}"));
                self.described.push(files.map_err(bad_line)?);
                continue;
            }
            let past = |(call, facts)| PastCall { facts, host: hosts::STANDARD, ..PastCall::new(call, &self.project) };
            let taken =
                batch::parse_line(text, &|| self.servers.clone()).and_then(|call| take(past(call), text, number));
            taken.map_err(bad_line)?;
        }
        Ok(())
    }
}

/// Whether the first key on a line is `files` or `links`.
fn describes_files(line: &[u8]) -> bool {
    let members = line.strip_prefix(b"{").unwrap_or_default().trim_ascii_start();
    members.starts_with(br#""files""#) || members.starts_with(br#""links""#)
}

impl History for CallFile {
    fn for_each(&mut self, listener: &mut dyn FnMut(Past<'_>)) -> Result<(), TuningError> {
        self.each(|past, _, _| {
            listener(Past::Call(&past, Attention::Prompted));
            Ok(())
        })
    }
}

#[derive(Deserialize)]
struct Test {
    expect: Expected,
    #[serde(alias = "id")]
    name: Option<String>,
    tool: String,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

impl Test {
    /// A typo that would make it test a different call from the one that was meant. Any other unknown key is ignored.
    fn typo(&self) -> Option<String> {
        let key = self.others.keys().find_map(|key| {
            let is_near = |known: &&str| key != known && strsim::osa_distance(&key.to_lowercase(), known) <= 1;
            Some(("key", key, ["input", "agent"].into_iter().find(is_near)?))
        });
        let (kind, found, meant) = key.or_else(|| Some(("tool", &self.tool, surface_meant_by(&self.tool)?)))?;
        Some(format!("{found:?} is not a known {kind}; did you mean {meant:?}?"))
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "\"expect\" must be a decision or a list of decisions")]
enum Expected {
    One(String),
    Any(Vec<String>),
}

/// What a file of tests holds.
#[derive(Debug)]
pub struct TestFile {
    /// The calls, each with the decisions that are right.
    pub tests: Vec<Expectation>,
    /// The files to judge them among, if it describes any. Otherwise the real disk is used.
    pub disk: Option<MemoryFileSystem>,
}

/// Reads a file of tests. One with no tests is an error, so that CI does not pass on nothing.
pub fn read_tests(mut file: CallFile, places: &Places) -> Result<TestFile, TuningError> {
    let mut tests = Vec::new();
    file.each(|past, text, line| {
        let test: Test = serde_json::from_slice(text).map_err(|error| format!("the line is not a test: {error}"))?;
        if let Some(typo) = test.typo() {
            return Err(typo);
        }
        let Test { expect, name, .. } = test;
        // Such a call is denied, so a test with a misspelt field would pass without meeting any rule.
        if let Request::Malformed(problem) = &past.call.request {
            return Err(problem.clone());
        }
        let names = match expect {
            Expected::One(name) => vec![name],
            Expected::Any(names) if names.is_empty() => return Err("\"expect\" is an empty list".to_owned()),
            Expected::Any(names) => names,
        };
        let named =
            |name: &String| Decision::named(name).ok_or_else(|| format!("{name:?} is not allow, ask, deny or defer"));
        tests.push(Expectation { line, name, past, expected: names.iter().map(named).collect::<Result<_, _>>()? });
        Ok(())
    })?;
    let disk = (!file.described.is_empty()).then(|| described_files::disk(&file.described, &file.project, places));
    if tests.is_empty() { Err(TuningError::NoTests(file.path)) } else { Ok(TestFile { tests, disk }) }
}
