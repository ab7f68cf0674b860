//! Pi's settings that unload toolgate's extension, or load its predecessor beside it.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolgate_domain::doctor::Note;
use toolgate_domain::{normalise, wildcard};

use super::HOST;
use super::extension::ENTRY;
use crate::hosts::settings::peek;
use crate::hosts::setup::{Setup, shell_quote};

const PREDECESSOR: &str = "pi-permission-system";

/// The user's or the project's part of Pi's configuration.
struct Scope<'a> {
    setup: &'a Setup,
    folder: PathBuf,
    settings: Value,
    is_project: bool,
}

pub(super) fn obstacles(setup: &Setup) -> Vec<Note> {
    let scopes = [(setup.project.join(".pi"), true), (setup.places.folder_of(HOST), false)]
        .map(|(folder, is_project)| Scope { setup, settings: peek(&folder.join("settings.json")), folder, is_project });
    let entry = setup.places.folder_of(HOST).join(ENTRY);
    let deciding = scopes.iter().find(|scope| !scope.is_project || scope.names(&entry));
    let switch = deciding.filter(|scope| scope.excludes(&entry));
    let switch =
        switch.map(|scope| setup.switched_off(&scope.folder.join("settings.json"), "an entry under `extensions`"));
    switch.into_iter().chain(scopes.iter().flat_map(Scope::predecessors)).collect()
}

impl Scope<'_> {
    fn extensions(&self) -> impl Iterator<Item = &str> {
        self.settings["extensions"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    fn resolve(&self, path: &str) -> PathBuf {
        let in_home = path.strip_prefix("~/").map(|rest| self.setup.places.home.join(rest));
        normalise(&in_home.unwrap_or_else(|| self.folder.join(path)))
    }

    /// A project's settings affect one of the user's extensions only if they list it.
    fn names(&self, file: &Path) -> bool {
        self.extensions().any(|path| file.starts_with(self.resolve(path)))
    }

    /// `-path` beats `+path`, which beats `!pattern`.
    fn excludes(&self, file: &Path) -> bool {
        let marked = |mark: char| self.extensions().filter_map(move |entry| entry.strip_prefix(mark));
        let is_exactly = |path: &str| self.resolve(path) == file;
        let matches = |pattern: &str| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let anchored = self.resolve(pattern);
            wildcard::matches(pattern, &name) || wildcard::matches(&anchored.to_string_lossy(), &file.to_string_lossy())
        };
        marked('-').any(is_exactly) || (marked('!').any(matches) && !marked('+').any(is_exactly))
    }

    fn predecessors(&self) -> Vec<Note> {
        let settings_file = self.setup.short(&self.folder.join("settings.json"));
        let local = if self.is_project { "-l " } else { "" };
        let packages = self.settings["packages"].as_array().into_iter().flatten();
        let packages = packages.filter(|package| !package["extensions"].as_array().is_some_and(Vec::is_empty));
        let mut fixes: Vec<_> = packages
            .filter_map(|package| package.get("source").unwrap_or(package).as_str())
            .filter(|source| source.contains(PREDECESSOR))
            .map(|source| format!("run `pi remove {local}{}`; its policy files stay in force", shell_quote(source)))
            .collect();
        let listed = self.extensions().filter(|path| path.contains(PREDECESSOR) && !path.starts_with(['!', '-', '+']));
        fixes.extend(listed.map(|path| format!("remove `{path}` from `extensions` in {settings_file}")));
        // With no code in it, this folder is only where the policy is kept.
        let loose = self.folder.join("extensions").join(PREDECESSOR);
        if ["index.ts", "index.js", "package.json"].iter().any(|name| loose.join(name).exists()) {
            fixes.push(format!("remove all but config.json from {}", self.setup.short(&loose)));
        }
        let what = format!("{PREDECESSOR} is still loaded, so every call is judged and asked about twice");
        fixes.into_iter().map(|help| Note::warning(&what, help)).collect()
    }
}
