//! The names of the languages. How they differ is the business of the `language` module.

use parking_lot::Mutex;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Language {
    #[default]
    C,
    Cpp,
    Rust,
    Swift,
    Go,
    /// LLVM's own code, as text.
    LlvmIr,
    /// A language that a config describes.
    Custom(&'static Custom),
}

/// All that is needed to show a program in a config's language. It is stored with the program, so
/// that a workspace opens without the config.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Custom {
    pub name: String,
    pub suffix: String,
    pub syntax: String,
}

impl Language {
    pub const BUILT_IN: [Self; 6] = [
        Self::C,
        Self::Cpp,
        Self::Rust,
        Self::Swift,
        Self::Go,
        Self::LlvmIr,
    ];

    pub fn custom(custom: Custom) -> Self {
        // Each description is leaked once, so that a language can be copied.
        static KNOWN: Mutex<Vec<&Custom>> = Mutex::new(Vec::new());

        let mut known = KNOWN.lock();
        let earlier = known.iter().copied().find(|&earlier| *earlier == custom);
        Self::Custom(earlier.unwrap_or_else(|| *known.push_mut(Box::leak(Box::new(custom)))))
    }

    pub fn is_built_in(self) -> bool {
        Self::BUILT_IN.contains(&self)
    }

    /// Release 0.1.0 lacked such a language, so a config may describe it. That description counts.
    pub fn gives_way_to_config(self) -> bool {
        self == Self::LlvmIr
    }

    /// Ids, workspaces and the public JSON all hold this name, so it never changes.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "c++",
            Self::Rust => "rust",
            Self::Swift => "swift",
            Self::Go => "go",
            Self::LlvmIr => "llvm",
            Self::Custom(custom) => &custom.name,
        }
    }

    /// The suffix of the files that bloathound writes.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "cpp",
            Self::Rust => "rs",
            Self::Swift => "swift",
            Self::Go => "go",
            Self::LlvmIr => "ll",
            Self::Custom(custom) => &custom.suffix,
        }
    }

    pub fn has_suffix(self, suffix: &str) -> bool {
        let others: &[&str] = match self {
            Self::C => &["i"],
            Self::Cpp => &["cc", "cxx", "c++", "C", "ii"],
            _ => &[],
        };
        suffix == self.suffix() || others.contains(&suffix)
    }

    /// A user may call it by its name or by its suffix.
    pub fn is_called(self, typed: &str) -> bool {
        typed.eq_ignore_ascii_case(self.name()) || typed.eq_ignore_ascii_case(self.suffix())
    }

    /// The name or the suffix by which the highlighter knows it.
    pub fn syntax(self) -> &'static str {
        match self {
            Self::Custom(custom) => &custom.syntax,
            _ => self.suffix(),
        }
    }
}

impl std::fmt::Display for Language {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}
