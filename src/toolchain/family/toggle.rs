//! What can be toggled in a compiler, and the helpers that the drivers share in listing that.

use std::sync::LazyLock;

use regex::Regex;

use crate::domain::CulpritName;

/// Optimisations that mostly open the way for others.
const ENABLING: [&str; 5] = ["inline", "loop-rotate", "loop-header-copy", "sra", "ipa-cp"];

/// A possible culprit: one optimisation pass, flag or parameter, changed from what a build has.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Toggle {
    /// Toggles that mean the same have one name.
    pub name: CulpritName,
    pub flags: Vec<String>,
    /// Whether it switches an optimisation off.
    pub is_off: bool,
    pub sort: Sort,
}

/// Among toggles with equally good evidence, the one of the earliest sort is the culprit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sort {
    /// The usual switch of a well-known optimisation.
    Usual,
    /// The usual switch of an optimisation that mostly opens the way for others.
    Enabling,
    Flag,
    Pass,
    /// A parameter that is lowered.
    Lowered,
    /// A parameter that is raised. It is a sort of its own because one command can't both lower
    /// and raise a parameter.
    Raised,
    /// A switch of several optimisations at once.
    Broad,
    /// A pass without which any code grows. It is tried only where two builds part at it.
    Essential,
}

impl Sort {
    pub fn is_usual(self) -> bool {
        matches!(self, Self::Usual | Self::Enabling)
    }
}

impl Toggle {
    /// Whether it only changes what the passes know, and not what one of them does with that.
    pub fn is_of_analysis(&self) -> bool {
        static ANALYSIS: LazyLock<Regex> = LazyLock::new(|| {
            whole_words(
                r"scev | scalar-evolution | alias | pta | modref | pure-const | ipa-reference
                | ranger | memdep | memssa | lvi | depth | iterations-to-track | niter | dom-conditions
                | predict(ed|able)? | probability | frequency | guess | function-attrs | expr-size",
            )
        });
        self.name.parts().iter().any(|name| ANALYSIS.is_match(name))
    }

    /// Whether a user may be told to build a product with it. To drop a pass by its number is for
    /// debugging, and what is off and little known may be off because it is unfinished.
    pub fn is_advisable(&self) -> bool {
        match self.sort {
            Sort::Usual | Sort::Enabling | Sort::Lowered | Sort::Raised => true,
            Sort::Flag | Sort::Broad => self.is_off,
            Sort::Pass | Sort::Essential => false,
        }
    }

    /// Whether these are its flags, with or without those that only pass it on to the linker.
    pub fn is_same_as(&self, flags: &[String]) -> bool {
        let rest = self.flags.strip_prefix(flags);
        rest.is_some_and(|rest| rest.iter().all(|flag| flag.starts_with("-Wl,")))
    }

    /// `flags` has blanks between its words.
    pub(super) fn new(name: &str, flags: &str, is_off: bool, sort: Sort) -> Self {
        let is_enabling = sort == Sort::Usual && ENABLING.contains(&name);

        Self {
            name: name.into(),
            flags: flags.split(' ').map(String::from).collect(),
            is_off,
            sort: if is_enabling { Sort::Enabling } else { sort },
        }
    }
}

/// Gives one name to all the options and passes that belong to one optimisation.
pub(super) struct SharedNames(Vec<(Regex, &'static str)>);

impl SharedNames {
    /// Each row has a pattern for some options, and the name that they share.
    pub fn new(table: &[(&str, &'static str)]) -> Self {
        let rows = table
            .iter()
            .map(|&(options, name)| (pattern(options), name));
        Self(rows.collect())
    }

    /// The name of the first row that matches `option`, or else the option's own.
    pub fn of<'a>(&self, option: &'a str) -> &'a str {
        let row = self.0.iter().find(|(options, _)| options.is_match(option));
        row.map_or(option, |(_, name)| name)
    }

    #[cfg(test)]
    pub fn patterns(&self) -> impl Iterator<Item = &Regex> {
        self.0.iter().map(|(options, _)| options)
    }
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

/// Matches any of some patterns as whole words of an option's name, so that `omp` is not found in
/// `compare-elim`. Blanks and comments in `alternatives` are ignored.
pub(super) fn whole_words(alternatives: &str) -> Regex {
    pattern(&format!(r"(?x) \b(?: {alternatives} )\b"))
}

/// Whether `name` is in a list that has blanks between its names.
pub(super) fn is_listed(name: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

#[cfg(test)]
pub(super) mod tests {
    use std::process::Command;

    use crate::domain::Language;
    use crate::language;

    /// All that each compiler prints when it compiles a sample with each list of options.
    pub fn printed_by(compilers: &[&str], option_lists: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        let sample = language::sample(Language::C).unwrap();
        std::fs::write(folder.path().join("f.c"), sample.source()).unwrap();

        let mut printed = String::new();
        for compiler in compilers {
            for options in option_lists {
                let line = format!("{compiler} {options} -c f.c");
                let words: Vec<&str> = line.split(' ').collect();
                let output = Command::new(words[0])
                    .args(&words[1..])
                    .current_dir(&folder)
                    .output()
                    .unwrap();
                printed += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
            }
        }
        printed
    }
}
