use std::process::{Command, Output, Stdio};

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use toolgate_domain::shell::{Uncertainty, Word};

use super::{Effects, awk, sed};

type Read = fn(&str) -> Effects;

fn summary(effects: Effects) -> String {
    let lists = [("reads", effects.reads), ("writes", effects.writes), ("runs", effects.runs)];
    let named = lists.into_iter().flat_map(|(verb, list)| list.into_iter().map(move |it| format!("{verb} {it}")));
    named.chain(effects.opaque.map(|_| "opaque".to_owned())).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn check(read: Read, cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        assert_eq!(summary(read(script)), *expected, "{script:?}");
    }
}

#[track_caller]
fn check_all(read: Read, expected: &str, scripts: &[&str]) {
    scripts.iter().for_each(|script| check(read, &[(script, expected)]));
}

#[test]
fn sed_scripts_that_only_print_are_harmless() {
    let scripts = [
        "",
        "s/w/e/",
        "10,20p;30q",
        r"s|a\|w x|e|gI",
        "s/[/]w x/e/2p",
        "s/[]/[:space:]]/[/",
        r"\,w x,I,+3 ! { s/^/r /; p }",
        "0~4d # w x",
        ":a;N;$!ba;s/\\n/ /g",
        "/x/{:a;n;/y/!ba}",
        "1i\\\nw x\\\ne y",
        "$a write; e",
        "y/[]/()/",
        "s/é/ü/\r\np\r\n",
        "s/a/b/w /dev/stdout",
        "r /dev/stdin",
    ];
    check_all(sed::effects, "", &scripts);
}

#[test]
fn sed_names_its_files_and_commands() {
    check(
        sed::effects,
        &[
            ("1r .env", "reads .env"),
            ("R a\nW b", "reads a, writes b"),
            ("/a/w out; p}", "writes out; p}"),
            ("s/a/b/ g wout", "writes out"),
            (r"s/[\]/b/w out", "writes out"),
            ("a text\\\\\nw out", "writes out"),
            ("# note\\\nw out", "writes out"),
            ("b end w out", "writes out"),
            ("1e make; ls", "runs make; ls"),
            ("w out\nk", "writes out, opaque"),
        ],
    );
    check_all(sed::effects, "opaque", &["e", "s/a/b/ge", r"e l\x73", "s/a/b", "pq", "3", "w", "s1a1b1", "séaébé"]);
}

#[test]
fn sed_is_read_as_its_worst_dialect_would() {
    check_all(sed::effects, "writes out", &[":x;a\\\nw out", ":x#;w out", ":x a;w out", "y/[/]/;#a/;w out"]);
}

#[test]
fn awk_programs_that_only_print_are_harmless() {
    let programs = [
        "$3 > 100",
        "/a|b/ || /system(x)/",
        r#"{ print a > "/dev/stderr" }"#,
        r#"{ print "a > b | c\" system(x)" } # print > "f""#,
        "{ print ($1 > 2), a[$1 > 2], $1 >= 2 } $2 > 1",
        "{ print $1\nif ($2 > 1) print\nx = $3 > 2 }",
        "{ n = $1 / 2; n /= 3; if (n > 1) print n / 4 }",
        r#"{ sub(/[^/]*$/, ""); print length / 2 }"#,
        r"/[[:space:]\/]>/ { print }",
        "{ getline; if (NR < 3) print; while ((getline line) > 0 && n < 2) n++ }",
        r#"BEGIN { getline x < "-"; print ENVIRON["HOME"] }"#,
        "FILENAME == ARGV[1] { systems[$1]++ }",
        "{ print $1, \\\n $2 }\r\n",
    ];
    check_all(awk::effects, "", &programs);
}

#[test]
fn awk_names_its_files_and_commands() {
    check(
        awk::effects,
        &[
            (r#"{ print > "a"; printf("%s", $1) >> "b\"" }"#, r#"writes a, writes b""#),
            ("{ print $1, # why\n $2 > \"a\" }", "writes a"),
            (r#"{ x = a / 2; print > "a"; y = b / 2 }"#, "writes a"),
            (r#"BEGIN { while ((getline a[i < 2] < ".env") > 0) n++ }"#, "reads .env"),
            (r#"BEGIN { while (getline $(1) < ".env" > 0) n++ }"#, "reads .env"),
            (r#"BEGIN { system("make"); "date" | getline now }"#, "runs make, runs date"),
            (r#"{ print | "sort" }"#, "runs : | (sort\n)"),
        ],
    );
}

#[test]
fn what_awk_computes_is_opaque() {
    let programs = [
        "{ system($0) }",
        r#"{ system("echo " $1) }"#,
        r#"{ system("\162m") }"#,
        r#"{ print > "a" $1 }"#,
        r#"{ print | "cat" $1 }"#,
        r#"{ $1 "date" | getline }"#,
        r#"{ print |& "cat" }"#,
        "{ getline < $1 }",
        r#"BEGIN { ARGV[1] = ".env"; ARGC = 2 } 1"#,
        r#"BEGIN { if (x == ARGV[1] = ".env") ARGC = 2 } 1"#,
        r#"BEGIN { SYMTAB["ARGV"][1] = ".env" }"#,
        r#"BEGIN { f = "system"; @f("make") }"#,
        r#"@include "lib""#,
        r#"{ print "a }"#,
    ];
    check_all(awk::effects, "opaque", &programs);
    check(awk::effects, &[(r#"BEGIN { ENVIRON["PATH"] = "."; system("ls") }"#, "runs ls, opaque")]);
    check(
        awk::effects,
        &[(r#"{ print > "/inet/tcp/0/example.com/80" }"#, "writes /inet/tcp/0/example.com/80, opaque")],
    );
}

#[test]
fn what_only_some_awks_take_for_code_is_opaque() {
    let programs = [
        r#"{ x = length /"/; system($0) } # ""#,
        r#"{ x = a++ /"/; system($0) } # ""#,
        r#"{ x = 1 /="/; system($0) } # ""#,
        r#"{ x = case / 2; system($0); y = 1 / 2 }"#,
        r#"/[/ { system($0) } # ]/"#,
        r#"{ x = 1system($0) }"#,
    ];
    check_all(awk::effects, "opaque", &programs);
}

#[test]
fn a_hole_can_hold_any_command_unless_it_is_a_number() {
    let of = |text: &str, uncertainty, read| {
        summary(Effects::of(&Word { text: text.into(), uncertainty, names: None }, read))
    };
    assert_eq!(of("s/a/\0/", Uncertainty::Text, sed::effects), "opaque");
    assert_eq!(of("r .env\n# \0", Uncertainty::Text, sed::effects), "reads .env, opaque");
    assert_eq!(of("{ print \"\0\" }", Uncertainty::Text, awk::effects), "opaque");
    assert_eq!(of("\0,\0p", Uncertainty::Number, sed::effects), "");
    assert_eq!(of("NR > \0", Uncertainty::Number, awk::effects), "");
    assert_eq!(of("w out\0", Uncertainty::Number, sed::effects), "opaque");
    assert_eq!(of("s\0a2b2e;#11", Uncertainty::Number, sed::effects), "opaque");
}

#[test]
fn long_and_deep_scripts_come_to_an_answer() {
    for piece in ["(", "{", "/[", "[[:", "y/[/]/;", "a++/", "print>\"a\";", "w a\n", "\\"] {
        let script = piece.repeat(100_000);
        assert!(sed::effects(&script).writes.len() + awk::effects(&script).writes.len() <= 1);
    }
}

const SED_PIECES: &[&str] = &[
    "s/a/b/",
    "s/",
    "s,",
    "/",
    "/",
    ",",
    "y/",
    "y/a/b/",
    "[",
    "]",
    "[/]",
    "[^",
    "[:alpha:]",
    "[.",
    ".]",
    "\\",
    "\\\n",
    "\n",
    "\n",
    ";",
    ";",
    " ",
    "\r",
    "{",
    "}",
    "#",
    "!",
    "1",
    "$",
    "a",
    "i\\",
    ":x",
    "b",
    "bx",
    "v",
    "p",
    "g",
    "I",
    "q",
    "e",
    "w f",
    "r f",
    "W",
];

const AWK_PIECES: &[&str] = &[
    "print ",
    "print 1",
    "x",
    "x",
    "1",
    "1e",
    "$1",
    "x++",
    "length",
    "getline",
    " case ",
    "if (1) ",
    "(",
    ")",
    "(1)",
    "a[1]",
    "/",
    "/",
    "/=",
    "/a/",
    "/\"/",
    "/#/",
    "/[/",
    "[",
    "]",
    "]/",
    "[:",
    "\"",
    "\"f\"",
    "\\",
    "\\\n",
    "\n",
    ";",
    ";",
    " ",
    ",",
    "#",
    "&&",
    "?1:",
    "=",
    ">",
    "<",
    "|",
    ">\"f\"",
    "<\"f\"",
    "system(x)",
    ";system(x);",
    "#\"",
    "#/",
];

fn scripts(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 1..8).prop_map(|pieces| pieces.concat())
}

/// `PROPTEST_CASES` sets how many are tried.
fn for_all<S: Strategy>(strategy: S, test: impl Fn(S::Value) -> Result<(), TestCaseError>) {
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() };
    TestRunner::new(config).run(&strategy, test).unwrap();
}

/// Holds `read` to a real program, given options with which it shows or refuses a script's effects and has none.
/// It is passed over where that program is missing, unless `TOOLGATE_COMPARE_ALL` is set.
fn compare(
    read: Read,
    scripts: impl Strategy<Value = String>,
    command: &[&str],
    sample: &str,
    acts: fn(&Output) -> bool,
) {
    let scratch = tempfile::tempdir().unwrap();
    let really_acts = |script: &str| {
        let mut program = Command::new(command[0]);
        program.args(&command[1..]).arg(script).current_dir(&scratch).env("LC_ALL", "C").stdin(Stdio::null());
        program.output().is_ok_and(|output| acts(&output))
    };
    if !really_acts(sample) {
        assert!(std::env::var_os("TOOLGATE_COMPARE_ALL").is_none(), "{} is missing", command[0]);
        return eprintln!("not compared with {}", command[0]);
    }
    for_all(scripts, |script| {
        prop_assert!(read(&script) != Effects::default() || !really_acts(&script));
        Ok(())
    });
}

fn says(text: &[u8], words: &str) -> bool {
    String::from_utf8_lossy(text).contains(words)
}

#[test]
fn what_gnu_sed_refuses_in_its_sandbox_is_never_harmless() {
    let acts = |output: &Output| says(&output.stderr, "disabled in sandbox mode");
    compare(sed::effects, scripts(SED_PIECES), &["sed", "--sandbox", "-n", "-e"], "w f", acts);
}

fn awk_programs() -> impl Strategy<Value = String> {
    scripts(AWK_PIECES).prop_map(|body| format!("BEGIN {{ x = 1; {body}\n}}"))
}

#[test]
fn what_gawk_refuses_in_its_sandbox_is_never_harmless() {
    let acts = |output: &Output| says(&output.stderr, "not allowed in sandbox mode");
    compare(awk::effects, awk_programs(), &["gawk", "--sandbox"], "BEGIN { system(x) }", acts);
}

#[test]
fn what_mawk_compiles_to_a_call_or_a_redirect_is_never_harmless() {
    // The code of a redirect is a negative number.
    let acts = |output: &Output| says(&output.stdout, "\tsystem\n") || says(&output.stdout, "\tpushint\t-");
    compare(awk::effects, awk_programs(), &["mawk", "-W", "dump"], "BEGIN { print > x }", acts);
}

#[test]
fn harmless_pieces_hide_nothing_that_stands_among_them() {
    let sed_lines = &["s/w/e/g", "/[/]/,$!d", ":x", "a w x", "i\\\ne", "# w x\\", "y/ab/;}/", r"s,\,,\\,"][..];
    let awk_lines = &["$3 > 1", "/\"|#/", "{ print \"/\", $1 / 2 }", "# \"", "{ if (a < 1) getline }", "/[a\\]]/"][..];
    let kinds: [(Read, _, _); 2] = [(sed::effects, sed_lines, "w f"), (awk::effects, awk_lines, "{ print > \"f\" }")];
    for (read, lines, write) in kinds {
        let some = || prop::collection::vec(prop::sample::select(lines), 0..5).prop_map(|lines| lines.join("\n"));
        for_all((some(), some()), |(before, after)| {
            prop_assert_eq!(summary(read(&format!("{before}\n{after}"))), "");
            prop_assert_eq!(summary(read(&format!("{before}\n{write}\n{after}"))), "writes f");
            Ok(())
        });
    }
}
