//! toolgate-handlers

pub mod trust;
