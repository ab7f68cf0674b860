//! A policy with one of its files changed, so that an edit can be tried before it is saved.

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::tuning::{Edit, PolicyDocument, TuningError};
use toolgate_domain::{PolicyFile, PolicyFiles, PolicySource, Rule};

/// A file to be edited, among the files in force.
#[derive(Clone)]
pub struct Draft<'a> {
    /// The policy in force.
    pub policy: Arc<dyn PolicySource>,
    /// The text of the file to edit.
    pub document: &'a dyn PolicyDocument,
}

impl Draft<'_> {
    /// The policy before any edit. It is an error if the file would hide a project's policy further up, since only the
    /// nearest project files are read.
    pub(super) fn unedited(&self, project_root: &Path) -> Result<Arc<Edited>, TuningError> {
        let unedited = self.edited(&[])?;
        let own = unedited.file.base.as_deref();
        match unedited.stack(project_root).project_folders().find(|folder| own.is_some_and(|own| own != *folder)) {
            Some(above) => Err(TuningError::PolicyAbove(above.into())),
            None => Ok(unedited),
        }
    }

    pub(super) fn edited(&self, edits: &[Edit]) -> Result<Arc<Edited>, TuningError> {
        Ok(Arc::new(Edited { policy: Arc::clone(&self.policy), file: self.document.edited(edits)? }))
    }
}

/// The policy as it would be after the edits, and without `yoloMode`, which hides what the rules say.
pub(super) struct Edited {
    policy: Arc<dyn PolicySource>,
    pub(super) file: Arc<PolicyFile>,
}

impl Edited {
    /// The files up to and including the edited one. Later files override it whatever the edit is.
    pub(super) fn stack(&self, project_root: &Path) -> Stack {
        let mut files = self.load(project_root, None).files;
        files.truncate(files.iter().position(|file| file.path() == self.file.path()).map_or(0, |at| at + 1));
        Stack(files)
    }
}

impl PolicySource for Edited {
    fn load(&self, project_root: &Path, agent: Option<&str>) -> PolicyFiles {
        let PolicyFiles { mut files, mut faults, project_trusted, outer, .. } = self.policy.load(project_root, agent);
        let layer = self.file.layer();
        faults.retain(|fault| fault.file.as_deref() != self.file.path());
        match files.iter().position(|file| file.path() == self.file.path()) {
            Some(at) => files[at] = Arc::clone(&self.file),
            None => files.insert(
                files.partition_point(|file| file.layer().precedence() <= layer.precedence()),
                Arc::clone(&self.file),
            ),
        }
        for file in files.iter_mut().filter(|file| file.settings.yolo_mode == Some(true)) {
            Arc::make_mut(file).settings.yolo_mode = None;
        }
        PolicyFiles {
            files,
            faults,
            project_trusted: project_trusted || layer.needs_trust(),
            outer,
            superseded: Vec::new(),
        }
    }
}

/// The edited file on top of the files before it.
pub(super) struct Stack(Vec<Arc<PolicyFile>>);

impl Stack {
    /// The rules on a surface, in the order in which they apply, without those that their file's catch-all hides.
    pub(super) fn rules_on(&self, surface: &str) -> Vec<&Rule> {
        let mut live: Vec<&Rule> = Vec::new();
        for file in &self.0 {
            let start = live.len();
            for (_, rule) in file.rules_on(surface) {
                if rule.is_catch_all() {
                    let own = live.split_off(start);
                    live.extend(own.into_iter().filter(|it| it.is_restriction() && it.action <= rule.action));
                }
                live.push(rule);
            }
        }
        live
    }

    /// The rule that decides on a surface where no specific one does.
    pub(super) fn catch_all(&self, surface: &str) -> Option<&Rule> {
        self.rules_on(surface).into_iter().rfind(|rule| rule.is_catch_all())
    }

    pub(super) fn fallback(&self) -> Option<&Rule> {
        self.0.iter().rev().find_map(|file| file.fallback())
    }

    fn project_folders(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|file| file.base.as_deref())
    }

    /// The rules that people wrote, without those of the presets.
    pub(super) fn written_rules(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().filter(|file| file.preset().is_none()).flat_map(|file| file.rules())
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().flat_map(|file| file.rules())
    }

    /// The rules under the key `surface` in the edited file.
    pub(super) fn section<'s>(&'s self, surface: &'s str) -> impl Iterator<Item = &'s Rule> {
        self.0.last().into_iter().flat_map(|file| file.rules()).filter(move |rule| *rule.surface == *surface)
    }
}
