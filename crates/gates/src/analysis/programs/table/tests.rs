//! Tests of the table's compiler, and of reading its output.

use super::compiler::{Compiled, Source, compile};
use super::*;

fn compiled(programs: &str, risks: &str) -> Result<Compiled, String> {
    compile(&[Source { name: "a.txt", text: programs }], &[Source { name: "b.txt", text: risks }])
}

#[test]
fn a_mistake_in_an_entry_fails_the_build_and_names_its_line() {
    let mistakes = [
        ("a\n  is: readonly", "a.txt:2: `readonly` is no property"),
        ("a\n  operands: red*", "a.txt:2: `red*` is no role"),
        ("a\n  -o=outptu", "a.txt:2: `outptu` is no role"),
        ("a\n  -o=read,text", "a.txt:2: `read,text` is no kind of value"),
        ("a\n  -o!recursve", "a.txt:2: `recursve` is no effect"),
        ("a\n  like: b", "a.txt:2: `like: b` is neither"),
        ("a\n  -a|--all -a", "a.txt:1: `-a` is listed twice"),
        ("a\n  -a all", "a.txt:1: `all` is no option"),
        ("a\n  shorthands: -a=-b\n  -a", "a.txt:1: the shorthands name `-b`"),
        ("a\nb\n  -a", "a.txt:1: the entry is empty"),
        ("a,\n  -a", "a.txt:2: expected a program's name"),
        ("a\n  -a\nb, a\n  -b", "a.txt:3: `a` already has an entry at a.txt:1"),
        ("a\n  options-of: b", "a.txt:1: `b` has no entry"),
        ("a\n  options-of: b\nb\n  options-of: a", "a.txt:1: `options-of` leads in a circle"),
        ("a\n  -a\na b\n  -b", "a.txt:3: `a b` cannot be reached"),
        ("a\n  is: subcommands\na b\n  alias-of: c", "a.txt:3: `a c` has no entry"),
    ];
    for (text, expected) in mistakes {
        let error = compiled(text, "").unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
    for text in ["a\n  publishes push", "a\n  publishes: push|--all", "a\n  publishes: push,", "a\n  unless: push"] {
        assert!(compiled("", text).unwrap_err().starts_with("b.txt:2: "), "{text}");
    }
}

#[test]
fn the_names_of_scanners_and_risks_are_left_for_rustc_to_check() {
    let Compiled { strings, records, constants, scanners } =
        compiled("a\n  scanner: text::sed", "a\n  destroys-data: drop").unwrap();
    assert!(scanners.contains("1 => text::sed(args)"), "{scanners}");
    assert!(constants.contains("[RiskKind::DestroysData]"), "{constants}");
    assert_eq!((strings.as_str(), records.len() % 4), ("adrop", 0));
}

#[test]
fn an_entry_is_read_back_as_it_was_written() {
    let sort = find("gsort").unwrap();
    assert!(sort.is_native && sort.is(Property::ReadOnly) && !sort.is(Property::Wrapper));
    assert!(sort.roles().eq([(Role::Read, true)]));
    let output = sort.options.find("--output").unwrap();
    assert_eq!(
        (output.spellings(), output.arity(), output.role()),
        (vec!["-o".into(), "--output".into()], Arity::One, Role::Output)
    );
    assert!(sort.options.find("--debug").unwrap().has(OptionEffect::Reformats));
    assert!(sort.options.starting_with("--outp").eq([output]));
    assert_eq!(sort.options.find("--outp"), None);
}

#[test]
fn only_a_versioned_program_is_found_under_a_version() {
    assert!(program("bash5.2").is_some());
    assert!(program("cat2").is_none());
    assert!(program("git log").is_none());
}
