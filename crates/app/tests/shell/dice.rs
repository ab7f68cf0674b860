//! Seeded choices. Program number `n` is the same on every run.

use std::ops::Range;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub(crate) struct Dice(TestRng);

/// The seeds to try: `usual` of them, unless `TOOLGATE_PROGRAMS` gives another count, or a range such as `7..8`.
pub(crate) fn seeds(usual: u64) -> Range<u64> {
    let Ok(wanted) = std::env::var("TOOLGATE_PROGRAMS") else { return 0..usual };
    let (first, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    first.parse().unwrap()..end.parse().unwrap()
}

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    pub(crate) fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
