//! Counts distinct hashes to within about 3%, in a kilobyte, by the HyperLogLog algorithm.
//!
//! The low bits of a hash choose a register, which keeps the highest rank that it has seen. The
//! rank of a hash is the place of its first set bit, so a high one takes many hashes to turn up.

use std::iter;

const INDEX_BITS: u32 = 10;
const REGISTERS: usize = 1 << INDEX_BITS;

/// No hash has a higher rank. A damaged register is cut down to this.
const HIGHEST_RANK: u8 = 64;

/// The algorithm's correction of its own bias, for this many registers.
const BIAS_CORRECTION: f64 = 0.72;

/// Below so many hashes for each register, the number of empty registers gives a better count.
const FEW_PER_REGISTER: f64 = 2.5;

/// A set of hashes that can only be counted, and joined with another.
///
/// Each register is one character, from `0` up. Those that are missing are empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Variety(String);

impl Variety {
    pub fn of(hashes: impl IntoIterator<Item = u64>) -> Self {
        let mut ranks = [0; REGISTERS];
        for hash in hashes {
            let register = hash as usize % REGISTERS;
            ranks[register] = rank(hash).max(ranks[register]);
        }
        Self::from_ranks(ranks.into_iter())
    }

    /// Adds the hashes of `other`. One that both have still counts once.
    pub fn join(&mut self, other: &Self) {
        let pairs = self.ranks().zip(other.ranks());
        *self = Self::from_ranks(pairs.map(|(ours, theirs)| ours.max(theirs)));
    }

    /// About how many distinct hashes it has seen.
    pub fn count(&self) -> u64 {
        let registers = REGISTERS as f64;
        let empty = self.ranks().filter(|&rank| rank == 0).count() as f64;

        let harmonic_sum: f64 = self.ranks().map(|rank| 0.5_f64.powi(rank.into())).sum();
        let estimate = BIAS_CORRECTION * registers * registers / harmonic_sum;

        let has_few = estimate < FEW_PER_REGISTER * registers && empty > 0.0;
        let count = if has_few {
            registers * (registers / empty).ln()
        } else {
            estimate
        };
        count.round() as u64
    }

    /// The registers, for storing.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Takes back what [`Self::as_str`] gave.
    pub fn from_registers(registers: String) -> Self {
        Self(registers)
    }

    fn from_ranks(ranks: impl Iterator<Item = u8>) -> Self {
        Self(ranks.map(|rank| char::from(b'0' + rank)).collect())
    }

    /// The rank in each register.
    fn ranks(&self) -> impl Iterator<Item = u8> {
        let decode = |byte: u8| byte.saturating_sub(b'0').min(HIGHEST_RANK);
        let stored = self.0.bytes().map(decode);
        stored.chain(iter::repeat(0)).take(REGISTERS)
    }
}

/// The place of the first set bit, counted from 1 at the top.
fn rank(hash: u64) -> u8 {
    // The search must not reach the bits that chose the register, so the one above them is set.
    let stop_bit = 1 << INDEX_BITS;
    (hash | stop_bit).leading_zeros() as u8 + 1
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::domain::Seed;

    #[test]
    fn it_counts_each_hash_once() {
        for count in [0, 300, 50_000] {
            let hashes = || Seed(1).rng().random_iter::<u64>().take(count);
            let mut variety = Variety::of(hashes().take(count / 2));
            variety.join(&Variety::of(hashes()));

            let estimate = variety.count();
            let error = estimate.abs_diff(count as u64);
            assert!(error * 10 <= count as u64, "{count}: {estimate}");
        }
    }
}
