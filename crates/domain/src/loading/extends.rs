//! Puts the presets and files that a file extends before it.

use std::sync::Arc;

use super::finder::{LoadedFile, PolicyFinder};
use crate::{Diagnostic, Extension, PolicyFile, Settings};

/// The most files and presets that one file can bring in, directly or through others.
const MAX_EXTENDED: usize = 64;

/// Each of `files`, preceded by whatever it extends. A file that is reached twice from one of them keeps its first
/// place.
pub(super) fn with_extended(finder: &dyn PolicyFinder, files: Vec<Arc<LoadedFile>>) -> Vec<Arc<LoadedFile>> {
    if files.iter().all(|loaded| loaded.file.extends.is_none()) {
        return files;
    }
    let expand = |loaded| {
        let mut expansion = Expansion { finder, open: Vec::new(), done: Vec::new() };
        expansion.add(loaded);
        expansion.done
    };
    // A preset such as the starter only names others.
    let has_content = |file: &PolicyFile| file.rule_count() > 0 || file.settings != Settings::default();
    files.into_iter().flat_map(expand).filter(|it| it.file.preset().is_none() || has_content(&it.file)).collect()
}

struct Expansion<'f> {
    finder: &'f dyn PolicyFinder,
    /// The chain of files that led to the one being read.
    open: Vec<Arc<PolicyFile>>,
    done: Vec<Arc<LoadedFile>>,
}

impl Expansion<'_> {
    fn add(&mut self, loaded: Arc<LoadedFile>) {
        self.open.push(Arc::clone(&loaded.file));
        let mut faults = Vec::new();
        for extension in loaded.file.extends.iter().flatten() {
            if let Err(fault) = self.follow(extension, &loaded.file) {
                let file = loaded.file.path().map(Into::into);
                faults.push(Arc::new(Diagnostic { file, ..fault.at(extension.line) }));
            }
        }
        self.open.pop();
        self.done.push(if faults.is_empty() { loaded } else { Arc::new(loaded.with_faults(faults)) });
    }

    fn follow(&mut self, extension: &Extension, from: &PolicyFile) -> Result<(), Diagnostic> {
        if self.open.len() + self.done.len() > MAX_EXTENDED {
            let problem = format!("\"extends\" brings in more than the limit of {MAX_EXTENDED} files");
            return Err(Diagnostic::new(problem, "merge some of them"));
        }
        let extended = self.finder.extended(&extension.name, from)?;
        let is_same =
            |other: &PolicyFile| (other.path(), other.preset()) == (extended.file.path(), extended.file.preset());
        if self.open.iter().any(|file| is_same(file)) {
            return Err(Diagnostic::new("\"extends\" leads back to this file", "take this entry out"));
        }
        if !self.done.iter().any(|loaded| is_same(&loaded.file)) {
            self.add(extended);
        }
        Ok(())
    }
}
