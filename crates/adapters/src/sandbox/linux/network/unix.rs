//! Unix sockets. A command may connect to those that its project's sandboxes made, and others need a rule.

use std::env;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{FileType, fchmod};
use rustix::io::Errno;
use rustix::net::{self, SocketAddrUnix};
use toolgate_domain::EntryKind;
use toolgate_domain::sandbox::Destination;

use super::super::files::{Caller, resolve_path};
use super::super::records::identity;
use super::super::request::errno_of;
use super::address::UnixAddress;
use super::servers;

pub(super) fn bind(caller: Caller<'_>, socket: &OwnedFd, address: &UnixAddress) -> Result<(), Errno> {
    let given = match address {
        UnixAddress::Path(path) => path,
        UnixAddress::Abstract(name) => return net::bind(socket, &SocketAddrUnix::new_abstract_name(name)?),
        UnixAddress::Unnamed => return net::bind(socket, &SocketAddrUnix::new_unnamed()),
    };
    // `bind` takes no descriptor of a folder, so nothing may change between the judging and the call.
    let _lock = caller.context.records.lock_exclusively()?;
    let target = resolve_path(caller, given, false)?;
    if target.file.is_some() {
        return Err(Errno::ADDRINUSE);
    }
    caller.judge_new(&target, EntryKind::Special)?;
    fchmod(socket, caller.masked(0o777)?)?;
    // Programs read the name back and pass it on, so it stays as given, unless it has a link that might be `/proc/self`.
    let (folder, name) = target.path.parent().zip(target.path.file_name()).ok_or(Errno::INVAL)?;
    let is_plain = *given == target.path || (given.is_relative() && target.path.ends_with(given));
    let (start, name) = match is_plain {
        true => (target.path.ancestors().nth(given.components().count()).unwrap_or(Path::new("/")), given.as_path()),
        false if target.path.as_os_str().len() < 108 => (folder, target.path.as_path()),
        false => (folder, Path::new(name)),
    };
    // Everything else in the supervisor uses absolute paths.
    env::set_current_dir(start).map_err(errno_of)?;
    net::bind(socket, &SocketAddrUnix::new(name)?)?;
    caller.context.records.add_socket(&identity(&resolve_path(caller, &target.path, false)?.existing()?.descriptor)?)
}

pub(super) fn connect(caller: Caller<'_>, socket: &OwnedFd, address: &UnixAddress) -> Result<(), Errno> {
    let context = caller.context;
    let judge = |name: &Path, sockets: &[String]| match context.records.has_sockets(sockets) {
        true => Ok(()),
        false => context.policy.judge_connection(Destination::Socket(name)).map_err(|refusal| context.refuse(refusal)),
    };
    match address {
        UnixAddress::Path(path) => {
            let target = resolve_path(caller, path, true)?;
            let file = target.existing()?;
            if file.file_type() != FileType::Socket {
                return Err(Errno::CONNREFUSED);
            }
            let name = identity(&file.descriptor)?;
            judge(&target.path, &[name])?;
            net::connect(socket, &SocketAddrUnix::new(file.magic_path())?)
        }
        // A name with a line break could pass for another in the kernel's table.
        UnixAddress::Abstract(name) if !name.contains(&b'\n') => {
            let listeners = servers::listening_as(name);
            if listeners.is_empty() {
                return Err(Errno::CONNREFUSED);
            }
            judge(Path::new(&format!("@{}", String::from_utf8_lossy(name))), &listeners)?;
            net::connect(socket, &SocketAddrUnix::new_abstract_name(name)?)
        }
        _ => Err(Errno::INVAL),
    }
}
