use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::naming::MCP_PREFIX;
use crate::{Decision, Layer, Origin, PolicySource, Rule, Settings, surface, wildcard};

/// One rule as a file has it, before it is put on a surface.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WrittenRule<'a> {
    /// The pattern. A surface with a bare action has the one pattern `*`.
    pub pattern: &'a str,
    /// What to do.
    pub action: Decision,
    /// What to tell the agent.
    pub reason: Option<&'a str>,
    /// Its line, from 1.
    pub line: u32,
}

/// The rules and settings of one file.
///
/// ```
/// use toolgate_domain::{Decision, Layer, PolicyFile};
///
/// let file = PolicyFile::new(Layer::Global, None)
///     .with("*", [("*", Decision::Ask)])
///     .with("bash", [("git *", Decision::Allow), ("git push *", Decision::Deny)]);
/// assert_eq!(file.rules().len(), 2);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PolicyFile {
    /// What it holds besides rules.
    pub settings: Settings,
    /// The folder that its relative patterns start from, if not the project root.
    pub base: Option<PathBuf>,
    /// Whether it has a fault. It then holds what could be read, and can only tighten.
    pub broken: bool,
    layer: Layer,
    path: Option<Arc<Path>>,
    fallback: Option<Rule>,
    rules: Vec<Rule>,
    /// The rules of each key, in the order in which they apply.
    sections: Vec<Section>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Section {
    key: Arc<str>,
    has_wildcards: bool,
    /// Whether the key is a pattern for tools, such as `*_read`, which fits `path_read` only by accident.
    is_for_tools: bool,
    rules: Range<usize>,
}

impl PolicyFile {
    /// A file with nothing in it.
    pub fn new(layer: Layer, path: Option<&Path>) -> Self {
        Self {
            settings: Settings::default(),
            base: None,
            broken: false,
            layer,
            path: path.map(Arc::from),
            fallback: None,
            rules: Vec::new(),
            sections: Vec::new(),
        }
    }

    /// Adds one key of `permission`, with its rules in the order written. Repeated keys are the reader's to merge.
    pub fn add<'a>(&mut self, key: &str, written: impl IntoIterator<Item = WrittenRule<'a>>) {
        let is_mcp_tool = key.get(..MCP_PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(MCP_PREFIX));
        let surface: Arc<str> = if is_mcp_tool { surface::MCP.into() } else { key.to_lowercase().into() };
        let start = self.rules.len();
        let written = written.into_iter();
        self.rules.reserve(written.size_hint().1.unwrap_or_default());
        for WrittenRule { pattern, action, reason, line } in written {
            let pattern = match pattern {
                "*" if is_mcp_tool => format!("{MCP_PREFIX}{}", &key[MCP_PREFIX.len()..]).into(),
                // Like any other tool, an MCP tool has no value but `*`.
                _ if is_mcp_tool => continue,
                _ => pattern.into(),
            };
            let origin = Origin { layer: self.layer, file: self.path.clone(), line };
            let rule = Rule { surface: Arc::clone(&surface), pattern, action, reason: reason.map(Arc::from), origin };
            if key == surface::FALLBACK && rule.is_catch_all() {
                self.fallback = Some(rule);
            } else {
                self.rules.push(rule);
            }
        }
        if start == self.rules.len() {
            return;
        }
        let is_directional = |key: &str| surface::both_directions(key).is_some();
        let place = self.sections.partition_point(|section| is_directional(&surface) || !is_directional(&section.key));
        let has_wildcards = wildcard::has_wildcards(&surface);
        let is_for_tools =
            has_wildcards && key != surface::FALLBACK && !["path", "external"].iter().any(|it| surface.starts_with(it));
        let rules = start..self.rules.len();
        self.sections.insert(place, Section { key: surface, has_wildcards, is_for_tools, rules });
    }

    /// [Adds](Self::add) rules that are written in code.
    pub fn with<'a>(mut self, key: &str, rules: impl IntoIterator<Item = (&'a str, Decision)>) -> Self {
        self.add(
            key,
            rules.into_iter().map(|(pattern, action)| WrittenRule { pattern, action, reason: None, line: 1 }),
        );
        self
    }

    /// Adds an allow as the last rule under `key`, or under a new last key.
    pub fn allow_last(&mut self, key: &str, pattern: &str) {
        let existing = self.sections.iter().rposition(|section| *section.key == *key);
        self.add(key, [WrittenRule { pattern, action: Decision::Allow, reason: None, line: 1 }]);
        if let (Some(old), Some(new)) = (existing, self.sections.iter().rposition(|section| *section.key == *key))
            && old < new
        {
            self.sections[old + 1..=new].rotate_right(1);
        }
    }

    /// Takes one of [its rules](Self::rules) out.
    pub fn remove(&mut self, rule: &Rule) {
        let Some(at) = self.rules.iter().position(|it| it == rule) else { return };
        self.rules.remove(at);
        let shifted = |place: usize| place - usize::from(place > at);
        self.sections.iter_mut().for_each(|it| it.rules = shifted(it.rules.start)..shifted(it.rules.end));
    }

    /// Its layer.
    pub fn layer(&self) -> Layer {
        self.layer
    }

    /// Where it is. The starter policy is nowhere.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Its `permission["*"]`.
    pub fn fallback(&self) -> Option<&Rule> {
        self.fallback.as_ref()
    }

    /// Every rule but the fallback, in the order written.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The rules that apply to `surface`, in the order in which they do, each with its place in [`Self::rules`].
    ///
    /// For a tool's name in the form `mcp__SERVER__TOOL`, those are the rules of `mcp` and of each key that fits the name.
    pub fn rules_on<'a>(&'a self, surface: &str) -> impl DoubleEndedIterator<Item = (usize, &'a Rule)> {
        let guards_files = surface::both_directions(surface).is_some();
        self.sections_on(surface).flat_map(move |section| {
            let only_restrictions = guards_files && section.is_for_tools;
            let rules = section.rules.clone().zip(&self.rules[section.rules.clone()]);
            rules.filter(move |(_, rule)| !only_restrictions || rule.action.restricts())
        })
    }

    /// How many keys of `permission` apply to `surface`.
    pub(super) fn keys_on(&self, surface: &str) -> usize {
        self.sections_on(surface).count()
    }

    fn sections_on<'a>(&'a self, surface: &str) -> impl DoubleEndedIterator<Item = &'a Section> {
        let bare = surface::both_directions(surface).or(surface.starts_with(MCP_PREFIX).then_some(surface::MCP));
        self.sections.iter().filter(move |section| {
            let key = &*section.key;
            let applies = |name: &str| key == name || (section.has_wildcards && wildcard::matches(key, name));
            applies(surface) || bare.is_some_and(applies)
        })
    }
}

/// Why a policy file cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Diagnostic {
    /// The file.
    pub file: PathBuf,
    /// The line, from 1, where the fault has one.
    pub line: Option<u32>,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub help: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}; {}", self.problem, self.help)
    }
}

/// Every file in force for one agent in one project. It is also a [`PolicySource`] that never changes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PolicyFiles {
    /// What could be read, earliest layer first.
    pub files: Vec<Arc<PolicyFile>>,
    /// What is wrong with the files. While there is a fault, nothing is allowed.
    pub faults: Vec<Arc<Diagnostic>>,
    /// Whether the user has trusted the project's files as they are now.
    pub project_trusted: bool,
    /// The project files further up, which nearer ones replace only once they are trusted. Until then they tighten.
    /// Each group is one folder's files of one layer.
    pub outer: Vec<Vec<Arc<PolicyFile>>>,
}

impl PolicyFiles {
    /// Every file that is heard, the [outer](Self::outer) ones included.
    pub fn in_effect(&self) -> impl Iterator<Item = &Arc<PolicyFile>> {
        self.files.iter().chain(self.outer.iter().flatten().filter(|_| !self.project_trusted))
    }

    /// The policy as it is further up: the user's files with each outer group in place of the project's.
    pub(super) fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.outer.iter().filter(|_| !self.project_trusted).map(|group| {
            let own = self.files.iter().filter(|file| !file.layer().needs_trust());
            let mut files: Vec<_> = own.chain(group).cloned().collect();
            files.sort_by_key(|file| file.layer());
            Self { files, project_trusted: true, ..Self::default() }
        })
    }
}

impl FromIterator<PolicyFile> for PolicyFiles {
    fn from_iter<I: IntoIterator<Item = PolicyFile>>(files: I) -> Self {
        Self { files: files.into_iter().map(Arc::new).collect(), ..Self::default() }
    }
}

impl PolicySource for PolicyFiles {
    fn load(&self, _project_root: &Path, _agent: Option<&str>) -> PolicyFiles {
        self.clone()
    }
}
