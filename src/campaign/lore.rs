//! What a campaign has learnt of culprits: which there are, and how common each is under each comparison.

use std::collections::HashMap;

use crate::domain::{Comparison, Culprit, Family, Finding, Kind, Program, Side};

/// With steering, a cause with this many findings from one run gets only much shorter ones.
const PLENTY: u32 = 3;

#[derive(Default)]
pub struct Lore {
    /// Of every comparison, and of earlier runs.
    known: Vec<(Family, Culprit)>,
    /// By comparison, culprit's name and generator.
    counts: HashMap<(String, String, Option<String>), Count>,
    /// The hits that each culprit has explained, by comparison.
    hits: HashMap<(String, Culprit), u32>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    findings: u32,
    shortest: Option<usize>,
}

#[derive(Clone)]
pub struct Seen {
    pub culprit: Culprit,
    /// Under one comparison.
    pub hits: u32,
}

impl Lore {
    /// Counts a finding of a culprit, and says whether its family of compilers has had none of that name.
    pub fn learn(&mut self, finding: &Finding) -> bool {
        let (Some(culprit), judgement) = (finding.culprit(), &finding.judgement) else {
            return false;
        };
        let count = self
            .counts
            .entry((
                judgement.comparison.to_string(),
                culprit.name.clone(),
                finding.program.origin.row(),
            ))
            .or_default();
        let length = finding.program.source().len();
        *count = Count {
            findings: count.findings + 1,
            shortest: Some(length.min(count.shortest.unwrap_or(length))),
        };
        self.count_hit(&judgement.comparison, culprit);
        self.recall(judgement.suspect.compiler.family, culprit)
    }

    pub fn recall(&mut self, family: Family, culprit: &Culprit) -> bool {
        let namesakes: Vec<&Culprit> = self
            .known
            .iter()
            .filter(|(own, known)| *own == family && known.name == culprit.name)
            .map(|(_, known)| known)
            .collect();
        let is_new = namesakes.is_empty();
        if !namesakes.contains(&culprit) {
            self.known.push((family, culprit.clone()));
        }
        is_new
    }

    /// A new compiler needs findings of its own.
    pub fn forget_counts(&mut self) {
        self.counts.clear();
    }

    pub fn count_hit(&mut self, comparison: &Comparison, culprit: &Culprit) {
        *self
            .hits
            .entry((comparison.to_string(), culprit.clone()))
            .or_default() += 1;
    }

    /// Whether one more finding of a culprit, of this program, would tell the user nothing.
    pub fn has_plenty(
        &self,
        comparison: &Comparison,
        culprit: &Culprit,
        program: &Program,
        coming: u32,
    ) -> bool {
        let length = program.source().len();
        let count = self
            .counts
            .get(&(
                comparison.to_string(),
                culprit.name.clone(),
                program.origin.row(),
            ))
            .copied()
            .unwrap_or_default();
        count.findings + coming >= PLENTY
            && (coming > 0
                || count
                    .shortest
                    .is_none_or(|shortest| length * 3 >= shortest * 2))
    }

    /// The culprits that could explain a hit of this comparison, the commonest there first.
    pub fn culprits(&self, comparison: &Comparison, family: Family) -> Vec<Seen> {
        let (name, has_two_sides) = (
            comparison.to_string(),
            matches!(comparison.kind, Kind::Pipeline | Kind::Version),
        );
        let fitting = self.known.iter().filter(|(own, culprit)| {
            *own == family && (has_two_sides || culprit.side == Side::Suspect)
        });
        let seen = |(_, culprit): &(Family, Culprit)| Seen {
            culprit: culprit.clone(),
            hits: self
                .hits
                .get(&(name.clone(), culprit.clone()))
                .copied()
                .unwrap_or(0),
        };
        let mut culprits: Vec<Seen> = fitting.map(seen).collect();
        culprits.sort_by_key(|seen| std::cmp::Reverse(seen.hits));
        culprits
    }
}

/// The culprit, if there is one, that explains a third or more of a comparison's many hits.
pub fn dominant(culprits: &[Seen]) -> Option<&Culprit> {
    let total: u32 = culprits.iter().map(|seen| seen.hits).sum();
    culprits
        .first()
        .filter(|seen| total >= 12 && seen.hits * 3 >= total)
        .map(|seen| &seen.culprit)
}

/// `comparison`, with a culprit toggled on its side.
pub fn toggled(comparison: &Comparison, culprit: &Culprit) -> Comparison {
    let mut toggled = comparison.clone();
    match culprit.side {
        Side::Suspect => toggled.suspect = comparison.suspect.with(&culprit.flags),
        Side::Reference => {
            toggled.references = comparison
                .references
                .iter()
                .map(|build| build.with(&culprit.flags))
                .collect()
        }
    }
    toggled
}
