//! A fast hash of 64 bits, for tables and for telling whether data is the same. Nobody attacks it.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash, Hasher};

/// The first digits of pi's fraction, and an odd number near 2^64 over the golden ratio.
const START: u64 = 0x243f_6a88_85a3_08d3;
const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
/// Long data goes through this many states side by side, which hides the time that a product takes.
const LANES: usize = 4;

pub type Table<Key, Value> = HashMap<Key, Value, BuildHasherDefault<Digest>>;

pub struct Digest(u64);

pub fn digest_of(value: impl Hash) -> u64 {
    let mut digest = Digest::default();
    value.hash(&mut digest);
    digest.finish()
}

fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word) * u128::from(FACTOR);
    (product as u64 ^ (product >> 64) as u64).wrapping_add(START)
}

impl Default for Digest {
    fn default() -> Digest {
        Digest(START)
    }
}

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        let (blocks, rest) = bytes.as_chunks::<{ 8 * LANES }>();
        if !blocks.is_empty() {
            let mut lanes = [self.0; LANES];
            for block in blocks {
                for (lane, word) in lanes.iter_mut().zip(block.as_chunks().0) {
                    *lane = mix(*lane, u64::from_le_bytes(*word));
                }
            }
            self.0 = lanes.into_iter().fold(START, mix);
        }
        for part in rest.chunks(8) {
            self.write_u64(part.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = mix(self.0, word);
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
