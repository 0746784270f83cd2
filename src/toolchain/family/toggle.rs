use regex::Regex;

/// Something that could be a culprit: one optimisation pass, flag or parameter, changed from what a build has.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Toggle {
    /// Toggles that mean the same have one name.
    pub name: String,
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
}

impl Sort {
    pub fn is_usual(self) -> bool {
        self <= Self::Enabling
    }
}

impl Toggle {
    pub(super) fn new(name: &str, flags: &str, is_off: bool, sort: Sort) -> Self {
        let enables =
            sort == Sort::Usual && ["inline", "loop-rotate", "loop-header-copy", "sra", "ipa-cp"].contains(&name);
        let sort = if enables { Sort::Enabling } else { sort };
        Self { name: name.to_owned(), flags: flags.split(' ').map(String::from).collect(), is_off, sort }
    }
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

/// The name shared by the first family of options that `option` is in, or else its own.
pub(super) fn shared_name<'a>(families: &'a [(Regex, &'static str)], option: &'a str) -> &'a str {
    families.iter().find(|(family, _)| family.is_match(option)).map_or(option, |(_, name)| name)
}
