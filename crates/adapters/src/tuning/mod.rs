//! The input and output of the commands that tune a policy.
