//! The culprits that a campaign knows, and how common each is under each comparison.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::campaign::task::{Briefing, Found, FoundSoFar};
use crate::domain::{
    Author, Comparison, ComparisonId, Culprit, CulpritName, Family, Finding, Kind, Side,
};
use crate::generate::GeneratorTraits;

/// A batch's hits are sorted by so many of the commonest culprits. The rarer ones cost less to try
/// in triage, where more hits meet.
const TRIED_IN_BATCH: usize = 8;

/// With a large program, each culprit costs a whole compile.
const TRIED_ON_LARGE_PROGRAM: usize = 3;

/// Triage tries so many before the whole search, which finds the rarest ones for less.
const TRIED_IN_TRIAGE: usize = 24;

/// No culprit counts as dominant until a comparison has had so many hits.
const ENOUGH_HITS: u32 = 12;

#[derive(Default)]
pub struct KnownCulprits {
    /// Those of every comparison, and of earlier runs.
    all: Vec<(Family, Culprit)>,
    /// What each author has found under each comparison.
    found: HashMap<(ComparisonId, Author), HashMap<CulpritName, FoundSoFar>>,
    /// The hits that each culprit has explained, whether or not they were confirmed.
    hits: HashMap<ComparisonId, HashMap<Culprit, u32>>,
}

impl KnownCulprits {
    /// Counts a finding. Says whether its culprit is new to its family of compilers.
    pub fn learn(&mut self, finding: &Finding) -> bool {
        let Some(culprit) = finding.culprit() else {
            return false;
        };
        let comparison = finding.judgement.comparison.id();
        let author = finding.program.origin.author.clone();
        let length = finding.program.source().len();

        let by_name = self.found.entry((comparison.clone(), author)).or_default();
        let so_far = by_name.entry(culprit.name.clone()).or_default();
        so_far.findings += 1;
        so_far.shortest = Some(
            so_far
                .shortest
                .map_or(length, |shortest| shortest.min(length)),
        );

        self.count_hit(comparison, culprit.clone());
        self.recall(finding.judgement.suspect.compiler.family, culprit)
    }

    /// Adds a culprit. Says whether the family had none of its name, with whatever flags.
    pub fn recall(&mut self, family: Family, culprit: &Culprit) -> bool {
        let is_new_name = !self
            .of_family(family)
            .any(|known| known.name == culprit.name);

        if !self.of_family(family).any(|known| known == culprit) {
            self.all.push((family, culprit.clone()));
        }
        is_new_name
    }

    pub fn count_hit(&mut self, comparison: ComparisonId, culprit: Culprit) {
        *self
            .hits
            .entry(comparison)
            .or_default()
            .entry(culprit)
            .or_default() += 1;
    }

    /// A compiler that has been replaced needs findings of its own.
    pub fn forget_findings(&mut self) {
        self.found.clear();
    }

    /// What a batch needs to know of a comparison. With no `family`, it is told of no culprit.
    pub fn briefing(
        &self,
        comparison: &Comparison,
        family: Option<Family>,
        generator: &GeneratorTraits,
        looks_past_dominant: bool,
        room: usize,
    ) -> Briefing {
        let ranked = family
            .map(|family| self.ranked(comparison, family))
            .unwrap_or_default();
        let hidden = dominant(&ranked).filter(|_| looks_past_dominant).cloned();

        let most = if generator.is_large {
            TRIED_ON_LARGE_PROGRAM
        } else {
            TRIED_IN_BATCH
        };
        let is_in_sight = |culprit: &&Culprit| {
            hidden
                .as_ref()
                .is_none_or(|hidden| hidden.name != culprit.name)
        };
        let known = ranked
            .iter()
            .map(|(culprit, _)| *culprit)
            .filter(is_in_sight)
            .take(most)
            .cloned()
            .collect();

        let found = self
            .found
            .get(&(comparison.id(), generator.id.clone().into()));
        Briefing {
            comparison: comparison.clone(),
            hidden,
            known,
            found: found.cloned().unwrap_or_default(),
            room,
            is_of_one_pass: false,
        }
    }

    /// The commonest culprits, but for those that every one of `findings` was tried with in its batch.
    pub fn worth_trying_on(&self, findings: &[Found]) -> Vec<Culprit> {
        let Some(first) = findings.first() else {
            return Vec::new();
        };
        let judgement = &first.finding.judgement;
        let ranked = self.ranked(&judgement.comparison, judgement.suspect.compiler.family);

        let commonest = ranked
            .into_iter()
            .take(TRIED_IN_TRIAGE)
            .map(|(culprit, _)| culprit);
        let is_untried =
            |culprit: &&Culprit| findings.iter().any(|found| !found.tried.contains(culprit));
        commonest.filter(is_untried).cloned().collect()
    }

    /// The culprits that could explain a hit of a comparison, each with its hits there. The
    /// commonest comes first.
    fn ranked(&self, comparison: &Comparison, family: Family) -> Vec<(&Culprit, u32)> {
        // The reference of the other kinds is another compiler, or the suspect itself.
        let can_blame_reference = matches!(comparison.kind, Kind::Pipeline | Kind::Version);
        let fitting = self
            .of_family(family)
            .filter(|culprit| can_blame_reference || culprit.side == Side::Suspect);

        let hits = self.hits.get(&comparison.id());
        let hits_of = |culprit| {
            hits.and_then(|hits| hits.get(culprit))
                .copied()
                .unwrap_or(0)
        };
        let mut ranked: Vec<_> = fitting.map(|culprit| (culprit, hits_of(culprit))).collect();
        ranked.sort_by_key(|&(_, hits)| Reverse(hits));
        ranked
    }

    fn of_family(&self, family: Family) -> impl Iterator<Item = &Culprit> {
        let own = self.all.iter().filter(move |(own, _)| *own == family);
        own.map(|(_, culprit)| culprit)
    }
}

/// The culprit that explains a third or more of a comparison's hits, if one does.
fn dominant<'a>(ranked: &[(&'a Culprit, u32)]) -> Option<&'a Culprit> {
    let total: u32 = ranked.iter().map(|(_, hits)| hits).sum();
    let &(commonest, hits) = ranked.first()?;

    (total >= ENOUGH_HITS && hits * 3 >= total).then_some(commonest)
}
