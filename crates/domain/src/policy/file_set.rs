//! All the files that apply to one agent in one project.

use std::sync::Arc;

use super::file::PolicyFile;
use super::settings::Settings;
use crate::{Diagnostic, Layer, surface};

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
    /// The trusted version of each project file that has been tightened since. No answer is looser than with these.
    pub superseded: Vec<Arc<PolicyFile>>,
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
        let (admins, others): (Vec<_>, Vec<_>) =
            self.files.iter().filter(|file| self.is_trusted(file)).partition(|file| file.layer() == Layer::Admin);
        for (index, file) in others.iter().chain(&admins).enumerate() {
            if index == others.len() {
                keep_within(&mut settings, &admins);
            }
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

/// Takes out of the user's settings whatever could hide a call from the administrator's rules.
fn keep_within(settings: &mut Settings, admins: &[&Arc<PolicyFile>]) {
    if admins.iter().all(|file| file.rule_count() == 0) {
        return;
    }
    settings.command_effects.clear();
    settings.infrastructure_read_paths.clear();
    for wrapper in settings.command_wrappers.values_mut() {
        (wrapper.transparent, wrapper.only_if_unknown) = (false, true);
    }
    // A tool that is judged as a shell no longer meets the rules on its own name.
    settings.shell_tools.retain(|tool, _| {
        let surfaces = [&tool.to_lowercase(), surface::MCP];
        let surfaces = &surfaces[..if tool.to_lowercase().starts_with(surface::MCP) { 2 } else { 1 }];
        admins.iter().all(|file| {
            file.fallback().is_none_or(|rule| !rule.action.restricts())
                && surfaces.iter().all(|surface| file.rules_on(surface).all(|(_, rule)| !rule.action.restricts()))
        })
    });
}

impl FromIterator<PolicyFile> for PolicyFiles {
    fn from_iter<I: IntoIterator<Item = PolicyFile>>(files: I) -> Self {
        Self { files: files.into_iter().map(Arc::new).collect(), ..Self::default() }
    }
}
