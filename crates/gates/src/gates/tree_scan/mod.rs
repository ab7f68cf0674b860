//! Finds the files that the policy restricts in the trees of a call, such as the `.env` that `grep -r x .` would read.

mod dependencies;
mod scan;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;
use toolgate_domain::{PathSpellings, PathTarget};

use self::scan::Scan;
use crate::analysis::effects::CallEffects;
use crate::analysis::file_access::FileAccess;
use crate::analysis::trees::{MAX_ENTRIES, Walker};
use crate::context::GateContext;

/// For each tree and each ask or deny, adds an access to the first file that the rule matches.
pub(crate) fn add_restricted_files(effects: &mut CallEffects, context: &GateContext<'_>) {
    if effects.accesses.iter().all(|access| access.mode.tree.is_none()) {
        return;
    }
    let policy = context.inputs.policy(context.call);
    let removed: HashSet<_> = effects.accesses.iter().filter(|it| it.mode.removes).map(|it| &it.mode.tree).collect();
    let mut by_root = BTreeMap::<&Path, Vec<Scan<'_>>>::new();
    for root in &effects.accesses {
        if let Some(scan) = Scan::new(root, removed.contains(&root.mode.tree), &policy, context) {
            by_root.entry(scan.folder()).or_default().push(scan);
        }
    }

    let mut walker = Walker::new(context.disk, MAX_ENTRIES);
    let mut found = Vec::new();
    for (folder, mut scans) in by_root {
        let trees: Vec<_> = scans.iter().map(Scan::tree).collect();
        let walked = walker.walk(folder, &trees, &mut |index, path, kind| scans[index].visit(path, kind));
        found.extend(scans.into_iter().flat_map(Scan::into_found));
        if walked.is_err() {
            effects.over_limit = Some(too_large(&context.show(folder)));
            break;
        }
    }
    for note in found.iter_mut().filter(|_| walker.has_stopped()).filter_map(|access| access.note.as_mut()) {
        note.push_str("; the tree is large and may hold more such files");
    }

    let changed = effects.accesses.iter_mut().filter(|it| it.mode.tree.is_some() && it.mode.direction.writes());
    let contents: Vec<_> = changed.filter_map(take_content).collect();
    effects.accesses.extend(contents.into_iter().chain(found));
}

fn too_large(folder: &str) -> String {
    format!(
        "the limit is {MAX_ENTRIES} entries in the trees of a call, and the tree at {folder} goes past it; name smaller \
         folders, or skip big ones with `grep --exclude-dir` or `find -prune`, or use `rg`, which skips what git ignores"
    )
}

/// A change to a tree is a change to `folder/*`, whatever it holds today, so the rules of `write` move there.
fn take_content(root: &mut FileAccess) -> Option<FileAccess> {
    let folder = root.target.spellings()?;
    let content = PathSpellings {
        resolved: folder.resolved.join("*"),
        unresolved: folder.unresolved.as_ref().map(|name| name.join("*")),
    };
    let mode = root.mode.only(root.mode.tool_rules?);
    root.mode.tool_rules = None;
    Some(FileAccess {
        target: PathTarget::Named(content),
        shown: format!("{}/*", root.shown),
        note: root.note.clone(),
        advice: None,
        grant: root.grant.clone(),
        mode,
    })
}
