//! Answers the command's DNS queries, without asking anybody: each name gets a stand-in address.
//!
//! A real lookup would carry data out. The name is judged, and really looked up, when the command connects to its
//! stand-in. So a refusal can name the host, also for a program that ignores the proxy.

use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use rustix::io::Errno;
use toolgate_domain::sync::lock;

use super::super::request::errno_of;
use super::route::Host;

/// The stand-ins are in 198.19.0.0/16, which is set aside for tests and is never routed.
const FIRST: Ipv4Addr = Ipv4Addr::new(198, 19, 0, 1);
const MAX_NAMES: usize = 10_000;
const TIMEOUT: Duration = Duration::from_secs(2);
const HEADER: usize = 12;
const NO_SUCH_NAME: u8 = 3;

/// The names in the order of their stand-ins.
static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The name that `ip` stands in for.
pub(super) fn name_of(ip: IpAddr) -> Option<String> {
    let IpAddr::V4(ip) = ip else { return None };
    lock(&NAMES).get(ip.to_bits().checked_sub(FIRST.to_bits())? as usize).cloned()
}

fn stand_in(name: String) -> Option<Ipv4Addr> {
    let mut names = lock(&NAMES);
    let known = names.iter().position(|known| *known == name);
    if known.is_none() && names.len() < MAX_NAMES {
        names.push(name);
        return Some(Ipv4Addr::from_bits(FIRST.to_bits() + names.len() as u32 - 1));
    }
    known.map(|index| Ipv4Addr::from_bits(FIRST.to_bits() + index as u32))
}

/// Starts the server if it is not running, and returns its port on loopback.
pub(super) fn serve() -> Result<u16, Errno> {
    static PORT: OnceLock<Result<u16, Errno>> = OnceLock::new();
    let start = || {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        // A client's error or silence ends only its own connection.
        thread::Builder::new()
            .spawn(move || listener.incoming().flatten().for_each(|client| _ = answer_all(client)))?;
        Ok(port)
    };
    *PORT.get_or_init(|| start().map_err(errno_of))
}

/// Over TCP, each message follows its length.
fn answer_all(mut client: TcpStream) -> io::Result<()> {
    client.set_read_timeout(Some(TIMEOUT))?;
    client.set_write_timeout(Some(TIMEOUT))?;
    client.set_nodelay(true)?;
    loop {
        let mut length = [0; 2];
        client.read_exact(&mut length)?;
        let mut query = vec![0; u16::from_be_bytes(length).into()];
        client.read_exact(&mut query)?;
        let response = respond(&query).ok_or(io::ErrorKind::InvalidData)?;
        client.write_all(&[&(response.len() as u16).to_be_bytes()[..], &response].concat())?;
    }
}

/// The response to a query with one question, as RFC 1035 lays them out.
fn respond(query: &[u8]) -> Option<Vec<u8>> {
    let (mut labels, mut at) = (Vec::new(), HEADER);
    while let length @ 1.. = usize::from(*query.get(at)?) {
        labels.push(String::from_utf8_lossy(query.get(at + 1..at + 1 + length)?));
        at += 1 + length;
    }
    let question = query.get(HEADER..at + 5)?;
    let wants_ipv4 = question.ends_with(&[0, 1, 0, 1]);
    let address = match Host::parse(&labels.join(".")) {
        Some(Host::Name(name)) if name.ends_with(".localhost") => Some(Ipv4Addr::LOCALHOST),
        Some(Host::Name(name)) if !name.ends_with(".invalid") && !name.ends_with(".arpa") => stand_in(name),
        _ => None,
    };
    let code = if address.is_some() { 0 } else { NO_SUCH_NAME };
    let answer = address.filter(|_| wants_ipv4);
    let header = [query[0], query[1], 0x81, 0x80 | code, 0, 1, 0, answer.is_some().into(), 0, 0, 0, 0];
    // A pointer to the question's name, the type and class, a lifetime of 60 seconds, and the length.
    let record = answer.map(|ip| [&[0xc0, HEADER as u8, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4][..], &ip.octets()].concat());
    Some([&header[..], question, &record.unwrap_or_default()].concat())
}
