//! toolgate-handlers
