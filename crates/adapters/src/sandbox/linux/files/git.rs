//! Writes the few files of git's whose content matters, since the supervisor cannot see what a command writes.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, openat, renameat, unlinkat};
use rustix::io::Errno;
use toolgate_domain::sandbox::{Permit, Refusal, Subject};
use toolgate_domain::{Direction, EntryKind, normalise};

use super::super::request::{Outcome, Reply, errno_of};
use super::Caller;
use super::reply;
use super::resolve::Target;

/// The most bytes of a configuration that are judged.
const MAX_BYTES: u64 = 1 << 20;

/// Refuses a file that only git's own way of making it would permit.
pub(super) fn refuse(caller: Caller<'_>, target: &Target) -> Errno {
    let subject = Subject::Path(target.path.clone(), Direction::Write);
    caller.context.refuse(Refusal::new(subject, "it could make git outside the sandbox use other hooks or settings"))
}

/// Creates `target` with the content that git would give it. The descriptor that the command gets cannot change it.
pub(super) fn write_for_command(caller: Caller<'_>, target: &Target, permit: Permit, flags: OFlags) -> Outcome {
    let content = match permit {
        Permit::CommonDir => b"../..\n".to_vec(),
        Permit::WorktreeLink => {
            let folder = worktree_folder(caller, &target.path).ok_or_else(|| refuse(caller, target))?;
            [b"gitdir: ", folder.as_os_str().as_bytes(), b"\n"].concat()
        }
        _ => Vec::new(),
    };
    let file = match &target.file {
        Some(file) => file.reopen(OFlags::WRONLY | OFlags::TRUNC)?,
        None => {
            let (folder, name) = target.parent()?;
            openat(
                folder,
                name,
                OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC,
                caller.masked(0o666)?,
            )?
        }
    };
    File::from(file).write_all(&content).map_err(errno_of)?;
    // Writing to an empty configuration must fail, or a copied repository would lose its settings unnoticed.
    let mode = if permit == Permit::Empty { OFlags::RDONLY } else { OFlags::WRONLY };
    Ok(reply(rustix::fs::open("/dev/null", mode | OFlags::CLOEXEC, Mode::empty())?, flags))
}

/// The folder under `.git/worktrees` that names `link` as its worktree's. git writes that name first.
fn worktree_folder(caller: Caller<'_>, link: &Path) -> Option<PathBuf> {
    let working_folder = fs::read_link(format!("/proc/{}/cwd", caller.request.thread())).ok()?;
    let repositories = caller.context.policy.git_folders_for(link, &working_folder).into_iter();
    let mut folders = repositories.flat_map(|it| fs::read_dir(it.join("worktrees")).into_iter().flatten().flatten());
    let names_link = |folder: &Path| {
        let name = Target::at(folder.join("gitdir"), true).and_then(|file| content(&file));
        name.is_ok_and(|name| normalise(&folder.join(name.trim_end())) == link)
    };
    folders.find(|folder| names_link(&folder.path())).map(|folder| folder.path())
}

/// Renames `config.lock` to `config`, if the keys that change are harmless. It needs the exclusive lock.
pub(super) fn replace_config(caller: Caller<'_>, lock: &Target, config: &Target) -> Outcome {
    let new = content(lock)?;
    let old = if config.file.is_some() { content(config)? } else { String::new() };
    caller
        .context
        .policy
        .judge_git_config(&config.path, &old, &new)
        .map_err(|refusal| caller.context.refuse(refusal))?;
    // The command may still have its file open, or linked elsewhere. So a fresh copy of what was judged goes in place.
    let ((folder, lock_name), (_, config_name)) = (lock.parent()?, config.parent()?);
    unlinkat(&folder, lock_name, AtFlags::empty())?;
    let mode = caller.masked(lock.existing()?.stat.st_mode)?;
    let copy = openat(&folder, lock_name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC, mode)?;
    File::from(copy).write_all(new.as_bytes()).map_err(errno_of)?;
    renameat(&folder, lock_name, &folder, config_name).map(|()| Reply::Done)
}

fn content(target: &Target) -> Result<String, Errno> {
    let file = Some(target.existing()?).filter(|file| file.kind() == EntryKind::File).ok_or(Errno::ACCESS)?;
    let mut text = String::new();
    let length =
        File::from(file.reopen(OFlags::RDONLY)?).take(MAX_BYTES).read_to_string(&mut text).map_err(|_| Errno::ILSEQ)?;
    if (length as u64) < MAX_BYTES { Ok(text) } else { Err(Errno::FBIG) }
}
