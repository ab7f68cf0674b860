//! Matches path patterns, and remembers what the disk has said about them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::{Arc, OnceLock};

use super::links::find_linked;
use super::path_pattern::{
    Base, PathPattern, Start, ends_otherwise, is_bare_name, matches_as_text, split_at_wildcards,
};
use super::screen::{Part, Screen};
use super::subject::RuleId;
use crate::policy::file::{PolicyFile, Section};
use crate::policy::index::{Query, RuleIndex};
use crate::policy::lazy_slots::LazySlots;
use crate::shell::FileOperand;
use crate::{Direction, FileSystem, FileTool, Places, Repository, Rule, fold_name, normalise, surface, wildcard};

/// The folders that patterns start from, and the patterns that have been resolved so far.
pub(crate) struct PathResolver {
    places: Arc<Places>,
    disk: Arc<dyn FileSystem>,
    home_text: String,
    project: Base,
    project_root: Arc<Path>,
    home: OnceLock<Base>,
    temp: OnceLock<Option<Base>>,
    repository: OnceLock<Vec<Base>>,
    file_system_root: OnceLock<Base>,
    files: Vec<FileCache>,
    /// By direction.
    screens: [OnceLock<Screen>; 3],
}

struct FileCache {
    file: Arc<PolicyFile>,
    base: OnceLock<Base>,
    /// For an administrator's file: the account's home folder, and then `$HOME`.
    homes: OnceLock<[Base; 2]>,
    /// By rule.
    patterns: LazySlots<PathPattern>,
    /// By section: the rules whose pattern leads through a link.
    linked: OnceLock<Box<[OnceLock<Vec<usize>>]>>,
}

impl PathResolver {
    pub(crate) fn new(
        files: Vec<Arc<PolicyFile>>,
        root: &Path,
        places: Arc<Places>,
        disk: Arc<dyn FileSystem>,
    ) -> Self {
        Self::in_project(files, Base::new(root, &*disk), places, disk)
    }

    /// A resolver for other files in the same project.
    pub(crate) fn for_files(&self, files: Vec<Arc<PolicyFile>>) -> Self {
        Self::in_project(files, self.project.clone(), Arc::clone(&self.places), Arc::clone(&self.disk))
    }

    fn in_project(files: Vec<Arc<PolicyFile>>, project: Base, places: Arc<Places>, disk: Arc<dyn FileSystem>) -> Self {
        let cache = |file: Arc<PolicyFile>| FileCache {
            base: OnceLock::new(),
            homes: OnceLock::new(),
            patterns: LazySlots::new(file.table().len()),
            linked: OnceLock::new(),
            file,
        };
        Self {
            home_text: places.home.to_string_lossy().into_owned(),
            project_root: project.resolved.as_path().into(),
            project,
            home: OnceLock::new(),
            temp: OnceLock::new(),
            repository: OnceLock::new(),
            file_system_root: OnceLock::new(),
            files: files.into_iter().map(cache).collect(),
            screens: Default::default(),
            places,
            disk,
        }
    }

    pub(crate) fn project_root(&self) -> &Arc<Path> {
        &self.project_root
    }

    pub(crate) fn places(&self) -> &Arc<Places> {
        &self.places
    }

    pub(super) fn home_text(&self) -> &str {
        &self.home_text
    }

    /// `pattern` as an absolute path, with no link followed. `None` if it starts with an unset variable.
    pub(crate) fn absolute(&self, pattern: &str) -> Option<PathBuf> {
        let (start, rest) = Start::of(pattern);
        let folder = match start {
            Start::Home => &self.places.home,
            Start::Temp => self.temp_folder()?,
            Start::Repository => &self.repository().first()?.resolved,
            Start::Root => Path::new("/"),
            Start::Relative => &self.project_root,
        };
        Some(normalise(&folder.join(rest)))
    }

    /// Whether a rule's pattern covers `path`, which is absolute, and folded if the rule is a preset's restriction.
    pub(super) fn covers(&self, id: RuleId, rule: &Rule, path: &str, reading: bool) -> bool {
        let pattern = if rule.ignores_case() { fold_name(&rule.pattern) } else { (*rule.pattern).into() };
        if pattern.starts_with('*') {
            return matches_as_text(&pattern, path, reading);
        }
        !ends_otherwise(&pattern, path) && self.with_resolved(id, rule, |resolved| resolved.matches(path, reading))
    }

    /// Whether `restriction`, which is a preset's, covers every path that `rule` covers.
    pub(super) fn falls_under(&self, (id, rule): (RuleId, &Rule), restriction: (RuleId, &Rule), reading: bool) -> bool {
        let covers = |pattern: &str| {
            self.covers(restriction.0, restriction.1, &fold_name(&wildcard::with_holes(pattern)), reading)
        };
        match rule.pattern.starts_with('*') {
            _ if rule.pattern == restriction.1.pattern => true,
            true => covers(&rule.pattern),
            false => self.with_resolved(id, rule, |resolved| resolved.absolute_patterns().any(|it| covers(&it))),
        }
    }

    /// Appends to `found` the rules of one section that could cover a path, given [folded](fold_name). `place` is the
    /// index of the file and of the section.
    pub(super) fn find_candidates(&self, place: (usize, usize), folded: &str, found: &mut Vec<usize>) {
        let file = &self.files[place.0].file;
        let section = &file.sections()[place.1];
        file.find_candidates(section, Query::Name(folded), found);
        if section.is_indexed() {
            found.extend(self.rules_through_links(place, section));
        }
    }

    /// Whether any specific rule but an allow covers an access to `path`, exceptions and later rules aside.
    pub(crate) fn could_restrict(&self, path: &str, direction: Direction, counts: &dyn Fn(&Rule) -> bool) -> bool {
        let folded = fold_name(path);
        self.screen(direction).candidates(&folded).any(|(file, index)| {
            let rule = self.files[file].file.table().get(index);
            let path = if rule.ignores_case() { &folded } else { path };
            counts(rule) && self.covers(RuleId { file, rule: Some(index) }, rule, path, direction.reads())
        })
    }

    fn screen(&self, direction: Direction) -> &Screen {
        self.screens[direction as usize].get_or_init(|| {
            let tools = FileTool::ALL.into_iter().filter(|tool| match tool.direction() {
                Direction::Read => direction.reads(),
                Direction::Write | Direction::Both => direction.writes(),
            });
            let mut surfaces: Vec<_> = tools.map(FileTool::surface).collect();
            surfaces.extend([surface::PATH_READ, surface::EXTERNAL_READ].into_iter().filter(|_| direction.reads()));
            surfaces.extend([surface::PATH_WRITE, surface::EXTERNAL_WRITE].into_iter().filter(|_| direction.writes()));
            let mut parts = Vec::new();
            for (file_index, FileCache { file, .. }) in self.files.iter().enumerate() {
                let sections: BTreeMap<_, _> = surfaces.iter().flat_map(|it| file.sections_on(it)).collect();
                for (index, section) in sections {
                    let kind = RuleIndex::kind_for(&section.key, section.rules.len());
                    let linked = kind.map(|_| self.rules_through_links((file_index, index), section));
                    parts.push(Part { file_index, file, section, linked });
                }
            }
            Screen::new(&parts)
        })
    }

    /// The rules of a section whose pattern leads through a link.
    fn rules_through_links(&self, place: (usize, usize), section: &Section) -> &[usize] {
        let cache = &self.files[place.0];
        let slots = cache.linked.get_or_init(|| (0..cache.file.sections().len()).map(|_| OnceLock::new()).collect());
        slots[place.1].get_or_init(|| {
            let mut by_start = Start::ALL.map(|_| Vec::new());
            for index in section.rules.clone() {
                let (pattern, _) = cache.file.table().outline(index);
                if !pattern.starts_with('*') {
                    let (start, rest) = Start::of(pattern);
                    let (literal, _) = split_at_wildcards(rest);
                    by_start[start as usize].extend((!literal.is_empty()).then_some((literal, index)));
                }
            }
            let mut linked = Vec::new();
            for (start, paths) in Start::ALL.into_iter().zip(by_start).filter(|(_, paths)| !paths.is_empty()) {
                for base in self.bases(start, place.0, true) {
                    find_linked(&*self.disk, &base.resolved, &paths, &mut linked);
                }
            }
            linked
        })
    }

    /// The file that an operand leads to.
    pub(super) fn resolve_operand(&self, operand: &FileOperand) -> Option<String> {
        let resolved = match operand.follows_link {
            true => self.disk.resolve(&operand.path),
            false => self.disk.resolve_parent(&operand.path),
        };
        let resolved = resolved.inspect_err(|error| tracing::debug!(%error, "no allow covers an unresolved operand"));
        Some(resolved.ok()?.to_string_lossy().into_owned())
    }

    /// A test of whether `pattern`, a path in an allow for commands, covers a resolved operand.
    pub(super) fn operand_test(&self, file: usize, pattern: &str) -> impl Fn(&str) -> bool {
        let resolved = (!pattern.starts_with('*')).then(|| self.resolve_pattern(file, pattern, false));
        move |path| {
            resolved.as_ref().map_or_else(|| matches_as_text(pattern, path, false), |it| it.matches(path, false))
        }
    }

    fn with_resolved<T>(&self, id: RuleId, rule: &Rule, apply: impl FnOnce(&PathPattern) -> T) -> T {
        let resolve = || {
            let resolved = self.resolve_pattern(id.file, &rule.pattern, rule.action.restricts());
            if rule.ignores_case() { resolved.folded() } else { resolved }
        };
        let Some(index) = id.rule else { return apply(&resolve()) };
        apply(self.files[id.file].patterns.get_or_init(index, resolve))
    }

    fn resolve_pattern(&self, file: usize, pattern: &str, restricts: bool) -> PathPattern {
        // `~*` continues the home folder's own name.
        let after_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| pattern.strip_prefix(home));
        if let Some(rest) = after_home.filter(|rest| rest.starts_with('*') && self.home_text.starts_with('/')) {
            return self.resolve_pattern(file, &format!("{}{rest}", self.home_text.trim_end_matches('/')), restricts);
        }
        let (start, rest) = Start::of(pattern);
        let bases = self.bases(start, file, restricts);
        let resolved = PathPattern::new(bases, rest, restricts, &*self.disk);
        if restricts && is_bare_name(pattern) { resolved.in_every_folder(bases, pattern) } else { resolved }
    }

    /// The folders that a pattern of the policy's `file`th file starts from.
    fn bases(&self, start: Start, file: usize, restricts: bool) -> &[Base] {
        let base = |folder: &Path| Base::new(folder, &*self.disk);
        // Setting a variable must neither move an administrator's restriction away, nor widen an exception to it.
        if let Some((cache, account_home)) =
            self.files.get(file).and_then(|it| Some((it, it.file.account_home.as_ref()?)))
        {
            match start {
                Start::Home => {
                    let homes = cache.homes.get_or_init(|| [base(account_home), base(&self.places.home)]);
                    return if restricts { homes } else { &homes[..1] };
                }
                Start::Temp if !restricts => return &[],
                _ => {}
            }
        }
        slice::from_ref(match start {
            Start::Home => self.home.get_or_init(|| base(&self.places.home)),
            Start::Temp => return self.temp.get_or_init(|| self.temp_folder().map(base)).as_slice(),
            Start::Repository => return self.repository(),
            Start::Root => self.file_system_root.get_or_init(|| base(Path::new("/"))),
            Start::Relative => match self.files.get(file).and_then(|it| Some((&it.base, it.file.base.as_ref()?))) {
                Some((slot, folder)) => slot.get_or_init(|| base(folder)),
                None => &self.project,
            },
        })
    }

    /// The folders that `$REPO` stands for. A project that is in no repository is its own, unless it is the home folder
    /// or above it.
    fn repository(&self) -> &[Base] {
        self.repository.get_or_init(|| {
            let base = |folder: &Path| Base::new(folder, &*self.disk);
            let home = &self.home.get_or_init(|| base(&self.places.home)).resolved;
            match Repository::around(self.disk.git(), &self.project_root, home) {
                Some(repository) => repository.folders.iter().map(|folder| base(folder)).collect(),
                None if home.starts_with(&self.project_root) => Vec::new(),
                None => vec![self.project.clone()],
            }
        })
    }

    /// What `~` also stands for in a restriction of the policy's `file`th file.
    pub(super) fn account_home(&self, file: usize) -> Option<&str> {
        self.files[file].file.account_home.as_deref()?.to_str()
    }

    /// A command's pattern with `$REPO` written out, once for each folder that it stands for. Empty if it has none.
    pub(super) fn with_repository(&self, pattern: &str) -> Vec<String> {
        if !pattern.contains('$') || !pattern.split(' ').any(|word| Start::of(word).0 == Start::Repository) {
            return Vec::new();
        }
        let folders = self.repository().iter().filter_map(|base| base.resolved.to_str());
        // A folder whose name holds a wildcard would make the pattern match more than it.
        let plain = folders.filter(|folder| !wildcard::has_wildcards(folder));
        plain.map(|folder| pattern.replace("${REPO}", folder).replace("$REPO", folder)).collect()
    }

    /// A temporary folder of `/` would make a rule for scratch files a rule for everything.
    fn temp_folder(&self) -> Option<&Path> {
        self.places.temp.as_deref().filter(|temp| temp.parent().is_some())
    }
}
