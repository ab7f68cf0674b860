//! What the analysis and the gates may consult about one call.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::{
    AccessIntent, Check, FileSystem, FileSystemError, PermissionResolver, Places, ToolCallContext, ToolCallGateInputs,
    below,
};

/// One call, with the disk, the policy and the session's folders.
pub(crate) struct GateContext<'a> {
    pub(crate) call: &'a ToolCallContext,
    pub(crate) inputs: &'a dyn ToolCallGateInputs,
    pub(crate) disk: &'a dyn FileSystem,
    pub(crate) places: &'a Places,
    /// The project root, resolved.
    pub(crate) root: Arc<Path>,
    resolver: &'a dyn PermissionResolver,
    home: OnceCell<PathBuf>,
    infrastructure: OnceCell<Vec<PathBuf>>,
}

impl<'a> GateContext<'a> {
    pub(crate) fn new(
        call: &'a ToolCallContext,
        inputs: &'a dyn ToolCallGateInputs,
        resolver: &'a dyn PermissionResolver,
        disk: &'a dyn FileSystem,
        places: &'a Places,
    ) -> Self {
        let root = inputs.project_root(call);
        Self { call, inputs, disk, places, root, resolver, home: OnceCell::new(), infrastructure: OnceCell::new() }
    }

    pub(crate) fn check(&self, intent: &AccessIntent) -> Check {
        self.resolver.resolve(self.call, intent)
    }

    /// Where an absolute path leads. Most start at the project root, whose links are already followed.
    pub(crate) fn resolve(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        match below(path, &self.root) {
            Some(inside) => self.disk.resolve_from(&self.root, inside),
            None => self.disk.resolve(path),
        }
    }

    /// As [`Self::resolve`], for a folder that other paths are compared with. If that fails, the path stays as it is.
    pub(crate) fn resolve_place(&self, path: &Path) -> PathBuf {
        self.resolve(path).unwrap_or_else(|_| path.to_path_buf())
    }

    /// The home folder, resolved.
    pub(crate) fn home(&self) -> &Path {
        self.home.get_or_init(|| self.resolve_place(&self.places.home))
    }

    /// The host's own files and folders, resolved.
    pub(crate) fn infrastructure(&self) -> &[PathBuf] {
        let resolve_all =
            || self.inputs.infrastructure_paths(self.call).iter().map(|it| self.resolve_place(it)).collect();
        self.infrastructure.get_or_init(resolve_all)
    }

    pub(crate) fn is_outside(&self, resolved: &Path) -> bool {
        below(resolved, &self.root).is_none()
    }

    /// An absolute path as the user would write it from the project root.
    pub(crate) fn show(&self, path: &Path) -> String {
        match below(path, &self.root).or_else(|| below(path, &self.call.session.project_root)) {
            Some(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            Some(inside) => inside.to_string_lossy().into_owned(),
            None => self.places.abbreviate(path),
        }
    }
}
