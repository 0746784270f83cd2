//! Where a program came from.

use std::sync::Arc;

use super::{ProgramId, RealFunction};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origin {
    pub author: Author,
    /// The generator whose program its chain began with, if another has gone on from that.
    pub seeded_by: Option<GeneratorId>,
    pub seed: Option<Seed>,
    pub parent: Option<ProgramId>,
    /// How it was made from its parent.
    pub change: Option<Change>,
    /// The path at which `scan` read it.
    pub file: Option<String>,
    /// The function of the suite that it, or a step before it, was cut out of.
    pub cut_from: Option<Arc<RealFunction>>,
    /// The options that an outside generator was run with.
    pub options: Vec<String>,
    /// The relaxations of CsmithEdge that its finding needs.
    pub relaxations: Vec<String>,
    /// The model that wrote it, or wrote a step before it. Such code is compiled in the sandbox.
    pub model: Option<String>,
    pub exchange: Option<Arc<Exchange>>,
}

impl Origin {
    /// A program that the generator `name` wrote from a seed.
    pub fn by(name: &str, seed: Seed) -> Self {
        Self {
            author: GeneratorId::new(name).into(),
            seed: Some(seed),
            ..Self::default()
        }
    }

    /// Credits a step to the generator that took it, and keeps the credit of the one that it went on
    /// from. A model keeps that credit against an earlier generator, since its programs cost the most.
    pub fn pass_to(&mut self, generator: &GeneratorId) {
        if let Some(earlier) = self.author.generator()
            && earlier.name != generator.name
            && (self.seeded_by.is_none() || earlier.model.is_some())
        {
            self.seeded_by = Some(earlier.clone());
        }
        self.author = generator.clone().into();
    }

    /// Whether a generator wrote it from nothing, or cut it out of a public project. Nothing in it
    /// can then be the user's own.
    pub fn is_public_root(&self) -> bool {
        let is_cut_from_own = self
            .cut_from
            .as_ref()
            .is_some_and(|function| function.is_own);
        self.author.generator().is_some()
            && self.parent.is_none()
            && self.change.is_none()
            && !is_cut_from_own
    }

    /// Whether it is real code, or was made from that. Nothing is known of the inputs that it is meant for.
    pub fn is_real(&self) -> bool {
        self.author == Author::RealCode || self.cut_from.is_some()
    }

    /// Whether a reducer made it from its parent.
    pub fn is_reduction(&self) -> bool {
        matches!(self.change, Some(Change::Reduction(_)))
    }

    /// The name of the mutation that made it, if one did.
    pub fn mutation(&self) -> Option<&str> {
        match &self.change {
            Some(Change::Mutation(name)) => Some(name),
            _ => None,
        }
    }
}

/// Who is credited with a program. A reduction keeps the author of its start.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Author {
    /// The user's own file, or a step that they took by hand.
    #[default]
    User,
    /// A project that `scan` read.
    RealCode,
    Generator(GeneratorId),
}

impl Author {
    /// The word by which users select real code where they could name a generator.
    pub const REAL_CODE: &str = "scan";

    /// The name of the generator that offers real functions.
    pub const SUITE: &str = "suite";

    pub fn generator(&self) -> Option<&GeneratorId> {
        match self {
            Self::Generator(id) => Some(id),
            _ => None,
        }
    }

    /// What lists show in their column for the generator.
    pub fn label(&self) -> Option<String> {
        match self {
            Self::User => None,
            Self::RealCode => Some(Self::REAL_CODE.to_owned()),
            Self::Generator(id) => Some(id.to_string()),
        }
    }

    /// Whether `--generator typed` selects it.
    pub fn is_called(&self, typed: &str) -> bool {
        match self {
            Self::User => false,
            Self::RealCode => typed == Self::REAL_CODE,
            Self::Generator(id) => id.is_called(typed),
        }
    }
}

/// One generator of a campaign. A generator that asks models is there once for each model.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GeneratorId {
    pub name: String,
    pub model: Option<String>,
}

impl GeneratorId {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            model: None,
        }
    }

    pub fn asking(name: &str, model: &str) -> Self {
        Self {
            name: name.to_owned(),
            model: Some(model.to_owned()),
        }
    }

    /// A user may type `llm-chain` for every model, or `llm-chain/MODEL` for one.
    pub fn is_called(&self, typed: &str) -> bool {
        typed == self.name || typed == self.to_string()
    }
}

impl From<GeneratorId> for Author {
    fn from(id: GeneratorId) -> Self {
        Self::Generator(id)
    }
}

impl std::fmt::Display for GeneratorId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.model {
            Some(model) => f.pad(&format!("{}/{model}", self.name)),
            None => f.pad(&self.name),
        }
    }
}

/// How a program was made from its parent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// A built-in mutation, or one that a model was asked for, by its name.
    Mutation(String),
    /// The user changed it in their editor.
    Edit,
    /// A pass of the reducer, or an outside reducer, by its name.
    Reduction(String),
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Mutation(name) => f.pad(name),
            Self::Edit => f.pad("edit"),
            Self::Reduction(pass) => f.pad(&format!("reduce: {pass}")),
        }
    }
}

/// One request to a model, and its reply.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Exchange {
    pub prompt: String,
    pub reply: String,
    pub prompt_tokens: u64,
    pub reply_tokens: u64,
    pub seconds: f64,
    /// Whether the model was asked for dead code, and a run with coverage agreed that it is.
    pub adds_dead_code: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Seed(pub u64);

impl Seed {
    /// The `index`th seed of this seed's stream. It is the same on any machine.
    pub fn nth(self, index: u64) -> Self {
        let input = [self.0.to_le_bytes(), index.to_le_bytes()];
        let hash = blake3::hash(input.as_flattened());

        // Only 48 bits are kept, since many readers of JSON hold numbers as doubles.
        let mut bytes = [0; 8];
        bytes[2..].copy_from_slice(&hash.as_bytes()[..6]);
        Self(u64::from_be_bytes(bytes))
    }

    pub fn rng(self) -> rand::rngs::ChaCha8Rng {
        rand::SeedableRng::seed_from_u64(self.0)
    }
}
