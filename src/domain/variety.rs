const INDEX_BITS: u32 = 10;
const REGISTERS: usize = 1 << INDEX_BITS;

/// Counts distinct hashes to within about 3%, in a kilobyte (HyperLogLog). A register is one character, from `0` up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Variety(String);

impl Variety {
    pub fn of(hashes: impl IntoIterator<Item = u64>) -> Self {
        let mut registers = [0_u8; REGISTERS];
        for hash in hashes {
            let register = &mut registers[hash as usize % REGISTERS];
            *register = (*register).max((hash | REGISTERS as u64).leading_zeros() as u8 + 1);
        }
        Self::holding(registers.into_iter())
    }

    fn holding(registers: impl Iterator<Item = u8>) -> Self {
        Self(registers.map(|rank| char::from(b'0' + rank)).collect())
    }

    fn registers(&self) -> impl Iterator<Item = u8> {
        self.0
            .bytes()
            .map(|byte| byte.saturating_sub(b'0').min(64))
            .chain(std::iter::repeat(0))
            .take(REGISTERS)
    }

    /// The registers, for storing.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn from_registers(registers: String) -> Self {
        Self(registers)
    }

    pub fn join(&mut self, other: &Self) {
        *self = Self::holding(
            self.registers()
                .zip(other.registers())
                .map(|(ours, theirs)| ours.max(theirs)),
        );
    }

    pub fn count(&self) -> u64 {
        let (all, empty) = (
            REGISTERS as f64,
            self.registers().filter(|&rank| rank == 0).count() as f64,
        );
        let estimate = 0.72 * all * all
            / self
                .registers()
                .map(|rank| 0.5_f64.powi(rank.into()))
                .sum::<f64>();
        (if estimate < 2.5 * all && empty > 0.0 {
            all * (all / empty).ln()
        } else {
            estimate
        })
        .round() as u64
    }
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
            assert!(
                variety.count().abs_diff(count as u64) * 10 <= count as u64,
                "{count}: {}",
                variety.count()
            );
        }
    }
}
