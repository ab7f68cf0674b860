//! What bash does must have been predicted.
#![allow(clippy::print_stderr, reason = "the counts are for whoever makes the long run")]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use toolgate_domain::shell::{ShellCommand, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;
use toolgate_domain::{Direction, FileSystem};
use toolgate_gates::shell::{Access, Analysis, Cause, Target, Usage};

use crate::dice::seeds;
use crate::grammar::{literal_program, open_program};
use crate::stage::{Happened, INDIRECT, STUBS, Stage, StubCall};

fn stage() -> Option<Stage> {
    let stage = Stage::bash();
    assert!(stage.is_some() || !cfg!(target_os = "linux"), "these tests need bash 5.2, coreutils and findutils");
    stage
}

#[test]
fn a_program_of_literals_is_predicted_exactly() {
    let Some(stage) = stage() else { return };
    let (mut faults, mut calls) = (Vec::new(), 0);
    for seed in seeds(200) {
        let program = literal_program(seed);
        let (analysis, happened) = (stage.analyse(&program), stage.run(&program));
        let stubs = analysis.commands.iter().filter(|command| STUBS.iter().any(|(name, _)| *name == command.program));
        let mut predicted: BTreeSet<Vec<&str>> = stubs.map(|command| command.words().collect()).collect();
        let ran: BTreeSet<Vec<&str>> =
            happened.calls.iter().map(|it| it.words.iter().map(String::as_str).collect()).collect();
        predicted.retain(|words| !ran.contains(words));
        let redirects = analysis.accesses.iter().filter(|access| access.cause == Cause::Redirect);
        let unopened =
            redirects.filter(|it| !matches!(&it.target, Target::Path(path) if happened.written.contains(path)));
        let mut wrong = unpredicted(&analysis, &happened);
        wrong.extend(predicted.iter().map(|words| format!("{words:?} did not run")));
        wrong.extend(unopened.map(|access| format!("{access:?} did not happen")));
        wrong.extend(analysis.unknowns.iter().map(|it| format!("{it:?}")).chain(analysis.over_limit.clone()));
        faults.extend((!wrong.is_empty()).then(|| format!("seed {seed}: {program}\n=> {wrong:?}")));
        calls += happened.calls.len();
    }
    eprintln!("{} literal programs, {calls} distinct stub calls, {} faults", seeds(200).count(), faults.len());
    assert_none(faults);
    assert!(calls > seeds(200).count());
}

#[test]
fn whatever_happens_was_predicted_or_reported_as_unknown() {
    let Some(stage) = stage() else { return };
    let (mut faults, mut calls, mut exact, mut unparsed) = (Vec::new(), 0, 0, 0);
    for seed in seeds(300) {
        let program = open_program(seed);
        let (analysis, mut happened) = (stage.analyse(&program), stage.run(&program));
        calls += happened.calls.len();
        exact +=
            happened.calls.iter().filter(|call| analysis.commands.iter().any(|it| it.words().eq(&call.words))).count();
        // Where bash itself may misread the text, there is nothing to predict.
        if analysis.over_limit.is_some() || analysis.unknowns.iter().any(|it| it.why.starts_with("how bash reads")) {
            unparsed += 1;
            continue;
        }
        happened.calls.retain(|call| call.words[0] != INDIRECT || analysis.unknowns.is_empty());
        let wrong = unpredicted(&analysis, &happened);
        faults.extend((!wrong.is_empty()).then(|| format!("seed {seed}: {program}\n=> {wrong:?}")));
    }
    let (programs, count) = (seeds(300).count(), faults.len());
    eprintln!("{programs} programs, {unparsed} unchecked, {calls} distinct stub calls, {exact} exact, {count} faults");
    assert_none(faults);
    assert!(unparsed * 50 < programs && exact * 2 > calls, "the analysis hides behind unknowns");
}

/// Some programs are built to have an unknown, so the rate needs a larger sample than bash has time to run.
#[test]
fn under_a_tenth_of_programs_have_an_unknown_command() {
    let Some(stage) = stage() else { return };
    let mut reasons = BTreeMap::<String, usize>::new();
    for analysis in seeds(2000).map(|seed| stage.analyse(&open_program(seed))) {
        if let Some(why) = analysis.over_limit.or(analysis.unknowns.first().map(|it| it.why.to_string())) {
            *reasons.entry(why).or_default() += 1;
        }
    }
    let (programs, unknown) = (seeds(2000).count(), reasons.values().sum::<usize>());
    eprintln!("{programs} programs, {unknown} with an unknown command: {reasons:?}");
    assert!(unknown * 10 < programs, "the analysis hides behind unknowns");
}

pub(crate) fn assert_none(mut faults: Vec<String>) {
    faults.sort_by_key(String::len);
    assert!(faults.is_empty(), "the shortest faults:\n\n{}", faults[..faults.len().min(24)].join("\n\n"));
}

pub(crate) fn unpredicted(analysis: &Analysis, happened: &Happened) -> Vec<String> {
    let is_predicted = |call: &&StubCall| {
        let mut accesses =
            analysis.accesses.iter().filter(|it| it.cause == Cause::WorkingFolder && reaches(it, &call.folder));
        accesses.any(|access| access.command.is_some_and(|at| could_be(&analysis.commands[at], &call.words)))
    };
    let is_opened = |path: &PathBuf, direction| {
        let is_used = |access: &Access| [direction, Direction::Both].map(Usage::Content).contains(&access.usage);
        analysis.accesses.iter().any(|it| it.cause == Cause::Redirect && is_used(it) && reaches(it, path))
    };
    let calls = happened.calls.iter().filter(|call| !is_predicted(call)).map(|call| format!("{call:?} ran"));
    let read = happened.read.iter().filter(|path| !is_opened(path, Direction::Read));
    let written = happened.written.iter().filter(|path| !is_opened(path, Direction::Write));
    calls.chain(read.chain(written).map(|path| format!("{path:?} was opened"))).collect()
}

fn reaches(access: &Access, path: &Path) -> bool {
    // A new file with a number in its name is judged with 0 in the number's place.
    let without_digits = |path: &Path| path.to_string_lossy().replace(|it: char| it.is_ascii_digit(), "");
    match &access.target {
        Target::Path(named) => {
            let named = toolgate_adapters::disk::Disk.resolve(named).unwrap();
            named == path
                || (named.file_name().is_some_and(|it| it.as_encoded_bytes().contains(&b'0'))
                    && without_digits(&named) == without_digits(path))
        }
        Target::Tree(tree) => path.starts_with(&tree.root),
        Target::Unknown(_) => true,
    }
}

fn could_be(command: &ShellCommand, words: &[String]) -> bool {
    // Whether the arguments so far can stand for exactly the first `n` words.
    let mut reached: Vec<bool> = (0..=words.len()).map(|n| n == 1 && command.program == words[0]).collect();
    for argument in &command.arguments {
        let next = |n: usize| match argument.word.uncertainty {
            Uncertainty::Words => reached[..=n].contains(&true),
            _ => n > 0 && reached[n - 1] && fits(&argument.word, &argument.word.text, &words[n - 1]),
        };
        reached = (0..=words.len()).map(next).collect();
    }
    reached[words.len()]
}

fn fits(word: &Word, pattern: &str, text: &str) -> bool {
    let Some((known, rest)) = pattern.split_once(HOLE) else { return pattern == text };
    let Some(text) = text.strip_prefix(known) else { return false };
    let room =
        text.find(|it: char| word.uncertainty == Uncertainty::Number && !it.is_ascii_digit()).unwrap_or(text.len());
    (0..=room).filter_map(|at| text.get(at..)).any(|text| fits(word, rest, text))
}
