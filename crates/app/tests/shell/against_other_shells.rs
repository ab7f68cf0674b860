//! Whatever real zsh, dash or ksh does must have been predicted, or reported as unknown.
#![allow(clippy::print_stderr, reason = "the counts are for whoever makes the long run")]

use toolgate_domain::shell::Shell;

use crate::against_bash::{assert_none, unpredicted};
use crate::dice::seeds;
use crate::foreign_grammar::FOREIGN;
use crate::grammar::foreign_program;
use crate::stage::Stage;

/// `None` if the shell is not installed, which CI does not accept.
fn stage(shell: Shell, program: &'static str) -> Option<Stage> {
    let stage = Stage::new(shell, program);
    assert!(stage.is_some() || std::env::var_os("TOOLGATE_COMPARE_ALL").is_none(), "{program} is not installed");
    stage
}

/// Runs each dangerous form, and seeded programs. At least `least_known` percent must have no unknown.
fn compare(shell: Shell, name: &'static str, least_known: usize) {
    let Some(stage) = stage(shell, name) else { return };
    let rule = |wanted| FOREIGN.iter().find(|(name, _)| *name == wanted).unwrap().1;
    let dangers = rule("danger").iter().map(|it| format!("{}; ok \"$x\"", it.replace("«bomb»", rule("bomb")[0])));
    let starts = ["trick", "program", "list", "soup"];
    let seeded = seeds(400).map(|seed| foreign_program(seed, starts[seed as usize % starts.len()]));
    let (mut faults, mut programs, mut known, mut calls) = (Vec::new(), 0, 0, 0);
    for program in dangers.chain(seeded) {
        programs += 1;
        let analysis = stage.analyse(&program);
        if !analysis.unknowns.is_empty() || analysis.over_limit.is_some() {
            continue;
        }
        let happened = stage.run(&program);
        let wrong = unpredicted(&analysis, &happened);
        faults.extend((!wrong.is_empty()).then(|| format!("{program}\n=> {wrong:?}")));
        (known, calls) = (known + 1, calls + happened.calls.len());
    }
    eprintln!(
        "{name}: {programs} programs, {known} with no unknown, {calls} distinct stub calls, {} faults",
        faults.len()
    );
    assert_none(faults);
    assert!(known * 100 >= programs * least_known && calls > known / 2, "the analysis hides behind unknowns");
}

#[test]
fn zsh_does_nothing_unforeseen() {
    compare(Shell::Zsh, "zsh", 33);
}

#[test]
fn dash_does_nothing_unforeseen() {
    compare(Shell::Dash, "dash", 33);
}

#[test]
fn ksh_does_nothing_unforeseen() {
    compare(Shell::Ksh, "ksh93", 20);
    compare(Shell::Ksh, "mksh", 20);
}

#[test]
fn bash_does_nothing_unforeseen_with_the_same_forms() {
    if Stage::bash().is_some() {
        compare(Shell::Bash, "bash", 50);
    }
}

#[test]
fn every_builtin_and_variable_of_zsh_is_known_to_be_harmless_or_is_an_unknown() {
    const COMMANDS: &str = ". : [ alias bg break builtin cd command continue declare dirs disown echo eval exec exit \
        export false fg getopts hash jobs kill let local popd printf pushd pwd read readonly rehash return set shift \
        source test time times trap true type typeset ulimit umask unalias unset wait whence where which which-command";
    const VARIABLES: &str = "CDPATH CPUTYPE HOME HOST IFS LANG LC_ALL LOGNAME MACHTYPE MANPATH OPTARG OSTYPE PATH PROMPT \
        PROMPT2 PROMPT3 PS1 PS2 PS3 SPROMPT TTY VENDOR WORDCHARS prompt status";
    let Some(stage) = stage(Shell::Zsh, "zsh") else { return };
    let unlisted = |listing: &str, harmless: &str, line: fn(&str) -> String| {
        let names = stage.output(&format!("print -rl -- {listing}"));
        assert!(names.lines().count() > 50);
        let is_passed = |name: &&str| stage.analyse(&line(name)).unknowns.is_empty();
        let passed = names.lines().filter(is_passed).filter(|name| !harmless.split(' ').any(|it| it == *name));
        passed.map(str::to_owned).collect::<Vec<_>>()
    };
    let commands = unlisted("${(k)builtins} ${(k)reswords} ${(k)aliases}", COMMANDS, |it| format!("'{it}' a"));
    let variables = unlisted("${(k)parameters}", VARIABLES, |it| format!("export '{it}=a'"));
    assert_eq!((commands, variables), (Vec::new(), Vec::new()));
}
