//! The layout of the compiled table. The build script shares this file.
//!
//! The table is one string and one array of 32-bit numbers. Records in the array refer to each other, and to the
//! string, by offset. With no pointers in it, the loader has nothing to relocate when a hook starts.
//!
//! | Record | Fields |
//! | --- | --- |
//! | Index row, sorted by name | name, value |
//! | Entry | properties (two fields), operands, options, the entry of `options-of`, scanner, `alias-of`, shorthands |
//! | Option, sorted by spelling | this spelling, all spellings, arity and role (a byte each), effects |
//! | Risk | kind, form |

pub(super) const INDEX_FIELDS: usize = 2;
pub(super) const ENTRY_FIELDS: usize = 8;
pub(super) const OPTION_FIELDS: usize = 4;
pub(super) const RISK_FIELDS: usize = 2;

/// A span is a start and a length in one number, whose low bits are the length. It covers bytes of the string, or
/// records of the array.
pub(super) const LENGTH_BITS: u32 = 12;

/// The bit of an entry's properties that says that it is a native utility.
pub(super) const NATIVE: u64 = 1 << 63;

/// An entry's operands are up to four bytes, each a role's code plus one. This bit marks the role that repeats.
pub(super) const REPEATS: u8 = 0x80;
