//! Putting toolgate into a host's settings, and checking that it is there.
