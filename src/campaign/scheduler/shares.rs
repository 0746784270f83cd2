//! How CPU time is shared out: among generators, among comparisons, and between search and triage.
//!
//! Each generator and each comparison has a debt, which is its CPU time over its weight. The one
//! with the lowest debt goes next.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::campaign::plan::Policy;
use crate::campaign::task::UNBATCHED;
use crate::domain::{
    Comparison, ComparisonId, Compiler, Finding, GeneratorId, Kind, Product, Stage, Tally,
};
use crate::generate::{GeneratorTraits, Steering};
use crate::language;

/// A first batch is this small, so that the first finding comes at once. Each round doubles it.
const FIRST_BATCH: u64 = 12;

/// A full batch costs about this many compiles of one program, within the bounds below.
const BATCH_COMPILES: u64 = 800;
const FULL_BATCH: RangeInclusive<u64> = 64..=200;

/// A generator of large programs starts with this debt, so that the first findings don't wait for it.
const LATE_START: f64 = 3.0;

/// Explaining and validating get up to this much CPU time for each second of search.
const SORTING_SHARE: f64 = 2.0;

/// The search for witnesses gets up to this much for each second of all else.
const WITNESSING_SHARE: f64 = 1.0;

/// A cause that is not about to be reduced is validated only while validating has had less than this
/// share of the time of explaining.
const VALIDATING_SHARE: f64 = 0.1;

/// A finding of 1,000 bytes takes as long to reduce as six of 300, and less often ends with a proved
/// pass. A shorter one of its cause may come while it waits. So a campaign at first prefers those of
/// at most this many bytes.
const QUICK_TO_REDUCE: f64 = 450.0;

/// That length grows by this much with each CPU second of search and sorting, as new culprits get
/// harder to find.
const BYTES_AFFORDED_EACH_SECOND: f64 = 0.5;

/// A campaign is young for so many CPU seconds of search and sorting.
const YOUTH: f64 = 60.0;

/// While so many causes with a culprit wait to be reduced, that gets as much time as all else.
const BACKLOG_FOR_HALF_THE_TIME: f64 = 60.0;

/// The weight of a comparison whose suspect has a newer release in the campaign, for any target.
const SUPERSEDED: f64 = 0.25;

/// The weight of a comparison in a language whose compiles cost more than C's.
const SLOW_LANGUAGE: f64 = 0.5;

/// How much the reduction of a cause would tell a user who has read all the reduced ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Novelty {
    /// It has no culprit, its fault or many similar causes are reduced, or it would take too long for now.
    Slight,
    /// A few similar causes are reduced.
    Fair,
    /// It is the first of its culprit for its target.
    Great,
}

impl Novelty {
    /// Such a cause is reduced while reducing has had up to this much for each second of all else.
    /// `backlog` is how many causes with a culprit wait. The more do, the less another is worth finding.
    fn share(self, backlog: usize) -> f64 {
        const MOST: f64 = 2.0;

        match self {
            Self::Slight => 0.25,
            Self::Fair => (backlog as f64 / BACKLOG_FOR_HALF_THE_TIME).clamp(0.5, MOST),
            Self::Great => MOST,
        }
    }
}

/// The parts into which a campaign's CPU time is divided.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Budget {
    Searching,
    /// Telling which cause a finding belongs to, and whether it is valid.
    Sorting,
    Reducing,
    Witnessing,
}

impl Budget {
    fn of(stage: Stage) -> Self {
        match stage {
            Stage::Generate | Stage::Screen | Stage::Confirm | Stage::Store => Self::Searching,
            Stage::Date | Stage::Validate | Stage::Explain => Self::Sorting,
            Stage::Reduce => Self::Reducing,
            Stage::Witness => Self::Witnessing,
        }
    }
}

/// A comparison that the campaign makes.
#[derive(Debug, Clone)]
pub struct ActiveComparison {
    pub id: ComparisonId,
    pub comparison: Comparison,
    /// `None` if the suspect's compiler could not be asked what it is.
    pub suspect: Option<Compiler>,
}

impl ActiveComparison {
    pub fn new(comparison: Comparison, suspect: Option<Compiler>) -> Self {
        Self {
            id: comparison.id(),
            comparison,
            suspect,
        }
    }
}

pub struct Shares {
    /// Whether a model's time counts against its generator.
    equal_budget: bool,
    comparisons: Vec<ActiveComparison>,
    generator_debts: HashMap<GeneratorId, f64>,
    comparison_debts: HashMap<ComparisonId, f64>,
    /// How well each generator, and each comparison, has paid for its CPU time.
    generator_yields: Steering<GeneratorId>,
    comparison_yields: Steering<ComparisonId>,
    /// The CPU seconds of this run.
    spent: BTreeMap<Stage, f64>,
}

impl Shares {
    pub fn new(policy: Policy) -> Self {
        Self {
            equal_budget: policy.equal_budget,
            comparisons: Vec::new(),
            generator_debts: HashMap::new(),
            comparison_debts: HashMap::new(),
            generator_yields: Steering::new(policy.steering),
            comparison_yields: Steering::new(policy.steering),
            spent: BTreeMap::new(),
        }
    }

    pub fn comparisons(&self) -> &[ActiveComparison] {
        &self.comparisons
    }

    pub fn set_comparisons(&mut self, comparisons: Vec<ActiveComparison>) {
        self.comparisons = comparisons;
    }

    pub fn forget_debts(&mut self) {
        self.generator_debts.clear();
        self.comparison_debts.clear();
    }

    /// Credits the generator and the comparison that brought a new cause.
    pub fn reward(&mut self, finding: &Finding, reward: f64) {
        let generator = finding.program.origin.author.generator().cloned();
        self.generator_yields
            .learn(generator.as_slice(), 0.0, reward);
        self.comparison_yields
            .learn(&[finding.judgement.comparison.id()], 0.0, reward);
    }

    // Generators.

    pub fn start_generator(&mut self, traits: &GeneratorTraits) {
        let starts_late = traits.is_large && !self.equal_budget;
        self.generator_debts.insert(
            traits.id.clone(),
            if starts_late { LATE_START } else { 0.0 },
        );
    }

    pub fn debt_of_generator(&self, id: &GeneratorId) -> f64 {
        self.generator_debts.get(id).copied().unwrap_or(0.0)
    }

    /// A generator that pays less than the others runs up its debt faster.
    pub fn charge_generator(&mut self, id: &GeneratorId, weight: u32, cost: Tally) {
        self.generator_yields
            .learn(std::slice::from_ref(id), cost.cpu, 0.0);

        let seconds = if self.equal_budget {
            cost.seconds()
        } else {
            cost.cpu
        };
        let weight = f64::from(weight.max(1)) * self.generator_yields.weight(id);
        *self.generator_debts.entry(id.clone()).or_default() += seconds / weight;
    }

    // Comparisons.

    /// A slow language starts behind, since the others bring their first findings sooner.
    pub fn debt_of_comparison(&self, active: &ActiveComparison) -> f64 {
        let at_the_start = if language::compiles_fast(active.comparison.language) {
            0.0
        } else {
            1.0
        };
        self.comparison_debts
            .get(&active.id)
            .copied()
            .unwrap_or(at_the_start)
    }

    /// Adds to a comparison's debt before its cost is known, so that the next worker takes another.
    pub fn reserve(&mut self, id: &ComparisonId) {
        *self.comparison_debts.entry(id.clone()).or_default() += 1.0;
    }

    pub fn charge_comparison(&mut self, id: &ComparisonId, cpu: f64) {
        self.comparison_yields
            .learn(std::slice::from_ref(id), cpu, 0.0);

        if let Some(active) = self.comparisons.iter().find(|active| active.id == *id) {
            let weight = self.weight_of(active) * self.yield_of(id);
            *self.comparison_debts.entry(id.clone()).or_default() += cpu / weight;
        }
    }

    /// How much better than the average a comparison has paid.
    pub fn yield_of(&self, id: &ComparisonId) -> f64 {
        self.comparison_yields.weight(id)
    }

    fn weight_of(&self, active: &ActiveComparison) -> f64 {
        // What a release has lost matters most. Two compilers always differ, and most often by no
        // one flag.
        let mut weight = match active.comparison.kind {
            Kind::Version => 1.5,
            Kind::Pipeline => 1.0,
            Kind::DeadCode => 0.5,
            Kind::Cross => 0.4,
        };

        if active
            .suspect
            .as_ref()
            .is_some_and(|suspect| self.has_newer_release_of(suspect))
        {
            weight *= SUPERSEDED;
        }
        if !language::compiles_fast(active.comparison.language) {
            weight *= SLOW_LANGUAGE;
        }
        weight
    }

    fn has_newer_release_of(&self, compiler: &Compiler) -> bool {
        let mut suspects = self
            .comparisons
            .iter()
            .filter_map(|active| active.suspect.as_ref());
        suspects
            .any(|other| other.family == compiler.family && other.release() > compiler.release())
    }

    // Search and triage.

    pub fn spend(&mut self, stage: Stage, cpu: f64) {
        *self.spent.entry(stage).or_default() += cpu;
    }

    pub fn may_explain_or_validate(&self) -> bool {
        self.sorting() <= self.searching() * SORTING_SHARE
    }

    pub fn validating_is_behind(&self) -> bool {
        self.spent_on(Stage::Validate) < self.spent_on(Stage::Explain) * VALIDATING_SHARE
    }

    /// Dating what is stored takes turns with explaining, so that neither keeps the other waiting.
    pub fn dating_is_behind(&self) -> bool {
        self.spent_on(Stage::Date) <= self.spent_on(Stage::Explain)
    }

    pub fn may_reduce(&self, novelty: Novelty, backlog: usize) -> bool {
        let all_else = self.searching_and_sorting();
        self.spent_from(Budget::Reducing) <= all_else * novelty.share(backlog)
    }

    /// Whether reducing a source of so many bytes would take only a small part of the time so far.
    pub fn can_afford_to_reduce(&self, bytes: usize) -> bool {
        let seconds = self.searching_and_sorting();
        bytes as f64 <= QUICK_TO_REDUCE + BYTES_AFFORDED_EACH_SECOND * seconds
    }

    pub fn is_young(&self) -> bool {
        self.searching_and_sorting() < YOUTH
    }

    pub fn may_seek_witnesses(&self) -> bool {
        let all_else = self.searching_and_sorting() + self.spent_from(Budget::Reducing);
        self.spent_from(Budget::Witnessing) <= all_else * WITNESSING_SHARE
    }

    fn searching(&self) -> f64 {
        self.spent_from(Budget::Searching)
    }

    fn sorting(&self) -> f64 {
        self.spent_from(Budget::Sorting)
    }

    fn searching_and_sorting(&self) -> f64 {
        self.searching() + self.sorting()
    }

    fn spent_from(&self, budget: Budget) -> f64 {
        self.spent
            .iter()
            .filter(|(stage, _)| Budget::of(**stage) == budget)
            .map(|(_, seconds)| seconds)
            .sum()
    }

    fn spent_on(&self, stage: Stage) -> f64 {
        self.spent.get(&stage).copied().unwrap_or(0.0)
    }
}

/// How many programs a generator writes for `comparisons`, once each worker has had `round` of
/// its batches.
pub fn batch_size(traits: &GeneratorTraits, comparisons: &[ActiveComparison], round: u32) -> u64 {
    let builds: HashSet<_> = comparisons
        .iter()
        .flat_map(|active| active.comparison.builds())
        .collect();
    let can_share_a_compile = comparisons
        .iter()
        .all(|active| language::batch::can_join(active.comparison.language))
        && builds
            .iter()
            .all(|build| build.product() == Product::Object);

    let full = if traits.is_large {
        1
    } else if can_share_a_compile {
        (BATCH_COMPILES / builds.len().max(1) as u64).clamp(*FULL_BATCH.start(), *FULL_BATCH.end())
    } else {
        UNBATCHED
    };
    full.min(FIRST_BATCH << round.min(8))
}
