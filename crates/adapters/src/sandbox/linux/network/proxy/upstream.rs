//! The user's own proxy, through which permitted connections go on.

use std::io::{self, Write};
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use toolgate_domain::sandbox::Variables;

use super::super::route::Host;
use super::head::Head;

pub(super) struct Upstream {
    /// `HOST:PORT`.
    address: String,
    /// A header line, or nothing.
    credentials: String,
    /// The entries of `NO_PROXY`.
    exceptions: Vec<String>,
}

impl Upstream {
    /// The proxy that `HTTPS_PROXY` names, if it is a plain HTTP proxy.
    pub(super) fn from_variables(variables: &Variables) -> Option<Self> {
        let value = |names: [&str; 2]| {
            names.into_iter().find_map(|name| variables.get(name)?.to_str().filter(|it| !it.is_empty()))
        };
        let url = value(["https_proxy", "HTTPS_PROXY"])?;
        let authority =
            Some(url.strip_prefix("http://").unwrap_or(url)).filter(|it| !it.contains("://"))?.trim_end_matches('/');
        let (user, address) =
            authority.rsplit_once('@').map_or((None, authority), |(user, address)| (Some(user), address));
        let encode = |user| BASE64_STANDARD.encode(percent_decode_str(user).collect::<Vec<u8>>());
        let exceptions = value(["no_proxy", "NO_PROXY"]).unwrap_or_default().split(',');
        Some(Self {
            address: if address.contains(':') { address.to_owned() } else { format!("{address}:80") },
            credentials: user
                .map(|user| format!("Proxy-Authorization: Basic {}\r\n", encode(user)))
                .unwrap_or_default(),
            exceptions: exceptions.map(|entry| entry.trim().trim_start_matches('.').to_ascii_lowercase()).collect(),
        })
    }

    /// Addresses and local names are reached directly, since they mean something else to another machine.
    pub(super) fn is_for(&self, host: &Host) -> bool {
        let Host::Name(name) = host else { return false };
        let is_under = |domain: &str| domain == "*" || name == domain || name.ends_with(&format!(".{domain}"));
        !is_under("localhost") && !self.exceptions.iter().any(|domain| is_under(domain))
    }

    /// Sends the request on. The proxy's answer, to `CONNECT` too, is for the client.
    pub(super) fn connect(&self, head: &Head) -> io::Result<TcpStream> {
        let mut proxy = TcpStream::connect(&self.address)?;
        proxy.write_all(&head.for_proxy(&self.credentials))?;
        Ok(proxy)
    }
}
