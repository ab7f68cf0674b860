//! Checks the references between entries, and writes the records that `layout` describes.

use std::collections::BTreeMap;

use super::super::layout::{ENTRY_FIELDS, INDEX_FIELDS, LENGTH_BITS, OPTION_FIELDS, RISK_FIELDS};
use super::super::vocabulary::Property;
use super::parse::{Program, Risks};

/// The files that the library includes.
#[derive(Debug)]
pub(crate) struct Compiled {
    pub(crate) strings: String,
    pub(crate) records: Vec<u8>,
    /// Rust: where the two indexes are, and the kinds of risk by code.
    pub(crate) constants: String,
    /// Rust: a `match` that calls a scanner by its code. The compiler thereby checks the scanners' names.
    pub(crate) scanners: String,
}

pub(super) fn encode(programs: &[Program<'_>], risks: &[Risks<'_>]) -> Result<Compiled, String> {
    let by_name = index_by_name(programs)?;
    let mut scanners: Vec<&str> = Vec::new();
    // Offset 0 means "no entry", so the entries start at 1.
    let entry_offset = |index: usize| (1 + index * ENTRY_FIELDS) as u32;
    let mut out = Writer { fields: vec![0; entry_offset(programs.len()) as usize], ..Writer::default() };

    // The names come first in the string, so that a search of the index touches few pages.
    let rows: Vec<[u32; INDEX_FIELDS]> = by_name.iter().map(|(name, at)| [out.text(name), entry_offset(*at)]).collect();
    let program_index = out.records(&rows);
    for (index, program) in programs.iter().enumerate() {
        check_references(program, programs, &by_name).map_err(|error| format!("{}: {error}", program.location))?;
        let record: [u32; ENTRY_FIELDS] = [
            program.properties as u32,
            (program.properties >> 32) as u32,
            u32::from_le_bytes(program.operands),
            out.options(program),
            by_name.get(program.options_of).map_or(0, |at| entry_offset(*at)),
            if program.scanner.is_empty() { 0 } else { 1 + code(&mut scanners, program.scanner) },
            out.text(program.alias_of),
            out.text(program.shorthands),
        ];
        out.fields[entry_offset(index) as usize..][..ENTRY_FIELDS].copy_from_slice(&record);
    }

    let mut kinds: Vec<&str> = Vec::new();
    let mut forms: BTreeMap<&str, Vec<[u32; RISK_FIELDS]>> = BTreeMap::new();
    for entry in risks {
        let records: Vec<_> = entry.forms.iter().map(|(kind, form)| [code(&mut kinds, kind), out.text(form)]).collect();
        entry.names.iter().for_each(|name| forms.entry(name).or_default().extend(&records));
    }
    let rows: Vec<[u32; INDEX_FIELDS]> = forms.iter().map(|(name, it)| [out.text(name), out.records(it)]).collect();
    let risk_index = out.records(&rows);
    if out.overflowed {
        return Err("the table has outgrown its spans: see LENGTH_BITS".to_owned());
    }

    let kinds: Vec<_> = kinds.iter().map(|kind| format!("RiskKind::{}", camel_case(kind))).collect();
    let arms = scanners.iter().zip(1..).map(|(path, code)| format!("    {code} => {path}(args),\n"));
    Ok(Compiled {
        strings: out.strings,
        records: out.fields.iter().flat_map(|field| field.to_le_bytes()).collect(),
        constants: format!(
            "const PROGRAM_INDEX: u32 = {program_index};\nconst RISK_INDEX: u32 = {risk_index};\n\
             const RISK_KINDS: &[RiskKind] = &[{}];\n",
            kinds.join(", ")
        ),
        scanners: format!(
            "fn call(scanner: u32, args: &mut ParsedArgs<'_>) -> Invocation {{ match scanner {{\n{}    \
             _ => effects::of(args),\n}} }}\n",
            arms.collect::<String>()
        ),
    })
}

fn index_by_name<'t>(programs: &[Program<'t>]) -> Result<BTreeMap<&'t str, usize>, String> {
    let mut by_name = BTreeMap::new();
    for (index, program) in programs.iter().enumerate() {
        for name in &program.names {
            if let Some(first) = by_name.insert(*name, index) {
                return Err(format!(
                    "{}: `{name}` already has an entry at {}",
                    program.location, programs[first].location
                ));
            }
        }
    }
    Ok(by_name)
}

fn check_references(program: &Program<'_>, all: &[Program<'_>], by_name: &BTreeMap<&str, usize>) -> Result<(), String> {
    let find = |name: &str| by_name.get(name).map(|at| &all[*at]);
    if !program.options_of.is_empty() && find(program.options_of).is_none() {
        return Err(format!("`{}` has no entry", program.options_of));
    }
    if std::iter::successors(Some(program), |it| find(it.options_of)).nth(all.len()).is_some() {
        return Err("`options-of` leads in a circle".to_owned());
    }
    for name in &program.names {
        let has_subcommands = |it: &Program<'_>| it.properties & (1 << Property::Subcommands as u32) != 0;
        if let Some((parent, _)) =
            name.rsplit_once(' ').filter(|(parent, _)| !find(parent).is_some_and(has_subcommands))
        {
            return Err(format!("`{name}` cannot be reached, as `{parent}` has no entry with `subcommands`"));
        }
        let usual = format!("{} {}", name.split(' ').next().unwrap_or_default(), program.alias_of);
        if !program.alias_of.is_empty() && find(&usual).is_none() {
            return Err(format!("`{usual}` has no entry"));
        }
    }
    Ok(())
}

/// The index of `name` in `names`, to which it is added if it is new.
fn code<'t>(names: &mut Vec<&'t str>, name: &'t str) -> u32 {
    let index = names.iter().position(|it| *it == name).unwrap_or_else(|| {
        names.push(name);
        names.len() - 1
    });
    index as u32
}

fn camel_case(words: &str) -> String {
    let capitalised = words.split('-').filter_map(|word| word.split_at_checked(1));
    capitalised.map(|(first, rest)| first.to_uppercase() + rest).collect()
}

#[derive(Default)]
struct Writer {
    strings: String,
    fields: Vec<u32>,
    /// The span of each text so far. Many programs have the same options.
    spans: BTreeMap<String, u32>,
    overflowed: bool,
}

impl Writer {
    fn span(&mut self, start: usize, length: usize) -> u32 {
        self.overflowed |= length >> LENGTH_BITS != 0 || start >> (u32::BITS - LENGTH_BITS) != 0;
        if length == 0 { 0 } else { (start << LENGTH_BITS | length) as u32 }
    }

    fn text(&mut self, text: &str) -> u32 {
        if let Some(span) = self.spans.get(text) {
            return *span;
        }
        let span = self.span(self.strings.len(), text.len());
        self.strings.push_str(text);
        self.spans.insert(text.to_owned(), span);
        span
    }

    fn records<const FIELDS: usize>(&mut self, records: &[[u32; FIELDS]]) -> u32 {
        let span = self.span(self.fields.len(), records.len());
        self.fields.extend(records.as_flattened());
        span
    }

    fn options(&mut self, program: &Program<'_>) -> u32 {
        let mut by_spelling: BTreeMap<&str, [u32; OPTION_FIELDS]> = BTreeMap::new();
        for option in &program.options {
            let value = u32::from_le_bytes([option.arity as u8, option.role as u8, 0, 0]);
            for spelling in option.spellings.split('|') {
                by_spelling.insert(spelling, [self.text(spelling), self.text(option.spellings), value, option.effects]);
            }
        }
        self.records(&by_spelling.into_values().collect::<Vec<_>>())
    }
}
