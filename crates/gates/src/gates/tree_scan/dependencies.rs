//! Recognises installed dependencies, whose test keys and sample `.env` files are nobody's secrets.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use toolgate_domain::{FileSystem, IgnoreMatch, Tracking, WalkOptions};

/// Folders that only a package manager fills, with a subfolder for each package.
const ALWAYS_INSTALLED: [&str; 6] =
    ["node_modules", "site-packages", "dist-packages", "bower_components", "jspm_packages", "vcpkg_installed"];

/// The ends of paths that hold packages in some projects and other things elsewhere: Go, PHP and Ruby, CocoaPods,
/// Carthage, SwiftPM, Mix, CMake, Yarn, Terraform and renv.
const OFTEN_INSTALLED: [&str; 10] = [
    "vendor",
    "Pods",
    "Carthage/Checkouts",
    ".build/checkouts",
    "deps",
    "_deps",
    ".yarn/unplugged",
    ".terraform/modules",
    ".terraform/providers",
    "renv/library",
];

/// Remembers which folders of packages have been looked at.
#[derive(Default)]
pub(super) struct Dependencies(HashMap<PathBuf, bool>);

impl Dependencies {
    /// Whether `folder` is an installed package, or lies in one.
    pub(super) fn include(&mut self, folder: &Path, disk: &dyn FileSystem) -> bool {
        folder.ancestors().skip(1).any(|holder| self.holds_packages(holder, disk))
    }

    /// Whether each subfolder of `folder` is an installed package. In a repository, git must ignore the folder.
    pub(super) fn holds_packages(&mut self, folder: &Path, disk: &dyn FileSystem) -> bool {
        let is_named = |names: &[&str]| names.iter().any(|name| folder.ends_with(name));
        let is_sure = is_named(&ALWAYS_INSTALLED);
        if !is_sure && !is_named(&OFTEN_INSTALLED) {
            return false;
        }
        *self.0.entry(folder.to_path_buf()).or_insert_with(|| {
            let rules = disk.ignore_rules(folder, WalkOptions::git(Tracking::Both, true));
            rules.is_some_and(|rules| rules.test(folder, true) == IgnoreMatch::Ignored)
                || (is_sure && disk.git().checkout(folder).is_none())
        })
    }
}
