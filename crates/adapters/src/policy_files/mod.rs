//! Finding, reading and trusting policy files.
