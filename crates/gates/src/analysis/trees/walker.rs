//! Walks a folder once for any number of trees that are rooted there.
//!
//! For `grep -r x --include='*.ts' .; rg y`, each folder is listed once and each entry is offered to both trees. At
//! `node_modules`, which git ignores, `rg` drops out and only `grep` goes on. A folder that no tree wants is not listed.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashSet;
use toolgate_domain::{EntryKind, FileSystem, IgnoreMatch, IgnoreRules, Tree, WalkOptions, below};

use super::matcher::Candidate;
use super::selection::{Reach, Selection};

/// The most entries that the walks of one call look at. That is several times a large monorepo with its dependencies,
/// and takes about three seconds.
pub(crate) const MAX_ENTRIES: usize = 3_000_000;
/// Testing an entry for this many trees costs about as much as listing it, so it counts once more.
const TREES_PER_ENTRY: usize = 8;

/// The walks of one call went past their limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TooLarge;

/// What a walk does after an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Continue,
    /// Do not enter this folder for this tree.
    Skip,
    /// The answer is known, so end this walk and any later one after at most this many more entries.
    StopAfter(usize),
}

/// Is given a tree's index and one of its files or links, or a folder that it is about to enter.
pub(crate) type Visit<'v> = dyn FnMut(usize, &Path, EntryKind) -> Step + 'v;

/// Makes the walks of one call, which share a budget of entries.
pub(crate) struct Walker<'d> {
    disk: &'d dyn FileSystem,
    budget: usize,
    is_stopping: bool,
    has_stopped: bool,
}

/// A folder that is still to be listed.
struct Pending {
    path: PathBuf,
    depth: usize,
    /// The trees that enter it, by index.
    trees: Vec<(usize, Reach)>,
    /// The rules in force outside it, for each way of reading ignore files.
    ignores: Vec<Option<Rc<dyn IgnoreRules>>>,
}

impl<'d> Walker<'d> {
    pub(crate) fn new(disk: &'d dyn FileSystem, budget: usize) -> Self {
        Self { disk, budget, is_stopping: false, has_stopped: false }
    }

    /// Whether some entries were left unvisited because of [`Step::StopAfter`].
    pub(crate) fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    /// Walks `root`, the folder to which the root of each of `trees` resolves. A folder's own files come before those
    /// of its subfolders.
    pub(crate) fn walk(&mut self, root: &Path, trees: &[&Tree], visit: &mut Visit<'_>) -> Result<(), TooLarge> {
        let selections: Vec<_> = trees.iter().map(|tree| Selection::new(tree)).collect();
        let (ways, way_of) = ways_of_ignoring(trees);
        let entering = selections.iter().enumerate().filter_map(|(index, it)| Some((index, it.reach_at_root()?)));
        let ignores = ways.iter().map(|&way| self.disk.ignore_rules(root, way)).collect();
        let mut pending = vec![Pending { path: root.to_path_buf(), depth: 0, trees: entering.collect(), ignores }];
        let mut entered_links = HashSet::default();
        let mut ignore_matches = vec![None; ways.len()];

        while let Some(Pending { mut path, depth, trees, mut ignores }) = pending.pop() {
            let entries = if trees.is_empty() { Vec::new() } else { self.disk.list(&path) };
            for (way, rules) in ignores.iter_mut().enumerate() {
                let is_used = trees.iter().any(|&(index, reach)| reach == Reach::Filtered && way_of[index] == way);
                *rules = rules.take().filter(|_| is_used).map(|rules| rules.enter(&path, &entries));
            }
            for (name, kind) in entries {
                let Some(left) = self.budget.checked_sub(1 + trees.len() / TREES_PER_ENTRY) else {
                    self.has_stopped = self.is_stopping;
                    return if self.is_stopping { Ok(()) } else { Err(TooLarge) };
                };
                self.budget = left;
                path.push(&name);
                ignore_matches.fill(None);
                let mut entering = Vec::new();
                for &(index, reach) in &trees {
                    let selection = &selections[index];
                    let is_followed = kind == EntryKind::Link && selection.tree.walk.follow_links;
                    let below_root = below(&path, root).unwrap_or(&path);
                    let entry = Candidate::new(below_root, &name, (!is_followed).then_some(kind), depth + 1);
                    if reach == Reach::Filtered {
                        let rules = &ignores[way_of[index]];
                        let test =
                            || rules.as_ref().map_or(IgnoreMatch::None, |it| it.test(&path, kind == EntryKind::Folder));
                        if selection.skips(&entry, *ignore_matches[way_of[index]].get_or_insert_with(test)) {
                            continue;
                        }
                    }
                    let inside = match reach {
                        _ if kind != EntryKind::Folder && !is_followed => None,
                        Reach::Whole => Some(Reach::Whole),
                        Reach::Filtered => selection.reach_into(&entry),
                    };
                    let is_visited = match kind {
                        EntryKind::Folder => inside.is_some(),
                        _ => reach == Reach::Whole || selection.keeps(&entry),
                    };
                    let step = if is_visited { visit(index, &path, kind) } else { Step::Continue };
                    if let Step::StopAfter(entries) = step {
                        (self.budget, self.is_stopping) = (self.budget.min(entries), true);
                    }
                    entering.extend(inside.filter(|_| step != Step::Skip).map(|inside| (index, inside)));
                }
                // Entering the target of a link only once for the same trees ends every loop.
                let mut is_new_folder = || {
                    let target = self.disk.resolve(&path).ok().filter(|target| self.disk.is_folder(target));
                    target.is_some_and(|target| entered_links.insert((target, entering.clone())))
                };
                if !entering.is_empty() && (kind == EntryKind::Folder || is_new_folder()) {
                    pending.push(Pending {
                        path: path.clone(),
                        depth: depth + 1,
                        trees: entering,
                        ignores: ignores.clone(),
                    });
                }
                path.pop();
            }
        }
        Ok(())
    }
}

/// The different ways in which `trees` read ignore files, and for each tree the index of its way.
fn ways_of_ignoring(trees: &[&Tree]) -> (Vec<WalkOptions>, Vec<usize>) {
    let mut ways = Vec::new();
    let way_of = |tree: &&Tree| {
        let way = WalkOptions { follow_links: false, max_depth: None, ..tree.walk };
        ways.iter().position(|known| *known == way).unwrap_or_else(|| {
            ways.push(way);
            ways.len() - 1
        })
    };
    let way_of = trees.iter().map(way_of).collect();
    (ways, way_of)
}
