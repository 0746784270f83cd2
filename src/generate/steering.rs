//! Leans toward whatever has lately brought new causes: features, mutations, generators or
//! comparisons.

use std::collections::HashMap;
use std::hash::Hash;

use rand::seq::IndexedRandom;

use crate::domain::Seed;

/// How many seeds compete for each place in a batch.
const RIVALS: u64 = 6;

/// The past counts half as much after this many rewards.
const HALF_LIFE: f64 = 60.0;

/// A tag starts as if it had earned this many rewards at the common rate, so that chance alone
/// moves it little.
const PRIOR: f64 = 2.0;

/// What each `Tag` has cost and earned.
#[derive(Debug, Clone)]
pub struct Steering<Tag> {
    is_enabled: bool,
    total: Account,
    accounts: HashMap<Tag, Account>,
}

#[derive(Debug, Default, Clone, Copy)]
struct Account {
    spent: f64,
    earned: f64,
}

impl<Tag: Hash + Eq + Clone> Steering<Tag> {
    /// One that is not enabled gives every tag the weight 1.
    pub fn new(is_enabled: bool) -> Self {
        Self {
            is_enabled,
            total: Account::default(),
            accounts: HashMap::new(),
        }
    }

    /// Notes that something with these tags cost `spent` and earned `earned`.
    pub fn learn(&mut self, tags: &[Tag], spent: f64, earned: f64) {
        if earned > 0.0 {
            let fade = 0.5_f64.powf(earned / HALF_LIFE);
            for account in self.accounts.values_mut().chain([&mut self.total]) {
                account.spent *= fade;
                account.earned *= fade;
            }
        }

        let add = |account: &mut Account| {
            account.spent += spent;
            account.earned += earned;
        };
        add(&mut self.total);
        for tag in tags {
            add(self.accounts.entry(tag.clone()).or_default());
        }
    }

    /// How much better than the average a tag has paid. It is 1 for no better, and never 0.
    pub fn weight(&self, tag: &Tag) -> f64 {
        match self.accounts.get(tag) {
            Some(account) if self.is_enabled && self.total.spent > 0.0 => {
                let expected = account.spent * self.total.earned / self.total.spent;
                ((account.earned + PRIOR) / (expected + PRIOR)).clamp(0.1, 5.0)
            }
            _ => 1.0,
        }
    }

    /// Picks among some seeds of `seed`'s stream, by how much their tags promise. A program thus
    /// stays a function of its own seed alone.
    pub fn pick(&self, seed: Seed, tags_of: impl Fn(Seed) -> Vec<Tag>) -> Seed {
        if !self.is_enabled {
            return seed;
        }

        let promise = |rival| tags_of(rival).iter().map(|tag| self.weight(tag)).product();
        let rivals = (0..RIVALS).map(|index| seed.nth(index));
        let weighted: Vec<(Seed, f64)> = rivals.map(|rival| (rival, promise(rival))).collect();

        let picked = weighted.choose_weighted(&mut seed.rng(), |(_, promise)| *promise);
        picked.map_or(seed, |(rival, _)| *rival)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_pays_gains_and_what_does_not_loses() {
        let [mut on, mut off] = [true, false].map(Steering::new);
        for steering in [&mut on, &mut off] {
            for _ in 0..20 {
                steering.learn(&["rich"], 1.0, 1.0);
                steering.learn(&["poor"], 1.0, 0.0);
            }
        }
        assert!(on.weight(&"rich") > 1.5 && on.weight(&"poor") < 0.3);
        assert_eq!((on.weight(&"untried"), off.weight(&"rich")), (1.0, 1.0));
    }
}
