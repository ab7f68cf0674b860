use std::collections::HashSet;

use super::*;
use crate::analysis::programs::scanners;

/// Every name in the table, with the text of its entry.
pub(in crate::analysis::programs) fn entries() -> Vec<(&'static str, &'static str)> {
    let blocks = FAMILIES.iter().flat_map(|(text, _)| text.split("\n\n"));
    let blocks = blocks.map(|block| {
        let comments = block.split_inclusive('\n').take_while(|line| line.starts_with('#'));
        &block[comments.map(str::len).sum()..]
    });
    let entries = blocks.filter(|block| !block.is_empty()).flat_map(|block| {
        let (names, body) = block.split_at(block.find("\n ").unwrap_or_else(|| panic!("no body: {block}")));
        names.split(',').map(move |name| (name.trim(), &body[1..]))
    });
    entries.collect()
}

#[test]
fn every_name_is_found_and_stands_once() {
    let mut seen = HashSet::new();
    for (name, body) in entries() {
        assert!(seen.insert(name), "{name} stands twice");
        assert_eq!(
            find(name).map(|entry| entry.options.trim_end()),
            Some(Entry::parse(body).options.trim_end()),
            "{name}"
        );
    }
    assert!(seen.len() < SLOTS * 3 / 4, "the index is too full to be quick");
}

#[test]
fn every_word_of_every_entry_is_in_the_vocabulary() {
    for (name, body) in entries() {
        let entry = find(name).unwrap();
        for line in body.lines().take_while(|line| !line.starts_with("  -")) {
            let (key, value) = line.trim().split_once(": ").unwrap_or_else(|| panic!("{name}: {line}"));
            let is_known = match key {
                "is" => value.split(' ').all(|word| Trait::named(word).is_some()),
                "operands" => value.split(' ').all(|word| Role::named(word.trim_end_matches('*')).is_some()),
                "like" => find(value).is_some(),
                "short" => entry.shorthands().all(|(short, parts)| {
                    parts.chain([short]).all(|option| OptionSpec::find(entry.options, option).is_some())
                }),
                "scanner" => scanners::named(value).is_some(),
                "means" => find(&format!("{} {value}", name.split(' ').next().unwrap())).is_some(),
                _ => false,
            };
            assert!(is_known, "{name}: {line}");
        }
        let mut spellings = HashSet::new();
        for spec in OptionSpec::all(entry.options) {
            assert!(spec.names().all(|it| it.starts_with(['-', '+']) && spellings.insert(it)), "{name}: {spec:?}");
            assert!(spec.role_name().is_empty() || Role::named(spec.role_name()).is_some(), "{name}: {spec:?}");
            assert!(spec.mark_names().all(|mark| Mark::named(mark).is_some()), "{name}: {spec:?}");
        }
    }
}

#[test]
fn every_subcommand_can_be_reached() {
    for (name, _) in entries() {
        if let Some((parent, _)) = name.rsplit_once(' ') {
            assert!(find(parent).is_some_and(|entry| entry.is(Trait::Subcommands)), "{name}");
        }
    }
}

#[test]
fn no_entry_is_like_itself() {
    for (name, _) in entries() {
        let chain = std::iter::successors(find(name), |entry| find(entry.like));
        assert!(chain.take(8).count() < 8, "{name}");
    }
}

#[test]
fn only_a_versioned_program_is_found_under_a_version() {
    assert!(program("bash5.2").is_some());
    assert!(program("cat2").is_none());
    assert!(program("git log").is_none());
}
