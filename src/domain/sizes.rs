use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The bytes of one object file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sizes {
    /// The sections that are loaded and not empty, by name.
    pub sections: BTreeMap<String, Section>,
    /// By symbol. Code that has several names is here once.
    pub functions: BTreeMap<String, u64>,
    /// Each of its other names, with the one that it has in `functions`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub class: Class,
    pub bytes: u64,
}

impl Sizes {
    pub fn class(&self, class: Class) -> u64 {
        self.total(|other| other == class)
    }

    /// `None` if the measure is of a function that the object lacks.
    pub fn judged(&self, measure: &Measure) -> Option<u64> {
        if measure.function.is_none() {
            return Some(self.total(|class| measure.counts(class)));
        }
        self.covered(measure)
            .into_values()
            .reduce(u64::saturating_add)
    }

    /// Those of `functions` that the measure covers, under any of their names.
    pub fn covered(&self, measure: &Measure) -> BTreeMap<&str, u64> {
        let named = self
            .functions
            .keys()
            .filter(|symbol| measure.covers(symbol));
        let aliased = self
            .aliases
            .iter()
            .filter(|(alias, _)| measure.covers(alias))
            .map(|(_, symbol)| symbol);
        named
            .chain(aliased)
            .filter_map(|symbol| Some((symbol.as_str(), *self.functions.get(symbol)?)))
            .collect()
    }

    /// The bytes of each function, with those of the parts and copies that the compiler made of it.
    pub fn whole_functions(&self) -> BTreeMap<&str, u64> {
        let mut whole: BTreeMap<&str, u64> = BTreeMap::new();
        for (symbol, bytes) in &self.functions {
            let sum = whole.entry(function_of(symbol)).or_default();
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

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    Code,
    Rodata,
    Data,
    Bss,
    Unwind,
    Other,
}

/// How the names start that a compiler ends with a running number. The same number means other code in another build.
pub const NUMBERED: [&str; 6] = [
    "OUTLINED_FUNCTION_",
    "outlined_ir_func_",
    "__tcf_",
    "__omp_outlined__",
    ".omp_outlined",
    "__unnamed_",
];

/// `f`, for `f.cold` or `f.isra.0`. Numbered names are one lump, which is called by their start.
pub fn function_of(symbol: &str) -> &str {
    NUMBERED
        .into_iter()
        .find(|start| symbol.starts_with(start))
        .unwrap_or_else(|| without_suffix(symbol))
}

fn without_suffix(symbol: &str) -> &str {
    symbol.split('.').next().unwrap_or(symbol)
}

/// Whether a compiler's counter is part of the name. clang calls lambdas `$_0`, `$_1` and so on.
pub fn is_numbered(symbol: &str) -> bool {
    NUMBERED.iter().any(|start| symbol.starts_with(start)) || symbol.contains("$_")
}

/// What adds up to the judged size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub classes: Vec<Class>,
    /// In real code, the symbol of the one function that is judged in place of those.
    pub function: Option<String>,
    /// The functions that are judged together with that one, because code has moved between them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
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

    /// The same classes, of the whole object.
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

    /// All that are judged, or none if the whole object is.
    pub fn functions(&self) -> impl Iterator<Item = &String> {
        self.function.iter().chain(&self.together_with)
    }

    pub fn counts(&self, class: Class) -> bool {
        self.classes.contains(&class)
    }

    /// Whether the code of this symbol is of interest.
    pub fn covers(&self, symbol: &str) -> bool {
        // A finding of release 0.1.0 can name one numbered function.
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
