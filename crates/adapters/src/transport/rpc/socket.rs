//! The socket on which a session hears from its subagents. Only the same user can reach it.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use tokio::net::{UnixListener, UnixStream};
use toolgate_domain::Places;

use crate::stored_file;

/// A socket's file, which is removed with this.
pub(super) struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// A short name for `text`, which is safe in a path.
pub(super) fn fingerprint(text: &str, bytes: usize) -> String {
    Sha256::digest(text).iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn folder(places: &Places) -> PathBuf {
    places.state.join("ask")
}

/// It is short because a socket's whole path must fit in about 100 bytes.
fn path(places: &Places, session: &str) -> PathBuf {
    folder(places).join(fingerprint(session, 6))
}

/// Whether the state folder's path leaves room for a socket's name.
pub(crate) fn has_room(places: &Places) -> bool {
    std::os::unix::net::SocketAddr::from_pathname(path(places, "")).is_ok()
}

pub(super) async fn bind(places: &Places, session: &str) -> io::Result<(UnixListener, SocketFile)> {
    let path = path(places, session);
    stored_file::create_private_folder(&folder(places))?;
    fs::set_permissions(folder(places), Permissions::from_mode(0o700))?;
    // A killed process leaves its file behind. A living one keeps it.
    if UnixStream::connect(&path).await.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
        fs::remove_file(&path)?;
    }
    let listener = UnixListener::bind(&path)?;
    let file = SocketFile(path);
    fs::set_permissions(&file.0, Permissions::from_mode(0o600))?;
    Ok((listener, file))
}

pub(super) async fn connect(places: &Places, session: &str) -> io::Result<UnixStream> {
    own(UnixStream::connect(path(places, session)).await?)
}

/// `stream`, if this user is at its other end.
pub(super) fn own(stream: UnixStream) -> io::Result<UnixStream> {
    match stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw() {
        true => Ok(stream),
        false => Err(io::Error::new(ErrorKind::PermissionDenied, "the socket is another user's")),
    }
}
