//! Reads a socket's address from the caller's memory.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use nix::libc::{AF_INET, AF_INET6, AF_NETLINK, AF_UNIX};
use rustix::io::Errno;

use super::super::request::Request;

/// The size of `sockaddr_storage`.
const MAX_LENGTH: usize = 128;

pub(super) enum Address {
    Internet(SocketAddr),
    Unix(UnixAddress),
    /// Netlink, through which programs list the network's interfaces.
    Kernel {
        groups: u32,
    },
}

pub(super) enum UnixAddress {
    Path(PathBuf),
    Abstract(Vec<u8>),
    /// The kernel picks an abstract name.
    Unnamed,
}

impl Address {
    pub(super) fn read(request: &Request, (address, length): (u64, usize)) -> Result<Self, Errno> {
        let mut storage = [0; MAX_LENGTH];
        let bytes = storage.get_mut(..length).ok_or(Errno::INVAL)?;
        request.read(address, bytes)?;
        let bytes = &*bytes;
        fn field<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N], Errno> {
            bytes.get(at..).and_then(|rest| rest.first_chunk()).copied().ok_or(Errno::INVAL)
        }
        let port = || field(bytes, 2).map(u16::from_be_bytes);
        Ok(match i32::from(u16::from_ne_bytes(field(bytes, 0)?)) {
            AF_INET => Self::Internet((Ipv4Addr::from(field::<4>(bytes, 4)?), port()?).into()),
            AF_INET6 => Self::Internet((Ipv6Addr::from(field::<16>(bytes, 8)?), port()?).into()),
            AF_NETLINK => Self::Kernel { groups: u32::from_ne_bytes(field(bytes, 8)?) },
            AF_UNIX => Self::Unix(match &bytes[2..] {
                [] => UnixAddress::Unnamed,
                [0, name @ ..] => UnixAddress::Abstract(name.to_vec()),
                path => {
                    UnixAddress::Path(OsStr::from_bytes(path.split(|&byte| byte == 0).next().unwrap_or(path)).into())
                }
            }),
            _ => return Err(Errno::AFNOSUPPORT),
        })
    }
}
