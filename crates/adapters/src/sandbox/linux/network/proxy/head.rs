//! Reads the head of a request to the proxy, and rewrites it for the server.

use std::io::Read;
use std::net::{IpAddr, TcpStream};
use std::time::{Duration, Instant};

use super::super::route::Host;

const MAX_BYTES: usize = 64 * 1024;
const MAX_HEADERS: usize = 200;
/// For the whole head, so that a client cannot hold a connection by sending a byte now and then.
const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Head {
    pub(super) host: Host,
    pub(super) port: u16,
    /// `None` for `CONNECT`.
    plain: Option<PlainRequest>,
    /// What the client sent after the head.
    rest: Vec<u8>,
}

struct PlainRequest {
    method: String,
    path: String,
    minor_version: u8,
    /// The header lines that are passed on.
    headers: Vec<u8>,
}

impl Head {
    /// The error is what to tell the client.
    pub(super) fn read(mut client: &TcpStream) -> Result<Self, &'static str> {
        let (deadline, mut received, mut piece) = (Instant::now() + TIMEOUT, Vec::new(), [0; 4096]);
        while received.len() < MAX_BYTES {
            let read = client
                .set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))
                .and_then(|()| client.read(&mut piece));
            let length = read.ok().filter(|&length| length > 0).ok_or("the request did not arrive in time")?;
            received.extend_from_slice(&piece[..length]);
            let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
            let mut request = httparse::Request::new(&mut headers);
            if let httparse::Status::Complete(end) = request.parse(&received).map_err(|_| "the request is not HTTP")? {
                client.set_read_timeout(None).map_err(|_| "the connection failed")?;
                return Self::new(&request, received[end..].to_vec())
                    .ok_or("the request names no valid http:// address");
            }
        }
        Err("the request's head is too long")
    }

    fn new(request: &httparse::Request<'_, '_>, rest: Vec<u8>) -> Option<Self> {
        let (method, target) = (request.method?, request.path?);
        if method == "CONNECT" {
            let (host, port) = target.rsplit_once(':')?;
            return Some(Self { host: Host::parse(host)?, port: port.parse().ok()?, plain: None, rest });
        }
        let url = target.strip_prefix("http://")?;
        let (authority, path) = url.split_at(url.find(['/', '?']).unwrap_or(url.len()));
        let (host, port) =
            authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).unwrap_or((authority, "80"));
        // The judged host replaces the client's `Host`. One connection serves one request, since the next may be for another.
        let is_upgrade = request.headers.iter().any(|header| header.name.eq_ignore_ascii_case("upgrade"));
        let mut headers =
            format!("Host: {authority}\r\nConnection: {}\r\n", if is_upgrade { "upgrade" } else { "close" })
                .into_bytes();
        for header in request.headers.iter() {
            let name = header.name.to_ascii_lowercase();
            if !["host", "connection", "keep-alive"].contains(&&*name) && !name.starts_with("proxy-") {
                headers.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        let path = if path.starts_with('/') { path.to_owned() } else { format!("/{path}") };
        let plain = PlainRequest { method: method.to_owned(), path, minor_version: request.version?, headers };
        Some(Self { host: Host::parse(host)?, port: port.parse().ok()?, plain: Some(plain), rest })
    }

    pub(super) fn is_tunnel(&self) -> bool {
        self.plain.is_none()
    }

    /// `HOST:PORT`.
    pub(super) fn authority(&self) -> String {
        match &self.host {
            Host::Name(name) => format!("{name}:{}", self.port),
            Host::Address(IpAddr::V6(ip)) => format!("[{ip}]:{}", self.port),
            Host::Address(ip) => format!("{ip}:{}", self.port),
        }
    }

    /// What to send to the server first.
    pub(super) fn for_server(&self) -> Vec<u8> {
        self.plain.as_ref().map_or_else(|| self.rest.clone(), |request| self.rewritten(request, "", ""))
    }

    /// What to send to another proxy first, with its `credentials` as a header line.
    pub(super) fn for_proxy(&self, credentials: &str) -> Vec<u8> {
        let authority = self.authority();
        match &self.plain {
            Some(request) => self.rewritten(request, &format!("http://{authority}"), credentials),
            None => [
                format!("CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{credentials}\r\n").as_bytes(),
                &self.rest,
            ]
            .concat(),
        }
    }

    fn rewritten(&self, request: &PlainRequest, origin: &str, more_headers: &str) -> Vec<u8> {
        let PlainRequest { method, path, minor_version, headers } = request;
        [
            format!("{method} {origin}{path} HTTP/1.{minor_version}\r\n{more_headers}").as_bytes(),
            headers,
            b"\r\n",
            &self.rest,
        ]
        .concat()
    }
}
