//! The table of programs: text files, one for each family, and an index that the compiler builds.
//!
//! Text holds no pointers, so the loader has nothing to relocate, and only the entries that a call names are read.
//!
//! ```text
//! sort, gsort                        the names; a subcommand's entry is named like `git stash drop`
//!   is: reader gnu                   its traits: see `Trait`
//!   operands: read*                  the role of each operand, where `*` repeats one: see `Role`
//!   like: git log                    another entry, whose options it has too
//!   short: -D=-d,-f                  an option that is short for several others
//!   scanner: sort                    code for what this syntax cannot say: see `scanners`
//!   -r|--reverse                     a flag, with all its spellings
//!   -k|--key=  -o|--output=output    options with a value, and its role; without a role it is text
//!   --color=?  --arg=text,text       a value that can only be attached, and two values
//!   -w=~                             a value in some versions and none in others, which is read both ways
//!   -c|--check!reshapes              what giving the option means: see `Mark`
//! ```
//!
//! A program may have options that its entry lacks. They are read both with and without a value.

mod entry;
#[cfg(test)]
pub(super) mod tests;
mod vocabulary;

pub(super) use entry::{Entry, OptionSpec, Takes};
pub(super) use vocabulary::{Mark, Role, Trait};

/// Each family's text, and whether its programs are native utilities, which no language's variables affect.
const FAMILIES: [(&str, bool); 11] = [
    (include_str!("files.txt"), true),
    (include_str!("text.txt"), true),
    (include_str!("search.txt"), true),
    (include_str!("system.txt"), true),
    (include_str!("archives.txt"), false),
    (include_str!("git.txt"), false),
    (include_str!("gh.txt"), false),
    (include_str!("network.txt"), false),
    (include_str!("wrappers.txt"), false),
    (include_str!("interpreters.txt"), false),
    (include_str!("tools.txt"), false),
];

const SLOTS: usize = 2048;

/// A hash table from a name to where it stands. Taken slots have an offset, as every file starts with a comment.
static INDEX: [Slot; SLOTS] = build_index();

#[derive(Clone, Copy)]
struct Slot {
    family: u8,
    /// Spares a look at the text of most other names.
    check: u8,
    offset: u16,
    /// Where the entry's lines start and end.
    body: (u16, u16),
}

/// The entry with this exact name.
pub(super) fn find(name: &str) -> Option<Entry<'static>> {
    let hash = hash(name.as_bytes());
    let probed = (0..SLOTS).map(|step| INDEX[(hash as usize + step) % SLOTS]).take_while(|slot| slot.offset != 0);
    probed.filter(|slot| slot.check == (hash >> 24) as u8).find_map(|slot| {
        let (family, is_native) = FAMILIES[usize::from(slot.family)];
        let rest = family[usize::from(slot.offset)..].strip_prefix(name)?;
        if !rest.starts_with([',', '\n']) || name.contains([',', '\n']) {
            return None;
        }
        Some(Entry { is_native, ..Entry::parse(&family[slot.body.0.into()..slot.body.1.into()]) })
    })
}

/// The entry of a program, which may carry a version, as `python3.12` does.
pub(super) fn program(base_name: &str) -> Option<Entry<'static>> {
    if base_name.contains(' ') {
        return None;
    }
    let unversioned = unversioned(base_name);
    let has_version = unversioned.len() < base_name.len();
    find(base_name).or_else(|| has_version.then(|| find(unversioned))?.filter(|entry| entry.is(Trait::Versioned)))
}

pub(super) fn unversioned(name: &str) -> &str {
    name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.' || it == '-')
}

/// FNV-1a.
const fn hash(mut name: &[u8]) -> u32 {
    let mut hash: u32 = 0x811c_9dc5;
    while let [byte, rest @ ..] = name {
        hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
        name = rest;
    }
    hash
}

/// The first run of indented lines after `at`.
const fn body_after(text: &[u8], mut at: usize) -> (u16, u16) {
    while text[at - 1] != b'\n' || text[at] != b' ' {
        at += 1;
    }
    let start = at;
    while at < text.len() && (text[at - 1] != b'\n' || text[at] == b' ') {
        at += 1;
    }
    (start as u16, at as u16)
}

const fn build_index() -> [Slot; SLOTS] {
    let mut index = [Slot { family: 0, check: 0, offset: 0, body: (0, 0) }; SLOTS];
    let mut family = 0;
    while family < FAMILIES.len() {
        let text = FAMILIES[family].0.as_bytes();
        assert!(text.len() <= u16::MAX as usize, "a family's text is too long for the index");
        let (mut start, mut at) = (0, 0);
        while at < text.len() {
            let is_name = start < at && text[start] != b' ' && text[start] != b'#';
            if is_name && (text[at] == b',' || text[at] == b'\n') {
                let hash = hash(text.split_at(at).0.split_at(start).1);
                let mut slot = hash as usize % SLOTS;
                while index[slot].offset != 0 {
                    slot = (slot + 1) % SLOTS;
                }
                index[slot] = Slot {
                    family: family as u8,
                    check: (hash >> 24) as u8,
                    offset: start as u16,
                    body: body_after(text, at),
                };
                // A comma is followed by a space or a line break, and then by the next name.
                at += (text[at] == b',') as usize;
                start = at + 1;
            } else if text[at] == b'\n' {
                start = at + 1;
            }
            at += 1;
        }
        family += 1;
    }
    index
}
