//! An HTTP proxy on loopback that connects only where the `network` surface allows.
//!
//! It tunnels `CONNECT` and passes plain requests on. It never looks into TLS and follows no redirect: the client asks
//! again, and that request is judged in its turn.

mod head;
mod upstream;

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Once, OnceLock};
use std::thread;
use std::time::Duration;

use rustix::io::Errno;
use toolgate_domain::sandbox::Variables;

use self::head::Head;
use self::upstream::Upstream;
use super::super::context::Context;
use super::super::request::errno_of;
use super::route::{self, NoRoute};

/// Each connection takes two threads.
const MAX_CONNECTIONS: usize = 256;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

struct Proxy {
    listener: TcpListener,
    upstream: Option<Upstream>,
    started: Once,
    connections: AtomicUsize,
}

static PROXY: OnceLock<Proxy> = OnceLock::new();

/// Takes a port on loopback and returns it.
pub(super) fn open(variables: &Variables) -> io::Result<u16> {
    let (listener, upstream) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, Upstream::from_variables(variables));
    let proxy =
        PROXY.get_or_init(|| Proxy { listener, upstream, started: Once::new(), connections: AtomicUsize::new(0) });
    Ok(proxy.listener.local_addr()?.port())
}

/// Whether `port` is the proxy's. If it is, the proxy is running when this returns.
pub(super) fn serves(context: &'static Context, port: u16) -> Result<bool, Errno> {
    let Some(proxy) = PROXY.get().filter(|it| it.listener.local_addr().is_ok_and(|own| own.port() == port)) else {
        return Ok(false);
    };
    let mut started = Ok(());
    proxy.started.call_once(|| started = thread::Builder::new().spawn(move || proxy.accept_all(context)).map(drop));
    started.map(|()| true).map_err(errno_of)
}

impl Proxy {
    fn accept_all(&'static self, context: &'static Context) {
        loop {
            // Further clients wait in the listener's queue.
            let has_room = self.connections.load(Ordering::Relaxed) < MAX_CONNECTIONS;
            let Some((client, _)) = has_room.then(|| self.listener.accept().ok()).flatten() else {
                thread::sleep(Duration::from_millis(10));
                continue;
            };
            self.connections.fetch_add(1, Ordering::Relaxed);
            let serve = move || {
                if let Err(error) = self.serve(context, &client) {
                    tracing::debug!(%error, "a proxied connection failed");
                }
                self.connections.fetch_sub(1, Ordering::Relaxed);
            };
            if thread::Builder::new().spawn(serve).is_err() {
                self.connections.fetch_sub(1, Ordering::Relaxed);
            }
        }
    }

    fn serve(&self, context: &Context, mut client: &TcpStream) -> io::Result<()> {
        let head = match Head::read(client) {
            Ok(head) => head,
            Err(problem) => return fail(client, "400 Bad Request", problem),
        };
        let routed = route::route(context, &head.host, head.port);
        let connected = match (routed, self.upstream.as_ref().filter(|upstream| upstream.is_for(&head.host))) {
            (Err(NoRoute::Refused(refusal)), _) => {
                return fail(
                    client,
                    "403 Forbidden",
                    &format!("the sandbox refused {}: {}", head.authority(), refusal.reason),
                );
            }
            // Behind a company's proxy, outside names often do not resolve here.
            (_, Some(upstream)) => upstream.connect(&head),
            (Ok(addresses), None) => {
                let mut attempts = addresses.iter().map(|address| TcpStream::connect_timeout(address, CONNECT_TIMEOUT));
                let server = attempts.find_map(Result::ok).ok_or_else(|| io::Error::other("it does not answer"));
                server.and_then(|mut server| server.write_all(&head.for_server()).map(|()| server))
            }
            (Err(no_route), None) => Err(no_route.errno().into()),
        };
        let server = match connected {
            Ok(server) => server,
            Err(error) => {
                return fail(client, "502 Bad Gateway", &format!("cannot reach {}: {error}", head.authority()));
            }
        };
        if head.is_tunnel() && self.upstream.as_ref().is_none_or(|upstream| !upstream.is_for(&head.host)) {
            client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
        }
        relay(client, &server)
    }
}

fn fail(mut client: &TcpStream, status: &str, message: &str) -> io::Result<()> {
    let body = format!("toolgate: {message}\n");
    let headers = format!("Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", body.len());
    client.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())?;
    // Closing with unread input resets the connection, and the client might never see the answer.
    client.shutdown(Shutdown::Write)?;
    client.set_read_timeout(Some(Duration::from_secs(1)))?;
    io::copy(&mut client.take(1 << 20), &mut io::sink()).map(drop)
}

/// Copies both ways until both have ended.
fn relay(client: &TcpStream, server: &TcpStream) -> io::Result<()> {
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        let copied = to.set_nodelay(true).and_then(|()| io::copy(&mut from, &mut to));
        // After an error the other direction must end too. The peer may have closed already.
        _ = to.shutdown(if copied.is_ok() { Shutdown::Write } else { Shutdown::Both });
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || copy(client, server))?;
        copy(server, client);
        Ok(())
    })
}
