//! Reads the table's text, and checks all that can be checked within one entry.

use super::super::layout::{NATIVE, REPEATS};
use super::super::vocabulary::{Arity, OptionEffect, Property, Role};
use super::Source;

/// One entry of a file of programs.
#[derive(Default)]
pub(super) struct Program<'t> {
    /// `FILE:LINE`, for errors.
    pub(super) location: String,
    pub(super) names: Vec<&'t str>,
    pub(super) properties: u64,
    pub(super) operands: [u8; 4],
    pub(super) options: Vec<ProgramOption<'t>>,
    pub(super) options_of: &'t str,
    pub(super) scanner: &'t str,
    pub(super) alias_of: &'t str,
    pub(super) shorthands: &'t str,
}

pub(super) struct ProgramOption<'t> {
    /// Its spellings, joined by `|`.
    pub(super) spellings: &'t str,
    pub(super) arity: Arity,
    pub(super) role: Role,
    pub(super) effects: u32,
}

/// One entry of a file of risks.
pub(super) struct Risks<'t> {
    pub(super) names: Vec<&'t str>,
    /// Each kind of risk, with one form of the command that has it.
    pub(super) forms: Vec<(&'t str, String)>,
}

/// Names that start in the first column, and the indented lines below them, each with its location.
struct Block<'t> {
    location: String,
    names: Vec<&'t str>,
    lines: Vec<(String, &'t str)>,
}

fn blocks<'t>(source: &Source<'t>) -> Result<Vec<Block<'t>>, String> {
    let mut blocks: Vec<Block<'t>> = Vec::new();
    let mut names_continue = false;
    for (line, number) in source.text.lines().zip(1..) {
        let location = format!("{}:{number}", source.name);
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        let names = line.split(',').map(str::trim).filter(|name| !name.is_empty());
        match (line.starts_with(' '), blocks.last_mut()) {
            (true, Some(block)) if !names_continue => block.lines.push((location, line.trim())),
            (true, _) => return Err(format!("{location}: expected a program's name")),
            (false, Some(block)) if names_continue => block.names.extend(names),
            (false, _) => blocks.push(Block { location, names: names.collect(), lines: Vec::new() }),
        }
        names_continue = !line.starts_with(' ') && line.ends_with(',');
    }
    Ok(blocks)
}

pub(super) fn programs<'t>(source: &Source<'t>) -> Result<Vec<Program<'t>>, String> {
    let (mut programs, mut family) = (Vec::new(), 0);
    for Block { location, names, lines } in blocks(source)? {
        if names == ["family: native"] {
            family = NATIVE;
            continue;
        }
        if lines.is_empty() {
            return Err(format!("{location}: the entry is empty"));
        }
        let mut program = Program { location, names, properties: family, ..Program::default() };
        for (location, line) in lines {
            add_line(&mut program, line).map_err(|error| format!("{location}: {error}"))?;
        }
        check_options(&program).map_err(|error| format!("{}: {error}", program.location))?;
        programs.push(program);
    }
    Ok(programs)
}

fn add_line<'t>(program: &mut Program<'t>, line: &'t str) -> Result<(), String> {
    match line.split_once(": ") {
        _ if line.starts_with(['-', '+']) => {
            for word in line.split_whitespace() {
                program.options.push(option(word)?);
            }
        }
        Some(("is", words)) => {
            for word in words.split_whitespace() {
                program.properties |= 1 << known(Property::from_word(word), "property", word)? as u32;
            }
        }
        Some(("operands", words)) => {
            for (index, word) in words.split_whitespace().enumerate() {
                let role = known(Role::from_word(word.trim_end_matches('*')), "role", word)?;
                let repeats = if word.ends_with('*') { REPEATS } else { 0 };
                *program.operands.get_mut(index).ok_or("more than four roles")? = (role as u8 + 1) | repeats;
            }
        }
        Some(("options-of", name)) => program.options_of = name,
        Some(("scanner", path)) => program.scanner = path,
        Some(("alias-of", words)) => program.alias_of = words,
        Some(("shorthands", options)) => program.shorthands = options,
        _ => return Err(format!("`{line}` is neither a known key nor a list of options")),
    }
    Ok(())
}

/// Reads one option, such as `-o|--output=output!reformats`.
fn option(word: &str) -> Result<ProgramOption<'_>, String> {
    let mut parts = word.split('!');
    let head = parts.next().unwrap_or_default();
    let (spellings, arity, role) = match head.split_once('=') {
        None => (head, Arity::None, ""),
        Some((spellings, value)) => {
            let role_start = value.rfind(['?', '~', ',']).map_or(0, |sign| sign + 1);
            let sign = value[..role_start].trim_start_matches("text");
            (spellings, known(Arity::from_word(sign), "kind of value", value)?, &value[role_start..])
        }
    };
    let role = if role.is_empty() { Role::Text } else { known(Role::from_word(role), "role", role)? };
    let mut effects = 0;
    for effect in parts {
        effects |= 1 << known(OptionEffect::from_word(effect), "effect", effect)? as u32;
    }
    Ok(ProgramOption { spellings, arity, role, effects })
}

fn check_options(program: &Program<'_>) -> Result<(), String> {
    let mut seen = std::collections::BTreeSet::new();
    for spelling in program.options.iter().flat_map(|option| option.spellings.split('|')) {
        if !spelling.starts_with(['-', '+']) {
            return Err(format!("`{spelling}` is no option"));
        }
        if !seen.insert(spelling) {
            return Err(format!("`{spelling}` is listed twice"));
        }
    }
    match program.shorthands.split([' ', '=', ',']).find(|name| !name.is_empty() && !seen.contains(name)) {
        Some(name) => Err(format!("the shorthands name `{name}`, which is not among the options")),
        None => Ok(()),
    }
}

pub(super) fn risks<'t>(source: &Source<'t>) -> Result<Vec<Risks<'t>>, String> {
    let mut entries = Vec::new();
    for Block { location, names, lines } in blocks(source)? {
        let (mut forms, mut exceptions) = (Vec::new(), String::new());
        for (location, line) in lines {
            match line.split_once(": ") {
                Some(("unless", options)) if options.split(['|', ' ']).all(|it| it.starts_with('-')) => {
                    exceptions = format!(" !{}", options.replace(' ', "|"));
                }
                Some((kind, list)) if kind != "unless" && list.split(", ").all(is_form) => {
                    forms.extend(list.split(", ").map(|form| (kind, form)));
                }
                _ => return Err(format!("{location}: expected `KIND: FORM, FORM` or `unless: OPTION OPTION`")),
            }
        }
        if forms.is_empty() {
            return Err(format!("{location}: the entry is empty"));
        }
        let forms = forms.into_iter().map(|(kind, form)| (kind, format!("{form}{exceptions}"))).collect();
        entries.push(Risks { names, forms });
    }
    Ok(entries)
}

/// The alternatives of one word are all options or all operands.
fn is_form(form: &str) -> bool {
    form.split(' ').all(|word| {
        let word = word.trim_start_matches('!');
        word.split('|').all(|it| !it.is_empty() && !it.ends_with(',') && it.starts_with('-') == word.starts_with('-'))
    })
}

fn known<T>(found: Option<T>, what: &str, word: &str) -> Result<T, String> {
    found.ok_or_else(|| format!("`{word}` is no {what} that the table knows"))
}
