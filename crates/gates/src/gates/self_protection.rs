//! An agent must not change its own policy, toolgate's state or binary, or how its host calls toolgate, unasked.

use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use toolgate_domain::{AccessIntent, Gate, GateDescriptor, PathTarget, Places, below, normalise};

use super::protected_commands;
use crate::analysis::effects::CallEffects;
use crate::analysis::file_access::FileAccess;
use crate::analysis::trees;
use crate::gates::context::GateContext;

/// What a host's folder holds that matters. An agent can be started anywhere, so the project's names count anywhere.
struct HostFolder {
    user: fn(&Places) -> &Path,
    project: &'static str,
    /// Files and folders. None means all of it.
    holds: &'static [&'static str],
}

const HOST_FOLDERS: [HostFolder; 6] = [
    HostFolder { user: |places| &places.config, project: ".toolgate", holds: &[] },
    HostFolder {
        user: |places| &places.pi,
        project: ".pi",
        holds: &["settings.json", "extensions", "agents", "npm", "git"],
    },
    HostFolder {
        user: |places| &places.claude,
        project: ".claude",
        holds: &["settings.json", "settings.local.json", "plugins"],
    },
    HostFolder {
        user: |places| &places.codex,
        project: ".codex",
        holds: &["hooks.json", "config.toml", "plugins", ".env"],
    },
    HostFolder {
        user: |places| &places.gemini,
        project: ".gemini",
        holds: &["settings.json", "trustedFolders.json", "extensions", ".env"],
    },
    HostFolder {
        user: |places| &places.opencode,
        project: ".opencode",
        holds: &[
            "opencode.json",
            "opencode.jsonc",
            "config.json",
            "plugin",
            "plugins",
            "tool",
            "tools",
            "node_modules",
            "package.json",
        ],
    },
];
const LOOSE_PROJECT_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const ADMINISTRATOR_FOLDERS: [&str; 3] = ["/etc/claude-code", "/etc/codex", "/etc/gemini-cli"];

/// Remembers where the protected places lead, which takes a hundred looks at the disk to learn.
#[derive(Default)]
pub(crate) struct SelfProtection(Mutex<Option<Arc<Protected>>>);

impl SelfProtection {
    fn protected(&self, scene: &GateContext<'_>) -> Arc<Protected> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|protected| !Arc::ptr_eq(&protected.root, &scene.root));
        Arc::clone(kept.get_or_insert_with(|| Arc::new(Protected::new(scene))))
    }

    pub(super) fn objections(&self, survey: &CallEffects, scene: &GateContext<'_>) -> Vec<GateDescriptor> {
        let protected = LazyCell::new(|| self.protected(scene));
        let changes =
            survey.accesses.iter().filter(|access| access.manner.direction.writes() && access.manner.meets_path);
        let files = changes.filter(|access| protected.is_changed_by(access, scene));
        let files = files.map(|access| GateDescriptor::new(Gate::Path, AccessIntent::SelfProtection, &access.shown));
        files
            .chain(survey.commands().filter_map(|command| protected_commands::objection(command, scene.places)))
            .collect()
    }
}

/// Everything that is protected, resolved: dotfiles are often links into a repository.
struct Protected {
    /// Another `Arc` means that the disk may have changed.
    root: Arc<Path>,
    places: Vec<PathBuf>,
    /// The hosts' folders. Putting something in place of one, or copying into it, can create a protected file.
    holders: Vec<PathBuf>,
}

impl Protected {
    fn new(scene: &GateContext<'_>) -> Self {
        let Places { state, binary, .. } = scene.places;
        let mut elsewhere = scene.inputs.policy_files(scene.call);
        elsewhere.extend([state].into_iter().chain(binary).cloned());
        elsewhere.extend(ADMINISTRATOR_FOLDERS.map(PathBuf::from));
        elsewhere.extend(LOOSE_PROJECT_FILES.map(|name| scene.root.join(name)));
        // Removing a link on the way does as much as removing what it leads to, so both names count.
        let both_names = |path: &Path| [scene.disk.resolve_parent(path).ok(), Some(scene.resolve_place(path))];
        let places = elsewhere.iter().flat_map(|it| both_names(it)).flatten().collect();
        let mut protected = Self { root: Arc::clone(&scene.root), places, holders: Vec::new() };
        for HostFolder { user, project, holds } in HOST_FOLDERS {
            for folder in [user(scene.places), &scene.root.join(project)].into_iter().flat_map(both_names).flatten() {
                if protected.holders.contains(&folder) {
                    continue;
                }
                for name in holds.iter().map(Path::new).chain(holds.is_empty().then_some(Path::new(""))) {
                    let place = normalise(&folder.join(name));
                    protected.places.extend(scene.disk.resolve_from(&folder, name).ok().filter(|it| *it != place));
                    protected.places.push(place);
                }
                protected.holders.push(folder);
            }
        }
        protected
    }

    fn contains(&self, path: &Path) -> bool {
        self.places.iter().any(|place| below(path, place).is_some()) || has_protected_name(path)
    }

    fn is_changed_by(&self, access: &FileAccess, scene: &GateContext<'_>) -> bool {
        let PathTarget::Named(spellings) = &access.target else { return false };
        let (path, manner) = (spellings.resolved.as_path(), &access.manner);
        if self.contains(path) || spellings.unresolved.as_deref().is_some_and(has_protected_name) {
            return true;
        }
        if !manner.is_certain {
            return false;
        }
        let holds_one = || self.places.iter().any(|place| below(place, path).is_some() && scene.disk.exists(place));
        // A new folder or link on the way to a host's folder may bring any content with it.
        let could_plant_one = |holder: &PathBuf| {
            below(holder, path).is_some_and(|rest| rest.as_os_str().is_empty() || !scene.disk.exists(path))
        };
        match &manner.tree {
            _ if self.holders.iter().any(could_plant_one) => true,
            None => manner.removes && holds_one(),
            Some(tree) if tree.filter == Default::default() && tree.walk == Default::default() => holds_one(),
            Some(_) if !holds_one() => false,
            Some(tree) => {
                let (mut found, mut budget) = (false, trees::MAX_ENTRIES);
                let walked = trees::for_each_file(tree, path, scene.disk, &mut budget, &mut |file, _| {
                    found = self.contains(file);
                    if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
                found || walked.is_err()
            }
        }
    }
}

/// Letter case is ignored, as it is by the disk on macOS.
fn has_protected_name(path: &Path) -> bool {
    let path = path.to_string_lossy();
    let nexts = path.split('/').skip(1).chain([""]);
    path.split('/').zip(nexts).any(|(name, next)| {
        let is_held = |held: &&str| next.eq_ignore_ascii_case(held);
        let in_host_folder = |folder: &HostFolder| {
            name.eq_ignore_ascii_case(folder.project) && (folder.holds.is_empty() || folder.holds.iter().any(is_held))
        };
        HOST_FOLDERS.iter().any(in_host_folder)
            || LOOSE_PROJECT_FILES.iter().any(|file| name.eq_ignore_ascii_case(file))
    })
}
