//! Lines that are made to exhaust the stack, the memory or the time. Nothing here is run.

use std::path::Path;

use toolgate_domain::{Decision, Places, Settings};
use toolgate_gates::shell::{AnalysisContext, analyse};

use crate::dice::{Dice, seeds};
use crate::judge::{Judge, ROOT, disk};

/// The limit that `line` is past, found on a stack of 2 MiB.
fn limit_of(line: &str) -> Option<String> {
    let analysed = || {
        let (places, settings, disk) = (&Places::under("/home/me"), &Settings::default(), &disk());
        analyse(
            line,
            AnalysisContext {
                folder: Path::new(ROOT),
                places,
                settings,
                disk,
                replaced_programs: &[],
                shells: Default::default(),
            },
        )
        .over_limit
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(2 << 20).spawn_scoped(scope, analysed).unwrap().join().unwrap()
    })
}

fn check_refused(line: &str, limit: &str) {
    let start = &line[..line.floor_char_boundary(60)];
    assert!(limit_of(line).is_some_and(|it| it.contains(limit)), "{start}: {:?}", limit_of(line));
}

fn nested((open, close): (&str, &str), depth: usize) -> String {
    format!("{}ls{}", open.repeat(depth), close.repeat(depth))
}

const NESTINGS: [(&str, &str); 15] = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("echo $(", ")"),
    ("echo \"$(", ")\""),
    ("cat <(", ")"),
    ("echo \"${x:-", "}\""),
    ("echo ${x:-$(", ")}"),
    ("if ls; then ", "; fi"),
    ("while ls; do ", "; done"),
    ("for i in 1; do ", "; done"),
    ("f() { ", "; }"),
    ("ls | { ", "; } && ls"),
    ("eval ", ""),
    ("env ", ""),
    ("command ", ""),
];

#[test]
fn every_kind_of_nesting_is_followed_to_a_sensible_depth_and_refused_past_the_limit() {
    for nesting in NESTINGS {
        assert_eq!(limit_of(&nested(nesting, 12)), None, "{nesting:?}");
        (36..=41).for_each(|depth| drop(limit_of(&nested(nesting, depth))));
        check_refused(&nested(nesting, 1000), "levels deep");
    }
    check_refused(&format!("echo {}", nested(("{a,", "}"), 1000)), "levels deep");
    check_refused(&format!("echo {}", nested(("$((", "))"), 1000)), "levels deep");
    check_refused(&format!("[[ {} ]]", nested(("! ", ""), 10_000)), "levels deep");
    check_refused(&nested(("coproc ", ""), 1000), "levels deep");
    check_refused("x='eval $x'; eval $x", "levels deep");
    check_refused("a=b; b=a; echo $((a))", "levels deep");
}

#[test]
fn growth_is_refused_by_the_name_of_its_limit() {
    check_refused(&"x".repeat(5 << 20), "longer than 4 MiB");
    check_refused("echo {1..9999999999}", "braces");
    check_refused(&format!("echo {}", "{a,b}".repeat(40)), "braces");
    check_refused(&format!("x=ab; {}{}", "x=$x$x; ".repeat(15), "echo \"$x\"; ".repeat(1000)), "steps");
    check_refused(&format!("x=(a); {}", "x=(\"${x[@]}\" \"${x[@]}\"); ".repeat(60)), "steps");
    check_refused(&nested(("for i in {1..99}; do ", "; done"), 6), "steps");
    check_refused(&nested(("case a in a) ", "\nesac"), 30), "steps");
    check_refused(&(0..9).map(|at| format!("ls && f{at}() {{ :; }}; ")).collect::<String>(), "ways");
}

#[test]
fn a_line_past_a_limit_is_never_allowed_and_keeps_its_denies() {
    let judge = Judge::denylist();
    assert_eq!(judge.decide("echo {1..99999}"), Decision::Ask);
    assert_eq!(judge.decide("rm x; echo {1..99999}"), Decision::Deny);
}

#[test]
fn large_ordinary_lines_are_within_the_limits() {
    let judge = Judge::denylist();
    let text = "let path = \"$HOME/${name}\"; // it's one of many lines\n".repeat(20_000);
    for line in [
        format!("cat > notes <<'E'\n{text}E"),
        format!("cat > notes <<E\n{text}E"),
        format!("git commit -m \"$(cat <<'E'\n{text}E\n)\""),
        format!("python3 -c '{}'", text.replace('\'', "")),
        (0..2000).map(|at| format!("echo {at} && ls src\n")).collect(),
        "for i in {1..1000}; do echo $i; done".to_owned(),
        (0..100).map(|at| format!("if ls; then x{at}=1; fi; ")).collect(),
    ] {
        assert_eq!(judge.decide(&line), Decision::Allow, "{}", &line[..30]);
    }
}

#[test]
fn no_heap_of_tokens_makes_the_analysis_panic() {
    const TOKENS: &str = "a é x= x+= x[ ] [ [[ ]] ( ) (( )) $( $(( ${ ${x ${! ${# } { , .. $ $x $' ' \" ` \\ \n \n ; ;; & && | || \
        < > << <<- <<< <( >& 1 0 9999999999999999999999 - -- : :- / % # @ * ? ! ~ = =~ if then fi for in do done case esac while \
        function time coproc eval declare local read cd pushd popd set shift unset trap let printf -v -a -n \u{1} \u{2}";
    let tokens: Vec<&str> = TOKENS.split(' ').collect();
    let (places, settings, disk) = (&Places::under("/home/me"), &Settings::default(), &disk());
    for seed in seeds(5000) {
        let mut dice = Dice::new(seed);
        let line: String = (0..=dice.below(10)).flat_map(|_| [dice.pick(&tokens), dice.pick(&["", " "])]).collect();
        let analysed = || {
            analyse(
                &line,
                AnalysisContext {
                    folder: Path::new(ROOT),
                    places,
                    settings,
                    disk,
                    replaced_programs: &[],
                    shells: Default::default(),
                },
            )
        };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(analysed)).is_ok(), "{line:?}");
    }
}
