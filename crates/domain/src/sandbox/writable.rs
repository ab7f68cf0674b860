//! The places that a project's sandboxed commands can write. Nothing in them can be trusted to run outside.

use std::path::Path;

use super::zones::Zones;
use super::{PrivateFolders, Project, rules};
use crate::{Direction, FileSystem, PathRules, Places, Policy};

/// Says whether a sandboxed command could have written a file.
pub struct WritablePlaces<'p> {
    zones: Zones,
    policy: &'p Policy,
}

impl<'p> WritablePlaces<'p> {
    /// The places of `project` under `policy`.
    pub fn new(project: &Project, policy: &'p Policy, places: &Places, disk: &dyn FileSystem) -> Self {
        // Every project's private folders are below these two.
        let (temp, cache) = ("/tmp".into(), project.home.join(".cache/toolgate"));
        let private = PrivateFolders { temp, cache, reserved: Vec::new() };
        Self { zones: Zones::new(project, places.temp.as_deref(), &private, disk), policy }
    }

    /// Whether the resolved `path` is in the repository, a temporary folder, or a place that the user's rules open.
    pub fn contains(&self, path: &Path) -> bool {
        let boundary = || rules::check_path(self.policy, PathRules::Boundary, rules::spelled(path), Direction::Write);
        self.zones.of(path).is_writable() || rules::allowing_rule(&boundary()).is_some_and(|it| !rules::is_preset(it))
    }
}
