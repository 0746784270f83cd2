//! The bytes of an artifact, and which of them are judged.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sizes {
    /// The sections that are loaded and not empty, by name.
    pub sections: BTreeMap<String, Section>,
    /// The bytes of each function. Code that has several names is here once.
    pub functions: BTreeMap<Symbol, u64>,
    /// Each other name of such code, with the symbol that it has in `functions`.
    pub aliases: BTreeMap<String, Symbol>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Section {
    pub class: Class,
    pub bytes: u64,
}

/// One function of an artifact.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    pub name: String,
    /// Set only where a linked artifact has several functions of this name. It is then the source
    /// file that this one is `static` in, with a number if even that is shared.
    pub scope: Option<String>,
}

impl From<&str> for Symbol {
    fn from(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            scope: None,
        }
    }
}

impl Symbol {
    /// Adds its scope to `name`, which may be its own name made readable: `helper (a.c)`.
    pub fn scoped(&self, name: &str) -> String {
        match &self.scope {
            Some(scope) => format!("{name} ({scope})"),
            None => name.to_owned(),
        }
    }
}

impl Sizes {
    /// Several sections can have one name, and are then added up.
    pub fn add_section(&mut self, name: String, class: Class, bytes: u64) {
        if bytes > 0 {
            let section = self
                .sections
                .entry(name)
                .or_insert(Section { class, bytes: 0 });
            section.bytes = section.bytes.saturating_add(bytes);
        }
    }

    pub fn class(&self, class: Class) -> u64 {
        self.total(|other| other == class)
    }

    /// `None` if the measure is of a function that the artifact lacks.
    pub fn judged(&self, measure: &Measure) -> Option<u64> {
        if measure.function.is_none() {
            return Some(self.total(|class| measure.counts(class)));
        }
        self.covered(measure)
            .into_values()
            .reduce(u64::saturating_add)
    }

    /// The functions that the measure covers, under any of their names.
    pub fn covered(&self, measure: &Measure) -> BTreeMap<&Symbol, u64> {
        let by_name = self
            .functions
            .keys()
            .filter(|symbol| measure.covers(&symbol.name));
        let by_alias = self
            .aliases
            .iter()
            .filter(|(alias, _)| measure.covers(alias))
            .map(|(_, symbol)| symbol);

        let with_bytes = |symbol| Some((symbol, *self.functions.get(symbol)?));
        by_name.chain(by_alias).filter_map(with_bytes).collect()
    }

    /// The bytes of the function that is the only one of its name.
    pub fn function(&self, name: &str) -> Option<u64> {
        self.functions.get(&name.into()).copied()
    }

    /// The bytes of each function, with those of the parts and copies that the compiler made of it.
    pub fn whole_functions(&self) -> BTreeMap<&str, u64> {
        let mut whole: BTreeMap<&str, u64> = BTreeMap::new();
        for (symbol, bytes) in &self.functions {
            let sum = whole.entry(function_of(&symbol.name)).or_default();
            *sum = sum.saturating_add(*bytes);
        }
        whole
    }

    fn total(&self, counts: impl Fn(Class) -> bool) -> u64 {
        let counted = self
            .sections
            .values()
            .filter(|section| counts(section.class));
        counted.fold(0, |sum, section| sum.saturating_add(section.bytes))
    }
}

/// What a section holds.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    Code,
    Rodata,
    Data,
    Bss,
    Unwind,
    Other,
}

/// The starts of the names that a compiler ends with a running number. The same number means
/// other code in another build.
pub const NUMBERED: [&str; 6] = [
    "OUTLINED_FUNCTION_",
    "outlined_ir_func_",
    "__tcf_",
    "__omp_outlined__",
    ".omp_outlined",
    "__unnamed_",
];

/// The function that a symbol is part of: `f`, for `f.cold` or `f.isra.0`. All the numbered names
/// with one start count as one function, which is called by that start.
pub fn function_of(symbol: &str) -> &str {
    let numbered = NUMBERED.into_iter().find(|start| symbol.starts_with(start));
    numbered.unwrap_or_else(|| without_suffix(symbol))
}

fn without_suffix(symbol: &str) -> &str {
    symbol.split('.').next().unwrap_or(symbol)
}

/// Whether a compiler's counter is part of the name. clang calls lambdas `$_0`, `$_1` and so on.
pub fn is_numbered(symbol: &str) -> bool {
    NUMBERED.iter().any(|start| symbol.starts_with(start)) || symbol.contains("$_")
}

/// What adds up to the judged size.
#[derive(Debug, Clone, PartialEq)]
pub struct Measure {
    pub classes: Vec<Class>,
    /// In real code, the symbol of the one function that is judged in place of whole sections.
    pub function: Option<String>,
    /// The functions that are judged together with that one, because code has moved between them.
    pub together_with: Vec<String>,
}

impl Measure {
    pub fn of(mut classes: Vec<Class>) -> Self {
        classes.sort();
        classes.dedup();
        Self {
            classes,
            function: None,
            together_with: Vec::new(),
        }
    }

    /// The same classes, of the whole artifact.
    pub fn whole(&self) -> Self {
        Self::of(self.classes.clone())
    }

    pub fn narrowed(&self, function: String, together_with: Vec<String>) -> Self {
        Self {
            classes: self.classes.clone(),
            function: Some(function),
            together_with,
        }
    }

    /// All the functions that are judged. There are none if the whole artifact is.
    pub fn functions(&self) -> impl Iterator<Item = &String> {
        self.function.iter().chain(&self.together_with)
    }

    pub fn counts(&self, class: Class) -> bool {
        self.classes.contains(&class)
    }

    /// Whether the code of this symbol is judged.
    pub fn covers(&self, symbol: &str) -> bool {
        // A finding of release 0.1.0 can name a single numbered function.
        let names = [function_of(symbol), without_suffix(symbol)];
        self.function.is_none()
            || self
                .functions()
                .any(|function| names.contains(&function.as_str()))
    }
}

impl Default for Measure {
    fn default() -> Self {
        Self::of(vec![Class::Code, Class::Rodata, Class::Data])
    }
}
