//! Reads the compiled table, whose format `layout` describes.

use super::layout::LENGTH_BITS;

const STRINGS: &str = include_str!(concat!(env!("OUT_DIR"), "/strings.txt"));
const RECORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/records.bin"));

fn start_and_length(span: u32) -> (usize, usize) {
    ((span >> LENGTH_BITS) as usize, (span & ((1 << LENGTH_BITS) - 1)) as usize)
}

pub(super) fn text(span: u32) -> &'static str {
    let (start, length) = start_and_length(span);
    &STRINGS[start..start + length]
}

fn fields() -> &'static [[u8; 4]] {
    RECORDS.as_chunks().0
}

pub(super) fn record<const FIELDS: usize>(offset: u32) -> [u32; FIELDS] {
    std::array::from_fn(|field| u32::from_le_bytes(fields()[offset as usize + field]))
}

/// The records of a span whose first field is a text, in order of that text, from the first that is not before `key`.
pub(super) fn sorted_from<const FIELDS: usize>(
    span: u32,
    key: &str,
) -> impl Iterator<Item = [u32; FIELDS]> + use<FIELDS> {
    let records = undecoded::<FIELDS>(span);
    let first = records.partition_point(|record| text(u32::from_le_bytes(record[0])) < key);
    records[first..].iter().map(|record| record.map(u32::from_le_bytes))
}

/// The record of a sorted span whose first field is exactly `key`.
pub(super) fn lookup<const FIELDS: usize>(span: u32, key: &str) -> Option<[u32; FIELDS]> {
    sorted_from(span, key).next().filter(|record: &[u32; FIELDS]| text(record[0]) == key)
}

pub(super) fn all<const FIELDS: usize>(span: u32) -> impl Iterator<Item = [u32; FIELDS]> {
    undecoded(span).iter().map(|record| record.map(u32::from_le_bytes))
}

fn undecoded<const FIELDS: usize>(span: u32) -> &'static [[[u8; 4]; FIELDS]] {
    let (start, count) = start_and_length(span);
    fields()[start..start + count * FIELDS].as_chunks().0
}
