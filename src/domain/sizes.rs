use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The bytes of one object file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sizes {
    /// The sections that are loaded and not empty, by name.
    pub sections: BTreeMap<String, Section>,
    /// By symbol.
    pub functions: BTreeMap<String, u64>,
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
        let parts = self.functions.iter().filter(|(symbol, _)| measure.covers(symbol));
        parts.map(|(_, bytes)| *bytes).reduce(u64::saturating_add)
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
        let counted = self.sections.values().filter(|section| counts(section.class));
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

/// `f`, for `f.cold` or `f.isra.0`.
fn function_of(symbol: &str) -> &str {
    symbol.split('.').next().unwrap_or(symbol)
}

/// What adds up to the judged size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub classes: Vec<Class>,
    /// In real code, the symbol of the one function that is judged in place of those.
    pub function: Option<String>,
}

impl Measure {
    pub fn of(mut classes: Vec<Class>) -> Self {
        classes.sort();
        classes.dedup();
        Self { classes, function: None }
    }

    pub fn narrowed(&self, function: Option<&str>) -> Self {
        Self { classes: self.classes.clone(), function: function.map(String::from) }
    }

    pub fn counts(&self, class: Class) -> bool {
        self.classes.contains(&class)
    }

    /// Whether the code of this symbol is of interest.
    pub fn covers(&self, symbol: &str) -> bool {
        self.function.as_deref().is_none_or(|function| function == function_of(symbol))
    }
}

impl Default for Measure {
    fn default() -> Self {
        Self::of(vec![Class::Code, Class::Rodata, Class::Data])
    }
}
