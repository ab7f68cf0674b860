//! Wrapping, nesting or appending to a command never loosens its decision. Nothing here is run.
#![allow(clippy::print_stderr, reason = "the counts are for whoever makes the long run")]

use crate::dice::{Dice, quoted, seeds};
use crate::judge::Judge;

const PROGRAMS: [&str; 16] = [
    "cat",
    "cat",
    "echo",
    "ls",
    "grep -r x",
    "sed -i s/a/b/",
    "rm",
    "rm -fr",
    "/bin/rm",
    "git status",
    "git -C . push",
    "npm test",
    "npm publish",
    "make",
    "cp README.md",
    "\"$TOOL\"",
];
const OPERANDS: [&str; 16] = [
    "",
    "README.md",
    "src",
    ".",
    ".env",
    ".e*",
    "settings",
    "../other/notes",
    "~/.ssh/key",
    "{README.md,.env}",
    "\"$X\"",
    "$(ls src)",
    "'a b'",
    "> build/log",
    "< .env",
    "2>&1",
];

/// What can stand before a simple command.
const PREFIXES: [&str; 17] = [
    "timeout 5",
    "nice -n 5",
    "env",
    "env A=1",
    "env -u A",
    "nohup",
    "setsid",
    "stdbuf -oL",
    "flock build/out",
    "command",
    "exec",
    "time",
    "A=1",
    "xargs",
    "watch -x",
    "sudo",
    "sudo -u root",
];

/// `«»` is the command, and `«'»` the command in quotes.
const SURROUNDINGS: [&str; 34] = [
    "( «» )",
    "{ «»; } 2>/dev/null",
    "! { «»; }",
    "{ «» & }",
    "{ «»; } | cat",
    "echo | { «»; }",
    "«»; ls",
    "«» && ls",
    "«» || true",
    "{ «» # note\n}",
    "ls; «»",
    "false && { «»; }",
    "exit; «»",
    "if «»; then :; fi",
    "if true; then :; else «»; fi",
    "while false; do «»; done",
    "for i in 1 2; do «»; done",
    "case a in b) «»;; esac",
    "f«n»() { «»; }",
    "f«n»() { «»; }; f«n»",
    "echo $( «» )",
    "echo \"${Y:-$( «» )}\"",
    "echo $(( $( «» ) ))",
    "Z=$( «» )",
    "cat <( «» )",
    "[[ -n $( «» ) ]]",
    "{ cat <<E«n»\n$( «» )\nE«n»\n}",
    "{ bash <<'E«n»'\n«»\nE«n»\n}",
    "eval «'»",
    "bash -c «'»",
    "timeout 5 sh -ec «'»",
    "find . -exec sh -c «'» \\;",
    "ls | xargs sh -c «'»",
    "trap «'» EXIT",
];

#[test]
fn wrapping_nesting_or_appending_never_loosens_a_decision() {
    let judges = [Judge::denylist(), Judge::allowlist()];
    let (mut faults, mut comparisons, mut restricted) = (Vec::new(), 0, 0);
    for seed in seeds(1500) {
        let mut dice = Dice::new(seed);
        let judge = &judges[dice.below(2)];
        let mut lines = vec![[dice.pick(&PROGRAMS), dice.pick(&OPERANDS), dice.pick(&OPERANDS)].join(" ")];
        lines.extend((dice.below(2) == 0).then(|| format!("{} {}", dice.pick(&PREFIXES), lines[0])));
        for level in 0..=dice.below(3) {
            let (inner, outer) = (lines.last().unwrap(), dice.pick(&SURROUNDINGS).replace("«n»", &level.to_string()));
            lines.push(outer.replace("«'»", &quoted(inner)).replace("«»", inner));
        }
        let decisions: Vec<_> = lines.iter().map(|line| judge.decide(line)).collect();
        comparisons += lines.len() - 1;
        restricted += usize::from(decisions[0] != toolgate_domain::Decision::Allow);
        let loosened = (1..lines.len()).find(|&at| decisions[at] < decisions[at - 1]);
        faults.extend(
            loosened.map(|at| format!("seed {seed}: {:?} are {:?}", &lines[at - 1..=at], &decisions[at - 1..=at])),
        );
    }
    let programs = seeds(1500).count();
    eprintln!(
        "{programs} programs, {restricted} not allowed at first, {comparisons} comparisons, {} faults",
        faults.len()
    );
    faults.sort_by_key(String::len);
    assert!(faults.is_empty(), "{}", faults[..faults.len().min(20)].join("\n"));
    assert!(restricted * 10 > programs && restricted * 10 < programs * 9, "the commands are too much alike");
}
