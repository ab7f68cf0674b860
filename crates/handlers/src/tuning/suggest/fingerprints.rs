//! A set whose memory does not grow: a Bloom filter.

/// 16 MB. With five million members, about one lookup in 2,000 is a false positive.
const BITS: u64 = 1 << 27;
const PROBES: u64 = 4;

/// It has no false negatives. The members are forbidden patterns, so its only mistake is to withhold a safe rule.
pub(super) struct Fingerprints(Vec<u8>);

impl Default for Fingerprints {
    fn default() -> Self {
        Self(vec![0; BITS as usize / 8])
    }
}

impl Fingerprints {
    pub(super) fn insert(&mut self, fingerprint: u64) {
        places(fingerprint).for_each(|(byte, bit)| self.0[byte] |= bit);
    }

    pub(super) fn extend(&mut self, fingerprints: impl Iterator<Item = u64>) {
        fingerprints.for_each(|fingerprint| self.insert(fingerprint));
    }

    pub(super) fn contains(&self, fingerprint: u64) -> bool {
        places(fingerprint).all(|(byte, bit)| self.0[byte] & bit != 0)
    }
}

fn places(fingerprint: u64) -> impl Iterator<Item = (usize, u8)> {
    let stride = fingerprint >> 32 | 1;
    let bits = (0..PROBES).map(move |probe| fingerprint.wrapping_add(probe * stride) % BITS);
    bits.map(|bit| (bit as usize / 8, 1 << (bit % 8)))
}
