//! git's configuration, as far as it applies to one working tree. See git-config(1).

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use gix_config::file::Metadata;
use toolgate_domain::{Checkout, GitError, Remote};

use super::{error, read};

const MAX_FILE_BYTES: u64 = 1024 * 1024;
/// Includes count too, so this also ends a loop of them.
const MAX_FILES: usize = 64;
/// Looking up a name takes time in proportion to its section.
const MAX_SECTION_VALUES: usize = 1000;

/// Every setting of every file that may apply, in git's order.
#[derive(Default)]
pub(super) struct Config {
    /// Each key in its [canonical] spelling, with its value.
    settings: Vec<(String, String)>,
    /// Each file that was looked for.
    files: Vec<PathBuf>,
}

impl Config {
    pub(super) fn of(checkout: &Checkout) -> Result<Self, GitError> {
        let mut config = Self::default();
        top_files(Some(checkout)).iter().try_for_each(|file| config.add_file(file))?;
        Ok(config)
    }

    fn add_file(&mut self, path: &Path) -> Result<(), GitError> {
        self.files.push(path.to_path_buf());
        if self.files.len() > MAX_FILES {
            return Err(error(path, format!("the limit is {MAX_FILES} configuration files")));
        }
        let Some(bytes) = read(path, MAX_FILE_BYTES)? else { return Ok(()) };
        let file = gix_config::File::from_bytes_no_includes(&bytes, Metadata::api(), Default::default())
            .map_err(|cause| error(path, cause))?;
        for section in file.sections() {
            let header = section.header();
            let subsection = header.subsection_name().map(|name| format!(".{name}")).unwrap_or_default();
            let mut names: Vec<_> = section.value_names().map(|name| name.to_ascii_lowercase()).collect();
            if names.len() > MAX_SECTION_VALUES {
                return Err(error(path, format!("the limit is {MAX_SECTION_VALUES} values in a section")));
            }
            names.sort();
            names.dedup();
            for name in names {
                let key = canonical(&format!("{}{subsection}.{name}", header.name()));
                let mut values: Vec<_> = section.values(&name).iter().map(ToString::to_string).collect();
                values.extend((section.value_implicit(&name) == Some(None)).then(|| "true".to_owned()));
                for value in values {
                    if key == "include.path" || (key.starts_with("includeif.") && name == "path") {
                        let included = value.strip_prefix("~/").and_then(in_home);
                        self.add_file(&included.unwrap_or_else(|| path.with_file_name(&value)))?;
                    }
                    self.settings.push((key.clone(), value));
                }
            }
        }
        Ok(())
    }

    pub(super) fn values(&self, key: &str) -> Vec<String> {
        let key = canonical(key);
        self.settings.iter().filter(|(name, _)| *name == key).map(|(_, value)| value.clone()).collect()
    }

    pub(super) fn remotes(&self) -> Vec<Remote> {
        let mut remotes = BTreeMap::<_, Vec<_>>::new();
        for (key, url) in &self.settings {
            if let Some((name, "url" | "pushurl")) = key.strip_prefix("remote.").and_then(|it| it.rsplit_once('.')) {
                remotes.entry(name).or_default().push(url.clone());
            }
        }
        remotes.into_iter().map(|(name, urls)| Remote { name: name.to_owned(), urls }).collect()
    }
}

/// The files that git reads by itself, in its order.
fn top_files(checkout: Option<&Checkout>) -> Vec<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let mut files = vec![variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into())];
    match variable("GIT_CONFIG_GLOBAL") {
        Some(file) => files.push(file),
        None => files.extend([user_folder().map(|it| it.join("config")), in_home(".gitconfig")].into_iter().flatten()),
    }
    files.extend(
        checkout.iter().flat_map(|it| [it.common_folder.join("config"), it.git_folder.join("config.worktree")]),
    );
    files.retain(|file| file != Path::new("/dev/null"));
    files
}

/// See [`toolgate_domain::GitState::settings_files`].
pub(super) fn settings_files(checkout: Option<&Checkout>) -> Vec<PathBuf> {
    let mut config = Config::default();
    for error in top_files(checkout).iter().filter_map(|file| config.add_file(file).err()) {
        tracing::warn!(%error, "cannot read git's configuration");
    }
    let values =
        ["core.hooksPath", "core.excludesFile", "core.attributesFile", "commit.template"].map(|key| config.values(key));
    let top = checkout.map_or(Path::new(""), |checkout| &checkout.top);
    let named = values
        .iter()
        .flatten()
        .map(|value| value.strip_prefix("~/").and_then(in_home).unwrap_or_else(|| top.join(value)));
    let hooks = checkout.map(|checkout| checkout.common_folder.join("hooks"));
    named.chain(config.files).chain(hooks).filter(|path| path.is_absolute() && path != Path::new("/dev/null")).collect()
}

/// Only the middle part of a key keeps its letter case: `Branch.Fix.pushRemote` is `branch.Fix.pushremote`.
fn canonical(key: &str) -> String {
    let (first, last) = (key.find('.').unwrap_or(0), key.rfind('.').unwrap_or(0));
    [&key[..first].to_ascii_lowercase(), &key[first..last], &key[last..].to_ascii_lowercase()].concat()
}

fn in_home(path: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(path))
}

/// The user's folder of git settings.
fn user_folder() -> Option<PathBuf> {
    let base = env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    Some(base.or_else(|| in_home(".config"))?.join("git"))
}

/// The user's own ignore file. `None` if it is not certain which file that is.
pub(crate) fn global_ignore_file(checkout: &Checkout) -> Option<PathBuf> {
    match &Config::of(checkout).ok()?.values("core.excludesFile")[..] {
        [] => Some(user_folder()?.join("ignore")),
        [file] => Some(file.strip_prefix("~/").and_then(in_home).unwrap_or_else(|| checkout.top.join(file))),
        _ => None,
    }
}
