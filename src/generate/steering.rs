//! Leans toward whatever has lately brought new causes: features, mutations, generators, comparisons.

use std::collections::HashMap;
use std::sync::Mutex;

use rand::seq::IndexedRandom;

use crate::domain::{Seed, locked};

/// How many seeds compete for each place in a batch.
const RIVALS: u64 = 6;
/// The past counts half as much after this many rewards.
const HALF_LIFE: f64 = 60.0;
/// A tag starts as if it had earned this many rewards at the common rate, so chance alone moves it little.
const PRIOR: f64 = 2.0;

#[derive(Debug, Default)]
pub struct Steering {
    enabled: bool,
    record: Mutex<Record>,
}

#[derive(Debug, Default)]
struct Record {
    all: Arm,
    arms: HashMap<String, Arm>,
}

#[derive(Debug, Default, Clone, Copy)]
struct Arm {
    spent: f64,
    earned: f64,
}

impl Steering {
    pub fn new(enabled: bool) -> Self {
        Self {
            enabled,
            record: Mutex::default(),
        }
    }

    /// Notes that something with these tags cost `spent` and earned `earned`.
    pub fn learn(&self, tags: &[impl AsRef<str>], spent: f64, earned: f64) {
        let mut record = locked(&self.record);
        let Record { all, arms } = &mut *record;
        if earned > 0.0 {
            let fade = 0.5_f64.powf(earned / HALF_LIFE);
            arms.values_mut().chain([&mut *all]).for_each(|arm| {
                *arm = Arm {
                    spent: arm.spent * fade,
                    earned: arm.earned * fade,
                }
            });
        }
        let add = |arm: &mut Arm| {
            *arm = Arm {
                spent: arm.spent + spent,
                earned: arm.earned + earned,
            }
        };
        add(all);
        tags.iter()
            .for_each(|tag| add(arms.entry(tag.as_ref().to_owned()).or_default()));
    }

    /// How much better than the common run a tag has paid: 1 for no better, and always above 0.
    pub fn weight(&self, tag: &str) -> f64 {
        let record = locked(&self.record);
        match record.arms.get(tag) {
            Some(arm) if self.enabled && record.all.spent > 0.0 => {
                let expected = arm.spent * record.all.earned / record.all.spent;
                ((arm.earned + PRIOR) / (expected + PRIOR)).clamp(0.1, 5.0)
            }
            _ => 1.0,
        }
    }

    /// `seed` itself, or one of its stream whose tags promise more.
    pub fn pick(&self, seed: Seed, tags: impl Fn(Seed) -> Vec<&'static str>) -> Seed {
        if !self.enabled {
            return seed;
        }
        let rivals: Vec<(Seed, f64)> = (0..RIVALS)
            .map(|index| seed.nth(index))
            .map(|rival| {
                (
                    rival,
                    tags(rival).iter().map(|tag| self.weight(tag)).product(),
                )
            })
            .collect();
        rivals
            .choose_weighted(&mut seed.rng(), |(_, promise)| *promise)
            .map_or(seed, |(rival, _)| *rival)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_pays_gains_and_what_does_not_loses() {
        let [on, off] = [true, false].map(Steering::new);
        for steering in [&on, &off] {
            for _ in 0..20 {
                steering.learn(&["rich"], 1.0, 1.0);
                steering.learn(&["poor"], 1.0, 0.0);
            }
        }
        assert!(on.weight("rich") > 1.5 && on.weight("poor") < 0.3);
        assert_eq!((on.weight("untried"), off.weight("rich")), (1.0, 1.0));
    }
}
