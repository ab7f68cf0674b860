//! Finds modules of one crate that depend on each other.
//!
//! Each path in the source is followed, through imports and re-exports, to the module that defines it. A use in
//! `a::x` of something from `b::y` is a dependency of `a` on `b`: the two siblings at which their paths part. A module
//! and its own children may use each other freely.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use super::SourceFile;
use super::names::{Name, Role};

/// A module's path below the crate's root.
type Module = Vec<String>;

/// The one module whose parts may depend on each other. It interprets a recursive grammar: commands hold words, and
/// words hold commands.
const RECURSIVE: [&str; 2] = ["analysis", "shell"];

/// More re-exports in a row than this can only be a loop, which the compiler reports.
const MAX_REEXPORTS: usize = 16;

/// The modules of a crate, and what each imports.
#[derive(Default)]
struct Modules<'s> {
    all: BTreeSet<Module>,
    /// The path behind each name that a module imports or re-exports.
    imports: HashMap<(Module, &'s str), &'s str>,
    /// The paths in front of each `::*` that a module imports.
    globs: HashMap<Module, Vec<&'s str>>,
}

/// For each module, the siblings that it depends on, each with the first place that shows it.
type Graph = BTreeMap<Module, BTreeMap<Module, String>>;

/// One line for each cycle among the modules in `files`, which are all of one crate.
pub(super) fn violations(files: &[SourceFile]) -> Vec<String> {
    let graph = dependencies(files);
    let mut reported = BTreeSet::new();
    let mut violations = Vec::new();
    for start in graph.keys() {
        let is_checked = !start.starts_with(&RECURSIVE.map(String::from)) || start.len() == RECURSIVE.len();
        let Some(cycle) = shortest_cycle(&graph, start).filter(|_| is_checked && !reported.contains(start)) else {
            continue;
        };
        let names: Vec<String> = cycle.iter().map(|module| module.join("::")).collect();
        let places: Vec<&str> = cycle.windows(2).map(|pair| graph[pair[0]][pair[1]].as_str()).collect();
        violations.push(format!(
            "the modules {} form a cycle: move what they share into a module of its own ({})",
            names.join(" -> "),
            places.join(", ")
        ));
        reported.extend(cycle);
    }
    violations
}

fn dependencies(files: &[SourceFile]) -> Graph {
    let modules = Modules::of(files);
    let mut graph = Graph::new();
    for file in files {
        for name in &file.source.names {
            let user = module_of(file, name);
            for used in modules.reached_by(&user, name) {
                let shared = user.iter().zip(&used).take_while(|(one, other)| one == other).count();
                if let (Some(from), Some(to)) = (user.get(..=shared), used.get(..=shared)) {
                    let place = || format!("{}:{} `{}`", file.path, name.line, name.path);
                    graph.entry(from.to_vec()).or_default().entry(to.to_vec()).or_insert_with(place);
                }
            }
        }
    }
    graph
}

fn module_of(file: &SourceFile, name: &Name) -> Module {
    [file.module.as_slice(), &name.inline_modules].concat()
}

/// The shortest way from `start` back to itself, with `start` at both ends. It is a breadth-first search.
fn shortest_cycle<'g>(graph: &'g Graph, start: &'g Module) -> Option<Vec<&'g Module>> {
    let mut seen = BTreeSet::new();
    let mut ways = VecDeque::from([vec![start]]);
    while let Some(way) = ways.pop_front() {
        for next in graph.get(*way.last()?).into_iter().flat_map(BTreeMap::keys).filter(|next| seen.insert(*next)) {
            let longer = [way.as_slice(), &[next]].concat();
            if next == start {
                return Some(longer);
            }
            ways.push_back(longer);
        }
    }
    None
}

impl<'s> Modules<'s> {
    fn of(files: &'s [SourceFile]) -> Self {
        let mut modules = Self::default();
        for file in files {
            for name in &file.source.names {
                let module = module_of(file, name);
                modules.all.extend((0..=module.len()).map(|length| module[..length].to_vec()));
                match name.path.rsplit_once("::") {
                    _ if name.role == Role::Code => {}
                    Some((from, "*")) => modules.globs.entry(module).or_default().push(from),
                    Some((_, last)) => {
                        modules.imports.insert((module, name.alias.as_deref().unwrap_or(last)), &name.path);
                    }
                    None => {}
                }
            }
        }
        modules
    }

    /// The modules that `name` depends on when it stands in `user`: the one that defines it, and any that pass it on.
    fn reached_by(&self, user: &Module, name: &'s Name) -> Vec<Module> {
        let segments: Vec<&str> = name.path.split("::").collect();
        let mut reached = Vec::new();
        // A lone word in code is a local name or an imported one. Only a glob import hides where the latter is from.
        if segments.len() > 1 || name.path.starts_with(char::is_uppercase) {
            self.follow(user.clone(), &segments, &mut reached);
        }
        reached
    }

    /// Walks `segments` from `module`, and adds to `reached` each module in which the walk meets an item.
    fn follow(&self, mut module: Module, segments: &[&'s str], reached: &mut Vec<Module>) {
        for (index, &segment) in segments.iter().enumerate() {
            let child = [module.as_slice(), &[segment.to_owned()]].concat();
            match segment {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.all.contains(&child) => module = child,
                _ => {
                    reached.push(module.clone());
                    if let Some(origin) = self.origin(&module, segment).filter(|_| reached.len() < MAX_REEXPORTS) {
                        self.follow(module, &[origin.as_slice(), &segments[index + 1..]].concat(), reached);
                    }
                    return;
                }
            }
        }
        reached.push(module);
    }

    /// The path by which `module` imports `item`, by name or from an ancestor's glob such as `use crate::*`.
    fn origin(&self, module: &Module, item: &'s str) -> Option<Vec<&'s str>> {
        if let Some(path) = self.imports.get(&(module.clone(), item)) {
            return Some(path.split("::").collect());
        }
        let ancestor = self.globs.get(module)?.iter().find(|from| matches!(**from, "crate" | "super"))?;
        Some(vec![*ancestor, item])
    }
}
