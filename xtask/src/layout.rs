//! The linker script of the static binary, which puts exactly the code and constants that a hook uses side by side.
//!
//! The kernel maps a binary 64 KB at a time, and each such piece costs a hook about 0.6% of its time.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::order;

/// The stubs of `memcpy` and its like, and the code with which glibc sets up the vDSO, which Valgrind hides.
const UNTRACED_CODE: &str = "*(.iplt) *libc.a:dl-object.o(.text) *libc.a:dl-setup_hash.o(.text) *libc.a:dl-lookup*.o(.text) *libc.a:strcmp-*.o(.text*)";

/// One function or constant, or all of them from one object file of a C library.
#[derive(Debug, PartialEq)]
struct Section {
    end: u64,
    name: String,
    /// How a linker script selects it.
    selector: String,
}

/// The script for a build like `binary`, whose link `map` LLD wrote. It names sections that differ from build to build.
pub(crate) fn script(binary: &Path, map: &Path) -> Result<String> {
    let sections: BTreeMap<u64, Section> = fs::read_to_string(map)?.lines().filter_map(section).collect();
    let holding = |address| sections.range(..=address).next_back().filter(|(_, it)| address < it.end).map(|it| *it.0);
    let (mut seen, mut used) = (HashSet::new(), Vec::new());
    order::trace_calls(binary, &["--tool=lackey", "--trace-mem=yes"], "--log-file", |trace| {
        let mut addresses = HashSet::new();
        for line in BufReader::new(File::open(trace)?).lines() {
            addresses.extend(address(&line?));
        }
        let starts: BTreeSet<u64> = addresses.into_iter().filter_map(holding).collect();
        used.extend(starts.into_iter().filter(|&start| seen.insert(start)).map(|start| &sections[&start]));
        Ok(())
    })?;
    ensure!(used.iter().any(|it| it.name.contains("toolgate")), "{} is no map of LLD's", map.display());
    let gather = |output: &str, always: &str| {
        let selectors = used.iter().filter(|it| it.name.starts_with(output)).map(|it| it.selector.as_str());
        let selectors = selectors.collect::<Vec<_>>().join("\n");
        format!("SECTIONS {{ {output}.hook : {{\n{always}\n{selectors}\n}} }} INSERT BEFORE {output};\n")
    };
    Ok(gather(".rodata", "") + &gather(".text", UNTRACED_CODE))
}

/// The start and the rest of the section that this line of a map describes, if it describes one.
fn section(line: &str) -> Option<(u64, Section)> {
    let (place, name) = line.strip_suffix(')')?.rsplit_once(":(")?;
    let mut numbers = place.split_whitespace().map(|number| u64::from_str_radix(number, 16).ok());
    let (start, size) = (numbers.next()??, numbers.nth(1)??);
    let file = place.rsplit(['/', ' ']).next()?;
    let file = match file.strip_suffix(')').and_then(|it| it.split_once('(')) {
        Some((archive, member)) => format!("*{archive}:{member}"),
        // The linker has merged the equal strings of all files.
        None if file == "<internal>" => "*".to_owned(),
        None => format!("*{file}"),
    };
    let section = Section { end: start + size, name: name.to_owned(), selector: format!("{file}(\"{name}\")") };
    (size > 0 && [".text", ".rodata"].iter().any(|kind| name.starts_with(kind))).then_some((start, section))
}

/// The address in a line of Lackey's, such as `I  0401d20,3` for an instruction or ` L 0200600,8` for a load.
fn address(line: &str) -> Option<u64> {
    u64::from_str_radix(line.get(3..)?.split_once(',')?.0, 16).ok()
}

#[test]
fn a_map_gives_a_selector_for_each_section_of_code_or_constants() {
    let selector = |line| section(line).map(|(start, it)| (start, it.end, it.selector));
    let own = "  2243f0  2243f0  80  8         /a b/main.o:(.rodata._ZN3new$LT$E)";
    assert_eq!(selector(own), Some((0x2243f0, 0x224470, r#"*main.o(".rodata._ZN3new$LT$E")"#.to_owned())));
    let member = "  5000  5000  10  16         /lib/libc.a(malloc.o):(.text)";
    assert_eq!(selector(member), Some((0x5000, 0x5010, r#"*libc.a:malloc.o(".text")"#.to_owned())));
    let others = ["  200600  200600  160138  128 .rodata", "  0  0  6a1  1         /a/main.o:(.debug_info)"];
    assert_eq!(others.map(selector), [None, None]);
}

#[test]
fn a_trace_gives_the_address_of_each_instruction_and_access() {
    let lines = ["I  0401d20,3", " L 0200600,8", "==7== guest instrs: 1,071,398"];
    assert_eq!(lines.map(address), [Some(0x401d20), Some(0x200600), None]);
}
