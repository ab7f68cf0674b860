//! Finds the settings of a host that `toolgate import` reads, and has the host's module translate them.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolgate_domain::tuning::{Fate, ImportNote, Translation, TuningError};
use toolgate_domain::{Host, Layer, Places};

use crate::hosts::{self, OwnRules, RuleContext, SettingsError, SettingsFile};

/// A host whose settings can be imported.
#[derive(Clone, Copy)]
pub struct Source {
    host: Host,
    rules: &'static dyn OwnRules,
}

impl Source {
    /// The settings of `host`, if toolgate can read its rules.
    pub fn of(host: Host) -> Option<Self> {
        hosts::own_rules(host).map(|rules| Self { host, rules })
    }

    /// Reads the `given` files, all of which must exist. Without any, it reads the user's, or with `of_project` those that
    /// the team of `project` shares.
    pub fn read(
        self,
        given: &[PathBuf],
        places: &Places,
        project: &Path,
        of_project: bool,
    ) -> Result<Vec<SettingsFile>, TuningError> {
        if let Some(missing) = given.iter().find(|path| !path.exists()) {
            return Err(TuningError::NoSuchFile(missing.clone()));
        }
        let wanted = match given {
            [] if of_project => self.rules.project_files(project),
            [] => self.rules.user_files(places),
            given => given.to_vec(),
        };
        let files = wanted.iter().filter_map(|path| SettingsFile::read(path).transpose());
        let files = files.collect::<Result<Vec<_>, _>>().map_err(failed)?;
        if files.is_empty() {
            let names: Vec<String> = wanted.iter().map(|path| places.abbreviate(path)).collect();
            let hints =
                self.unread(&[], places, project).into_iter().map(|note| format!("; {}: {}", note.rule, note.why));
            return Err(TuningError::NoSettings(names.join(" or ") + &hints.collect::<String>()));
        }
        Ok(files)
    }

    /// Refuses to copy one person's settings into `target` if that is a project's policy file, which its team shares.
    pub fn ensure_private(
        self,
        files: &[SettingsFile],
        target: &Path,
        places: &Places,
        project: &Path,
    ) -> Result<(), TuningError> {
        let is_shared = target.iter().any(|name| name == ".toolgate" || name == hosts::predecessor_project_folder())
            && !target.starts_with(hosts::predecessor_folder(places));
        let personal = [self.rules.user_files(places), self.rules.personal_project_files(project)].concat();
        let is_personal = |file: &&SettingsFile| {
            personal
                .iter()
                .any(|path| path.canonicalize().is_ok_and(|path| file.path.canonicalize().is_ok_and(|it| it == path)))
        };
        match files.iter().find(is_personal).filter(|_| is_shared) {
            Some(file) => Err(TuningError::PersonalSettings(file.path.clone())),
            None => Ok(()),
        }
    }

    /// A note for each file of `project` that has rules and is not among those that were `read`.
    pub fn unread(self, read: &[SettingsFile], places: &Places, project: &Path) -> Vec<ImportNote> {
        let personal = "these rules are personal, so they never go into the project's policy; name the file to import them \
                        into your global one";
        let groups = [
            (self.rules.project_files(project), "the project has rules too; --project imports this project's"),
            (self.rules.personal_project_files(project), personal),
        ];
        let mut notes = Vec::new();
        for (paths, why) in groups {
            let unread = paths.iter().filter(|path| read.iter().all(|file| file.path != **path));
            for path in unread.filter(|path| !hosts::peek(path)[self.rules.key()].is_null()) {
                notes.push(ImportNote { rule: places.abbreviate(path), fate: Fate::Omitted, why: why.to_owned() });
            }
        }
        notes
    }

    /// What `files` say together. `policy_base` is the project that the rules are for, if they are for one alone.
    pub fn translate(
        self,
        files: &[SettingsFile],
        places: &Places,
        policy_base: Option<&Path>,
    ) -> Result<Translation, TuningError> {
        let own_key = self.rules.key();
        for file in files.iter().filter(|file| !file.settings.contains_key(own_key)) {
            let mut others = hosts::all().filter_map(|host| Some((host.name(), hosts::own_rules(host)?.key())));
            if let Some((host, key)) = others.find(|(_, key)| file.settings.contains_key(*key)) {
                let problem = format!("it has \"{key}\" and no \"{own_key}\"; did you mean `import {host}`?");
                return Err(failed(file.invalid(problem)));
            }
        }
        let context = RuleContext { places, project: policy_base, is_import: true, is_valid_key };
        let translation = self.rules.translate(files, &context).map_err(failed)?;
        Ok(Translation { asks_become_defers: !hosts::has_dialog(self.host), ..translation })
    }
}

fn failed(error: SettingsError) -> TuningError {
    TuningError::File(error.into())
}

/// Whether a policy file accepts `name` as a key of `permission`.
fn is_valid_key(name: &str) -> bool {
    let policy = format!(r#"{{"permission":{{{}:"ask"}}}}"#, Value::from(name));
    crate::config::parse(&policy, Layer::Global, None).faults.is_empty()
}
