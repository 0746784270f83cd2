use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::domain::locked;

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(try_from = "Stored", into = "Stored")]
pub enum Language {
    #[default]
    C,
    Cpp,
    Rust,
    Swift,
    Go,
    /// One from a config.
    Custom(&'static Custom),
}

/// All that is needed to show a program. It is stored with it, so a workspace opens without the config.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Custom {
    pub name: String,
    pub suffix: String,
    pub syntax: String,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Name(String),
    Custom(Custom),
}

impl Language {
    pub const BUILT_IN: [Self; 5] = [Self::C, Self::Cpp, Self::Rust, Self::Swift, Self::Go];

    /// Each is kept once, for as long as the process runs, so that a language can be copied.
    pub fn custom(custom: Custom) -> Self {
        static KNOWN: Mutex<Vec<&Custom>> = Mutex::new(Vec::new());
        let mut known = locked(&KNOWN);
        let kept = known.iter().copied().find(|&kept| *kept == custom);
        Self::Custom(kept.unwrap_or_else(|| *known.push_mut(Box::leak(Box::new(custom)))))
    }

    /// Its name, and then its suffixes.
    fn words(self) -> Vec<&'static str> {
        match self {
            Self::C => vec!["c", "c", "i"],
            Self::Cpp => vec!["c++", "cpp", "cc", "cxx", "c++", "C", "ii"],
            Self::Rust => vec!["rust", "rs"],
            Self::Swift => vec!["swift", "swift"],
            Self::Go => vec!["go", "go"],
            Self::Custom(custom) => vec![&custom.name, &custom.suffix],
        }
    }

    pub fn suffix(self) -> &'static str {
        self.words()[1]
    }

    pub fn has_suffix(self, suffix: &str) -> bool {
        self.words()[1..].contains(&suffix)
    }

    pub fn is_called(self, name: &str) -> bool {
        self.words()[..2]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
    }

    /// The name or the suffix by which the highlighter knows it.
    pub fn syntax(self) -> &'static str {
        match self {
            Self::Custom(custom) => &custom.syntax,
            _ => self.suffix(),
        }
    }

    /// These have a preprocessor, warnings and sanitizers in common.
    pub fn is_c_family(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }
}

impl std::fmt::Display for Language {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.words()[0])
    }
}

impl From<Language> for Stored {
    fn from(language: Language) -> Self {
        match language {
            Language::Custom(custom) => Self::Custom(custom.clone()),
            _ => Self::Name(language.to_string()),
        }
    }
}

impl TryFrom<Stored> for Language {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        match stored {
            Stored::Custom(custom) => Ok(Self::custom(custom)),
            Stored::Name(name) => Self::BUILT_IN
                .into_iter()
                .find(|known| known.is_called(&name))
                .ok_or("an unknown language"),
        }
    }
}
