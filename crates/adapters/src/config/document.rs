//! One policy file, from its bytes to its rules, settings and faults.

use std::borrow::Cow;
use std::path::Path;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use toolgate_domain::{Diagnostic, Extension, Layer, PolicyFile, surface};

use super::diagnostics::{Diagnostics, quoted, within};
use super::node::{Member, Members, Node, Notes, RepeatedKey, Value};
use super::schema::Config;
use super::{content, front_matter, jsonc, locations, permission, yaml};

/// The key that lists the presets and files whose rules come first.
pub(super) const EXTENDS: &str = "extends";

/// Everything that was found in one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parsed {
    /// Its rules and settings, as far as they could be read.
    pub file: PolicyFile,
    /// Whether it has a `permission`, even an empty one.
    pub has_permission: bool,
    /// What is wrong with it.
    pub faults: Vec<Diagnostic>,
    /// The keys whose earlier values are lost.
    pub repeated: Vec<RepeatedKey>,
    /// Each setting's key, with its line.
    pub setting_lines: Vec<(String, u32)>,
}

impl Parsed {
    /// Whether it is a policy, and does not only hold settings.
    pub fn is_policy(&self) -> bool {
        self.has_permission || self.file.extends.is_some()
    }
}

/// Reads the text of a `config.json`.
pub fn parse(text: &str, layer: Layer, path: Option<&Path>) -> Parsed {
    let mut draft = Draft::new(layer, path);
    let root = jsonc::read(without_bom(text), &mut draft.notes);
    for member in draft.members(root.as_ref()) {
        match &*member.0 {
            permission::KEY => draft.add_rules(&member.1),
            EXTENDS => draft.add_extends(&member.1),
            _ => draft.add_setting(member),
        }
    }
    draft.finish()
}

/// Reads the `permission` in the front matter of an agent's Markdown file.
pub fn parse_agent(text: &str, layer: Layer, path: Option<&Path>) -> Parsed {
    let mut draft = Draft::new(layer, path);
    if let Some(text) = front_matter::permission_yaml(without_bom(text), &mut draft.notes.faults) {
        let root = yaml::read(&text, &mut draft.notes);
        if let Some((_, rules)) = draft.members(root.as_ref()).iter().find(|(key, _)| key == permission::KEY) {
            draft.add_rules(rules);
        }
    }
    draft.finish()
}

/// Reads the file at `path`, which is an agent's if its name ends in `.md`. `None` if nothing is there.
pub fn read(path: &Path, layer: Layer) -> Option<Parsed> {
    Some(match content::read(path.parent().unwrap_or(path), path)? {
        Ok(bytes) => decode(&bytes, layer, path),
        Err(fault) => unreadable(fault, layer, path),
    })
}

pub(super) fn decode(bytes: &[u8], layer: Layer, path: &Path) -> Parsed {
    let is_agent = path.extension().is_some_and(|it| it == "md");
    // The rest of a file with one stray byte is still read, so that its denies hold.
    let text = String::from_utf8_lossy(bytes);
    let mut parsed = if is_agent { parse_agent(&text, layer, Some(path)) } else { parse(&text, layer, Some(path)) };
    // UTF-16 can pass for UTF-8. It would hide an agent's rules, and give JSON a misleading error.
    let first_nul = || (is_agent || parsed.file.broken).then(|| bytes.iter().position(|&byte| byte == 0)).flatten();
    let first_invalid = matches!(text, Cow::Owned(_)).then(|| str::from_utf8(bytes).err()).flatten();
    if let Some(offset) = first_invalid.map(|error| error.valid_up_to()).or_else(first_nul) {
        let line = 1 + bytes[..offset].iter().map(|&byte| u32::from(byte == b'\n')).sum::<u32>();
        parsed.faults = vec![Diagnostic::new("the file is not UTF-8 text", "save it as UTF-8").at(line).in_file(path)];
        parsed.file.broken = true;
    }
    parsed
}

pub(super) fn unreadable(fault: Diagnostic, layer: Layer, path: &Path) -> Parsed {
    let mut draft = Draft::new(layer, Some(path));
    draft.notes.give_up(fault);
    draft.finish()
}

fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

struct Draft {
    file: PolicyFile,
    has_permission: bool,
    setting_lines: Vec<(String, u32)>,
    notes: Notes,
    warnings: Diagnostics,
}

impl Draft {
    fn new(layer: Layer, path: Option<&Path>) -> Self {
        let mut file = PolicyFile::new(layer, path);
        file.base = path.and_then(|path| locations::base_of(path, layer)).map(Path::to_path_buf);
        Self {
            file,
            has_permission: false,
            setting_lines: Vec::new(),
            notes: Notes::default(),
            warnings: Diagnostics::default(),
        }
    }

    fn members<'n, 't>(&mut self, root: Option<&'n Node<'t>>) -> &'n [Member<'t>] {
        match root {
            Some(Node { value: Value::Map(members), .. }) => return members,
            Some(Node { value, line }) => self.notes.faults.note(value.instead_of("a map").at(*line)),
            None => {}
        }
        &[]
    }

    fn add_rules(&mut self, rules: &Node<'_>) {
        self.has_permission = true;
        permission::add_rules(rules, self.notes.cut_short, &mut self.file, &mut self.notes.faults);
    }

    fn add_extends(&mut self, names: &Node<'_>) {
        let names = permission::strings(names, "a list of presets and files, such as [\"starter\"]");
        match names {
            Ok(names) => {
                let extension = |(name, line): (&str, u32)| Extension { name: name.to_owned(), line };
                self.file.extends = Some(names.into_iter().map(extension).collect());
            }
            Err(fault) => self.notes.faults.note(within(EXTENDS, fault)),
        }
    }

    /// Each setting is read alone, so that an invalid one does not discard the others.
    fn add_setting(&mut self, member: &Member<'_>) {
        let (key, line) = (&*member.0, member.1.line);
        self.setting_lines.push((key.to_owned(), line));
        let name = key.to_lowercase();
        if key == surface::FALLBACK || surface::ALL.contains(&&*name) || name.starts_with(surface::MCP_PREFIX) {
            let help = "move it into \"permission\", or remove the } that closes that too early";
            return self.notes.faults.note(Diagnostic::new(format!("{} is not a setting", quoted(key)), help).at(line));
        }
        match Config::deserialize(MapAccessDeserializer::new(Members(std::slice::from_ref(member)))) {
            Ok(config) => self.file.settings.overlay(&config.into()),
            // An unknown key may belong to a later version, or to another program.
            Err(error) if error.is_foreign_key => self.warnings.note(error.diagnostic),
            Err(error) => self.notes.faults.note(error.diagnostic),
        }
    }

    fn finish(self) -> Parsed {
        let Self { mut file, has_permission, setting_lines, notes, warnings } = self;
        let path = file.path().unwrap_or(Path::new("policy")).to_path_buf();
        let faults = notes.faults.in_file(&path);
        file.warnings = warnings.in_file(&path);
        file.broken = !faults.is_empty();
        Parsed { file, has_permission, faults, repeated: notes.repeated, setting_lines }
    }
}
