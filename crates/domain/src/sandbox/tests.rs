//! Tests of what a sandboxed command may do.
