//! What can be toggled, and what the drivers share in listing that.

use regex::Regex;

use crate::domain::CulpritName;

/// Something that could be a culprit: one optimisation pass, flag or parameter, changed from what a build has.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Toggle {
    /// Toggles that mean the same have one name.
    pub name: CulpritName,
    pub flags: Vec<String>,
    /// Whether it switches an optimisation off.
    pub is_off: bool,
    pub sort: Sort,
}

/// Among toggles with equally good evidence, an earlier sort is the culprit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sort {
    /// The usual switch of a well-known optimisation.
    Usual,
    /// The same, of one that mostly opens the way for others.
    Enabling,
    Flag,
    Pass,
    /// A parameter, lowered and raised. They are apart because one command can't hold both.
    Lowered,
    Raised,
    /// It switches several optimisations at once.
    Broad,
    /// A pass without which any code grows. It is tried only where two builds part at it.
    Essential,
}

impl Sort {
    pub fn is_usual(self) -> bool {
        self <= Self::Enabling
    }
}

impl Toggle {
    pub(super) fn new(name: &str, flags: &str, is_off: bool, sort: Sort) -> Self {
        let enables = sort == Sort::Usual
            && ["inline", "loop-rotate", "loop-header-copy", "sra", "ipa-cp"].contains(&name);
        let sort = if enables { Sort::Enabling } else { sort };
        Self {
            name: name.into(),
            flags: flags.split(' ').map(String::from).collect(),
            is_off,
            sort,
        }
    }
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

/// The name shared by the first family of options that `option` is in, or else its own.
pub(super) fn shared_name<'a>(families: &'a [(Regex, &'static str)], option: &'a str) -> &'a str {
    families
        .iter()
        .find(|(family, _)| family.is_match(option))
        .map_or(option, |(_, name)| name)
}

/// Matches any of some patterns as whole words of an option's name, so that `omp` is not found in `compare-elim`.
pub(super) fn whole_words(alternatives: &str) -> Regex {
    pattern(&format!(r"(?x) \b(?: {alternatives} )\b"))
}

/// Whether a list of names, with blanks between them, has `name`.
pub(super) fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

#[cfg(test)]
pub(super) mod tests {
    /// All that each compiler prints when it compiles a sample with each list of options.
    pub fn printed_by(compilers: &[&str], options: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        let sample = crate::language::sample(crate::domain::Language::C).unwrap();
        std::fs::write(folder.path().join("f.c"), sample.source()).unwrap();

        let mut printed = String::new();
        for line in compilers.iter().flat_map(|compiler| {
            options
                .iter()
                .map(move |own| format!("{compiler} {own} -c f.c"))
        }) {
            let words: Vec<&str> = line.split(' ').collect();
            let ran = std::process::Command::new(words[0])
                .args(&words[1..])
                .current_dir(&folder)
                .output()
                .unwrap();
            printed += &String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat());
        }
        printed
    }
}
