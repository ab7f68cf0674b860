//! What the kernel enforces by itself, whatever the supervisor decides: two Landlock domains, and no privileges.
//!
//! Each restriction here applies to the calling thread and to what that thread starts afterwards.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fstat, openat2};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_no_new_privs};
use toolgate_domain::sandbox::FloorEntry;

fn strict_ruleset() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

/// The newest version that the kernel has, of those that add something used here. Version 1 forbids moving files.
pub(super) fn landlock_abi(max: Option<i32>) -> Option<ABI> {
    let is_supported = |abi: &ABI| match abi {
        ABI::V6 => strict_ruleset().scope(Scope::Signal).is_ok(),
        ABI::V4 => strict_ruleset().handle_access(AccessNet::ConnectTcp).is_ok(),
        _ => strict_ruleset().handle_access(AccessFs::from_all(*abi)).is_ok(),
    };
    let versions = [ABI::V9, ABI::V6, ABI::V4, ABI::V3, ABI::V2].into_iter();
    versions.filter(|abi| max.is_none_or(|max| *abi <= ABI::from(max))).find(is_supported)
}

/// Whether the kernel itself keeps signals inside a domain.
pub(super) fn scopes_signals(abi: ABI) -> bool {
    abi >= ABI::V6
}

/// Gives up every capability but those that let root work on files that another user owns, as in a container with a
/// mounted project. With the others, root could read any process's memory in spite of Landlock.
pub(super) fn drop_privileges() -> io::Result<()> {
    use CapabilitySet as Set;
    let kept = capabilities(None)?.effective & (Set::CHOWN | Set::DAC_OVERRIDE | Set::FOWNER | Set::NET_BIND_SERVICE);
    set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable: Set::empty() })?;
    Ok(set_no_new_privs(true)?)
}

/// The supervisor's domain, which the command inherits: the `floor`, and the `files` of its standard streams.
pub(super) fn outer_domain(
    abi: ABI,
    floor: &[FloorEntry],
    files: &[(OwnedFd, bool)],
) -> Result<RulesetCreated, RulesetError> {
    // Running a program needs the right to read it, so there is no need to handle execution apart.
    let handled = AccessFs::from_all(abi.min(ABI::V3)) & !AccessFs::Execute;
    let mut ruleset = strict_ruleset().handle_access(handled)?;
    if scopes_signals(abi) {
        ruleset = ruleset.scope(Scope::Signal)?;
    }
    let rights = |is_writable| match is_writable {
        true => handled & !(AccessFs::MakeChar | AccessFs::MakeBlock),
        false => AccessFs::ReadFile | AccessFs::ReadDir,
    };
    let mut domain = ruleset.create()?;
    for (place, entry) in floor.iter().filter_map(|entry| Some((open_place(&entry.path)?, entry))) {
        domain = allow(domain, place, rights(entry.is_writable), abi)?;
    }
    files.iter().try_fold(domain, |domain, (file, is_writable)| allow(domain, file, rights(*is_writable), abi))
}

/// The command's own domain. It may change nothing and connect nowhere, so a call that the filter missed fails.
pub(super) fn inner_domain(abi: ABI) -> Result<RulesetCreated, RulesetError> {
    let mut ruleset = strict_ruleset().handle_access(AccessFs::from_write(abi) & !AccessFs::IoctlDev)?;
    if abi >= ABI::V4 {
        ruleset = ruleset.handle_access(AccessNet::from_all(ABI::V4))?;
    }
    if scopes_signals(abi) {
        ruleset = ruleset.scope(Scope::from_all(ABI::V6))?;
    }
    // An ioctl on a new terminal's master opens its other end, with no call that the supervisor sees.
    match open_place(Path::new("/dev/pts")) {
        Some(terminals) => allow(ruleset.create()?, terminals, AccessFs::WriteFile.into(), abi),
        None => ruleset.create(),
    }
}

/// A place that is missing needs no rule. One that has become a link since it was resolved must not get one.
fn open_place(path: &Path) -> Option<OwnedFd> {
    openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS).ok()
}

fn allow(
    domain: RulesetCreated,
    place: impl AsFd,
    rights: BitFlags<AccessFs>,
    abi: ABI,
) -> Result<RulesetCreated, RulesetError> {
    let is_folder = fstat(&place).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Directory);
    domain.add_rule(PathBeneath::new(place, if is_folder { rights } else { rights & AccessFs::from_file(abi) }))
}
