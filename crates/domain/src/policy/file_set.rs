//! All the files that apply to one agent in one project.

use std::sync::Arc;

use super::file::PolicyFile;
use super::settings::Settings;
use crate::Diagnostic;

/// Every file in force for one agent in one project. It is also a policy source that never changes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PolicyFiles {
    /// The files, as far as they could be read, in the order of their layers' [precedence](crate::Layer::precedence).
    pub files: Vec<Arc<PolicyFile>>,
    /// What is wrong with the files. While there is a fault, nothing is allowed.
    pub faults: Vec<Arc<Diagnostic>>,
    /// Whether the user has trusted the project's files as they are now.
    pub project_trusted: bool,
    /// Project files in folders above the nearest ones. They tighten the policy until the nearest ones are trusted, so
    /// that planting a file in a subfolder switches nothing off. Each group is one folder's files of one layer.
    pub outer: Vec<Vec<Arc<PolicyFile>>>,
}

impl PolicyFiles {
    /// Every file that can affect an answer, the [outer](Self::outer) ones included.
    pub fn in_effect(&self) -> impl Iterator<Item = &Arc<PolicyFile>> {
        self.files.iter().chain(self.outer.iter().flatten().filter(|_| !self.project_trusted))
    }

    /// Whether `file` is the user's own, or a project's that the user has trusted.
    pub fn is_trusted(&self, file: &PolicyFile) -> bool {
        self.project_trusted || !file.layer().needs_trust()
    }

    /// The settings of the trusted files, merged.
    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        for file in self.files.iter().filter(|file| self.is_trusted(file)) {
            let yolo_mode = settings.yolo_mode;
            settings.overlay(&file.settings);
            let turns_it_off = file.layer().is_constraint() && file.settings.yolo_mode == Some(false);
            if !file.layer().holds_user_defaults() && !turns_it_off {
                settings.yolo_mode = yolo_mode;
            }
        }
        settings
    }
}

impl FromIterator<PolicyFile> for PolicyFiles {
    fn from_iter<I: IntoIterator<Item = PolicyFile>>(files: I) -> Self {
        Self { files: files.into_iter().map(Arc::new).collect(), ..Self::default() }
    }
}
