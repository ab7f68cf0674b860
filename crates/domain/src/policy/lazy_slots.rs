//! A value for each rule of a file, made when it is first needed.

use std::sync::OnceLock;

const CHUNK_LENGTH: usize = 16;

type Slot<T> = OnceLock<Box<T>>;
type Chunk<T> = [Slot<T>; CHUNK_LENGTH];

/// A hook needs a few of a preset's hundreds of rules, and each page of memory that it touches costs it time. So the
/// slots themselves are made a chunk at a time.
#[derive(Debug)]
pub(super) struct LazySlots<T> {
    length: usize,
    chunks: Slot<[Slot<Chunk<T>>]>,
}

impl<T> LazySlots<T> {
    pub(super) fn new(length: usize) -> Self {
        Self { length, chunks: OnceLock::new() }
    }

    pub(super) fn get_or_init(&self, index: usize, make: impl FnOnce() -> T) -> &T {
        let count = self.length.div_ceil(CHUNK_LENGTH);
        let chunks = self.chunks.get_or_init(|| (0..count).map(|_| OnceLock::new()).collect());
        chunks[index / CHUNK_LENGTH].get_or_init(Box::default)[index % CHUNK_LENGTH].get_or_init(|| Box::new(make()))
    }
}
