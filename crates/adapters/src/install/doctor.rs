//! `toolgate doctor`: whether each host is really guarded.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use toolgate_domain::doctor::Note;
use toolgate_domain::{FileSystem, Host, Places};

use super::checkup::{Checkup, Section};
use super::settings_file::{ensure_host_reads, is_blank, read_text};
use super::shims::Shim;
use super::{InstallError, Installer, integration};
use crate::disk::Disk;
use crate::hosts::{self, HookSettings, Integration};
use crate::log::LogFiles;
use crate::pins::{self, Pin};
use crate::{store, stored_file};

impl Installer {
    /// Examines the stored state and every host, and puts what it finds after the notes on the `policy`.
    pub fn checkup(&self, mut policy: Vec<Note>) -> Checkup {
        policy.extend(self.examine_policy_folders());
        let section = |name, title, notes| Section { name, title, notes };
        let mut sections = vec![section("policy", "Policy", policy), section("state", "State", self.examine_state())];
        sections.extend(hosts::all().map(|host| section(host.name(), host.title(), self.examine(host))));
        Checkup { sections }
    }

    fn examine_state(&self) -> Vec<Note> {
        let damaged = store::damaged_files(&self.setup.places).into_iter().map(|file| {
            let what = format!("{} is damaged, so it grants nothing: {}", self.short(&file.path), file.cause);
            Note::problem(what, "delete it, then approve or trust again")
        });
        let mut notes: Vec<_> = damaged.collect();
        let folder = self.short(&self.setup.places.state);
        match probe_folder(&self.setup.places.state) {
            Ok(()) => notes.extend(self.examine_state_parts()),
            Err(cause) => {
                let what = format!("{folder} cannot be written ({}), so nothing is logged or remembered", cause.kind());
                let is_full = matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
                let help = if is_full {
                    "free some space on its disk"
                } else {
                    "make it a writable folder, or set XDG_STATE_HOME"
                };
                notes.push(Note::problem(what, help));
            }
        }
        if notes.is_empty() {
            notes.push(Note::Fine(format!("{folder} is sound")));
        }
        notes
    }

    fn examine_state_parts(&self) -> Vec<Note> {
        let log = LogFiles::of(&self.setup.places);
        let folders = store::folders(&self.setup.places).into_iter();
        let folders = folders.map(|folder| (probe_folder(&folder), folder, "folder"));
        let unusable = [(log.probe(), log.current(), "regular file")].into_iter().chain(folders);
        let problems = unusable.filter_map(|(probed, path, kind)| {
            let what = format!("{} cannot be written: {}", self.short(&path), probed.err()?);
            Some(Note::problem(what, format!("make it a {kind} of your own, or remove what is in its way")))
        });
        let forwarding = hosts::all().find(|host| !host.can_defer() && self.finds(*host));
        let too_long = forwarding.filter(|_| !store::sockets::has_room(&self.setup.places)).map(|host| {
            let what =
                format!("the state folder's path is too long for a socket, so {}'s subagents cannot ask", host.title());
            Note::warning(what, "set XDG_STATE_HOME to a shorter path")
        });
        problems.chain(too_long).collect()
    }

    fn examine(&self, host: Host) -> Vec<Note> {
        if !self.finds(host) {
            return vec![Note::Fine("not found on this machine".to_owned())];
        }
        let examined = match integration(host) {
            Some(Integration::Hooks(hooks)) => self.examine_hooks(host, hooks.settings()),
            Some(Integration::Shim(shim)) => self.examine_shim(host, &self.shim(host, shim)),
            None => Ok(None),
        };
        let mut notes = match examined {
            Ok(Some(notes)) => notes,
            Ok(None) => return vec![Note::warning("toolgate is not installed", reinstall(host))],
            Err(error) => {
                return vec![Note::problem(format!("{}: {}", self.short(&error.file), error.problem), error.help)];
            }
        };
        notes.extend(self.examine_wrapper(host));
        let obstacles = self.obstacles(host);
        if !obstacles.iter().any(|note| matches!(note, Note::Problem(_))) {
            let trusted =
                if hosts::hooks(host).is_some_and(|hooks| hooks.settings().needs_trust) { "trusted, and " } else { "" };
            notes.push(Note::Fine(format!("{trusted}not switched off here")));
        }
        notes.extend(obstacles);
        notes
    }

    /// `None` if toolgate is not installed.
    fn examine_hooks(&self, host: Host, format: &HookSettings) -> Result<Option<Vec<Note>>, InstallError> {
        let file = &self.folder(host).join(format.file);
        let Some(text) = read_text(file)?.filter(|text| !is_blank(text)) else { return Ok(None) };
        ensure_host_reads(host, format, file, &text)?;
        let entries = self.registered(host);
        if entries.is_empty() {
            return Ok(None);
        }
        let wanted = format.registrations;
        let unserved = wanted.iter().filter(|wanted| !entries.iter().any(|entry| entry.serves(format, wanted)));
        let events = unserved.map(|wanted| wanted.event).collect::<Vec<_>>().join(", ");
        let mut notes = vec![match events.is_empty() {
            true => Note::Fine(format!("installed in {}", self.short(file))),
            false => Note::problem(
                format!("hooks in {} are missing or altered ({events})", self.short(file)),
                reinstall(host),
            ),
        }];
        let gates = entries.iter().filter(|entry| wanted.first().is_some_and(|gate| gate.event == entry.hook.event));
        for gate in gates {
            notes.push(answering(host, |scratch| self.probe_hook(format, gate, scratch)));
            notes.extend(self.examine_pins(host, &gate.command.parsed_pins()));
            let program = Path::new(&gate.command.program);
            let own = Path::new(&self.binary).canonicalize().ok();
            if program.is_absolute() && program.canonicalize().is_ok_and(|program| Some(program) != own) {
                notes
                    .push(Note::warning(format!("it runs another toolgate, {}", self.short(program)), reinstall(host)));
            }
        }
        Ok(Some(notes))
    }

    /// Whether the hook reads the same policy and state as this command does, whatever a project's settings say.
    fn examine_pins(&self, host: Host, pinned: &[Pin]) -> Option<Note> {
        let Some(home) = pins::home(pinned) else {
            let what = "its locations are not pinned, so a project's settings can choose which policy counts as yours";
            return Some(Note::warning(what, format!("{} again", reinstall(host))));
        };
        let folders =
            |places: &Places| [places.config.clone(), places.state.clone(), hosts::predecessor_folder(places)];
        let pairs = folders(&pins::places(pinned, home, None)).into_iter().zip(folders(&self.setup.places));
        let mut pairs = pairs.filter(|(theirs, ours)| theirs != ours && Disk.resolve(theirs) != Disk.resolve(ours));
        let (theirs, ours) = pairs.next()?;
        let what = format!("it uses {}, while this shell's toolgate uses {}", self.short(&theirs), self.short(&ours));
        Some(Note::problem(what, format!("{} again", reinstall(host))))
    }

    fn examine_shim(&self, host: Host, shim: &Shim) -> Result<Option<Vec<Note>>, InstallError> {
        let (entry, _) = &shim.entry;
        if read_text(entry)?.is_none() {
            return Ok(None);
        }
        // A shim that is identical to the one this binary would write also starts this binary.
        Ok(Some(match shim.put()?.changes.first() {
            None => vec![
                Note::Fine(format!("installed in {}", self.short(entry))),
                answering(host, |scratch| self.probe_server(host, scratch)),
            ],
            Some(change) => {
                let what = format!(
                    "{} was edited, or written by another toolgate or for other folders",
                    self.short(&change.file)
                );
                vec![Note::problem(what, reinstall(host))]
            }
        }))
    }
}

/// Whether a file with content could be made in `folder`, or in the nearest above it if it is not there yet. A full
/// disk still takes an empty file.
fn probe_folder(folder: &Path) -> io::Result<()> {
    let existing = folder.ancestors().find(|folder| folder.symlink_metadata().is_ok()).unwrap_or(folder);
    let block = [b'.'; 8 << 10];
    stored_file::ensure_size_is_permitted(block.len() as u64)?;
    let write = |mut file: File| file.write_all(&block).and_then(|()| file.sync_data());
    tempfile::tempfile_in(existing).and_then(write).map_err(|cause| cause.kind().into())
}

fn reinstall(host: Host) -> String {
    format!("run `toolgate install {}`", host.name())
}

fn answering(host: Host, probe: impl FnOnce(&Path) -> io::Result<()>) -> Note {
    let scratch = match tempfile::tempdir() {
        Ok(scratch) => scratch,
        Err(cause) => return Note::problem(format!("cannot be probed: {cause}"), "set TMPDIR to a writable folder"),
    };
    match probe(scratch.path()) {
        Ok(()) => Note::Fine("answering: it denied a probe".to_owned()),
        Err(cause) => Note::problem(format!("not answering: {cause}"), reinstall(host)),
    }
}
