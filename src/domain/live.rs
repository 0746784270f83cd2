//! What a campaign says about itself, and what it can be asked. Both pass through the store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Comparison, Variety};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Live {
    pub paused: bool,
    /// Whether any run has steered, and so left hits of well-known causes unconfirmed.
    pub was_steered: bool,
    pub workers: usize,
    /// Time spent searching, over all runs.
    pub seconds: f64,
    /// The value of `seconds` when the last new cause came.
    pub last_new: Option<f64>,
    pub generators: Vec<GeneratorLive>,
    /// CPU seconds, of bloathound and of its children.
    pub stages: BTreeMap<Stage, f64>,
    /// The part of that which went to children.
    pub children_cpu: f64,
    pub timeline: Vec<Sample>,
    pub coverage: Option<Coverage>,
    pub comparisons: Vec<Comparison>,
    /// The latest things that the user should know.
    pub notices: Vec<String>,
}

impl Live {
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.generators
            .iter()
            .for_each(|generator| total += generator.tally);
        total
    }

    /// Adds the totals of a campaign that ran beside this one.
    pub fn add(&mut self, other: &Self) {
        self.was_steered |= other.was_steered;
        self.seconds = self.seconds.max(other.seconds);
        self.children_cpu += other.children_cpu;
        other
            .stages
            .iter()
            .for_each(|(stage, cpu)| *self.stages.entry(*stage).or_default() += cpu);
        for theirs in other
            .generators
            .iter()
            .filter(|theirs| theirs.tally.programs > 0)
        {
            let at = self
                .generators
                .iter()
                .position(|own| own.name == theirs.name)
                .unwrap_or(self.generators.len());
            self.generators
                .resize_with(self.generators.len().max(at + 1), || GeneratorLive {
                    name: theirs.name.clone(),
                    state: GeneratorState::idle(),
                    ..GeneratorLive::default()
                });
            let own = &mut self.generators[at];
            own.tally += theirs.tally;
            own.first_finding = own
                .first_finding
                .into_iter()
                .chain(theirs.first_finding)
                .reduce(f64::min);
            own.variety.join(&theirs.variety);
        }
    }

    /// Programs a second, lately.
    pub fn rate(&self) -> f64 {
        self.generators
            .iter()
            .map(GeneratorLive::rate)
            .fold(0.0, |sum, rate| sum + rate)
    }

    pub fn obey(&mut self, request: &Request) {
        match request {
            Request::Pause(paused) => {
                self.paused = *paused;
                self.generators
                    .iter_mut()
                    .for_each(|generator| generator.rates.clear());
            }
            Request::PauseGenerator(name, paused) => {
                if let Some(generator) = self
                    .generator(name)
                    .filter(|generator| !matches!(generator.state, GeneratorState::Needs(_)))
                {
                    generator.state = if *paused {
                        GeneratorState::Paused
                    } else {
                        GeneratorState::Running
                    };
                }
            }
            Request::Weight(name, weight) => {
                self.generator(name).into_iter().for_each(|generator| {
                    generator.weight = (*weight).clamp(1, GeneratorLive::HEAVIEST)
                })
            }
            Request::Comparisons(comparisons) => self.comparisons.clone_from(comparisons),
            Request::Enrol => {}
        }
    }

    fn generator(&mut self, name: &str) -> Option<&mut GeneratorLive> {
        self.generators
            .iter_mut()
            .find(|generator| generator.name == name)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GeneratorLive {
    pub name: String,
    pub state: GeneratorState,
    pub weight: u32,
    pub tally: Tally,
    /// Programs a second, one figure a second, the latest last.
    pub rates: Vec<f64>,
    pub latest: Vec<String>,
    pub errors: Vec<String>,
    /// How much of its own time it had spent at its first finding.
    pub first_finding: Option<f64>,
    pub variety: Variety,
}

impl GeneratorLive {
    pub const HEAVIEST: u32 = 9;

    /// Each model has rows of its own.
    pub fn name_of(generator: &str, model: Option<&str>) -> String {
        model.map_or_else(
            || generator.to_owned(),
            |model| format!("{generator}/{model}"),
        )
    }

    /// The generator, and the model.
    pub fn parts(&self) -> (&str, Option<&str>) {
        self.name
            .split_once('/')
            .map_or((&self.name, None), |(generator, model)| {
                (generator, Some(model))
            })
    }

    pub fn rate(&self) -> f64 {
        let recent = &self.rates[self.rates.len().saturating_sub(10)..];
        recent.iter().fold(0.0, |sum, rate| sum + rate) / recent.len().max(1) as f64
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GeneratorState {
    #[default]
    Running,
    Paused,
    /// It can't run, and says what it needs.
    Needs(String),
}

impl GeneratorState {
    /// It has run before, or elsewhere.
    pub fn idle() -> Self {
        Self::Needs("a place in this run".to_owned())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub programs: u64,
    /// Programs that every build took.
    pub compiled: u64,
    pub findings: u64,
    pub causes: u64,
    pub cpu: f64,
    /// Spent waiting for a model's replies.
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

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    Generate,
    Screen,
    Confirm,
    Store,
    Validate,
    Explain,
    Reduce,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    pub findings: u64,
    pub causes: u64,
    /// Statements of the compiler that programs have reached.
    #[serde(default)]
    pub covered: u64,
}

/// How much of Go's compiler the programs reach, in statements.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    pub statements: u64,
    /// By any program.
    pub covered: u64,
    /// By one, on average, in this run.
    pub mean: f64,
    /// Programs that reached something new.
    pub queue: u64,
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let share = |part: f64| part * 100.0 / self.statements.max(1) as f64;
        write!(
            f,
            "{:.2}% of Go's compiler is covered, {:.2}% by a program on average; {} in the queue",
            share(self.covered as f64),
            share(self.mean),
            self.queue
        )
    }
}

/// What an explorer asks of the process that owns the campaign.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Request {
    Pause(bool),
    PauseGenerator(String, bool),
    Weight(String, u32),
    Comparisons(Vec<Comparison>),
    /// Generators that could not run may be able to now.
    Enrol,
}
