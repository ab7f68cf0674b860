//! Finds the settings of a host that `toolgate import` reads, and has the host's module translate them.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolgate_domain::tuning::{Translation, TuningError};
use toolgate_domain::{Host, Layer, Places};

use super::cannot;
use crate::hosts::{self, OwnRules, RuleContext, SettingsError, SettingsFile};

/// A host whose settings can be imported.
#[derive(Clone, Copy)]
pub struct Source(&'static dyn OwnRules);

impl Source {
    /// The settings of `host`, if toolgate can read its rules.
    pub fn of(host: Host) -> Option<Self> {
        hosts::own_rules(host).map(Self)
    }

    /// Reads the `given` files, all of which must exist. Without any, it reads the user's, and with `of_project` also
    /// those of `project`.
    pub fn read(
        self,
        given: &[PathBuf],
        places: &Places,
        project: &Path,
        of_project: bool,
    ) -> Result<Vec<SettingsFile>, TuningError> {
        let read_all = |paths: &[PathBuf]| {
            paths
                .iter()
                .filter_map(|path| SettingsFile::read(path).transpose())
                .collect::<Result<Vec<_>, _>>()
                .map_err(failed)
        };
        if let Some(missing) = given.iter().find(|path| !path.exists()) {
            return Err(cannot("read", missing, "there is no such file"));
        }
        let (users, projects) = (self.0.user_files(places), self.0.project_files(project));
        let wanted = if !given.is_empty() {
            given
        } else if of_project {
            &projects
        } else {
            &users
        };
        let files = read_all(wanted)?;
        if files.is_empty() {
            let names: Vec<String> = wanted.iter().map(|path| places.abbreviate(path)).collect();
            let hint =
                if projects.iter().any(|path| path.exists()) { "; --project imports this project's" } else { "" };
            return Err(TuningError(format!("there are no settings in {}{hint}", names.join(" or "))));
        }
        Ok(if of_project && given.is_empty() { read_all(&users)?.into_iter().chain(files).collect() } else { files })
    }

    /// What `files` say together. `policy_base` is the project that the rules are for, if they are for one alone.
    pub fn translate(
        self,
        files: &[SettingsFile],
        places: &Places,
        policy_base: Option<&Path>,
    ) -> Result<Translation, TuningError> {
        let own_key = self.0.key();
        for file in files.iter().filter(|file| !file.settings.contains_key(own_key)) {
            let mut others = hosts::all().filter_map(|host| Some((host.name(), hosts::own_rules(host)?.key())));
            if let Some((host, key)) = others.find(|(_, key)| file.settings.contains_key(*key)) {
                let problem = format!("it has \"{key}\" and no \"{own_key}\"; did you mean `import {host}`?");
                return Err(failed(file.invalid(problem)));
            }
        }
        self.0.translate(files, &RuleContext { places, project: policy_base, is_valid_key }).map_err(failed)
    }
}

fn failed(error: SettingsError) -> TuningError {
    TuningError(error.to_string())
}

/// Whether a policy file accepts `name` as a key of `permission`.
fn is_valid_key(name: &str) -> bool {
    let policy = format!(r#"{{"permission":{{{}:"ask"}}}}"#, Value::from(name));
    crate::config::parse(&policy, Layer::Global, None).faults.is_empty()
}
