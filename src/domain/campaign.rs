//! What a campaign says about itself, and what it can be asked. Both pass through the store.

use std::collections::BTreeMap;

use super::{Comparison, Coverage, GeneratorCoverage, GeneratorId, Seed, Shard, Variety};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct CampaignStatus {
    pub paused: bool,
    /// Whether any run has steered, and so has left hits of well-known causes unconfirmed.
    pub was_steered: bool,
    pub workers: usize,
    /// The time spent searching, over all runs.
    pub seconds: f64,
    /// The value of `seconds` when the last new cause came.
    pub last_new: Option<f64>,
    pub generators: Vec<GeneratorStatus>,
    /// The CPU seconds of each stage, of bloathound and its children together.
    pub stages: BTreeMap<Stage, f64>,
    /// The part of those seconds that went to children.
    pub children_cpu: f64,
    pub timeline: Vec<Sample>,
    pub coverage: Option<Coverage>,
    pub comparisons: Vec<Comparison>,
    /// The latest things that the user should know.
    pub notices: Vec<String>,
}

impl CampaignStatus {
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        for generator in &self.generators {
            total += generator.tally;
        }
        total
    }

    /// Programs a second, lately.
    pub fn rate(&self) -> f64 {
        sum(self.generators.iter().map(GeneratorStatus::rate))
    }

    pub fn generator(&self, id: &GeneratorId) -> Option<&GeneratorStatus> {
        self.generators.iter().find(|generator| generator.id == *id)
    }

    pub fn generator_mut(&mut self, id: &GeneratorId) -> Option<&mut GeneratorStatus> {
        self.generators
            .iter_mut()
            .find(|generator| generator.id == *id)
    }

    /// Adds the totals of a campaign that ran beside this one.
    pub fn add(&mut self, other: &Self) {
        self.was_steered |= other.was_steered;
        self.seconds = self.seconds.max(other.seconds);
        self.children_cpu += other.children_cpu;
        for (stage, cpu) in &other.stages {
            *self.stages.entry(*stage).or_default() += cpu;
        }

        for theirs in other
            .generators
            .iter()
            .filter(|theirs| theirs.tally.programs > 0)
        {
            match self.generator_mut(&theirs.id) {
                Some(ours) => ours.add(theirs),
                None => self
                    .generators
                    .push_mut(GeneratorStatus::idle(theirs.id.clone()))
                    .add(theirs),
            }
        }
    }

    /// Whether it is as it would be after `request`.
    pub fn shows(&self, request: &Request) -> bool {
        match request {
            Request::Pause(paused) => self.paused == *paused,
            Request::PauseGenerator(id, paused) => self
                .generator(id)
                .is_some_and(|row| (row.state == GeneratorState::Paused) == *paused),
            Request::Weight(id, weight) => {
                self.generator(id).is_some_and(|row| row.weight == *weight)
            }
            Request::Comparisons(comparisons) => self.comparisons == *comparisons,
            Request::Enrol => true,
        }
    }

    pub fn obey(&mut self, request: &Request) {
        match request {
            Request::Pause(paused) => {
                self.paused = *paused;
                for generator in &mut self.generators {
                    generator.rates.clear();
                }
            }
            Request::PauseGenerator(id, paused) => {
                if let Some(generator) = self.generator_mut(id)
                    && generator.state.lack().is_none()
                {
                    generator.state = if *paused {
                        GeneratorState::Paused
                    } else {
                        GeneratorState::Running
                    };
                }
            }
            Request::Weight(id, weight) => {
                if let Some(generator) = self.generator_mut(id) {
                    generator.weight = (*weight).clamp(1, GeneratorStatus::HEAVIEST);
                }
            }
            Request::Comparisons(comparisons) => self.comparisons.clone_from(comparisons),
            Request::Enrol => {}
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct GeneratorStatus {
    pub id: GeneratorId,
    pub state: GeneratorState,
    pub weight: u32,
    pub tally: Tally,
    /// Programs a second. There is one figure for each second, and the latest is last.
    pub rates: Vec<f64>,
    /// The text of its latest programs.
    pub latest: Vec<String>,
    pub errors: Vec<String>,
    /// How much of its own time it had spent at its first finding.
    pub first_finding: Option<f64>,
    pub variety: Variety,
    /// `None` if none of its programs has been measured. A merge does not add to it.
    pub coverage: Option<GeneratorCoverage>,
}

impl GeneratorStatus {
    pub const HEAVIEST: u32 = 9;

    pub fn idle(id: GeneratorId) -> Self {
        Self {
            id,
            state: GeneratorState::Idle,
            ..Self::default()
        }
    }

    /// Programs a second, over the last ten seconds.
    pub fn rate(&self) -> f64 {
        let recent = &self.rates[self.rates.len().saturating_sub(10)..];
        sum(recent.iter().copied()) / recent.len().max(1) as f64
    }

    fn add(&mut self, other: &Self) {
        let first_findings = self.first_finding.into_iter().chain(other.first_finding);

        self.first_finding = first_findings.reduce(f64::min);
        self.tally += other.tally;
        self.variety.join(&other.variety);
    }
}

/// The standard sum of no numbers is -0, which would be printed with its sign.
fn sum(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers.fold(0.0, |sum, number| sum + number)
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum GeneratorState {
    #[default]
    Running,
    Paused,
    /// It has run before or elsewhere, and is not part of this run.
    Idle,
    /// It asks a model, and the user has named none.
    NeedsModel,
    /// It can't run for want of what the text names.
    Needs(String),
}

impl GeneratorState {
    /// What it would need to run, if it can't.
    pub fn lack(&self) -> Option<&str> {
        match self {
            Self::Running | Self::Paused => None,
            Self::Idle => Some("a place in this run"),
            Self::NeedsModel => Some("an endpoint"),
            Self::Needs(what) => Some(what),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    pub programs: u64,
    /// The programs that every build took.
    pub compiled: u64,
    pub findings: u64,
    pub causes: u64,
    pub cpu: f64,
    /// The time spent waiting for a model's replies.
    pub model_seconds: f64,
    pub tokens: u64,
}

impl Tally {
    /// All the time that it has cost.
    pub fn seconds(self) -> f64 {
        self.cpu + self.model_seconds
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.programs += other.programs;
        self.compiled += other.compiled;
        self.findings += other.findings;
        self.causes += other.causes;
        self.cpu += other.cpu;
        self.model_seconds += other.model_seconds;
        self.tokens += other.tokens;
    }
}

/// One stream of programs. A campaign counts how many it has drawn from each, so that it resumes
/// with new ones.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub generator: GeneratorId,
    pub seed: Seed,
    pub shard: Shard,
}

/// A part of the funnel that CPU time is counted for, in the funnel's order.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    Generate,
    Screen,
    Confirm,
    Store,
    Date,
    Validate,
    Explain,
    Reduce,
    Witness,
}

/// A point of the plots.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    pub seconds: f64,
    pub findings: u64,
    pub causes: u64,
    /// How much of the compiler programs have reached.
    pub covered: u64,
}

/// What an explorer or a command asks of the process that owns the campaign.
#[derive(Debug, Clone, PartialEq)]
pub enum Request {
    Pause(bool),
    PauseGenerator(GeneratorId, bool),
    Weight(GeneratorId, u32),
    Comparisons(Vec<Comparison>),
    /// Generators that could not run may be able to now, since the user has named a model.
    Enrol,
}
