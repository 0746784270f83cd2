//! Keeps count of which generators have reached each unit of a compiler.

use std::collections::{BTreeMap, HashMap};

use crate::domain::{GeneratorCoverage, GeneratorId, UnitsByPart};
use crate::toolchain::coverage::{Instrumented, Unit};

/// So many of the parts that a generator alone reaches are named.
const NAMED_PARTS: usize = 5;

#[derive(Default)]
pub struct Ledger {
    /// For each unit that has been reached, a bit for each generator that has reached it.
    finders: HashMap<Unit, u64>,
    /// A generator's place here is the number of its bit.
    accounts: Vec<Account>,
    pub covered: u64,
}

struct Account {
    generator: GeneratorId,
    covered: u64,
    /// How much of each part it alone has reached.
    alone: BTreeMap<String, u64>,
}

impl Ledger {
    /// Marks units as reached by any program, and gives those that were not.
    pub fn add(&mut self, compiler: &dyn Instrumented, units: &[Unit]) -> Vec<Unit> {
        let is_new = |unit: &Unit| !self.finders.contains_key(unit);
        let new_units: Vec<Unit> = units.iter().copied().filter(is_new).collect();

        for &unit in &new_units {
            self.finders.insert(unit, 0);
            self.covered += compiler.weight(unit);
        }
        new_units
    }

    /// Those of `units` that `generator` has not been credited with.
    pub fn new_to(
        &self,
        compiler: &dyn Instrumented,
        generator: &GeneratorId,
        units: &[Unit],
    ) -> UnitsByPart {
        let bit = self.place_of(generator).map_or(0, bit_of);

        let mut by_part = UnitsByPart::new();
        for &unit in units {
            if self
                .finders
                .get(&unit)
                .is_none_or(|finders| finders & bit == 0)
            {
                by_part
                    .entry(compiler.part_of(unit))
                    .or_default()
                    .push(unit);
            }
        }
        by_part
    }

    pub fn credit(
        &mut self,
        compiler: &dyn Instrumented,
        generator: &GeneratorId,
        units: &UnitsByPart,
    ) {
        let Some(place) = self.open_account(generator) else {
            return;
        };

        for (part, units) in units {
            self.add(compiler, units);

            for &unit in units {
                self.credit_unit(place, part, unit, compiler.weight(unit));
            }
        }
    }

    /// `None` for a generator that has not been credited with anything.
    pub fn of(&self, generator: &GeneratorId) -> Option<GeneratorCoverage> {
        let account = &self.accounts[self.place_of(generator)?];

        let mut parts: Vec<(&String, &u64)> = account
            .alone
            .iter()
            .filter(|(_, count)| **count > 0)
            .collect();
        parts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let largest = parts.into_iter().take(NAMED_PARTS);

        Some(GeneratorCoverage {
            covered: account.covered,
            alone: account.alone.values().sum(),
            alone_in: largest
                .map(|(part, count)| (part.clone(), *count))
                .collect(),
        })
    }

    fn credit_unit(&mut self, place: usize, part: &str, unit: Unit, weight: u64) {
        let finders = self.finders.entry(unit).or_default();
        let earlier = *finders;
        if earlier & bit_of(place) != 0 {
            return;
        }
        *finders |= bit_of(place);
        self.accounts[place].covered += weight;

        if earlier == 0 {
            *self.accounts[place]
                .alone
                .entry(part.to_owned())
                .or_default() += weight;
        } else if earlier.is_power_of_two()
            && let Some(alone) = self.accounts[earlier.ilog2() as usize].alone.get_mut(part)
        {
            *alone = alone.saturating_sub(weight);
        }
    }

    fn place_of(&self, generator: &GeneratorId) -> Option<usize> {
        self.accounts
            .iter()
            .position(|account| account.generator == *generator)
    }

    /// `None` if there is no bit left for it.
    fn open_account(&mut self, generator: &GeneratorId) -> Option<usize> {
        if self.place_of(generator).is_none() && self.accounts.len() < u64::BITS as usize {
            self.accounts.push(Account {
                generator: generator.clone(),
                covered: 0,
                alone: BTreeMap::new(),
            });
        }
        self.place_of(generator)
    }
}

fn bit_of(place: usize) -> u64 {
    1 << place
}
