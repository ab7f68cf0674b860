//! The JSON-RPC server, and the shims that speak to it.
