//! The socket on which a session listens for its subagents' asks. Only the same user can reach it.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use tokio::net::{UnixListener, UnixStream};
use toolgate_domain::Places;

use super::off_thread;
use crate::store::sockets::{folder, path};
use crate::stored_file;

/// How long to wait before connecting or accepting again.
pub(super) const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// A socket's file, which is removed with this.
pub(super) struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        fs::remove_file(&self.0).unwrap_or_else(|error| tracing::warn!(%error, "cannot remove a session's socket"));
    }
}

pub(super) async fn bind(places: &Places, session: &str) -> io::Result<(UnixListener, SocketFile)> {
    let path = path(places, session);
    stored_file::create_private_folder(&folder(places))?;
    fs::set_permissions(folder(places), Permissions::from_mode(0o700))?;
    // A socket refuses connections until it listens, so nobody may sweep while another process is binding.
    let sockets = folder(places);
    let _lock = off_thread::run(move || stored_file::lock(&sockets)).await.map_err(io::Error::other)??;
    sweep(places).await?;
    let listener = UnixListener::bind(&path)?;
    let file = SocketFile(path);
    fs::set_permissions(&file.0, Permissions::from_mode(0o600))?;
    Ok((listener, file))
}

/// Removes the sockets that killed processes have left behind. A living one still accepts connections.
async fn sweep(places: &Places) -> io::Result<()> {
    for path in fs::read_dir(folder(places))?.flatten().map(|entry| entry.path()) {
        if UnixStream::connect(&path).await.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
            drop(SocketFile(path));
        }
    }
    Ok(())
}

pub(super) async fn connect(places: &Places, session: &str) -> io::Result<UnixStream> {
    own(UnixStream::connect(path(places, session)).await?)
}

/// Returns `stream` if its peer is the same user, and otherwise an error.
pub(super) fn own(stream: UnixStream) -> io::Result<UnixStream> {
    match stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw() {
        true => Ok(stream),
        false => Err(io::Error::new(ErrorKind::PermissionDenied, "the socket is another user's")),
    }
}
