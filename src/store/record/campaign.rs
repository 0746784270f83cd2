//! The records of a campaign's state, of requests to it, and of jobs on Slurm.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Stored, object, words};
use crate::domain::{
    CampaignStatus, Comparison, Counted, Coverage, Cursor, GeneratorCoverage, GeneratorId,
    GeneratorState, GeneratorStatus, JobId, Request, Sample, Seed, Shard, Stage, Submission, Tally,
    Variety,
};
use crate::store::Choice;

object!(CampaignStatus {
    "paused" => paused: bool,
    "was_steered" => was_steered: bool,
    "workers" => workers: usize,
    "seconds" => seconds: f64,
    "last_new" => last_new: Option<f64>,
    "generators" => generators: Vec<GeneratorStatus>,
    "stages" => stages: BTreeMap<Stage, f64>,
    "children_cpu" => children_cpu: f64,
    "timeline" => timeline: Vec<Sample>,
    "coverage" => coverage: Option<Coverage>,
    "comparisons" => comparisons: Vec<Comparison>,
    "notices" => notices: Vec<String>,
});

object!(GeneratorStatus {
    "name" => id: GeneratorId,
    "state" => state: GeneratorState,
    "weight" => weight: u32,
    "tally" => tally: Tally,
    "rates" => rates: Vec<f64>,
    "latest" => latest: Vec<String>,
    "errors" => errors: Vec<String>,
    "first_finding" => first_finding: Option<f64>,
    "variety" => variety: Variety,
    "coverage" => coverage: Option<GeneratorCoverage>,
});

object!(Tally {
    "programs" => programs: u64,
    "compiled" => compiled: u64,
    "findings" => findings: u64,
    "causes" => causes: u64,
    "cpu" => cpu: f64,
    "model_seconds" => model_seconds: f64,
    "tokens" => tokens: u64,
});

object!(Sample {
    "seconds" => seconds: f64,
    "findings" => findings: u64,
    "causes" => causes: u64,
    "covered" => covered: u64,
});

object!(Coverage {
    "counted" => counted: Counted,
    "statements" => total: Option<u64>,
    "covered" => covered: u64,
    "mean" => mean: f64,
    "queue" => queue: u64,
});

object!(GeneratorCoverage {
    "covered" => covered: u64,
    "alone" => alone: u64,
    "alone_in" => alone_in: BTreeMap<String, u64>,
});

words!(Counted {
    "statements" => Statements,
    "lines" => Lines,
    "effects" => Effects,
});

object!(Choice {
    "comparisons" => comparisons: Vec<Comparison>,
    "over" => over: Vec<Comparison>,
});

object!(Submission {
    "job" => job: JobId,
    "cluster" => cluster: Option<String>,
    "folder" => folder: PathBuf,
    "shards" => shards: u32,
    "merged" => merged: BTreeMap<u32, SystemTime>,
    "is_over" => is_over: bool,
});

words!(Stage {
    "generate" => Generate,
    "screen" => Screen,
    "confirm" => Confirm,
    "store" => Store,
    "date" => Date,
    "validate" => Validate,
    "explain" => Explain,
    "reduce" => Reduce,
    "witness" => Witness,
});

impl Stored for JobId {
    type Record = u64;

    fn to_record(&self) -> u64 {
        self.0
    }

    fn from_record(record: u64) -> Self {
        Self(record)
    }
}

impl Stored for Variety {
    type Record = String;

    fn to_record(&self) -> String {
        self.as_str().to_owned()
    }

    fn from_record(record: String) -> Self {
        Self::from_registers(record)
    }
}

/// A cursor is a key of an object, so it must be one string: `builtin 7 1/4`.
impl Stored for Cursor {
    type Record = String;

    fn to_record(&self) -> String {
        let Self {
            generator,
            seed,
            shard,
        } = self;
        format!(
            "{} {} {}/{}",
            generator.to_record(),
            seed.0,
            shard.number(),
            shard.count()
        )
    }

    fn from_record(record: String) -> Self {
        // A damaged key names no generator, so it is carried along and never used.
        cursor_in(&record).unwrap_or_else(|| Self {
            generator: GeneratorId::default(),
            seed: Seed(0),
            shard: Shard::WHOLE,
        })
    }
}

fn cursor_in(record: &str) -> Option<Cursor> {
    let (front, shard) = record.rsplit_once(' ')?;
    let (generator, seed) = front.rsplit_once(' ')?;
    let (number, count) = shard.split_once('/')?;

    Some(Cursor {
        generator: GeneratorId::from_record(generator.to_owned()),
        seed: Seed(seed.parse().ok()?),
        shard: Shard::new(number.parse().ok()?, count.parse().ok()?)?,
    })
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StateRecord {
    Running,
    Paused,
    Idle,
    NeedsModel,
    Needs(String),
}

impl Stored for GeneratorState {
    type Record = StateRecord;

    fn to_record(&self) -> StateRecord {
        match self {
            Self::Running => StateRecord::Running,
            Self::Paused => StateRecord::Paused,
            Self::Idle => StateRecord::Idle,
            Self::NeedsModel => StateRecord::NeedsModel,
            Self::Needs(what) => StateRecord::Needs(what.clone()),
        }
    }

    fn from_record(record: StateRecord) -> Self {
        match record {
            StateRecord::Running => Self::Running,
            StateRecord::Paused => Self::Paused,
            StateRecord::Idle => Self::Idle,
            StateRecord::NeedsModel => Self::NeedsModel,
            StateRecord::Needs(what) => Self::Needs(what),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RequestRecord {
    Pause(bool),
    PauseGenerator(String, bool),
    Weight(String, u32),
    Comparisons(<Vec<Comparison> as Stored>::Record),
    Enrol,
}

impl Stored for Request {
    type Record = RequestRecord;

    fn to_record(&self) -> RequestRecord {
        match self {
            Self::Pause(paused) => RequestRecord::Pause(*paused),
            Self::PauseGenerator(id, paused) => {
                RequestRecord::PauseGenerator(id.to_record(), *paused)
            }
            Self::Weight(id, weight) => RequestRecord::Weight(id.to_record(), *weight),
            Self::Comparisons(all) => RequestRecord::Comparisons(all.to_record()),
            Self::Enrol => RequestRecord::Enrol,
        }
    }

    fn from_record(record: RequestRecord) -> Self {
        match record {
            RequestRecord::Pause(paused) => Self::Pause(paused),
            RequestRecord::PauseGenerator(id, paused) => {
                Self::PauseGenerator(Stored::from_record(id), paused)
            }
            RequestRecord::Weight(id, weight) => Self::Weight(Stored::from_record(id), weight),
            RequestRecord::Comparisons(all) => Self::Comparisons(Stored::from_record(all)),
            RequestRecord::Enrol => Self::Enrol,
        }
    }
}
