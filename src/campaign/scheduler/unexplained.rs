//! The findings that wait for the search for a culprit, and which of them go together next.
//!
//! Findings with the same builds share the compiles of a search, so each waits a while for others.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use super::shares::Shares;
use crate::campaign::task::Found;
use crate::domain::{Build, ComparisonId, Kind, Verdict};
use crate::language::batch;
use crate::toolchain::family;

/// So many findings of each comparison get their turn soon.
const WAITING: usize = 24;

/// A group stops waiting once it has this many findings.
const ENOUGH_TOGETHER: usize = 8;
const MOST_TOGETHER: usize = 16;

/// A finding waits for half of the time since the first came, so that the first goes at once. It never
/// waits for longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Unexplained {
    /// The findings of each comparison, the shortest first.
    waiting: BTreeMap<ComparisonId, Vec<Waiting>>,
    /// How often each signature has had the whole search, under each comparison.
    searches: HashMap<(ComparisonId, String), u32>,
    first_came: Option<Duration>,
}

struct Waiting {
    found: Found,
    came: Duration,
    /// Its reference, if it can share a batch with others that have the same one.
    shared_reference: Option<Build>,
}

impl Waiting {
    fn goes_with(&self, other: &Self) -> bool {
        self.shared_reference.is_some()
            && self.shared_reference == other.shared_reference
            && self.found.pins.is_same(&other.found.pins)
    }

    /// Whether it has waited long enough for others among `all` of its comparison.
    fn is_due(&self, all: &[Self], now: Duration, patience: Duration) -> bool {
        self.shared_reference.is_none()
            || now.saturating_sub(self.came) >= patience
            || all.len() >= WAITING
            || all.iter().filter(|other| self.goes_with(other)).count() >= ENOUGH_TOGETHER
    }
}

impl Unexplained {
    pub fn add(&mut self, found: &Found, now: Duration) {
        self.first_came.get_or_insert(now);

        let judgement = &found.finding.judgement;
        let can_share = judgement.verdict == Verdict::Size
            && batch::member(&found.finding.program, 0).is_some()
            && judgement
                .sides()
                .iter()
                .all(|side| family::batch_flags(&side.compiler, &side.build).is_some());

        let waiting = self.waiting.entry(judgement.comparison.id()).or_default();
        waiting.push(Waiting {
            found: found.clone(),
            came: now,
            shared_reference: can_share.then(|| judgement.reference.build.clone()),
        });
        waiting.sort_by_key(|one| one.found.length());
        // Without steering, more come than can ever be explained.
        waiting.truncate(2 * WAITING);
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.values().all(Vec::is_empty)
    }

    pub fn room(&self, comparison: &ComparisonId) -> usize {
        WAITING.saturating_sub(self.waiting.get(comparison).map_or(0, Vec::len))
    }

    /// The most promising finding that is due, with those that can share its search.
    pub fn next(
        &mut self,
        shares: &Shares,
        now: Duration,
        time_left: Duration,
    ) -> Option<Vec<Found>> {
        let since_first = now.saturating_sub(self.first_came?);
        let patience = (since_first / 2).min(LONGEST_WAIT).min(time_left / 2);

        let mut due = Vec::new();
        for (comparison, all) in &self.waiting {
            for (at, one) in all
                .iter()
                .enumerate()
                .filter(|(_, one)| one.is_due(all, now, patience))
            {
                due.push((self.promise(shares, comparison, &one.found), comparison, at));
            }
        }
        let (_, comparison, at) = due.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let comparison = comparison.clone();

        let waiting = self.waiting.get_mut(&comparison)?;
        let first = waiting.remove(at);
        let others = waiting
            .extract_if(.., |other| first.goes_with(other))
            .take(MOST_TOGETHER - 1);
        let mut group: Vec<Found> = others.map(|other| other.found).collect();
        group.insert(0, first.found);

        for found in &group {
            *self
                .searches
                .entry(signature_under(&comparison, found))
                .or_default() += 1;
        }
        Some(group)
    }

    /// A finding looks like a new cause if it is short, has a shape that has seldom been searched,
    /// and comes from a comparison that pays.
    fn promise(&self, shares: &Shares, comparison: &ComparisonId, found: &Found) -> f64 {
        let searches = self
            .searches
            .get(&signature_under(comparison, found))
            .copied()
            .unwrap_or(0);
        // Two compilers seldom differ by one flag, so that counts as one search in vain.
        let is_cross = found.finding.judgement.comparison.kind == Kind::Cross;

        let familiarity = f64::from(1 + searches + u32::from(is_cross));
        shares.yield_of(comparison) / (familiarity * (100 + found.length()) as f64)
    }
}

fn signature_under(comparison: &ComparisonId, found: &Found) -> (ComparisonId, String) {
    (
        comparison.clone(),
        found.finding.judgement.signature.clone(),
    )
}
