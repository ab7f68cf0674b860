//! Asks the kernel which sockets listen at an address now, by their inode numbers.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// The state of a listening socket in `/proc/net/tcp`.
const LISTENING: &str = "0A";

/// Every socket that could take a connection to `address`, which is on this machine.
pub(super) fn listening_at(address: SocketAddr) -> Vec<String> {
    let mut inodes = Vec::new();
    for table in ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(|path| File::open(path).ok()) {
        // Each line is `0: 0100007F:1F90 00000000:0000 0A … INODE`. The listeners come first.
        for line in BufReader::new(table).lines().map_while(Result::ok).skip(1) {
            let fields: Vec<&str> = line.split_whitespace().collect();
            let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] = fields[..] else { break };
            let takes = |(ip, port): (IpAddr, u16)| {
                port == address.port()
                    && (ip == address.ip() || (ip.is_unspecified() && (ip.is_ipv6() || address.is_ipv4())))
            };
            if parse(local).is_none_or(takes) {
                inodes.push(inode.to_owned());
            }
        }
    }
    inodes
}

/// The address is printed as 32-bit words in this machine's byte order.
fn parse(local: &str) -> Option<(IpAddr, u16)> {
    let (words, port) = local.split_once(':')?;
    let word = |at: usize| Some(u32::from_str_radix(words.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    let ip = match words.len() {
        8 => Ipv4Addr::from(word(0)?).into(),
        _ => Ipv6Addr::from(<[u8; 16]>::try_from([word(0)?, word(8)?, word(16)?, word(24)?].concat()).ok()?)
            .to_canonical(),
    };
    Some((ip, u16::from_str_radix(port, 16).ok()?))
}

/// Every listening unix socket that could have the abstract `name`. The table shows a zero byte as `@`.
pub(super) fn listening_as(name: &[u8]) -> Vec<String> {
    const ACCEPTS_CONNECTIONS: &[u8] = b"00010000";
    let shown: Vec<u8> = b" @".iter().chain(name).map(|&byte| if byte == 0 { b'@' } else { byte }).collect();
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let inode_in = |line: &[u8]| {
        let fields: Vec<&[u8]> =
            line.strip_suffix(&shown[..])?.split(|&byte| byte == b' ').filter(|it| !it.is_empty()).collect();
        let [_, _, _, ACCEPTS_CONNECTIONS, _, _, inode] = fields[..] else { return None };
        Some(String::from_utf8_lossy(inode).into_owned())
    };
    table.split(|&byte| byte == b'\n').filter_map(inode_in).collect()
}
