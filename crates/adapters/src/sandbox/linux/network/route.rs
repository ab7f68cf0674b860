//! Turns a host and a port into the addresses that the command may connect to. Every connection passes through here.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use rustix::io::Errno;
use toolgate_domain::sandbox::{Destination, Refusal};

use super::super::context::Context;
use super::servers;

/// The longest name that DNS has.
const MAX_NAME: usize = 253;

pub(super) enum Host {
    /// In lower case, with no final dot.
    Name(String),
    Address(IpAddr),
}

pub(super) enum NoRoute {
    Refused(Refusal),
    UnknownName,
    NothingListens,
}

impl Host {
    /// Reads a name or an address. Anything that a resolver might read in another way is `None`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if let Ok(ip) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(text).parse::<IpAddr>() {
            return Some(Self::Address(ip.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        // The C library takes `2130706433` and `0x7f.1` for addresses. No real name ends in a number.
        let ends_in_number = name
            .rsplit('.')
            .next()
            .is_some_and(|last| last.starts_with("0x") || last.bytes().all(|it| it.is_ascii_digit()));
        (name.len() <= MAX_NAME && name.split('.').all(is_label) && !ends_in_number).then_some(Self::Name(name))
    }
}

impl NoRoute {
    pub(super) fn errno(&self) -> Errno {
        match self {
            Self::Refused(_) => Errno::ACCESS,
            Self::UnknownName => Errno::HOSTUNREACH,
            Self::NothingListens => Errno::CONNREFUSED,
        }
    }
}

/// The permitted addresses, at least one. The caller connects to these very addresses, and looks nothing up again.
pub(super) fn route(context: &Context, host: &Host, port: u16) -> Result<Vec<SocketAddr>, NoRoute> {
    let routes = match host {
        Host::Address(ip) => vec![to_address(context, SocketAddr::new(*ip, port))],
        Host::Name(name) if name == "localhost" || name.ends_with(".localhost") => {
            [Ipv4Addr::LOCALHOST.into(), IpAddr::from(Ipv6Addr::LOCALHOST)]
                .map(|ip| to_address(context, SocketAddr::new(ip, port)))
                .into()
        }
        Host::Name(name) => to_name(context, name, port),
    };
    let permitted: Vec<SocketAddr> = routes.iter().flatten().copied().collect();
    if !permitted.is_empty() {
        return Ok(permitted);
    }
    let failure = routes.into_iter().filter_map(Result::err).min_by_key(|it| !matches!(it, NoRoute::Refused(_)));
    if let Some(NoRoute::Refused(refusal)) = &failure {
        context.refuse(refusal.clone());
    }
    Err(failure.unwrap_or(NoRoute::UnknownName))
}

fn to_name(context: &Context, name: &str, port: u16) -> Vec<Result<SocketAddr, NoRoute>> {
    // The lookup itself would carry data out, so the name is judged first.
    if let Err(refusal) = context.policy.judge_connection(Destination::Name(name, port)) {
        return vec![Err(NoRoute::Refused(refusal))];
    }
    let judge = |address: SocketAddr| match context.policy.judge_connection(Destination::Resolved(address)) {
        Ok(()) => Ok(SocketAddr::new(address.ip().to_canonical(), port)),
        Err(refusal) => Err(NoRoute::Refused(Refusal {
            reason: format!("{name} resolves to it, and {}", refusal.reason),
            ..refusal
        })),
    };
    (name, port).to_socket_addrs().into_iter().flatten().map(judge).collect()
}

/// A program that ignores the proxy finds these names' addresses by itself, and connects with no name.
fn names_in_hosts_file(ip: IpAddr) -> Vec<String> {
    let text = std::fs::read_to_string("/etc/hosts").unwrap_or_default().to_ascii_lowercase();
    let entries = text.lines().map(|line| line.split('#').next().unwrap_or_default().split_whitespace());
    let names = entries.filter_map(|mut words| (words.next()?.parse() == Ok(ip)).then_some(words));
    names.flatten().map(str::to_owned).collect()
}

fn to_address(context: &Context, address: SocketAddr) -> Result<SocketAddr, NoRoute> {
    // To the kernel, connecting to "every address" means this machine.
    let ip = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    let address = SocketAddr::new(ip, address.port());
    let judge = |destination| context.policy.judge_connection(destination);
    let Err(refusal) = judge(Destination::Address(address)) else { return Ok(address) };
    let has_permitted_name = || {
        names_in_hosts_file(ip)
            .iter()
            .any(|name| context.policy.judge_connection(Destination::Name(name, address.port())).is_ok())
    };
    if judge(Destination::Resolved(address)).is_ok() && has_permitted_name() {
        return Ok(address);
    }
    match ip.is_loopback().then(|| servers::listening_at(address)) {
        // Polling for a server that has not started yet is not reported as a refusal.
        Some(listeners) if listeners.is_empty() => Err(NoRoute::NothingListens),
        Some(listeners) if context.records.has_sockets(&listeners) => Ok(address),
        _ => Err(NoRoute::Refused(refusal)),
    }
}
