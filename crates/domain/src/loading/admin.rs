//! The administrator's layer.

use std::sync::Arc;

use super::extends::with_extended;
use super::finder::{LoadedFile, PolicyFinder};
use crate::Diagnostic;

/// The administrator's file and what it extends. One that the user could rewrite binds nobody, so it is a fault.
pub(super) fn admin_layer(finder: &dyn PolicyFinder) -> Vec<Arc<LoadedFile>> {
    let Some(file) = finder.admin_file() else { return Vec::new() };
    let account_home = finder.account_home();
    let vet = |loaded: Arc<LoadedFile>| {
        let writable = loaded.file.path().and_then(|path| Some((path, finder.writable_part(path)?)));
        let mut vetted = match writable {
            None => LoadedFile::clone(&loaded),
            Some((path, part)) => {
                let problem = format!("it is the administrator's file, but you can write to {}", part.display());
                let fault = Diagnostic::new(problem, "have root own that, and let nobody else write to it");
                loaded.with_faults(vec![Arc::new(fault.in_file(path))])
            }
        };
        Arc::make_mut(&mut vetted.file).account_home.clone_from(&account_home);
        Arc::new(vetted)
    };
    with_extended(finder, vec![file]).into_iter().map(vet).collect()
}
