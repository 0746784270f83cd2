//! A program: named files of bytes, with all that is needed to compile them.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Change, Language, Origin, ProgramId};

#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    id: ProgramId,
    main: File,
    headers: Vec<File>,
    language: Language,
    /// The arguments that it needs to compile, such as `-I` and `-D`.
    context: Vec<String>,
    /// The origin is no part of the id, so it may be changed.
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
    /// The name of the file with a `main` that a generator may write for its program.
    pub const OWN_DRIVER: &str = "own-driver.c";

    pub fn new(
        language: Language,
        main: File,
        headers: Vec<File>,
        context: Vec<String>,
        origin: Origin,
    ) -> Self {
        let files = std::iter::once(&main).chain(&headers);
        let id = super::id::of_program(language, &context, files);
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
        let main = File::new(format!("f.{}", language.suffix()), source);
        Self::new(language, main, Vec::new(), Vec::new(), origin)
    }

    /// The next step of this program's chain. Only its main file is different.
    pub fn child(&self, source: impl Into<Vec<u8>>, change: Change) -> Self {
        let mut child = self.with_source(source);
        child.origin.parent = Some(self.id.clone());
        child.origin.change = Some(change);
        child
    }

    /// A program like this one with another main file, which is no step of its chain.
    pub fn with_source(&self, source: impl Into<Vec<u8>>) -> Self {
        let main = File::new(self.main.name.clone(), source);
        let origin = Origin {
            author: self.origin.author.clone(),
            seeded_by: self.origin.seeded_by.clone(),
            model: self.origin.model.clone(),
            cut_from: self.origin.cut_from.clone(),
            ..Origin::default()
        };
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

    /// The bytes of the main file.
    pub fn source(&self) -> &[u8] {
        &self.main.bytes
    }

    pub fn text(&self) -> Cow<'_, str> {
        super::source_text(self.source())
    }

    pub fn headers(&self) -> &[File] {
        &self.headers
    }

    pub fn own_driver(&self) -> Option<&File> {
        self.headers
            .iter()
            .find(|file| file.name == Self::OWN_DRIVER)
    }

    /// Whether compiling it may read any of its files but the main one. Its own driver only runs it.
    pub fn has_headers(&self) -> bool {
        self.headers
            .iter()
            .any(|file| file.name != Self::OWN_DRIVER)
    }

    /// The main file, and then the headers.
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
