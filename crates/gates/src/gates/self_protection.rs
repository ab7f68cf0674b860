//! Asks before an agent changes its own policy, toolgate's state or binary, or the way its host calls toolgate.

use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};

use toolgate_domain::sync::lock;
use toolgate_domain::{AccessIntent, Gate, GateDescriptor, PathTarget, ProtectedPlaces};

use super::protected_commands;
use crate::analysis::effects::CallEffects;
use crate::analysis::file_access::FileAccess;
use crate::analysis::trees;
use crate::context::GateContext;

/// The self-protection gate. It caches the protected places, which take about a hundred looks at the disk to find.
#[derive(Default)]
pub(crate) struct SelfProtection(Mutex<Option<Cached>>);

struct Cached {
    /// The session makes a new `Arc` whenever the disk may have changed, so a different address means that the cache is
    /// stale.
    root: Arc<Path>,
    places: Arc<ProtectedPlaces>,
}

impl SelfProtection {
    fn protected(&self, context: &GateContext<'_>) -> Arc<ProtectedPlaces> {
        let mut cache = lock(&self.0);
        cache.take_if(|cached| !Arc::ptr_eq(&cached.root, &context.root));
        let find = || {
            let policy_files = context.inputs.policy_files(context.call);
            let places = Arc::new(ProtectedPlaces::new(context.places, &context.root, policy_files, context.disk));
            Cached { root: Arc::clone(&context.root), places }
        };
        Arc::clone(&cache.get_or_insert_with(find).places)
    }

    pub(super) fn objections(&self, effects: &CallEffects, context: &GateContext<'_>) -> Vec<GateDescriptor> {
        let protected = LazyCell::new(|| self.protected(context));
        let changes =
            effects.accesses.iter().filter(|access| access.mode.direction.writes() && access.mode.checks_path);
        let files = changes.filter(|access| is_changed_by(&protected, access, context));
        let files = files.map(|access| GateDescriptor::new(Gate::Path, AccessIntent::SelfProtection, &access.shown));
        files
            .chain(effects.commands().filter_map(|command| protected_commands::objection(command, context.places)))
            .collect()
    }
}

/// Whether a write reaches a protected place: by naming it, or through a folder above it.
fn is_changed_by(protected: &ProtectedPlaces, access: &FileAccess, context: &GateContext<'_>) -> bool {
    let PathTarget::Named(spellings) = &access.target else { return false };
    let (path, mode) = (spellings.resolved.as_path(), &access.mode);
    if protected.contains(path) || spellings.unresolved.as_deref().is_some_and(|it| protected.has_protected_name(it)) {
        return true;
    }
    if !mode.is_certain {
        return false;
    }
    let holds_one = || protected.places_below(path).any(|place| context.disk.exists(place));
    match &mode.tree {
        _ if protected.could_be_planted_at(path, || context.disk.exists(path)) => true,
        None => mode.removes && holds_one(),
        Some(tree) if tree.filter == Default::default() && tree.walk == Default::default() => holds_one(),
        Some(_) if !holds_one() => false,
        Some(tree) => {
            let mut found = false;
            let walked = trees::for_each_file(tree, path, context.disk, &mut |file, _| {
                found = protected.contains(file);
                if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            found || walked.is_err()
        }
    }
}
