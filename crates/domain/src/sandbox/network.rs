//! The `network` surface: where a sandboxed command may connect, and where it may listen.

use core::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::Path;

use super::{Refusal, SandboxPolicy, Subject, rules};
use crate::{AccessIntent, Rule, surface};

/// Where a command wants to connect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination<'a> {
    /// A host's name, in lower case and with no final dot, and a port. Judged before the name is looked up.
    Name(&'a str, u16),
    /// An address that the command gave.
    Address(SocketAddr),
    /// An address that a permitted name resolved to.
    Resolved(SocketAddr),
    /// A unix socket that no sandbox of the project made, by its resolved path.
    Socket(&'a Path),
}

impl SandboxPolicy {
    /// Whether the command may connect to `destination`. The project's own servers need no rule, and are not asked about.
    pub fn judge_connection(&self, destination: Destination<'_>) -> Result<(), Refusal> {
        match destination {
            Destination::Name(name, port) => {
                let names = vec![format!("{name}:{port}"), name.to_owned()];
                // `10.*` means addresses, not `10.example.com`.
                self.judge_names(names, |rule| !names_an_address(rule), "no network rule allows it")
            }
            Destination::Address(address) | Destination::Resolved(address) if is_private(address.ip()) => self
                .judge_names(names_of(address), names_an_address, "a private address needs a network rule of its own"),
            Destination::Address(address) => self.judge_names(names_of(address), |_| true, "no network rule allows it"),
            Destination::Resolved(address) => match self.judge_names(names_of(address), |_| true, "") {
                Err(refusal) if self.restricts_address(address) => Err(refusal),
                _ => Ok(()),
            },
            Destination::Socket(path) => {
                let names_a_socket = |rule: &Rule| rule.pattern.starts_with("unix:");
                let judged = self.judge_names(
                    vec![format!("unix:{}", path.display())],
                    names_a_socket,
                    "no sandbox of this project made the socket",
                );
                // The C library tries the name service's and the log's sockets, and does without.
                judged.map_err(|refusal| Refusal { is_probe: true, ..refusal })
            }
        }
    }

    /// Whether other machines may reach a server that listens at `address`.
    pub fn judge_listening(&self, address: SocketAddr) -> Result<(), Refusal> {
        let every_address = SocketAddr::from((Ipv4Addr::UNSPECIFIED, address.port()));
        let names = names_of(if address.ip().is_unspecified() { every_address } else { address });
        let judged = self.judge_names(names, names_an_address, "other machines could connect to it");
        judged.map_err(|refusal| match refusal.subject {
            Subject::Host(name) => Refusal { subject: Subject::Listen(name), ..refusal },
            _ => refusal,
        })
    }

    fn restricts_address(&self, address: SocketAddr) -> bool {
        let intent = AccessIntent::Value { surface: surface::NETWORK.into(), values: names_of(address) };
        rules::restricting_rule(&rules::check(&self.rules.all, &intent)).is_some_and(names_an_address)
    }

    /// `names` are the spellings of one destination, the most exact first. An allow counts only if it `fits`.
    fn judge_names(&self, names: Vec<String>, fits: impl Fn(&Rule) -> bool, otherwise: &str) -> Result<(), Refusal> {
        let subject = Subject::Host(names.first().cloned().unwrap_or_default());
        let is_granted = self.grants.hosts.iter().any(|host| names.iter().any(|it| it.eq_ignore_ascii_case(host)));
        let check =
            rules::check(&self.rules.all, &AccessIntent::Value { surface: surface::NETWORK.into(), values: names });
        match rules::restricting_rule(&check) {
            Some(rule) if rules::is_firm(rule) => Err(Refusal::firm(subject, rules::quote(rule))),
            _ if is_granted || rules::allowing_rule(&check).is_some_and(fits) => Ok(()),
            Some(rule) => Err(Refusal::new(subject, rules::quote(rule))),
            None => Err(Refusal::new(subject, otherwise)),
        }
    }
}

/// The spellings of an address. Rules may say `localhost` for the two usual loopback addresses.
fn names_of(address: SocketAddr) -> Vec<String> {
    let (ip, port) = (address.ip().to_canonical(), address.port());
    let host = if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() };
    let mut names = vec![format!("{host}:{port}"), host];
    if ip == Ipv4Addr::LOCALHOST || (ip.is_ipv6() && ip.is_loopback()) {
        names.extend([format!("localhost:{port}"), "localhost".to_owned()]);
    }
    names
}

/// Whether a rule is about addresses, as `127.0.0.1:5432`, `10.*`, `[::1]` and `localhost` are, and `*` is not.
fn names_an_address(rule: &Rule) -> bool {
    let pattern = &*rule.pattern;
    let is_numeric = pattern.chars().all(|it| it.is_ascii_digit() || ".:*?".contains(it));
    (is_numeric && pattern.starts_with(|first: char| first.is_ascii_digit()))
        || pattern.starts_with('[')
        || pattern.split(':').next() == Some("localhost")
}

/// Whether `ip` may be this machine, its local network or a cloud's metadata service.
fn is_private(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => {
            let [first, second, third, _] = ip.octets();
            let is_shared = first == 100 && (64..128).contains(&second);
            let is_special = first == 0 || first >= 224 || [first, second, third] == [192, 0, 0];
            ip.is_loopback() || ip.is_private() || ip.is_link_local() || is_shared || is_special
        }
        IpAddr::V6(ip) => match (ip.segments(), ip.octets()) {
            // NAT64 and 6to4 addresses carry an IPv4 address.
            ([0x64, 0xff9b, 0, 0, 0, 0, ..], [.., a, b, c, d]) | ([0x2002, ..], [_, _, a, b, c, d, ..]) => {
                is_private(Ipv4Addr::new(a, b, c, d).into())
            }
            ([first, ..], _) => !(0x2000..0x4000).contains(&first),
        },
    }
}
