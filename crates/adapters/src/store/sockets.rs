//! Where the sockets are on which sessions listen for their subagents' asks.

use std::path::PathBuf;

use toolgate_domain::Places;
use toolgate_domain::text::sha256;

pub(crate) fn folder(places: &Places) -> PathBuf {
    places.state.join("ask")
}

/// The name is short because a socket's whole path must fit in about 100 bytes.
pub(crate) fn path(places: &Places, session: &str) -> PathBuf {
    folder(places).join(&sha256(session.as_bytes())[..12])
}

/// Whether the state folder's path leaves room for a socket's name.
pub(crate) fn has_room(places: &Places) -> bool {
    std::os::unix::net::SocketAddr::from_pathname(path(places, "")).is_ok()
}
