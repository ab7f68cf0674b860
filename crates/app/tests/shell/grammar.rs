//! Builds bash programs around the stubs of [`Stage`](crate::stage::Stage).
//!
//! A rule is text in which `«name»` stands for another rule, `«'name»` for that rule in quotes, and `«n»` for a number
//! that is new for each use of the rule.
//!
//! These programs really run, so they must stay in the scratch folder and end. No value holds a slash or `..`, every
//! file that is written starts with `.o`, and a function's body calls no function that could call it.

use crate::dice::{Dice, quoted};
use crate::foreign_grammar::FOREIGN;

/// Literal text only, arranged so that every command runs.
const LITERAL: &[(&str, &[&str])] = &[
    ("list", &["«item»", "«item»", "«item»; «item»", "«item»\n«item»", "«item» # no 'x; $(no)\n«item»"]),
    (
        "item",
        &[
            "«simple»",
            "«simple»",
            "«simple» | «simple»",
            "«simple» |& { «list»; }",
            "ok «word» && «item»",
            "no «word» ||\n«item»",
            "{ «list»; }",
            "{ «list»\n} «output»",
            "( «list» )",
            "( ( «list» ) )",
            "{ ! «simple»; }",
            "{ time -p «simple»; }",
            "{ «simple» & wait; }",
            "if ok «word»; then «list»; fi",
            "if no; then :; elif no «word»; then :; else «list»; fi",
            "while ok «word»; do «list»; break; done",
            "until no; do «list»; break; done",
            "for i in 1; do «list»; done",
            "for ((i«n» = 0; i«n» < 1; i«n»++)); do «list»; done",
            "case «piece» in *) «list»;; esac",
            "case a in (b|a) «list» ;& c) «list»\nesac",
            "{ f«n»() { «list»; }; f«n»; }",
            "{ function f«n» { «list»; }; f«n» «piece»; }",
            ": $( «list» )",
            ": \"a$( «list»\n)b\"",
            ": `ok «plain»`",
            ": \"`ok «plain»`\"",
            ": ${u:-$( «list» )}",
            ": \"${u:-'$(ok «plain»)'}\"",
            ": <( «list» )",
            "x=$( «list» )",
            "x=(a $( «list» ))",
            "[[ -n $( «list» ) ]]",
            ": <<< \"$( «list» )\"",
            "{ : <<E«n»\nno '$( «list» )' \\$(no)\nE«n»\n}",
            "{ : <<-'E«n»' $(ok «word»)\n$(no) `no`\n\tE«n»\n}",
            "{ bash <<'E«n»'\n{ «list»; } </dev/null\nE«n»\n}",
            "eval «'list»",
            "bash -c «'list»",
            "( trap «'list» EXIT )",
        ],
    ),
    ("simple", &["«stub»", "«stub»", "«stub» «output»", "«output» «stub»", "y=«piece» «stub»", "«wrapper» «stub»"]),
    ("stub", &["«name»", "«name» «word»", "«name» «word» «word»", "«name» \\\n «word»\t«word» «word»"]),
    ("name", &["ok", "ok", "no", "\\ok", "'o'k", "n\"o\"", "$'\\x6fk'", "o\\\nk", "{ok,a}"]),
    ("wrapper", &["command", "env", "env y=1", "nice -n 1", "timeout 60", "command -- env nice"]),
    ("word", &["«piece»", "«piece»", "«piece»«piece»", "«piece»«piece»«piece»", "«path»"]),
    ("plain", &["a", "b", "a.txt", "-x", "1"]),
    (
        "piece",
        &[
            "«plain»",
            "«plain»",
            "«plain»",
            "''",
            "\"\"",
            "'a b'",
            "\"a  b\"",
            "a\\ b",
            "'$x'",
            "\"\\$x\"",
            "\\$x",
            "'\"'",
            "\"'\"",
            "\\\\",
            "\"\\a\\\\\"",
            "'\\'",
            "$'a\\tb\\''",
            "$'\\101\\n'",
            "$\"a\"",
            "a#b",
            "é",
            "\\;",
            "';|&<>()'",
            "'*'",
            "\\?",
            "a=b",
            "a{",
            "a}",
            "a,b",
            "{a,b}",
            "{,a}",
            "{a,{b,1}}",
            "{1..3}",
            "{08..10}",
            "{c..a..2}",
            "{a}",
            "{}",
            "\"{a,b}\"",
            "{a\\,b,'1}'}",
            "%",
            "a!",
            "a]",
        ],
    ),
    (
        "path",
        &[
            "*.txt",
            "?.txt",
            "[ab].*",
            "[!a]*",
            "[[:alpha:]].txt",
            "*",
            ".h*",
            "*/",
            "*/*",
            "s*/c.txt",
            "'a'*",
            "\"*\".txt",
            "none*",
            "{a,b}*",
            "[",
            "~",
            "~/a",
            "a=~/a:~",
            "'~'",
            "a~",
            "~+",
        ],
    ),
    (
        "output",
        &[
            ">.o«file»",
            ">> .o«file»",
            "2>.o«file»",
            "&>.o«file»",
            ">|.o«file»",
            "3<>.o«file»",
            ">&.o«file»",
            "2>&1",
            ">/dev/null",
        ],
    ),
    ("file", &["a", "'b c'", "\"d\"", "\\e"]),
];

/// What is added for programs with state, and with branches that may not run.
const OPEN: &[(&str, &[&str])] = &[
    (
        "program",
        &["«change»; «list»; «show»", "«change»; «change»; «list»\n«show»", "«list»; «change»\n«list»; «show»"],
    ),
    ("show", &["ok «value» «value»", "ok \"$x\" $y \"${z[@]}\" \"$@\"", "ok >.o\"$x\""]),
    ("list", &["«change»; «item»", "«item»; «show»", "«change»", "«item»; «change»"]),
    (
        "item",
        &[
            "«change»",
            "«change»",
            "«show»",
            "«test» && «item»",
            "«test» || «item»",
            "«test» && «item» || «item»",
            "«change» && «item» || «item»",
            "{ «change»; } | { «list»; }",
            "{ «list»; } <none",
            "if «test»; then «list»; else «list»; fi",
            "if «list»; then «list»; fi",
            "for «variable» in «value» «value»; do «list»; done",
            "for «variable»; do «list»; done",
            "for i in 1 2 3 4 5; do «show»; y=$x; x=$i; done",
            "for i in 1 2; do for j in 1 2; do «list»; «test» && «leave»; «change»; done; «change»; done",
            "for ((i«n» = 0; i«n» < 2; i«n»++)); do «list»; done",
            "while read -r «variable»; do «list»; done <<< «single»",
            "case «single» in a*) «list»;; b) «list»;;& *) «list»;; esac",
            "{ f«n»() { local «variable»=«single»; «list»; }; f«n» «value»; «show»; }",
            "{ f«n»() { «change»; «test» && return; «list»; }; «variable»=«single» f«n» «value» «value»; }",
            "{ g«n»() { «list»; }; f«n»() { local «variable»; g«n» \"$@\"; «show»; }; f«n» «value»; }",
            "( «change»; «test» && exit; «list» )",
            "( trap «'show» EXIT; «list» )",
            "«variable»=«single» bash -c «'list» name «value»",
            "«variable»=«single» eval «'list»",
            "env «variable»=«plain» bash -c «'show»",
            "{ c=via; $c «value»; }",
            "{ c=(via «value»); \"${c[@]}\"; }",
            "{ c='a[$(via «plain»)]'; : $((c)); }",
            "take < «input»",
            "say «value» | xargs -0 ok «value»",
            "find . -name '*.txt' -exec ok {} \\;",
            "find . -name '*.txt' | while read -r f; do ok \"$f\"; done",
        ],
    ),
    ("test", &["ok", "no", "true", "false", "! ok", "[ -n \"$x\" ]", "[[ $y == a* ]]", "(( 0 ))"]),
    ("leave", &["break", "continue", "break 2", "continue 2"]),
    ("variable", &["x", "x", "y", "z"]),
    (
        "change",
        &[
            "«variable»=«single»",
            "«variable»=«single»",
            "«variable»=«single»",
            "«variable»=«single»«single»",
            "«variable»+=«single»",
            "x=«single» y=$x",
            "z=(«value» «value»)",
            "z+=(«value»)",
            "z[1]=«single»",
            "export «variable»=«single»",
            "export «variable»",
            "declare «variable»=«single»",
            "declare -g x=«single»",
            "unset «variable»",
            "set -- «value» «value»",
            "set --",
            "shift",
            ": ${«variable»:=«plain»}",
            "printf -v «variable» %s «single»",
            "read -r «variable» <<< «single»",
            "n=$((n + 1))",
            ": $((1 / 0))",
            "IFS=«separators»",
            "unset IFS",
            "set -f",
            "set +f",
            "shopt -s nullglob",
            "cd sub",
            "cd sub/..",
            "cd none",
            "cd",
            "cd -",
            "pushd sub",
            "popd",
            "«variable»=«single» :",
        ],
    ),
    ("separators", &[",", "' ,'", "", "."]),
    ("input", &["a.txt", "b.*", "c.txt", "sub/c.txt", "\"$x\""]),
    ("single", &["«plain»", "«plain»", "'a b'", "' a,b ,,1'", "'*.txt'", "''", "«expansion»", "\"«expansion»\""]),
    (
        "value",
        &[
            "«piece»",
            "«single»",
            "«expansion»",
            "\"«expansion»\"",
            "«piece»«expansion»",
            "\"«expansion»\"«piece»",
            "*.txt",
        ],
    ),
    (
        "expansion",
        &[
            "${«variable»}",
            "${«variable»}",
            "${x}${y}",
            "$1",
            "${2}",
            "$@",
            "$*",
            "$#",
            "$?",
            "${n}",
            "${z[@]}",
            "${z[*]}",
            "${z[1]}",
            "${@:2}",
            "${#x}",
            "${x:-«single»}",
            "${x-a b}",
            "${y:+«single»}",
            "${x%.*}",
            "${x%%b*}",
            "${x#?}",
            "${x##*[ ,]}",
            "${x/a/b}",
            "${x//[ab]}",
            "${x/#a/1}",
            "${x/%t/1}",
            "${z[@]%t}",
            "${x:1}",
            "${x:0:2}",
            "${x^^}",
            "$((1 + 2))",
            "$(say «plain»)",
        ],
    ),
    ("stub", &["«name» «value»", "«name» «value» «value»", "«name» $x \"$y\" \"$PWD\""]),
    ("file", &["\"$x\"", "$y", "${1}"]),
];

pub(crate) fn literal_program(seed: u64) -> String {
    Builder { dice: Dice::new(seed), grammars: &[LITERAL], numbers: 0, items_left: 4 }.build("list", false)
}

pub(crate) fn open_program(seed: u64) -> String {
    Builder { dice: Dice::new(seed), grammars: &[LITERAL, OPEN], numbers: 0, items_left: 4 }.build("program", false)
}

/// A short program that starts from the rule `start`, with the forms that other shells read differently.
pub(crate) fn foreign_program(seed: u64, start: &str) -> String {
    Builder { dice: Dice::new(seed), grammars: &[LITERAL, OPEN, FOREIGN], numbers: 0, items_left: 2 }
        .build(start, false)
}

struct Builder {
    dice: Dice,
    grammars: &'static [&'static [(&'static str, &'static [&'static str])]],
    numbers: usize,
    items_left: usize,
}

impl Builder {
    fn build(&mut self, name: &str, in_substitution: bool) -> String {
        let name = if name == "item" && self.items_left == 0 { "simple" } else { name };
        self.items_left -= usize::from(name == "item");
        let rules = self.grammars.iter().copied().flatten().filter(|(rule, _)| *rule == name);
        let mut choices: Vec<&str> = rules.flat_map(|(_, choices)| choices.iter().copied()).collect();
        // Bash 5.2 misreads some of these, so they cannot be predicted exactly.
        let avoids_here_documents = in_substitution && self.grammars.len() == 1;
        choices.retain(|choice| !(avoids_here_documents && choice.contains("E«n»")));
        let mut rest = self.dice.pick(&choices);
        let in_substitution = in_substitution || rest.contains("$( ") || rest.contains("<( ");
        self.numbers += 1;
        let (number, mut text) = (self.numbers, String::new());
        while let Some((before, after)) = rest.split_once('«') {
            let (inner, after) = after.split_once('»').unwrap();
            text += before;
            text += &match inner.strip_prefix('\'') {
                Some(inner) => quoted(&self.build(inner, in_substitution)),
                None if inner == "n" => number.to_string(),
                None => self.build(inner, in_substitution),
            };
            rest = after;
        }
        text + rest
    }
}
