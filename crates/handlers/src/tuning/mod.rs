//! Making a policy better.
