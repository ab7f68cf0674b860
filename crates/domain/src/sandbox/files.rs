//! Whether a sandboxed command may make one access to one file.
//!
//! An access passes three tests in turn: the boundary (zones, `external_directory` and grants), self-protection, and
//! the path rules. The presets' rules have a few exceptions, so that ordinary work goes on. The user's rules have none.

use std::iter;
use std::path::{Path, PathBuf};

use super::access::{Access, Operation, Permit};
use super::git_files::{self, GitFile};
use super::rules::{self, check_path, spelled};
use super::toolchains::DEPENDENCY_FOLDERS;
use super::zones::Zone;
use super::{Refusal, SandboxPolicy};
use crate::{Direction, EntryKind, PathRules, PathSpellings, Policy, Rule, below};

impl SandboxPolicy {
    /// Whether the command may make `access`.
    pub fn judge(&self, access: &Access<'_>) -> Result<Permit, Refusal> {
        let zone = self.zones.of(access.path);
        let names = iter::once(access.path).chain(access.aliases.iter().map(PathBuf::as_path));
        let could_restrict = zone != Zone::Private && self.rules.could_restrict(names, access.operation.direction());
        // Nearly every call reads an ordinary file of the project or the system.
        if !could_restrict && !access.operation.direction().writes() && zone.is_readable() {
            return Ok(Permit::Plain);
        }
        let judged = self.pass_boundary(access, zone).and_then(|()| self.pass_rules(access, zone, could_restrict));
        judged.map_err(|refusal| Refusal { is_probe: is_probe(access, zone), ..refusal })
    }

    /// Whether the entry that `from` describes may get the name `to`, as a part of moving `top` or by itself.
    ///
    /// A folder's move is judged for each entry in it, since patterns see whole paths. Moving `config` to `old` is
    /// refused if `config/.env` may not be removed, and moving `x` to `.claude` if `x/settings.json` exists.
    pub fn judge_move(&self, from: &Access<'_>, to: &Path, top: &Path) -> Result<Permit, Refusal> {
        self.judge(&Access { operation: Operation::Remove, ..*from })?;
        let arrival = Access { operation: Operation::Create, path: to, aliases: &[], ..*from };
        let permit = match self.judge(&arrival) {
            Ok(permit @ (Permit::Plain | Permit::SecretLike)) => permit,
            _ if self.moves_whole_repository(from, top) && self.users_permit(&arrival) => Permit::Plain,
            Ok(_) => return Err(arrival.refusal(git_files::REDIRECTS_GIT)),
            Err(refusal) => return Err(refusal),
        };
        let read = Access { operation: Operation::Read, ..*from };
        match (from.kind == EntryKind::File).then(|| self.judge(&read)) {
            // A file that may not be read can move only to another such name, and does not become the command's own.
            Some(Err(refusal)) => match self.judge(&Access { path: to, aliases: &[], ..read }) {
                Ok(_) => Err(refusal),
                Err(_) => Ok(Permit::Plain),
            },
            _ => Ok(permit),
        }
    }

    /// Whether no pattern applies anywhere below `path`, so that a move there need not be judged entry by entry.
    pub fn is_private(&self, path: &Path) -> bool {
        self.zones.of(path) == Zone::Private
    }

    /// Whether `from` is one of git's files in a repository that moves whole. It was protected at its old name too.
    fn moves_whole_repository(&self, from: &Access<'_>, top: &Path) -> bool {
        let is_foreign_link =
            from.kind != EntryKind::Folder && from.path.ends_with(".git") && !self.is_in_repository(from.path);
        let is_in_git_folder = below(from.path, top).is_some_and(|rest| rest.iter().any(|name| name == ".git"));
        is_in_git_folder && !is_foreign_link && !self.is_private(from.path)
    }

    fn is_in_repository(&self, path: &Path) -> bool {
        self.zones.of(path) == Zone::Repository
    }

    /// The git folders that a new worktree's `link` may name, for a git that runs in `working_folder`.
    ///
    /// A command can replace a repository that it made with a link to one that has hooks. So a worktree inside the
    /// project may belong only to the project's own repository, which cannot be replaced.
    pub fn git_folders_for(&self, link: &Path, working_folder: &Path) -> Vec<PathBuf> {
        let others = working_folder.ancestors().filter(|_| !self.is_in_repository(link));
        let tops = others.chain([self.project.root.as_path()]).filter(|top| !self.is_private(top));
        tops.map(|top| top.join(".git")).chain(self.project.git_folder.clone()).collect()
    }

    /// Whether `access` passes everything but the presets and the rules for git's files.
    pub(super) fn users_permit(&self, access: &Access<'_>) -> bool {
        let zone = self.zones.of(access.path);
        self.pass_boundary(access, zone).is_ok()
            && !self.protected().contains(access.path)
            && self.pass_run_outside(access).is_ok()
            && restriction(self.rules.users(), access, zone).is_none()
    }

    fn pass_boundary(&self, access: &Access<'_>, zone: Zone) -> Result<(), Refusal> {
        let (path, direction) = (access.path, access.operation.direction());
        let is_open = match zone {
            Zone::Reserved => {
                return Err(Refusal::firm(access.refusal("").subject, "it belongs to the sandbox itself"));
            }
            Zone::Private => return Ok(()),
            Zone::Repository if below(path, &self.project.root).is_some() => return Ok(()),
            Zone::Device => matches!(access.operation, Operation::List | Operation::Read | Operation::Write),
            _ if direction.writes() => zone.is_writable(),
            _ => zone.is_readable(),
        };
        let check = check_path(&self.rules.all, PathRules::Boundary, spelled(path), direction);
        // A catch-all says what happens outside the zones. It does not take the system's libraries away.
        let restricts = |rule: &&Rule| !(rules::is_preset(rule) || is_open && rule.is_catch_all());
        let restriction = rules::restricting_rule(&check).filter(restricts);
        let is_allowed = || {
            let starts_here = |(start, it): &(PathBuf, Direction)| *it == direction && below(path, start).is_some();
            rules::allowing_rule(&check).is_some_and(|it| !rules::is_preset(it)) && self.allowed.iter().any(starts_here)
        };
        match restriction {
            Some(rule) if rules::is_firm(rule) => Err(access.refusal_by(rule)),
            _ if self.grants_round(access).next().is_some() => Ok(()),
            Some(rule) => Err(access.refusal_by(rule)),
            None if is_open || is_allowed() || self.leads_to_writable_place(access) => Ok(()),
            None if direction.writes() => Err(access.refusal("it is outside the project and the temporary folders")),
            None => Err(access.refusal("it is outside the project, the system and the toolchains")),
        }
    }

    /// The granted paths that are, or hold, the file.
    fn grants_round<'s>(&'s self, access: &'s Access<'_>) -> impl Iterator<Item = &'s Path> {
        let direction = access.operation.direction();
        let fitting = self.grants.paths.iter().filter(move |it| [direction, Direction::Both].contains(&it.direction));
        // git replaces its configuration through `config.lock`, and other programs follow the same convention.
        let is_lock = |grant: &Path| {
            access.path.extension().is_some_and(|it| it == "lock") && access.path.with_extension("") == grant
        };
        fitting.map(|grant| grant.path.as_path()).filter(move |it| below(access.path, it).is_some() || is_lock(it))
    }

    /// Whether `access` creates a missing folder on the way to a place that is allowed or granted, as `mkdir -p` does.
    fn leads_to_writable_place(&self, access: &Access<'_>) -> bool {
        let granted = self.grants.paths.iter().map(|grant| (&grant.path, grant.direction));
        let mut places = self.allowed.iter().map(|(path, direction)| (path, *direction)).chain(granted);
        (access.operation, access.kind) == (Operation::Create, EntryKind::Folder)
            && places.any(|(place, direction)| direction.writes() && below(place, access.path).is_some())
    }

    /// Whether a grant names the file itself, or a folder that is restricted as a whole, such as `.husky`.
    pub(super) fn is_granted(&self, access: &Access<'_>) -> bool {
        self.grants_round(access).any(|grant| {
            let inside = grant.join("x");
            below(access.path, grant).is_none_or(|rest| rest.as_os_str().is_empty())
                || self.protected().contains(grant)
                || restriction(&self.rules.all, &Access { path: &inside, aliases: &[], ..*access }, Zone::Closed)
                    .is_some()
        })
    }

    fn pass_rules(&self, access: &Access<'_>, zone: Zone, could_restrict: bool) -> Result<Permit, Refusal> {
        let writes = access.operation.direction().writes();
        if access.operation == Operation::Remove && self.is_anchor(access.path) {
            return Err(Refusal::firm(access.refusal("").subject, "the sandbox is built on this folder"));
        }
        if access.operation == Operation::List || matches!(zone, Zone::Private | Zone::Device) {
            return Ok(Permit::Plain);
        }
        let rule = could_restrict.then(|| restriction(&self.rules.all, access, zone)).flatten();
        let users_rule = rule.as_ref().and_then(|_| restriction(self.rules.users(), access, zone));
        if !users_rule.as_ref().is_some_and(rules::is_firm) && self.is_granted(access) {
            return Ok(Permit::Plain);
        }
        if let Some(rule) = users_rule {
            return Err(access.refusal_by(&rule));
        }
        if writes {
            self.pass_self_protection(access)?;
            self.pass_run_outside(access)?;
            if let Some(permit) =
                GitFile::at(access.path, &self.project).and_then(|file| file.judge(access, rule.is_some()))
            {
                return permit;
            }
            self.pass_link(access)?;
        }
        match rule {
            Some(rule) => self.exception_to_presets(access, zone).ok_or_else(|| access.refusal_by(&rule)),
            None => Ok(Permit::Plain),
        }
    }

    /// Whether `path` is a folder that the next command's rights are measured from.
    fn is_anchor(&self, path: &Path) -> bool {
        path == self.project.root || self.zones.folders().any(|(folder, zone)| zone == Zone::Private && folder == path)
    }

    fn pass_self_protection(&self, access: &Access<'_>) -> Result<(), Refusal> {
        let protected = self.protected();
        let leads_to_one = || {
            let hosts = self.places.hosts.iter().map(|(host, _)| host.profile().project_folder);
            let is_named = |folder: &str| access.path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(folder));
            protected.places().iter().any(|place| below(place, access.path).is_some())
                || hosts.into_iter().any(is_named)
        };
        let is_protected = protected.contains(access.path)
            || access.aliases.iter().any(|alias| protected.contains(alias))
            || (access.kind == EntryKind::Link && leads_to_one())
            // A host skips the settings in a folder that it cannot enter.
            || (access.operation == Operation::SetMetadata && protected.could_be_planted_at(access.path, || true));
        if is_protected { Err(access.refusal("it changes toolgate or how an agent calls it")) } else { Ok(()) }
    }

    /// A new link makes a whole tree appear under its name, so it is refused where that could plant a restricted file.
    ///
    /// With a rule on `deploy/keys/*`, a link named `deploy` is refused: `deploy/keys/x` is restricted, and the same
    /// ending under a neutral name is not. A rule on `*.lock` stops no link, as the target's own name would meet it.
    fn pass_link(&self, access: &Access<'_>) -> Result<(), Refusal> {
        if (access.operation, access.kind) != (Operation::Create, EntryKind::Link) {
            return Ok(());
        }
        if self.zones.folders().any(|(folder, _)| below(folder, access.path).is_some()) {
            return Err(access.refusal("a link here would move a folder that the sandbox is built on"));
        }
        let top = self.project.worktrees.iter().find(|top| access.path.starts_with(top));
        let root = Some(&self.project.root).filter(|root| access.path.starts_with(root)).or(top);
        let neutral = root.map_or(Path::new("/"), PathBuf::as_path).join("-");
        let rule_on = |folder: &Path, ending: &Path| {
            let path = spelled(&folder.join(ending));
            let check = check_path(self.rules.without_secrets(), PathRules::EveryAccess, path, Direction::Write);
            rules::restricting_rule(&check).cloned()
        };
        let mut endings = self.rules.endings().iter();
        match endings.find_map(|ending| rule_on(access.path, ending).filter(|_| rule_on(&neutral, ending).is_none())) {
            Some(rule) => Err(Refusal {
                reason: format!("a link here could bypass {}", rules::quote(&rule)),
                ..access.refusal_by(&rule)
            }),
            None => Ok(()),
        }
    }

    /// Whether `path` is a file of an installed package, and not of a git repository that lies among those.
    fn is_in_package(&self, path: &Path) -> bool {
        let inside = below(path, &self.project.root).unwrap_or(path);
        inside.iter().any(|name| DEPENDENCY_FOLDERS.iter().any(|folder| name == *folder))
            && !inside.iter().any(|name| name.eq_ignore_ascii_case(".git"))
    }

    /// How an access that only a preset restricts may go ahead, if it may.
    fn exception_to_presets(&self, access: &Access<'_>, zone: Zone) -> Option<Permit> {
        // Of `/proc`, only the sandbox's own processes can be read, and they have no withheld variable.
        let is_public = zone == Zone::Certificates
            || access.path.starts_with("/proc")
            || (matches!(zone, Zone::System | Zone::Toolchain) && access.path.ends_with("go.env"));
        if access.operation == Operation::Read && is_public {
            return Some(Permit::Plain);
        }
        if !zone.is_writable() {
            return None;
        }
        let is_fixture = self.is_in_package(access.path);
        if restriction(self.rules.without_secrets(), access, zone).is_some() {
            // Packages are published with their own `.husky` or `.vscode`, which nothing runs.
            return (is_fixture && access.aliases.is_empty()).then_some(Permit::Plain);
        }
        let is_readable =
            || restriction(&self.rules.all, &Access { operation: Operation::Read, ..*access }, zone).is_none();
        match access.operation {
            _ if access.kind == EntryKind::Folder => Some(Permit::Plain),
            // A secret that the user later saves under this name would land in the link's target.
            Operation::Create if access.kind == EntryKind::Link && !is_fixture => None,
            Operation::Create => Some(Permit::SecretLike),
            Operation::Read => (access.is_known)().then_some(Permit::Plain),
            _ if is_readable() => Some(Permit::Plain),
            _ if (access.is_known)() => Some(Permit::SecretLike),
            Operation::Remove if is_fixture => Some(Permit::Plain),
            _ => None,
        }
    }
}

/// The ask or deny that `access` meets in `policy`, under any of the file's names.
fn restriction(policy: &Policy, access: &Access<'_>, zone: Zone) -> Option<Rule> {
    let direction = access.operation.direction();
    let ask = |rules, unresolved: Option<&PathBuf>| {
        let path = PathSpellings { resolved: access.path.to_path_buf(), unresolved: unresolved.cloned() };
        rules::restricting_rule(&check_path(policy, rules, path, direction)).cloned()
    };
    let mut aliases = access.aliases.iter();
    let rule = (ask(PathRules::EveryAccess, aliases.next()))
        .or_else(|| aliases.find_map(|alias| ask(PathRules::EveryAccess, Some(alias))));
    let veto = direction.writes().then(|| ask(PathRules::WriteVeto, None)).flatten();
    // No program could start if a catch-all took the system's libraries away.
    veto.or(rule).filter(|rule| !(rule.is_catch_all() && matches!(zone, Zone::System | Zone::Certificates)))
}

/// Programs look for optional settings all over the home folder, Python tries to cache each module that it
/// loads, and Go counts its own use.
fn is_probe(access: &Access<'_>, zone: Zone) -> bool {
    match access.operation.direction() {
        Direction::Read => !zone.is_readable(),
        _ => {
            matches!(zone, Zone::Device)
                || access.path.starts_with("/proc")
                || access.path.iter().any(|it| it == "__pycache__" || it == "telemetry")
        }
    }
}
