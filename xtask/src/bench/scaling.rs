//! Ten times the work, at sizes where the start of the process no longer hides it.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Map, json};

use super::measure::{Contender, compare};
use super::{Report, Setup, corpus, hook};
use crate::e2e::Sandbox;

/// "About ten": sorting and the processor's caches take a little more than their share.
pub(super) const TARGET: f64 = 12.0;

const SEARCH: &str = "grep -r needle src";

/// Prepares a sandbox for a size, and gives the commands to judge, which must be allowed.
type Workload = fn(&Sandbox, usize) -> Result<Vec<String>>;

const WORKLOADS: [(&str, usize, Workload); 4] = [
    ("commands in one line", 300, |_, size| {
        Ok(vec![(0..size).map(|number| format!("head -5 src/{number}.rs")).collect::<Vec<_>>().join(" && ")])
    }),
    ("bytes of here-document", 100_000, |_, size| {
        Ok(vec![format!("cat <<END\n{}END", "some text\n".repeat(size / 10))])
    }),
    ("rules, over 100 calls", 500, |sandbox, size| {
        sandbox.policy(hook::policy(size))?;
        Ok(vec![format!("{} && head README.md", hook::LINE); 100])
    }),
    ("files in a searched tree", 5000, |sandbox, size| {
        (0..size).try_for_each(|number| sandbox.write(format!("src/{}/{number}.rs", number / 50), ""))?;
        ensure_tree_is_walked(sandbox)?;
        Ok(vec![SEARCH.to_owned()])
    }),
];

/// Gives a line of a size, which must ask. It then has a prompt, grants, a code and a log entry too.
type Asking = fn(usize) -> String;

const ASKING: [(&str, usize, Asking); 3] = [
    ("unknown paths", 1000, |size| (0..size).map(|number| format!("cat \"$F{number}\"\n")).collect()),
    ("here-documents of 5 KB to unknown paths", 40, |size| {
        let text = "some text\n".repeat(500);
        (0..size).map(|number| format!("cat > \"$D/{number}.py\" <<'END'\n{text}END\n")).collect()
    }),
    ("commands that each need an approval", 1000, |size| {
        (0..size).map(|number| format!("git push --force origin branch-{number}\n")).collect()
    }),
];

pub(super) fn measure(setup: &Setup, report: &mut Report) -> Result<()> {
    let rounds = setup.times(21);
    report.heading(format!("Ten times the work in `check --batch`, whole process, median of {rounds}"))?;
    for (what, size, workload) in WORKLOADS {
        let contender = |size| {
            let sandbox = setup.sandbox()?;
            let calls = corpus::calls(&workload(&sandbox, size)?);
            Contender::toolgate(sandbox, &["check", "--batch"], &calls, r#""decision":"allow""#)
        };
        compare_sizes(report, what, size, rounds, contender)?;
    }
    report.heading(format!("Ten times the work in a hook that asks, whole process, median of {rounds}"))?;
    for (what, size, line) in ASKING {
        compare_sizes(report, what, size, rounds, |size| {
            let sandbox = setup.sandbox()?;
            let payload = hook::payload(&sandbox, &line(size));
            Contender::toolgate(sandbox, &["hook", "claude"], &payload, r#""permissionDecision":"ask""#)
        })?;
    }
    measure_tuning(setup, report)
}

/// The commands that tune a policy, each with what its output must hold.
const TUNING: [(&[&str], &str); 3] = [
    (&["lint"], "0 errors"),
    (&["import", "claude"], "Nothing has changed yet"),
    (&["suggest", "--calls", "-"], "would remove"),
];

/// Grows the policy's rules, the host's rules and the calls together.
fn measure_tuning(setup: &Setup, report: &mut Report) -> Result<()> {
    let rounds = setup.times(5);
    report.heading(format!("Ten times the rules and the calls, whole process, median of {rounds}"))?;
    for (arguments, expected) in TUNING {
        compare_sizes(report, &format!("of each, in `{}`", arguments[0]), 500, rounds, |size| {
            let sandbox = setup.sandbox()?;
            let action = |number: usize| ["allow", "ask", "deny"][number % 3];
            let own: Map<_, _> = (0..size).map(|it| (format!("tool{it} build *"), json!(action(it)))).collect();
            sandbox.policy(json!({"permission": {"bash": own}}))?;
            let theirs = |first| (first..size).step_by(3).map(|it| format!("Bash(app{it} test *)")).collect::<Vec<_>>();
            let permissions = json!({"allow": theirs(0), "ask": theirs(1), "deny": theirs(2)});
            sandbox.write("~/.claude/settings.json", json!({"permissions": permissions}))?;
            let commands: Vec<_> = (0..size).map(|it| format!("job{} list item{it}", it % 40)).collect();
            Contender::toolgate(sandbox, arguments, &corpus::calls(&commands), expected)
        })?;
    }
    Ok(())
}

fn compare_sizes(
    report: &mut Report,
    what: &str,
    size: usize,
    rounds: usize,
    contender: impl Fn(usize) -> Result<Contender>,
) -> Result<()> {
    let figures = compare(&[contender(size)?, contender(size * 10)?], rounds)?;
    let (small, large) = (figures[0], figures[1]);
    report.figures(&format!("{size} {what}"), small)?;
    report.figures(&format!("{} {what}", size * 10), large)?;
    report.at_most("time", large.seconds / small.seconds, TARGET)?;
    report.at_most("memory", large.mebibytes / small.mebibytes, TARGET)
}

/// An allow that never looked at the tree would scale very well.
fn ensure_tree_is_walked(sandbox: &Sandbox) -> Result<()> {
    const SECRET: &str = "src/0/.env";
    sandbox.write(SECRET, "")?;
    let output = sandbox.command(&sandbox.binary).args(["check", SEARCH]).output()?;
    ensure!(String::from_utf8(output.stdout)?.contains(SECRET), "`{SEARCH}` did not meet {SECRET}");
    Ok(fs::remove_file(sandbox.path(SECRET))?)
}
