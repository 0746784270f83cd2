//! All that passes between a campaign and a generator.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::Steering;
use crate::domain::{
    Comparison, Finding, GeneratorId, GeneratorState, IntWidth, Kind, Language, Problem, Program,
    Seed, Tally,
};
use crate::language;
use crate::toolchain::Lab;
use crate::validate::Host;

pub trait Generator: Send + Sync {
    fn traits(&self) -> &GeneratorTraits;

    /// It must answer at once.
    fn readiness(&self) -> Readiness {
        Readiness::Ready
    }

    /// The languages of the programs that it has ready. Its next turn should be for one of them.
    fn languages_in_hand(&self) -> Vec<Language> {
        Vec::new()
    }

    /// Writes up to one program for each seed.
    fn generate(&self, assignment: &Assignment) -> Result<Output>;

    /// The one way in which a generator learns what programs did.
    fn hear(&self, _feedback: &Feedback) {}
}

/// What a campaign must know of a generator to schedule it, and to handle its programs.
#[derive(Debug, Clone)]
pub struct GeneratorTraits {
    pub id: GeneratorId,
    pub languages: BTreeSet<Language>,
    /// The share of the CPU that it starts with.
    pub weight: u32,
    /// Whether each of its programs takes so long to compile that a batch is one program.
    pub is_large: bool,
    /// Whether each costs so much to write that it is judged under every comparison.
    pub is_costly: bool,
    pub adds_dead_code: bool,
    /// Whether its programs are functions of real code.
    pub offers_real_code: bool,
    /// Whether they are often undefined, so that a hit is validated before it counts.
    pub is_doubtful: bool,
    /// Whether each is run to find wrong code, and not only a share of them.
    pub is_always_run: bool,
}

impl GeneratorTraits {
    /// Those of a generator of small, cheap and well-defined programs.
    pub fn new(id: GeneratorId, languages: impl IntoIterator<Item = Language>) -> Self {
        Self {
            id,
            languages: languages.into_iter().collect(),
            weight: 1,
            is_large: false,
            is_costly: false,
            adds_dead_code: false,
            offers_real_code: false,
            is_doubtful: false,
            is_always_run: false,
        }
    }

    pub fn has_work_for(&self, comparison: &Comparison) -> bool {
        let suits_the_kind = comparison.kind != Kind::DeadCode || self.adds_dead_code;
        self.languages.contains(&comparison.language) && suits_the_kind
    }
}

#[derive(Debug, Clone)]
pub enum Readiness {
    Ready,
    /// It will have programs later, as when a model has yet to reply.
    Waiting,
    NeedsModel,
    /// It lacks what the text names.
    Needs(String),
    /// It has used all that it was allowed of what the text names.
    Spent(&'static str),
    Failed(Problem),
}

impl Readiness {
    /// The state in which a generator with this readiness joins a campaign.
    pub fn first_state(&self) -> GeneratorState {
        match self {
            Self::NeedsModel => GeneratorState::NeedsModel,
            Self::Needs(what) => GeneratorState::Needs(what.clone()),
            _ => GeneratorState::Running,
        }
    }
}

/// What one turn asks of a generator.
pub struct Assignment<'a> {
    pub seeds: &'a [Seed],
    pub language: Language,
    /// That of the target which the programs are compiled for.
    pub int_width: IntWidth,
    /// How well each feature and mutation has paid lately.
    pub steering: &'a Steering<&'static str>,
    pub lab: &'a Lab,
    pub host: &'a Host,
}

#[derive(Default)]
pub struct Output {
    pub candidates: Vec<Candidate>,
    /// Why there are no more candidates.
    pub errors: Vec<String>,
    /// What models have spent on them.
    pub cost: Tally,
}

impl FromIterator<Candidate> for Output {
    fn from_iter<T: IntoIterator<Item = Candidate>>(candidates: T) -> Self {
        Self {
            candidates: candidates.into_iter().collect(),
            ..Self::default()
        }
    }
}

/// A program on its way to be screened.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub program: Arc<Program>,
    /// Its chain, from the root to its parent.
    pub ancestors: Vec<Arc<Program>>,
    /// The features or mutations that went into it, for steering.
    pub tags: Vec<&'static str>,
    /// Why it may be no finding, though it counts as a program.
    pub objection: Option<String>,
    /// Each relaxation that went into it, with the program as it would be without that one, if it
    /// can be undone.
    pub relaxations: Vec<(&'static str, Option<Arc<Program>>)>,
}

impl Candidate {
    pub fn new(program: Program, tags: Vec<&'static str>) -> Self {
        Self {
            program: Arc::new(program),
            ancestors: Vec::new(),
            tags,
            objection: None,
            relaxations: Vec::new(),
        }
    }

    /// Its parent, if all that it adds to that is dead code.
    pub fn live_parent(&self) -> Option<&Program> {
        let parent = self.ancestors.last()?;
        language::is_dead_step(&self.program).then_some(parent)
    }

    /// Its chain, with itself at the end.
    pub(super) fn chain(&self) -> Vec<Arc<Program>> {
        let mut chain = self.ancestors.clone();
        chain.push(Arc::clone(&self.program));
        chain
    }
}

pub enum Feedback<'a> {
    /// One of this generator's own programs has been screened, and its hits confirmed.
    Screened {
        candidate: &'a Candidate,
        /// Whether every build took it.
        compiled: bool,
        findings: &'a [Finding],
    },
    /// A finding has become the best of its cause. Every generator hears of it.
    BestOfCause(&'a Finding),
    /// A program is worth going on from: a few real functions of each batch, and each program of a
    /// model's that compiles. Every generator hears of it.
    Offered {
        program: &'a Arc<Program>,
        /// What it has been found to have itself.
        findings: &'a [Finding],
    },
    /// A program's coverage of the compiler has been measured. Every generator hears of it.
    Covered {
        program: &'a Arc<Program>,
        /// How much it has reached that no program had before.
        added: u64,
        /// Whether others may start from it.
        is_queued: bool,
        /// Whether that happened in an earlier run, or before this generator joined.
        is_replay: bool,
    },
}
