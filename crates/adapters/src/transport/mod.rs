//! The two ways in which hosts talk to toolgate: a process for each event, or a server for a whole session.

mod code_route;
pub mod hook;
#[cfg(feature = "serve")]
pub mod rpc;

pub(crate) use code_route::code_route;
