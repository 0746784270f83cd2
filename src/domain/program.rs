use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Language, ProgramId};

/// Named files of bytes, with all that is needed to compile them.
#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    id: ProgramId,
    main: File,
    headers: Vec<File>,
    language: Language,
    context: Vec<String>,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq)]
pub struct File {
    /// A relative path.
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl File {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            bytes: bytes.into().into(),
        }
    }
}

impl Program {
    pub const OWN_DRIVER: &str = "own-driver.c";

    pub fn new(
        language: Language,
        main: File,
        headers: Vec<File>,
        context: Vec<String>,
        origin: Origin,
    ) -> Self {
        let head = format!("{language} {}", context.len());
        let files = std::iter::once(&main)
            .chain(&headers)
            .flat_map(|file| [file.name.as_bytes(), &file.bytes]);
        let id = ProgramId::of(
            [head.as_bytes()]
                .into_iter()
                .chain(context.iter().map(String::as_bytes))
                .chain(files),
        );
        Self {
            id,
            main,
            headers,
            language,
            context,
            origin,
        }
    }

    /// A program of one file, with no context.
    pub fn single(language: Language, source: impl Into<Vec<u8>>, origin: Origin) -> Self {
        Self::new(
            language,
            File::new(format!("f.{}", language.suffix()), source),
            Vec::new(),
            Vec::new(),
            origin,
        )
    }

    /// The next step of this program's chain: another main file, and all else the same.
    pub fn child(&self, source: impl Into<Vec<u8>>, mutation: &str) -> Self {
        let origin = Origin {
            generator: self.origin.generator.clone(),
            seed: None,
            parent: Some(self.id.clone()),
            mutation: Some(mutation.to_owned()),
            model: self.origin.model.clone(),
            ..Origin::default()
        };
        let main = File::new(self.main.name.clone(), source);
        Self::new(
            self.language,
            main,
            self.headers.clone(),
            self.context.clone(),
            origin,
        )
    }

    pub fn id(&self) -> &ProgramId {
        &self.id
    }

    pub fn main(&self) -> &File {
        &self.main
    }

    pub fn source(&self) -> &[u8] {
        &self.main.bytes
    }

    pub fn text(&self) -> Cow<'_, str> {
        super::source_text(self.source())
    }

    pub fn headers(&self) -> &[File] {
        &self.headers
    }

    /// The file with a `main` that its generator wrote for it.
    pub fn own_driver(&self) -> Option<&File> {
        self.headers
            .iter()
            .find(|file| file.name == Self::OWN_DRIVER)
    }

    /// The main file first.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        std::iter::once(&self.main).chain(&self.headers)
    }

    pub fn language(&self) -> Language {
        self.language
    }

    pub fn context(&self) -> &[String] {
        &self.context
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub generator: Option<String>,
    pub seed: Option<Seed>,
    pub parent: Option<ProgramId>,
    pub mutation: Option<String>,
    /// Where `scan` read it.
    pub file: Option<String>,
    /// What an outside generator was run with.
    pub options: Vec<String>,
    /// Of CsmithEdge's relaxations, those that its finding needs.
    pub relaxations: Vec<String>,
    /// The model that wrote it, or a step before it. Such code is compiled in the sandbox.
    pub model: Option<String>,
    pub exchange: Option<Arc<Exchange>>,
}

impl Origin {
    /// Stands in for a generator in real code, and in its reductions.
    pub const SCAN: &str = "scan";

    pub fn is_real(&self) -> bool {
        self.generator.as_deref() == Some(Self::SCAN)
    }

    pub fn by(generator: &str, seed: Seed) -> Self {
        Self {
            generator: Some(generator.to_owned()),
            seed: Some(seed),
            ..Self::default()
        }
    }

    /// Its generator's row of the pool.
    pub fn row(&self) -> Option<String> {
        let generator = self.generator.as_deref()?;
        Some(super::GeneratorLive::name_of(
            generator,
            self.model
                .as_deref()
                .filter(|_| generator.starts_with("llm-")),
        ))
    }
}

/// One request to a model, and its reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exchange {
    pub prompt: String,
    pub reply: String,
    pub prompt_tokens: u64,
    pub reply_tokens: u64,
    pub seconds: f64,
    /// Whether the model was asked for dead code, and a run with coverage agreed.
    pub adds_dead_code: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seed(pub u64);

impl Seed {
    /// The `index`th seed of this seed's stream, the same on any machine.
    pub fn nth(self, index: u64) -> Self {
        let hash = blake3::hash([self.0.to_le_bytes(), index.to_le_bytes()].as_flattened());
        // 48 bits survive readers of JSON that hold numbers as doubles.
        Self(
            hash.as_bytes()[..6]
                .iter()
                .fold(0, |seed, &byte| seed << 8 | u64::from(byte)),
        )
    }

    pub fn rng(self) -> rand::rngs::ChaCha8Rng {
        rand::SeedableRng::seed_from_u64(self.0)
    }
}
