//! Seeded draws that match CPython's `random.Random`, so that a harness written in Python can
//! build the very same cases and check our figures from outside.

use rand_mt::Mt;
use sha2::{Digest, Sha512};

pub struct Dice(Mt);

impl Dice {
    pub fn from_number(seed: u32) -> Self {
        Self(Mt::new_with_key([seed]))
    }

    /// The key is the text and its SHA-512, read as one big-endian number.
    pub fn from_text(seed: &str) -> Self {
        let bytes = [seed.as_bytes(), &Sha512::digest(seed)].concat();
        let digit = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u32::from(byte));
        let mut key: Vec<u32> = bytes.rchunks(4).map(digit).collect();
        while key.len() > 1 && key.last() == Some(&0) {
            key.pop();
        }
        Self(Mt::new_with_key(key))
    }

    /// In 0..1.
    pub fn fraction(&mut self) -> f64 {
        let (high, low) = (self.0.next_u32() >> 5, self.0.next_u32() >> 6);
        (u64::from(high) << 26 | u64::from(low)) as f64 / (1u64 << 53) as f64
    }

    /// In `0..limit`, which must not be empty.
    pub fn below(&mut self, limit: usize) -> usize {
        let spare_bits = (limit as u32).leading_zeros();
        loop {
            let drawn = (self.0.next_u32() >> spare_bits) as usize;
            if drawn < limit {
                return drawn;
            }
        }
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_match_cpython() {
        assert_eq!(Dice::from_number(0).fraction(), 0.8444218515250481);
        assert_eq!(Dice::from_text("refund période").fraction(), 0.7730664426797682);
        let mut order = [0, 1, 2, 3, 4, 5, 6, 7];
        Dice::from_text("q1/clean").shuffle(&mut order);
        assert_eq!(order, [4, 2, 7, 5, 3, 0, 1, 6]);
    }
}
