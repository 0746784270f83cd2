//! Tries toggles on findings that share their builds, and keeps those that close each gap.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

use super::Trial;
use super::finding_batch::FindingBatch;
use crate::domain::{Closer, Culprit, CulpritName, Explanation, Kind, Side, Strength};
use crate::toolchain::family::{Sort, Toggle};
use crate::toolchain::toggles;

/// How many toggles one compile tries at first.
const GROUP: usize = 48;

pub type Sided<'t> = (Side, &'t Toggle);

/// The fixed rule for picking among the toggles that close a gap. The least comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    strength: Strength,
    is_inexact: bool,
    /// Whether it switches off what both builds do to open the way for other passes, such as rotating a loop. The gap then
    /// closes because a later pass no longer gets its chance, and that one is the culprit.
    is_opener: bool,
    sort: Sort,
    gap_left: u64,
    name: CulpritName,
    flags: Vec<String>,
}

pub struct Search<'a, 'p> {
    pool: &'p FindingBatch<'a>,
    /// By their numbers in the pool, the findings that are not finished.
    open: BTreeMap<usize, BTreeMap<Precedence, Closer>>,
    /// How many closers an explanation lists.
    kept: usize,
    /// While this is set, a toggle that only opens the way does not end the search.
    pub looks_past_openers: bool,
}

impl<'a, 'p> Search<'a, 'p> {
    pub fn new(pool: &'p FindingBatch<'a>, kept: usize) -> Self {
        Self {
            pool,
            open: pool
                .numbers()
                .map(|number| (number, BTreeMap::new()))
                .collect(),
            kept,
            looks_past_openers: false,
        }
    }

    pub fn open(&self) -> Vec<usize> {
        self.open.keys().copied().collect()
    }

    /// The findings with no culprit of at least this evidence. Toggles that are not sound are dropped on the way.
    pub fn lacking(&mut self, strength: Strength) -> Result<Vec<usize>> {
        let mut lacking = Vec::new();
        'findings: for (&number, found) in &mut self.open {
            while let Some(best) = found
                .first_entry()
                .filter(|best| best.get().strength <= strength)
            {
                if best.key().is_opener && self.looks_past_openers {
                    break;
                }
                if self.pool.trial(number).is_sound(best.get())? {
                    continue 'findings;
                }
                best.remove();
            }
            lacking.push(number);
        }
        Ok(lacking)
    }

    pub fn singly(&mut self, numbers: &[usize], toggles: &[Sided]) -> Result<()> {
        self.weigh(
            &toggles
                .iter()
                .map(|&toggle| (toggle, numbers.to_vec()))
                .collect::<Vec<_>>(),
        )
    }

    /// The same for one finding, but it keeps only the toggles that give one side the other's very code.
    pub fn singly_if_exact(&mut self, number: usize, toggles: &[Sided]) -> Result<()> {
        self.singly(&[number], toggles)?;
        let found = self.open.entry(number).or_default();
        let is_exact = |precedence: &Precedence| {
            precedence.strength == Strength::SameCode || !precedence.is_inexact
        };
        found.retain(|precedence, _| is_exact(precedence));
        Ok(())
    }

    /// Each toggle, on the findings beside it.
    fn weigh(&mut self, tries: &[(Sided, Vec<usize>)]) -> Result<()> {
        let pool = self.pool;
        let weighed = pool.lab().map(tries, |((side, toggle), numbers)| {
            let mut closers = Vec::new();
            for number in pool.may_close(*side, toggle, numbers)? {
                let trial = pool.trial(number);
                if let Some(closer) = trial.weigh(*side, toggle)? {
                    closers.push((number, precedence(trial, toggle, &closer)?, closer));
                }
            }
            Ok(closers)
        })?;
        for (number, precedence, closer) in weighed.into_iter().flatten() {
            self.open
                .entry(number)
                .or_default()
                .insert(precedence, closer);
        }
        Ok(())
    }

    /// Most toggles do nothing to a small program, so a group that shows no promise is dropped whole, and the rest are split.
    pub fn in_groups(
        &mut self,
        numbers: &[usize],
        side: Side,
        mut toggles: Vec<Sided>,
    ) -> Result<()> {
        let (pool, mut singles) = (self.pool, Vec::new());
        let Some(&first) = numbers.first() else {
            return Ok(());
        };
        let build = &pool.trial(first).finding.judgement.side(side).build;
        let failing = toggles::failing(pool.lab(), build)?;
        toggles.sort_by_key(|(_, toggle)| toggle.sort);

        // Toggles that fail are taken out only after grouping, so that the other groups are those of an earlier search.
        let is_harmless = |(_, toggle): &Sided| !failing.contains(&toggle.flags);
        let alike = toggles
            .chunk_by(|a, b| a.1.sort == b.1.sort)
            .flat_map(|same| same.chunks(GROUP));
        let first_groups: Vec<Vec<Sided>> = alike
            .map(|group| group.iter().copied().filter(is_harmless).collect())
            .collect();
        let mut groups: Vec<(&[Sided], Vec<usize>)> = first_groups
            .iter()
            .map(|group| (&group[..], numbers.to_vec()))
            .collect();
        while !groups.is_empty() {
            for (group, numbers) in groups.extract_if(.., |(group, _)| group.len() <= 2) {
                singles.extend(group.iter().map(|&toggle| (toggle, numbers.clone())));
            }
            let promising = pool.lab().map(&groups, |(group, numbers)| {
                let flags: Vec<String> = group
                    .iter()
                    .flat_map(|(_, toggle)| toggle.flags.clone())
                    .collect();
                pool.promising(side, &flags, numbers)
            })?;
            let left = groups
                .into_iter()
                .zip(promising)
                .filter(|(_, numbers)| !numbers.is_empty());
            groups = left
                .flat_map(|((group, _), numbers)| {
                    group
                        .chunks(group.len().div_ceil(3))
                        .map(move |part| (part, numbers.clone()))
                })
                .collect();
        }
        self.weigh(&singles)?;
        for ((_, toggle), numbers) in singles {
            if numbers
                .iter()
                .any(|&number| pool.trial(number).has_failed(side, &toggle.flags))
            {
                toggles::note_failing(pool.lab(), build, toggle)?;
            }
        }
        Ok(())
    }

    /// Ends the search for each finding that has at least this evidence or, with none given, for all.
    pub fn finish(
        &mut self,
        evidence: Option<Strength>,
        searched: bool,
    ) -> Result<Vec<(usize, Explanation)>> {
        let lacking = self.lacking(evidence.unwrap_or(Strength::Weak))?;
        let mut finished = Vec::new();
        for (number, found) in self.open.extract_if(.., |number, _| {
            evidence.is_none() || !lacking.contains(number)
        }) {
            let has_opener = found.keys().any(|precedence| precedence.is_opener);
            let mut ranked: Vec<Closer> = found.into_values().collect();
            if has_opener {
                put_last_pass_first(self.pool.trial(number), &mut ranked)?;
            }

            let mut closers = Vec::new();
            for closer in ranked.into_iter().take(self.kept) {
                if self.pool.trial(number).is_sound(&closer)? {
                    closers.push(closer);
                }
            }
            finished.push((
                number,
                Explanation {
                    closers,
                    searched,
                    ..Explanation::default()
                },
            ));
        }
        Ok(finished)
    }
}

/// Where each pass of a chain needs the one before, switching off any of them gives the same size. The last of them is the
/// one that spends the bytes.
fn put_last_pass_first(trial: &Trial, ranked: &mut [Closer]) -> Result<()> {
    let Some(best) = ranked.first().cloned() else {
        return Ok(());
    };
    let toggles = toggles::list(trial.lab, &trial.finding.judgement.suspect.build)?;
    let place_in_pipeline = |closer: &Closer| {
        toggles
            .iter()
            .position(|toggle| toggle.sort == Sort::Pass && toggle.name == closer.culprit.name)
    };

    let alike = ranked
        .iter()
        .enumerate()
        .filter(|(_, one)| (one.strength, one.size) == (best.strength, best.size));
    let last = alike
        .max_by_key(|&(at, closer)| (place_in_pipeline(closer), Reverse(at)))
        .map_or(0, |(at, _)| at);
    ranked[..=last].rotate_right(1);
    Ok(())
}

fn precedence(trial: &Trial, toggle: &Toggle, closer: &Closer) -> Result<Precedence> {
    let (suspect, reference) = trial.finding.judgement.sizes().unwrap_or_default();
    let Culprit { name, flags, side } = closer.culprit.clone();
    let gap_left = if side == Side::Suspect {
        closer.size.saturating_sub(reference)
    } else {
        closer.size.abs_diff(suspect)
    };

    let is_inexact = !trial.is_exact(&closer.culprit)?;
    let is_opener = is_inexact
        && (side, toggle.sort, toggle.is_off) == (Side::Suspect, Sort::Enabling, true)
        && trial.finding.judgement.comparison.kind == Kind::Pipeline
        && !trial.is_inert(Side::Reference, &flags)?;
    Ok(Precedence {
        strength: closer.strength,
        is_inexact,
        is_opener,
        sort: toggle.sort,
        gap_left,
        name,
        flags,
    })
}
