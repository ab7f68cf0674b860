//! Makes a command's calls on sockets for it, and serves its proxy and its name lookups.
//!
//! A command has only stream sockets, and the supervisor binds and connects them. Most programs reach other hosts
//! through the [proxy]. Those that ignore it get a stand-in address for each [name](names), and a connection to that
//! address is judged, and made, as one to the name. Both ways end in [`route`].

mod address;
mod names;
mod proxy;
mod route;
mod servers;
mod sockets;
mod unix;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::os::fd::OwnedFd;

use nix::sys::socket::{getsockopt, setsockopt, sockopt};
use rustix::fs::fstat;
use rustix::io::Errno;
use rustix::net::netlink::SocketAddrNetlink;
use rustix::net::sockopt::socket_domain;
use rustix::net::{AddressFamily, bind, connect, getsockname, listen};
use toolgate_domain::sandbox::Variables;

use self::address::Address;
use self::route::Host;
pub(super) use self::sockets::close_abandoned_sockets;
use super::calls::SocketCall;
use super::context::Context;
use super::files::Caller;
use super::request::{Outcome, Reply, Request};

const DNS_PORT: u16 = 53;

/// Opens the proxy's port and returns it. Nothing is served until the command first connects.
pub(super) fn start(variables: &Variables) -> io::Result<u16> {
    proxy::open(variables)
}

pub(super) fn serve(context: &'static Context, request: &Request, call: SocketCall) -> Outcome {
    let caller = Caller { context, request };
    // A socket that the supervisor no longer has a copy of is past these steps.
    let socket = |descriptor, otherwise| sockets::of(request, descriptor)?.ok_or(otherwise);
    match call {
        SocketCall::Create { family, kind, protocol } => sockets::create(context, family, kind, protocol),
        SocketCall::Bind(descriptor, address) => {
            let socket = socket(descriptor, Errno::INVAL)?;
            match Address::read(request, address)? {
                // A bound socket reaches nobody, and nobody reaches it, until it connects or listens.
                Address::Internet(address) => bind(&socket, &address).or_else(|error| match error {
                    Errno::ADDRINUSE if close_abandoned_sockets(context) => bind(&socket, &address),
                    _ => Err(error),
                })?,
                Address::Kernel { groups } => {
                    bind(&socket, &SocketAddrNetlink::new(0, groups)).map(|()| sockets::release(&socket))?
                }
                Address::Unix(address) => unix::bind(caller, &socket, &address)?,
            }
            Ok(Reply::Done)
        }
        SocketCall::Listen(descriptor, backlog) => match sockets::of(request, descriptor)? {
            Some(socket) => start_listening(context, &socket, backlog),
            None => Ok(Reply::Done),
        },
        SocketCall::Connect(descriptor, address) => {
            let (socket, address) = (socket(descriptor, Errno::ISCONN)?, Address::read(request, address)?);
            Ok(Reply::Later(Box::new(move |request| {
                let connected = match address {
                    Address::Internet(address) => connect_over_tcp(context, &socket, address),
                    Address::Kernel { .. } => connect(&socket, &SocketAddrNetlink::new(0, 0)),
                    Address::Unix(address) => unix::connect(Caller { context, request }, &socket, &address),
                };
                sockets::release_if_connected(&socket, connected);
                connected.map(|()| Reply::Done)
            })))
        }
    }
}

/// Most servers listen on every address unless told otherwise. They work here too, but only this machine reaches them.
fn start_listening(context: &Context, socket: &OwnedFd, backlog: i32) -> Outcome {
    if let Ok(address) = SocketAddr::try_from(getsockname(socket)?) {
        let ip = address.ip().to_canonical();
        match context.policy.judge_listening(address) {
            Ok(()) if !ip.is_loopback() => {}
            Err(refusal) if !ip.is_loopback() && !ip.is_unspecified() => return Err(context.refuse(refusal)),
            // The binding to loopback cannot be undone without a capability. It also holds if the address changes
            // before the call below, as that of a socket that was never bound does when its attempt to connect fails.
            _ if getsockopt(socket, sockopt::BindToDevice).is_ok_and(|device| device == "lo") => {}
            _ => setsockopt(socket, sockopt::BindToDevice, &"lo".into()).map_err(|_| Errno::ACCESS)?,
        }
    }
    context.records.add_socket(&fstat(socket)?.st_ino.to_string())?;
    listen(socket, backlog)?;
    sockets::release(socket);
    Ok(Reply::Done)
}

fn connect_over_tcp(context: &'static Context, socket: &OwnedFd, wanted: SocketAddr) -> Result<(), Errno> {
    let (ip, port) = (wanted.ip().to_canonical(), wanted.port());
    let here = |port| vec![SocketAddr::from((Ipv4Addr::LOCALHOST, port))];
    let addresses = if port == DNS_PORT {
        here(names::serve()?)
    } else if ip == Ipv4Addr::LOCALHOST && proxy::serves(context, port)? {
        here(port)
    } else {
        route::route(context, &names::name_of(ip).map_or(Host::Address(ip), Host::Name), port)
            .map_err(|it| it.errno())?
    };
    let is_ipv6 = socket_domain(socket)? == AddressFamily::INET6;
    let usable = addresses.iter().find(|address| address.is_ipv4()).or(addresses.first().filter(|_| is_ipv6));
    match usable.ok_or(Errno::NETUNREACH)? {
        SocketAddr::V4(address) if is_ipv6 => {
            connect(socket, &SocketAddr::new(IpAddr::V6(address.ip().to_ipv6_mapped()), address.port()))
        }
        address => connect(socket, address),
    }
}
